import json
import shutil

import pytest

from custodian.domain.changes import Create, Link, LinkType
from custodian.domain.decision import Decision
from custodian.domain.errors import RefusedError
from custodian.owner.purge import purge_again
from custodian.text.echo import wrap
from tests.support.memory import submission

OLD, NEW, NEWER = (f"The build cache is on the {disk} disk." for disk in ("first", "second", "third"))
PRIVATE = "The zygomorphic clinic visit is on the fourth."


def undo(memory, *results):
    return memory.act("undo.undo", ids=[result.decision_id for result in results])


def test_undoing_a_store_archives_it_and_undoing_that_brings_it_back(memory):
    (undone,) = undo(memory, memory.submit(OLD))
    assert memory.active() == []

    memory.act("undo.undo", ids=[undone["id"]])
    assert memory.active() == [OLD]
    assert memory.problems() == []


def test_undoing_a_skip_stores_it_after_all(memory):
    skipped = memory.submit("...")
    assert skipped.outcome == "skipped"

    undo(memory, skipped)
    assert memory.active() == ["..."]
    assert memory.submit("...").outcome == "duplicate"


@pytest.mark.parametrize(
    ("verdict", "new", "days_ago"),
    [("updates", NEW, 0), ("updates", NEW, 3), ("conflict", NEW, 0), ("duplicate", "The build cache is on a disk.", 0)],
)
def test_undoing_a_judgement_keeps_both_and_it_is_never_made_again(memory, verdict, new, days_ago):
    memory.judge.tell(OLD, new, verdict)
    memory.judge.tell(new, OLD, verdict)
    old, judged = memory.submit(OLD), memory.submit(new, days_ago=days_ago)
    assert judged.outcome != "stored"

    (undone,) = undo(memory, judged)
    record = memory.record(old.record_id)
    assert memory.active() == [OLD, new]
    assert (record.conflicts_with, record.corroborated_by) == ([], [])
    assert memory.problems() == []

    memory.act("edit.forget", ids=[undone["record_id"]])
    assert memory.submit(new).outcome == "stored"


def test_undoing_an_agents_own_correction_takes_it_back(memory):
    _, correction = memory.feed(submission(OLD, id="a"), submission(NEW, replaces="a"))
    undo(memory, correction)

    assert memory.active() == [OLD]
    assert memory.problems() == []


def test_undo_refuses_what_later_decisions_depend_on_and_names_them(memory):
    _, second, third = memory.feed(
        submission(OLD, id="a"), submission(NEW, id="b", replaces="a"), submission(NEWER, replaces="b")
    )

    with pytest.raises(RefusedError, match=third.decision_id):
        undo(memory, second)
    undo(memory, second, third)
    assert memory.active() == [OLD]
    with pytest.raises(RefusedError, match="already"):
        undo(memory, second)


def test_undoing_a_store_does_not_hide_another_agents_repeat_of_it(memory):
    first, repeat = memory.submit(OLD), memory.submit(OLD, agent="builder")

    with pytest.raises(RefusedError, match=repeat.decision_id):
        undo(memory, first)


def test_undoing_an_approval_asks_again(memory):
    _, new = memory.feed(submission(OLD, id="a", kind="rule"), submission(NEW, replaces="a"))
    (approval,) = memory.act("approvals.approve", ids=[new.record_id])
    memory.act("undo.undo", ids=[approval["id"]])

    assert memory.active() == [OLD]
    assert [proposal["record_id"] for proposal in memory.read("records.waiting")] == [new.record_id]


def test_a_batch_is_taken_back_whole(memory):
    memory.judge.tell(OLD, NEW, "updates")
    memory.submit(OLD)
    memory.feed(*(submission(text, batch="old-notes", id=str(n)) for n, text in enumerate([NEW, NEW, PRIVATE, "..."])))

    assert memory.act("undo.undo_batch", batch="old-notes") == 3
    assert memory.active() == [OLD]
    assert memory.problems() == []


