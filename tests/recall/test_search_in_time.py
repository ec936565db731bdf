"""Search gives what holds now, and what held before to a question about the past."""

from datetime import timedelta

import pytest

from custodian import clock
from custodian.domain import speech
from tests.support.memory import submission

PARAGRAPH = "The relay runs on birch, listens on port 7000 and keeps its data in SQLite."
MOVED = "The relay now listens on port 7100."
STATE = "The gateway runs version 4.1."


@pytest.fixture
def judge(memory):
    judge = memory.runtime.models.statement_judge
    judge.tell("port 7000", "port 7100", "updates")
    judge.tell("runs version 4.1", "4.3", "updates")
    return judge


def hits(memory, text, **options):
    return memory.read("search.search", query={"text": text, **options})["hits"]


def day(days):
    return (clock.now() + timedelta(days=days)).astimezone().date().isoformat()


def upgraded(memory):
    memory.submit(STATE, kind="event", days_ago=9)
    memory.submit("Upgraded the gateway to 4.3.", kind="event", days_ago=2)
    return "Upgraded the gateway to 4.3."


def test_the_successor_leads_although_the_old_statement_has_the_questions_words(memory, judge):
    successor = upgraded(memory)
    first, second = hits(memory, "Which version does the gateway run?")
    assert [(hit["text"], hit["tier"]) for hit in (first, second)] == [(successor, "strong"), (STATE, "weak")]
    assert second["note"].index(f"Now: {successor}") < second["note"].index(f"Until {day(-2)}: {STATE}")


def test_a_chain_is_followed_to_its_end(memory, judge):
    versions = [f"The gateway {words}." for words in ("runs version 4.1", "is at 4.3", "is at 5.0")]
    judge.tell("at 4.3", "5.0", "updates")
    for age, text in zip((9, 5, 1), versions, strict=True):
        memory.submit(text, kind="event", days_ago=age)
    found = {hit["text"]: hit for hit in hits(memory, "Which version does the gateway run?")}
    assert [text for text, hit in found.items() if hit["tier"] == "strong"] == [versions[2]] == list(found)[:1]
    assert "5.0" in found[versions[0]]["note"]
    assert "4.3" not in found[versions[0]]["note"]


@pytest.mark.parametrize(
    "question", ["Which version did the gateway run before?", "Which version did the gateway run five days ago?"]
)
def test_a_question_about_the_past_gets_the_old_statement(memory, judge, question):
    upgraded(memory)
    assert memory.found(question)[0] == STATE


def test_one_overtaken_clause_does_not_sink_the_rest_of_its_record(memory, judge):
    memory.submit(PARAGRAPH, days_ago=7)
    memory.submit(MOVED)
    first = hits(memory, "Where does the relay keep its data?")[0]
    assert (first["text"], first["tier"]) == (PARAGRAPH, "strong")
    assert first["note"].index("SQLite") < first["note"].index("7100") < first["note"].index("7000")
    assert memory.found("Which port does the relay listen on?")[0] == MOVED


def test_as_of_knows_only_the_marks_of_then(memory, judge, travel):
    memory.submit(STATE, kind="event")
    then = clock.now()
    travel(days=2)
    memory.submit("Upgraded the gateway to 4.3.", kind="event")
    (hit,) = hits(memory, "Which version does the gateway run?", as_of=then)
    assert (hit["marks"], hit["tier"]) == ([], "strong")
    assert "4.3" not in hit["note"]


def test_an_exception_leads_while_it_lasts_and_then_gives_the_fact_back(memory, judge, travel):
    usual, exception = "The standup is in the library.", "The standup is in the annex for now."
    judge.tell("library", "annex", "updates")
    memory.submit(usual, days_ago=7)
    memory.submit(exception, expires_at=(clock.now() + timedelta(days=1)).isoformat())
    first, second = hits(memory, "Is the standup in the library?")
    assert first["text"] == exception
    assert f"For now, until {day(1)}: {exception} Otherwise: {usual}" in second["note"]
    travel(days=2)
    (hit,) = hits(memory, "Is the standup in the library?")
    assert (hit["text"], hit["tier"], "annex" in hit["note"]) == (usual, "strong", False)


def test_a_future_change_waits_for_its_day(memory, judge, travel):
    usual, change = "The standup is in the library.", f"From {day(10)} the standup is in the annex."
    judge.tell("library", "annex", "updates")
    memory.submit(usual, days_ago=7)
    memory.submit(change)
    first = hits(memory, "Where is the standup?")[0]
    assert first["text"] == usual
    assert f"{usual} From {day(10)}:" in first["note"]
    travel(days=11)
    assert memory.found("Where is the standup?")[0] == change


