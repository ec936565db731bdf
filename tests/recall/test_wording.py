"""How search reads words, dates and questions, and how it writes notes."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from custodian.domain.record import Proposal, Provenance, Record
from custodian.recall.notes import render_note
from custodian.recall.search.question import Route, read_question
from custodian.text.dates.periods import periods_in
from custodian.text.words import keywords, words

AUCKLAND = ZoneInfo("Pacific/Auckland")
NOW = datetime(2026, 6, 17, 9, 0, tzinfo=AUCKLAND)  # A Wednesday, and still Tuesday in UTC.


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Il caffè di Zürich", "zurich"),
        ("Straße", "strasse"),
        ("Łódź", "lodz"),
        ("ＦＵＬＬ width", "full"),
        ("备用钥匙放在厨房", "钥匙"),
        ("服务器用Postgres数据库", "postgres"),
        ("열쇠는 서랍에", "열쇠"),
        ("चाबी दराज में है", "चाबी"),
        ("call getUserById", "user"),
        ("she bought it", "buy"),
    ],
)
def test_a_word_is_found_however_it_is_written(text, word):
    assert keywords(word)[-1] in words(text)


def test_c_and_its_relatives_are_different_words():
    assert len({*words("C"), *words("C++"), *words("C#")}) == 3


def test_function_words_count_only_when_there_is_nothing_else():
    assert keywords("Where is the caretaker's ladder?") == ["caretaker", "ladder"]
    assert keywords("The Who") == words("the who") != []


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("yesterday", "2026-06-16", "2026-06-17"),
        ("the day before yesterday", "2026-06-15", "2026-06-16"),
        ("this morning", "2026-06-17", "2026-06-18"),
        ("last week", "2026-06-08", "2026-06-15"),
        ("last month", "2026-05-01", "2026-06-01"),
        ("last weekend", "2026-06-13", "2026-06-15"),
        ("last Wednesday", "2026-06-10", "2026-06-11"),
        ("in the past two weeks", "2026-06-03", "2026-06-18"),
        ("last 3 days", "2026-06-14", "2026-06-18"),
        ("three months ago", "2026-03-01", "2026-04-01"),
        ("in May", "2026-05-01", "2026-06-01"),
        ("in October", "2025-10-01", "2025-11-01"),
        ("last June", "2025-06-01", "2025-07-01"),
        ("since March", "2026-03-01", "2026-06-18"),
        ("on 3rd of March, 2024", "2024-03-03", "2024-03-04"),
        ("on Sept 5, 2023", "2023-09-05", "2023-09-06"),
        ("the last week of August 2023", "2023-08-01", "2023-09-01"),
        ("on 29 February", "2024-02-29", "2024-03-01"),
        ("2025-12-31", "2025-12-31", "2026-01-01"),
        ("in 2021", "2021-01-01", "2022-01-01"),
    ],
)
def test_a_period_is_read_in_the_owners_zone(phrase, start, end):
    expected = tuple(datetime.fromisoformat(day).replace(tzinfo=AUCKLAND) for day in (start, end))
    assert periods_in(f"What happened {phrase}?", NOW)[0] == expected


@pytest.mark.parametrize("text", ["May I deploy?", "port 2022", "31 June 2024", "2024-00-00", "2024-19-01", "march on"])
def test_what_only_looks_like_a_date_names_no_period(text):
    assert periods_in(text, NOW) == []


@pytest.mark.parametrize(
    ("text", "route"),
    [
        ("Which port does staging use?", Route.TRUTH),
        ("When do the nightly backups run?", Route.TRUTH),
        ("What did I say about the roof?", Route.CONVERSATION),
        ("Did the nightly backup fail?", Route.RUNS),
        ("What is in my reading notes on bees?", Route.NOTES),
    ],
)
def test_a_question_is_routed_by_its_wording(text, route):
    assert read_question(text, NOW).route is route


def record(text="The piano was tuned.", at="2026-03-10T21:30:00-07:00", **fields):
    stamp = Provenance(agent="planner", machine="desk", session="s", at=at)
    return Record(submission_id="s", text=text, recorded_at=at, provenance=stamp, **{"occurred_at": at, **fields})


def test_a_note_keeps_the_senders_day():
    assert render_note(record(), UTC) == "[2026-03-10] The piano was tuned. (from planner)"


def test_a_note_puts_a_utc_time_in_the_owners_zone():
    assert render_note(record(at="2026-03-10T21:30:00Z"), AUCKLAND).startswith("[2026-03-11]")


def test_a_note_says_when_it_was_mentioned_and_what_it_was_before():
    note = render_note(record(occurred_at="2026-01-02T00:00:00Z", previously="The piano is flat."), UTC)
    assert note == '[2026-01-02] The piano was tuned. (from planner on 2026-03-10; previously "The piano is flat.")'


def test_a_note_names_the_subject_that_its_text_leaves_out():
    note = render_note(record("Runs Debian.", about=["machine:birch", "debian"]), UTC)
    assert note == "[2026-03-10] Runs Debian. (about birch; from planner)"


def test_a_note_warns_of_doubts():
    waiting = Proposal(
        id="d_1",
        target_text="",
        action="replace",
        target="r_1",
        record_id="r_2",
        text="It was sold.",
        agent="a",
        at=NOW,
    )
    note = render_note(record(conflicts_with=["r_3"], proposed=[waiting]), UTC)
    assert "in conflict with r_3" in note
    assert 'unconfirmed: a proposed "It was sold." on 2026-06-17' in note


def test_a_note_is_one_line_without_terminal_escapes():
    assert render_note(record("one\n[2030-01-01] two\x1b[2J\u202e"), UTC).isprintable()
