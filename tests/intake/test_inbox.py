"""Files as they really arrive: slowly, oddly, too large, or while something is broken."""

import json
import os
import sys

import pytest

from custodian.domain.errors import CustodianError
from custodian.intake.inbox import attempts, delivery, queue
from custodian.intake.inbox.folder import Claim, Inbox
from custodian.intake.inbox.parse import MAX_FILE_BYTES
from custodian.intake.inbox.queue import IntakeQueue
from tests.support.memory import submission

FACT = "The ferry leaves from the north pier."


def line(text, **fields):
    return json.dumps(submission(text, **fields)) + "\n"


def turns(count, word="turn"):
    return "".join(line(f"{word} {n}", kind="turn") for n in range(count))


@pytest.fixture(autouse=True)
def no_rests(monkeypatch):
    monkeypatch.setattr(queue, "_FIRST_RETRY_SECONDS", 0.0)


def test_a_malformed_item_is_kept_with_its_reason_and_the_others_go_on(memory):
    results = memory.drop(
        "notes.jsonl", line(FACT) + "{oops\n" + line("The pier is lit.", knd="fact") + line("A is B.")
    )

    assert [result.outcome for result in results] == ["stored", "rejected", "rejected", "stored"]
    assert results[2].reason == "notes.jsonl, item 3: knd is not a field. Did you mean kind?"
    kept = (memory.home.rejected / "notes.jsonl").read_text().splitlines()
    assert (kept[0], json.loads(kept[1])["text"]) == ("{oops", "The pier is lit.")
    assert results[2].reason in (memory.home.rejected / "notes.jsonl.why.txt").read_text()


def test_a_part_of_the_stamp_that_stands_outside_it_is_told_where_it_belongs(memory):
    (result,) = memory.drop("note.json", json.dumps({**submission(FACT), "agent": "planner"}))

    assert "agent is not a field. It belongs inside provenance." in result.reason


def test_a_second_rejection_under_one_name_does_not_overwrite_the_first(memory):
    memory.drop("note.json", line("The first.", knd="fact"))
    memory.drop("note.json", line("The second.", knd="fact"))

    assert len(list(memory.home.rejected.glob("*.json"))) == 2


@pytest.mark.parametrize(
    "name", [".note.json", "note.json.tmp", ".syncthing.note.json.tmp", "~syncthing~n.json.tmp", ".stversions/n.json"]
)
def test_temporary_files_are_left_alone(memory, name):
    path = memory.home.inbox / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(line(FACT))
    memory.drain()

    assert path.exists()
    assert memory.active() == []


def test_a_file_cut_off_waits_in_its_place_until_it_is_whole(memory):
    path, content = memory.home.inbox / "NOTE.JSON", line(FACT)
    running = IntakeQueue(memory.runtime)
    for part in ("", content[:30], content[30:]):
        assert memory.read("records.log") == []
        with path.open("a") as file:
            file.write(part)
        running.scan()
        running.step()

    assert memory.active() == [FACT]


