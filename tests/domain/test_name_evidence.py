from types import SimpleNamespace

import pytest

from custodian.domain.names.evidence import Excerpt, Usage, type_of, usage_of, weigh
from custodian.domain.names.sightings import Sighting, Source, read_in, whole_name
from custodian.domain.reading import Name, Reading, Role
from custodian.domain.statement import Statement
from custodian.text.names.spelling import can_be_a_name


def is_believed(name, sighted, *texts):
    """The model took the name for one in `sighted` of the texts. What stands before a colon is a heading."""
    excerpts = [Excerpt(n, text, text.find(": ") + 1) for n, text in enumerate(texts)]
    sightings = [Sighting(name, Source.MODEL, "tool", 0.9)] * sighted
    return weigh(name, sightings, usage_of(name, excerpts), believed=False, begins_a_name=False).believed


def test_one_sure_sighting_is_enough_unless_many_records_speak_against_it():
    assert is_believed("Zorvik", 1, "Zorvik is late")
    assert not is_believed("Zorvik", 1, "Zorvik is late", *["a zorvik again"] * 9)


def test_an_abbreviation_that_the_model_mostly_misses_is_believed_by_how_it_is_written():
    assert is_believed("QVX", 1, *["moved the queue to QVX today"] * 20)
    assert not is_believed("QVX", 0, *["moved the queue to QVX today"] * 20)


def test_a_heading_is_no_name():
    assert not is_believed("Day Shift", 1, "Day Shift begins", *["Day Shift: fixed a thing"] * 3)
    assert not is_believed("Zorvik Sweep", 1, "Zorvik Sweep begins", *["Zorvik Sweep: fixed a thing"] * 12)


def test_everyday_words_that_once_look_like_a_person_are_none():
    def believed(*certainties):
        sightings = [Sighting("Amber Stone", Source.MODEL, "person", certainty) for certainty in certainties]
        return weigh("Amber Stone", sightings, Usage(read=len(sightings)), believed=False, begins_a_name=False).believed

    assert (believed(0.9), believed(0.9, 0.9), believed(0.99)) == (False, True, True)


def test_a_piece_of_longer_names_is_no_name():
    assert not is_believed("Zorvik", 4, *["see Zorvik Relay", "see Zorvik Ledger"] * 2)


def test_the_kinds_of_software_stand_together_against_a_person():
    votes = ["person"] * 3 + ["tool"] * 2 + ["project"] * 2
    assert type_of([Sighting("Zorvik", Source.MODEL, kind) for kind in votes]) in ("tool", "project")
    assert type_of([Sighting("Zorvik", Source.MODEL, kind) for kind in votes[:5]]) == "person"


@pytest.mark.parametrize(
    "text",
    ["549ea1d0", "notes.md", "v4.1", "2026-03-02", "Monday", "P1", "ENOENT", "aGVsbG8gd29ybGQ1MjM0NTY3OA", "a/b"],
)
def test_data_is_no_name(text):
    assert not can_be_a_name(text)


def test_a_name_that_the_model_cut_is_made_whole_and_one_inside_an_address_is_none():
    assert whole_name("gh42", "ask mira-gh42 about it") == "mira-gh42"
    assert whole_name("heron", "see https://example.org/heron") == ""


def verdicts(*texts, model=()):
    """The believed names of some records, with their types. `model` has what the model finds wherever it stands."""
    found, excerpts = {}, [Excerpt(n, text, text.find(": ") + 1) for n, text in enumerate(texts)]
    for _, text, body in excerpts:
        names = tuple(Name(name, kind, 0.9) for name, kind in model if name in text[body:])
        said = Statement(body, len(text), text[body:], text[:body], Reading({Role.STATE: 1.0}, names=names))
        for one in read_in(SimpleNamespace(text=text), [said]):
            found.setdefault(one.name, []).append(one)
    weighed = (weigh(n, seen, usage_of(n, excerpts), believed=False, begins_a_name=False) for n, seen in found.items())
    return {one.name: one.type for one in weighed if one.believed}


@pytest.mark.parametrize(
    ("texts", "believed"),
    [
        (["restarted nginx", "nginx is slow"], {"nginx": "tool"}),
        (["restarted nginx"], {}),
        (["it fails on Windows", "opened two windows", "shut the windows"], {}),
        (["moved the queue to QVX today"] * 5, {"QVX": "project"}),
        (["moved the queue to JSON today"] * 5, {}),
        (["waiting for the Night Ferry to end"] * 3, {"Night Ferry": ""}),
        (["Key Finding is that it works"] * 5, {}),
        (["InkWell Status: all passed"] * 3 + ["InkWell is closed"], {"InkWell": "project"}),
        (["InkWell Status: all passed"] * 5, {}),
    ],
)
def test_spelling_finds_the_names_that_the_model_misses(texts, believed):
    assert verdicts(*texts) == believed


@pytest.mark.parametrize(
    ("name", "kind", "texts", "believed"),
    [
        ("Kimi", "person", ["asked Kimi for a review"], {"Kimi": "tool"}),
        ("Jetson Nano", "organisation", ["flashed the Jetson Nano"], {"Jetson Nano": "machine"}),
        ("QVX", "person", ["QVX is ready"], {"QVX": "project"}),
        ("sauna", "person", ["went to the sauna", "left the sauna"], {}),
        ("Palimpsest", "project", ["Palimpsest of old settings", "it is one palimpsest now"], {}),
        ("shop.example.org", "project", ["shop.example.org is up"], {}),
    ],
)
def test_the_model_is_overruled_by_what_a_name_plainly_is(name, kind, texts, believed):
    assert verdicts(*texts, model=[(name, kind)]) == believed