def test_without_a_mark_the_newer_log_line_leads_for_the_present_only(memory):
    old, new = "The ferry cable is frayed badly.", "The ferry cable holds again, after Runa spliced both its ends."
    memory.feed(submission(old, kind="event", days_ago=9), submission(new, kind="event", days_ago=1))
    assert memory.found("Does the ferry cable work?")[0] == new
    assert memory.found("Why was the ferry cable frayed?")[0] == old


def test_an_old_line_that_answers_is_not_buried_by_new_ones_that_do_not(memory):
    answer = "The ferry key hangs behind the wheelhouse door."
    chatter = [submission(f"Ferry trip {n} left on time.", kind="event", days_ago=n) for n in range(40)]
    memory.feed(submission(answer, kind="event", days_ago=400), *chatter)
    assert memory.found("Where does the key hang?")[0] == answer


def test_an_undated_truth_note_is_not_ranked_below_an_older_log_line(memory):
    note = {"kind": "document", "folder": "wiki/Heron", "tags": ["truth", "undated"], "importance": 0.7}
    memory.submit("Heron version: 4.1", kind="event", days_ago=30)
    memory.submit("Heron\nPhase: live\nVersion: 4.5", **note)
    first = hits(memory, "What version is Heron?")[0]
    assert first["note"].startswith("[undated] Heron: Phase: live Version: 4.5")


def test_a_turn_says_who_spoke_and_what_became_of_its_fact(memory):
    turn = memory.submit("The kiln lives in the shed.", kind="turn", tags=[speech.USER])
    memory.submit("The kiln lives where you like.", kind="turn", tags=[speech.ASSISTANT])
    fact = memory.submit("The kiln is in the shed.", sources=[turn.record_id], tags=[speech.OWN_WORDS])
    assert "the owner's words" in hits(memory, "kiln", kinds=["fact"])[0]["note"]
    memory.submit("The kiln is in the barn.", replaces=fact.record_id)
    notes = {hit["text"]: hit["note"] for hit in hits(memory, "Where does the kiln live?")}
    assert next(iter(notes)) == "The kiln is in the barn."
    assert "said by the assistant" in notes["The kiln lives where you like."]
    assert "said by the owner" in notes["The kiln lives in the shed."]
    assert 'since changed to "The kiln is in the barn."' in notes["The kiln lives in the shed."]


def test_being_returned_by_a_search_does_not_lift_a_record(memory):
    ids = [
        result.record_id for result in memory.feed(*(submission(f"The hall has a {x}.", days_ago=400) for x in "ab"))
    ]
    before = {hit["id"]: hit["score"] for hit in hits(memory, "hall")}
    memory.runtime.tally.used(ids[:1])
    with memory.runtime.writing() as writer:
        memory.runtime.tally.flush(writer)
    assert {hit["id"]: hit["score"] for hit in hits(memory, "hall")} == before


def test_a_marked_item_of_a_list_does_not_count_against_the_other_items(memory):
    old, new = "The host birch runs Grafana, Loki, Prometheus and Caddy.", "Loki was removed from birch."
    memory.runtime.settings.approval = "none"
    memory.judge.tell(old, new, "conflict")
    memory.judge.tell("Loki", new, "updates")
    memory.submit(old, days_ago=5)
    memory.submit(new)

    assert memory.found("Does birch run Grafana?")[0] == old
    assert memory.found("Is Loki on birch?")[0] == new


def test_a_page_gives_the_end_of_a_chain_as_what_holds_now(memory):
    texts = [f"The relay runs version {number}." for number in ("4.1", "4.2", "4.3")]
    memory.runtime.models.statement_judge.tell("4.1", "4.2", "updates")
    memory.judge.tell(texts[1], texts[2], "updates")
    memory.submit(f"{texts[0]} It keeps its data in SQLite.", days_ago=9, about=["project:relay"])
    for days_ago, text in ((5, texts[1]), (0, texts[2])):
        memory.submit(text, days_ago=days_ago, about=["project:relay"])

    notes = " ".join(hit["note"] for hit in memory.read("search.search", query={"text": "status of relay"})["hits"])
    assert f"Now: {texts[2]}" in notes and f"Now: {texts[1]}" not in notes