def test_a_file_that_stays_cut_off_is_rejected_in_the_end_and_its_whole_lines_go_on(memory):
    path = memory.home.inbox / "notes.jsonl"
    path.write_text(line(FACT) + line("The pier is lit.")[:20])
    os.utime(path, (0, path.stat().st_mtime - 600))
    memory.drain()

    assert [result.outcome for result in memory.receipt("notes.jsonl")] == ["stored", "rejected"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a file is open")
def test_lines_written_slowly_to_an_open_file_are_all_taken(memory):
    with (memory.home.inbox / "slow.jsonl").open("w") as file:
        file.write(line(FACT))
        file.flush()
        memory.drain()
        file.write(line("The pier is lit."))
    memory.drain()

    assert len(memory.receipt("slow.jsonl")) == 2


def test_a_name_used_again_meanwhile_loses_nothing_and_the_receipt_is_the_latest(memory, monkeypatch):
    monkeypatch.setattr(queue, "BATCH_ITEMS", 2)
    path = memory.home.inbox / "notes.jsonl"
    path.write_text(turns(5))
    running = IntakeQueue(memory.runtime)
    running.scan()
    running.step()
    path.write_text(line(FACT))
    running.drain()

    assert len(memory.active()) == 6
    assert len(memory.receipt("notes.jsonl")) == 1


def test_links_and_pipes_are_refused_unopened(memory, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "private.json").write_text(line(FACT))
    (memory.home.inbox / "link.json").symlink_to(outside / "private.json")
    (memory.home.inbox / "folder").symlink_to(outside)
    os.mkfifo(memory.home.inbox / "pipe.json")
    memory.drain()

    assert all("never opened" in memory.receipt(name)[0].reason for name in ("link.json", "pipe.json"))
    assert memory.active() == []
    assert (outside / "private.json").exists()
    assert Inbox.all_of(memory.home)[0].strays() == ["folder"]


def test_a_file_over_the_limit_is_refused_unread_and_kept(memory):
    with (memory.home.inbox / "huge.json").open("wb") as file:
        file.truncate(MAX_FILE_BYTES * 1000)
    memory.drain()

    assert "32 MiB" in memory.receipt("huge.json")[0].reason
    assert len(list(memory.home.inbox.glob(".refused/*/huge.json"))) == 1


def test_a_correction_waits_for_its_target_in_a_file_still_queued(memory, monkeypatch):
    monkeypatch.setattr(queue, "BATCH_ITEMS", 4)
    (memory.home.inbox / "backlog.jsonl").write_text(turns(12) + line("The gate code is 11.", id="a"))
    (memory.home.inbox / "amend.json").write_text(line("The gate code is 12.", replaces="a"))
    memory.drain()

    assert memory.receipt("amend.json")[0].outcome == "replaced"


def test_a_flooding_agent_does_not_starve_another(memory, monkeypatch):
    monkeypatch.setattr(queue, "BATCH_ITEMS", 4)
    for n in range(20):
        (memory.home.inbox / f"flood-{n}.jsonl").write_text(turns(3, f"file {n}"))
    (memory.home.inbox / "quiet-1.json").write_text(line(FACT))
    running = IntakeQueue(memory.runtime)
    running.scan()
    running.step()

    assert FACT in memory.active()
    assert running.backlog > 15


@pytest.mark.parametrize(
    ("model", "method", "broken"),
    [
        ("embedder", "embed", lambda texts: 1 / 0),
        ("judge", "compare", lambda pairs: 1 / 0),
        ("judge", "compare", lambda pairs: [{"label": "updates"} for _ in pairs]),
        ("judge", "compare", lambda pairs: []),
    ],
)
def test_a_failing_model_rejects_nothing_and_loses_nothing(memory, monkeypatch, model, method, broken):
    memory.submit("The gate is oiled each spring.")
    (memory.home.inbox / "note.json").write_text(line("The gate is repainted each autumn."))
    with monkeypatch.context() as fault:
        fault.setattr(getattr(memory.runtime.models, model), method, broken)
        for _ in range(attempts.MOST_ATTEMPTS + 2):
            with pytest.raises(CustodianError, match=f"{model}.*Nothing is lost"):
                memory.drain()
    assert not (memory.home.receipts / "note.json").exists()
    memory.drain()

    assert memory.receipt("note.json")[0].outcome == "stored"
    assert len(memory.active()) == 2


def test_a_crash_after_the_commit_gives_the_same_answers_and_no_second_decision(memory, monkeypatch):
    (memory.home.inbox / "notes.jsonl").write_text(line(FACT) + line("The pier is lit.", knd="fact"))
    with monkeypatch.context() as crash:
        crash.setattr(Claim, "release", lambda claim: sys.exit())
        with pytest.raises(SystemExit):
            memory.drain()
    before = memory.receipt("notes.jsonl")
    memory.drain()

    assert memory.receipt("notes.jsonl") == before
    assert len(memory.read("records.log")) == 2
    assert len(list(memory.home.rejected.iterdir())) == 2


def test_a_file_that_another_daemon_claimed_and_left_is_taken_without_a_restart(memory):
    running = IntakeQueue(memory.runtime)
    (memory.home.inbox / "note.json").write_text(line(FACT))
    inbox = Inbox.all_of(memory.home)[0]
    inbox.claim("note.json")

    running.scan()
    running.scan()
    assert running.backlog == 1
    running.drain()

    assert memory.receipt("note.json")[0].outcome == "stored"
    assert inbox.claims() == []


@pytest.mark.parametrize("death", [SystemExit, ZeroDivisionError])
def test_an_item_that_crashes_the_daemon_cannot_block_the_queue(memory, monkeypatch, death):
    real = queue.take

    def take(runtime, entries, *more):
        if any(entry.submission and entry.submission.text == "poison" for entry in entries):
            raise death
        return real(runtime, entries, *more)

    monkeypatch.setattr(queue, "take", take)
    (memory.home.inbox / "a.jsonl").write_text(turns(2) + line("poison") + turns(2, "later"))
    (memory.home.inbox / "b.json").write_text(line(FACT))
    for _ in range(12):
        try:
            memory.drain()
        except SystemExit:
            continue

    assert [r.outcome for r in memory.receipt("a.jsonl")] == ["stored", "stored", "rejected", "stored", "stored"]
    assert "poison" in (memory.home.rejected / "a.jsonl").read_text()
    assert FACT in memory.active()


def test_a_file_that_crashes_the_parser_is_set_aside(memory, monkeypatch):
    monkeypatch.setattr(delivery, "parse", lambda *args, **options: 1 / 0)

    (result,) = memory.drop("note.json", line(FACT))

    assert result.outcome == "rejected"
    assert next(memory.home.inbox.glob(".refused/*/note.json")).read_text().count(FACT) == 1
