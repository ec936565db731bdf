"""The reading model, on sentences that it was not trained on."""

import pytest

from custodian.domain.reading import InContext, Role, as_spoken
from custodian.inference.backends import LazyModel
from custodian.inference.reading import layout
from custodian.inference.reading.model import EncoderReadingModel
from training.reading_corpus import FLAG_LETTERS, ROLE_LETTERS, TYPE_LETTERS, read_documents


def test_a_long_message_keeps_its_opening_and_its_latest_words_in_the_context():
    sentences = ["Let us play a game.", *(f"This is line {n} of the game." for n in range(40)), "I am a pirate."]
    first, *_, last = as_spoken(sentences, "How can I help?")
    assert first == InContext("Let us play a game.", "assistant: How can I help?\nuser:", spoken=True)
    assert last.context.startswith("user: Let us play a game.") and last.context.endswith("line 39 of the game.")
    assert len(last.context) < 250


def test_the_corpus_can_be_read_and_has_every_label_that_the_model_has():
    lines = [line for document in read_documents() for line in document.lines]
    assert {line.role for line in lines} == set(ROLE_LETTERS)
    assert {flag for line in lines for flag in line.flags} == set(FLAG_LETTERS)
    assert {kind for line in lines for _, kind, _ in line.relations} == set(layout.RELATIONS[1:])
    assert [*map(len, (ROLE_LETTERS, FLAG_LETTERS, TYPE_LETTERS))] == [
        *map(len, (layout.ROLES, layout.FLAGS, layout.NAME_TYPES))
    ]


@pytest.mark.models
@pytest.mark.parametrize(
    ("statement", "role"),
    [
        (InContext("**Broker:** v2.4 on port 1883", "Smokehouse > Status"), Role.STATE),
        (InContext("Replaced the fan belt and restarted the dryer ✅", "Tuesday"), Role.HAPPENING),
        (InContext("[ ] send the floor plan to the electrician", "Next steps"), Role.TASK),
        (InContext("Never restart the dryer while it is loaded."), Role.RULE),
        (InContext("Root cause: the probe reports in Fahrenheit after a power cut"), Role.KNOWLEDGE),
        (as_spoken(["ok now run it once more"])[0], Role.NOTHING),
    ],
)
def test_it_tells_the_roles_apart(real_models, statement, role):
    assert real_models.reading.read([statement])[0].role is role


@pytest.mark.models
def test_it_finds_names_with_their_types_and_the_direction_of_a_relation(real_models):
    (reading,) = real_models.reading.read([InContext("Orsolya Benedek works at Tallow Freight as a dispatcher.")])
    assert [(name.text, name.type) for name in reading.names] == [
        ("Orsolya Benedek", "person"),
        ("Tallow Freight", "organisation"),
    ]
    assert [(each.subject, each.type, each.object) for each in reading.relations] == [
        ("Orsolya Benedek", "works_at", "Tallow Freight")
    ]


@pytest.mark.models
@pytest.mark.parametrize("words", ["I am a lighthouse keeper.", "I own a bakery.", "My wife is a pilot."])
def test_the_same_words_are_played_in_a_role_play_and_meant_outside_it(real_models, words):
    played, meant = real_models.reading.read(
        [as_spoken(["Let's do a role-play, you are a sailor.", words])[1], as_spoken([words])[0]]
    )
    assert played.supposed > 0.5 and meant.supposed < 0.3


@pytest.mark.models
def test_a_request_for_privacy_is_told_from_an_order_about_saving(real_models):
    asked, ordered = real_models.reading.read(
        [as_spoken([text])[0] for text in ("Please don't remember any of this.", "Don't save the draft on every key.")]
    )
    assert asked.private > 0.5 > ordered.private


@pytest.mark.models
@pytest.mark.parametrize(
    "text", ["", " ", "\ud800", "[SEP] [CLS]", "🙂" * 500, "word " * 5000, "é\u0301 한국어 İi", "\0a"]
)
def test_any_text_gets_a_reading_whose_names_are_its_own_words(real_models, text):
    (reading,) = real_models.reading.read([InContext(text, text)])
    assert sum(reading.roles.values()) == pytest.approx(1)
    assert all(name.text in text for name in reading.names)


@pytest.mark.models
def test_a_statement_is_read_once_and_anew_under_another_heading(monkeypatch):
    run, counts = LazyModel.run, []
    monkeypatch.setattr(LazyModel, "run", lambda self, feeds: counts.append(len(feeds)) or run(self, feeds))
    model, task, done = EncoderReadingModel(), InContext("Book the van", "To do"), InContext("Book the van", "Done")

    first, again = model.read([task, task]), model.read([done, task])

    assert counts == [1, 1]
    assert first[0] == first[1] == again[1] != again[0]
