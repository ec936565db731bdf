"""Where intake finds two records at odds, the words that changed are found and marked."""

import pytest

from custodian import clock
from custodian.domain.judging.findings import PairScores

PARAGRAPH = "The relay runs on birch, listens on port 7000 and keeps its data in SQLite."
MOVED = "The relay now listens on port 7100."


def updates(chance):
    return PairScores(duplicate=0, updates=chance, extends=0, new=1 - chance)


def marked(memory, old, new):
    first = memory.submit(old, days_ago=7)
    memory.submit(new)
    return [mark.text for mark in memory.record(first.record_id).marks_at(clock.now())]


def test_the_pair_judge_finds_a_change_that_the_statement_judge_misses(memory):
    memory.judge.tell(PARAGRAPH, MOVED, "conflict")
    memory.judge.tell("listens on port 7000", MOVED, "updates")

    assert marked(memory, PARAGRAPH, MOVED) == ["listens on port 7000"]
    assert [record["conflicts_with"] for record in memory.read("records.listing")] == [[], []]
    assert memory.problems() == []


def test_the_pair_judge_marks_nothing_in_records_that_are_not_at_odds(memory):
    memory.judge.tell("listens on port 7000", MOVED, "updates")

    assert marked(memory, PARAGRAPH, MOVED) == []


def test_a_conflict_that_no_part_accounts_for_is_left_to_the_owner(memory):
    memory.judge.tell(PARAGRAPH, MOVED, "conflict")

    assert marked(memory, PARAGRAPH, MOVED) == []
    assert all(record["conflicts_with"] for record in memory.read("records.listing"))


@pytest.mark.parametrize(("second", "parts"), [(0.0, 1), (0.9, 2)])
def test_a_second_part_is_marked_only_if_both_judges_say_so(memory, second, parts):
    memory.judge.tell(PARAGRAPH, MOVED, "conflict")
    memory.judge.tell("listens on port 7000", MOVED, "updates")
    memory.judge.tell("keeps its data in SQLite.", MOVED, updates(second))
    for part in ("port 7000", "SQLite"):
        memory.runtime.models.statement_judge.tell(part, MOVED, updates(0.85))

    assert len(marked(memory, PARAGRAPH, MOVED)) == parts


def test_one_item_of_a_list_is_marked(memory):
    old, new = "kiln: cone 6 / slow cooling / vent open", "kiln vent shut"
    memory.judge.tell(old, new, "conflict")
    memory.judge.tell("vent open", new, "updates")

    assert marked(memory, old, new) == ["vent open"]


def test_a_part_that_neither_judge_knows_alone_is_found_by_leaving_it_out(memory):
    old, new = "kiln: cone 6 / slow cooling / vent open", "the kiln now cools fast"
    for text in (old, "kiln: cone 6 / slow cooling / "):
        memory.judge.tell(text, new, "conflict")

    assert marked(memory, old, new) == ["slow cooling"]


def test_a_paragraph_that_is_surely_outdated_is_marked_whole_and_not_retired(memory):
    old, new = "The ferry is out of service. Passengers must take the bridge.", "The ferry sails again."
    memory.judge.tell(old, new, "updates")

    assert marked(memory, old, new) == [old]
    assert memory.active() == [old, new]


def test_twins_in_code_mark_nothing_however_sure_the_judge_is(memory):
    old, new = "git branch -d deletes a merged branch.", "git branch -D deletes any branch by force."
    memory.judge.tell(old, new, "updates")

    assert marked(memory, old, new) == []


@pytest.mark.models
@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("Tamsin lives in Leeds and works as a piano tuner.", "Tamsin has moved to York.", "Tamsin lives in Leeds"),
        ("pool=20, timeout=30s, driver=asyncpg", "pool -> 50", "pool=20"),
        (
            "The shop opens at nine. It has no parking. Odile runs it.",
            "The shop now has its own car park.",
            "It has no parking.",
        ),
    ],
)
def test_the_real_judges_mark_the_part_that_changed_and_no_other(real_memory, old, new, stale):
    real_memory.runtime.settings.approval = "none"

    assert marked(real_memory, old, new) == [stale]


@pytest.mark.parametrize("verdict", ["conflict", "updates"])
@pytest.mark.parametrize(
    ("old", "new", "item"),
    [
        ("Host: pine; IP: 10.0.0.12; Role: DNS", "pine's IP is now 10.0.0.53.", "IP: 10.0.0.12"),
        ("Son: Leo, swims on Tuesdays", "My son's swimming is now on Saturdays.", "swims on Tuesdays"),
        ("Husband: Tom, teacher at Redland", "Tom has left Redland.", "teacher at Redland"),
        ("Choir: Mondays 19:00, room 2", "Choir is now in room 5.", "room 2"),
    ],
)
def test_a_change_to_the_subject_of_a_row_marks_the_item_that_it_speaks_of(memory, old, new, item, verdict):
    memory.runtime.settings.approval = "none"
    memory.judge.tell(old, new, verdict)
    memory.judge.tell(old[: old.index(item) - 2], new, "updates")

    assert marked(memory, old, new) == [item]
    assert memory.active() == [old, new]


@pytest.mark.parametrize(
    ("old", "new", "stays"),
    [
        ("Diet: vegetarian, allergic to walnuts", "Ana is no longer vegetarian.", True),
        ("Home: 14 Alma Road, Bristol", "Ana left Alma Road for Bath.", False),
        ("ISP: Vodafone cable, 250 Mbit", "ISP: fibre, 600 Mbit", False),
        ("ISP: Vodafone cable, 250 Mbit", "The ISP is now Telekom at 600 Mbit.", False),
    ],
)
def test_a_trait_outlasts_a_change_to_the_item_before_it_and_the_rest_of_one_value_does_not(memory, old, new, stays):
    memory.runtime.settings.approval = "none"
    memory.judge.tell(old, new, "updates")

    assert marked(memory, old, new) == ["Diet: vegetarian"] * stays
    assert (old in memory.active()) is stays


def test_a_row_is_never_marked_whole_if_it_is_unclear_which_item_changed(memory):
    old, new = "Daughter: Maya (9), allergic to peanuts", "Maya turned 10."
    memory.runtime.settings.approval = "none"
    memory.judge.tell(old, new, "updates")

    assert marked(memory, old, new) == []
    assert all(record["conflicts_with"] for record in memory.read("records.listing"))