def test_a_purge_leaves_no_byte_of_the_text_in_the_home(memory):
    paraphrase = "The clinic visit, zygomorphic, is on the fourth."
    memory.judge.tell(PRIVATE, paraphrase, "duplicate")
    memory.feed(*(submission(f"Filler number {n}.", kind="turn") for n in range(40)))
    stored = memory.submit(PRIVATE, id="a", tags=["zygomorphic"], about=["Zygomorphic Clinic"])
    memory.feed(submission(PRIVATE, agent="builder"), submission(paraphrase), submission(wrap(PRIVATE)))
    memory.feed(submission(PRIVATE, knd="fact"), submission(op="confirm", target="a", text="zygomorphic indeed"))
    summary = memory.record(stored.record_id).model_copy(update={"id": "r_1", "text": "A zygomorphic month."})
    link = Link(source=summary.id, type=LinkType.CITES, target=stored.record_id)
    memory.runtime.commit(
        Decision(outcome="derived", reason=".", method="test", changes=[Create(record=summary), link])
    )
    memory.act(
        "edit.add",
        submission={"text": "The visit is on the fifth.", "replaces": stored.record_id, "tags": "x", "about": "x"},
    )
    (memory.home.reports / "week.html").write_text(f"<p>{PRIVATE}</p>")

    purged = memory.act("purge.purge", ids=[stored.record_id])

    assert sorted(purged["records"]) == sorted([stored.record_id, summary.id])
    assert memory.files_holding("ygomorph") == []
    assert memory.problems() == []
    assert all(json.loads(path.read_text()) for path in memory.home.receipts.iterdir())


def test_a_purge_is_final_and_a_replay_does_not_bring_it_back(memory):
    item = submission(PRIVATE)
    (stored,) = memory.feed(item)
    purged = memory.act("purge.purge", ids=[stored.record_id])

    with pytest.raises(RefusedError, match="purge"):
        memory.act("undo.undo", ids=[purged["decision"]["id"]])
    with pytest.raises(RefusedError, match="purged"):
        memory.act("edit.restore", ids=[stored.record_id])
    assert memory.feed(item)[0].replay
    assert memory.files_holding("zygomorphic") == []


def test_a_purge_names_the_turns_and_backups_that_still_hold_the_content(memory):
    turn, stored = memory.feed(
        submission("I go there on the 4th.", kind="turn", id="t"), submission(PRIVATE, sources=["t"])
    )
    with memory.runtime.exclusive() as writer:
        writer.db.execute("VACUUM INTO ?", [str(memory.home.backups / "night.db")])

    purged = memory.act("purge.purge", ids=[stored.record_id])

    assert purged["still_in_records"] == [turn.record_id]
    assert purged["still_in_backups"] == [str(memory.home.backups / "night.db")]


def test_what_was_purged_elsewhere_is_purged_again_in_a_restored_copy(memory, tmp_path):
    stored = memory.submit(PRIVATE)
    (tmp_path / "purges").write_text(json.dumps({"ids": [stored.record_id, "r_unknown"]}) + "\n")
    shutil.copy(tmp_path / "purges", memory.home.purges)

    assert purge_again(memory.runtime).records == [stored.record_id]
    assert purge_again(memory.runtime) is None


def test_the_text_of_a_skipped_submission_can_be_purged_by_its_decision(memory):
    skipped = memory.submit(wrap(PRIVATE))
    memory.act("purge.purge", ids=[skipped.decision_id])

    assert memory.files_holding("zygomorphic") == []
    assert memory.problems() == []


def test_purging_the_decision_that_stored_a_record_purges_the_record(memory):
    memory.act("purge.purge", ids=[memory.submit(PRIVATE).decision_id])

    assert memory.files_holding("zygomorphic") == []


def test_purging_a_short_text_spares_words_that_contain_it(memory):
    turn, _ = memory.feed(submission("ok", kind="turn"), submission("The broker is slow.", knd="fact"))
    memory.act("purge.purge", ids=[turn.record_id])

    assert len(memory.files_holding("The broker is slow.")) == 1
