import pytest

from custodian.domain.judging.findings import PairScores
from custodian.domain.judging.subject import as_judged
from custodian.domain.owner import Owner
from tests.support.memory import submission


def test_pending_values_do_not_crowd_out_the_record_that_they_would_replace(memory):
    memory.runtime.settings.approval = "all"
    current = "The office is on Mill Lane."
    memory.submit(current, days_ago=9)
    for day, street in enumerate(["Ash", "Oak", "Elm", "Yew", "Fir"]):
        text = f"The office is from today on {street} Street."
        memory.judge.tell(current, text, "updates")
        assert memory.submit(text, days_ago=8 - day).outcome == "pending"
    assert memory.active() == [current]


def test_a_correction_replaces_its_record_and_only_flags_a_less_likely_one(memory):
    target, bystander, new = (f"The shop opens at {time}." for time in ("nine", "nine on Sundays", "ten"))
    memory.feed(submission(target, days_ago=2), submission(bystander, days_ago=2))
    memory.judge.tell(target, new, "updates")
    memory.judge.tell(bystander, new, PairScores(duplicate=0, updates=0.92, extends=0, new=0.08))
    assert memory.submit(new).outcome == "replaced"
    assert memory.active() == [bystander, new]


@pytest.mark.parametrize("together", [False, True])
def test_a_late_repeat_in_other_words_does_not_revive_a_retracted_fact(memory, together):
    fact, reworded = "The printer is in room 4.", "The printer is located in room 4."
    memory.judge.tell(fact, reworded, "duplicate")
    story = [
        submission(fact, id="a", days_ago=5),
        submission(op="retract", target="a", days_ago=1),
        submission(reworded, days_ago=3),
    ]
    results = memory.feed(*story) if together else [memory.feed(item)[0] for item in story]

    assert (results[-1].outcome, memory.active()) == ("historical", [])
    assert memory.submit(reworded).outcome == "stored"


def test_a_retracted_fact_has_no_hold_on_a_late_statement_that_differs_from_it(memory):
    fact, other = "The printer is in room 4.", "The printer is in room 5."
    memory.judge.tell(fact, other, "updates")
    memory.feed(submission(fact, id="a", days_ago=5), submission(op="retract", target="a", days_ago=1))

    assert memory.submit(other, days_ago=3).outcome == "stored"


@pytest.mark.parametrize(
    ("old", "new", "as_read"),
    [
        ("Editor: Vim", "Ana Reis switched from Vim to Zed.", ("Editor: Vim", "The user switched from Vim to Zed.")),
        ("Ana lives in Porto.", "I now live in Braga.", ("The user lives in Porto.", "I now live in Braga.")),
    ],
)
def test_a_correction_finds_the_owners_fact_however_each_of_them_calls_the_owner(memory, old, new, as_read):
    memory.runtime.settings.owner_name = "Ana Reis"
    memory.judge.tell(*as_read, "updates")
    crowd = [f"{' '.join(new.split()[:3])} {thing}." for thing in ("tea", "jazz", "chess", "rowing", "opera")]
    memory.feed(submission(old, kind="profile", days_ago=9), *(submission(text, days_ago=5) for text in crowd))

    assert memory.submit(new).outcome == "pending"
    assert [(p["target_text"], p["text"]) for p in memory.read("records.waiting")] == [(old, new)]


@pytest.mark.parametrize(
    ("old", "kind", "new"),
    [
        ("Editor: Vim", "profile", "Ana Roux switched from Vim to Zed."),
        ("Editor: Vim", "profile", "Anabel switched from Vim to Zed."),
        ("Editor: Vim", "profile", "Ana and Bo switched from Vim to Zed."),
        ("Editor: Vim", "fact", "Ana switched from Vim to Zed."),
        ("Bo reviews the work of Ana.", "profile", "Ana reviews the work of Bo."),
    ],
)
def test_a_namesake_and_a_line_that_is_not_the_owners_are_judged_as_written(memory, old, kind, new):
    records = tuple(memory.record(r.record_id) for r in memory.feed(submission(old, kind=kind), submission(new)))

    assert as_judged(Owner("Ana Reis"), records) == (old, new)
