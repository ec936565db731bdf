"""No sender keeps the others waiting: batches are sized by time, and an oversized entry is taken beside them."""

import json
import threading

import pytest

from custodian import clock
from custodian.domain.decision import Seen
from custodian.intake.admit import admit
from custodian.intake.inbox import delivery, queue
from custodian.intake.inbox.pace import Pace
from custodian.intake.inbox.parse import Item
from custodian.intake.inbox.queue import IntakeQueue
from tests.support.memory import submission
from tests.support.processes import wait_for

FACT = "The ferry leaves from the north pier."
HUGE = "A line of a very long log. " * 4000


def entry(text=FACT, **fields):
    seen = Seen(channel="inbox", sender="root", at=clock.now())
    return admit(Item(submission(text, **fields)), clock.now().tzinfo, seen)


def settled_size(pace, one, seconds_each):
    for _ in range(30):
        batch = [one] * round(1 / pace.weigh(one))
        pace.learn(batch, len(batch) * seconds_each)
    return len(batch)


@pytest.mark.parametrize("seconds_each", [0.01, 0.025, 0.1])
def test_a_batch_comes_to_hold_what_this_machine_does_in_the_time_given(seconds_each):
    assert settled_size(Pace(0.5), entry(), seconds_each) == pytest.approx(0.5 / seconds_each, rel=0.1)


def test_quick_turns_do_not_enlarge_a_batch_of_judged_facts():
    pace = Pace(0.5)
    before = pace.weigh(entry())
    assert settled_size(pace, entry(kind="turn"), 0.001) > 100
    assert pace.weigh(entry()) == before


def test_a_slow_machine_still_takes_several_facts_at_once():
    assert settled_size(Pace(0.5), entry(), 10) > 2


def write(memory, name, *submissions):
    (memory.home.inbox / name).write_text(json.dumps(submissions))


def step_until(intake, condition):
    wait_for(lambda: intake.scan() or intake.step() or condition())


def test_the_first_batch_of_a_long_import_is_small_and_shared_with_a_newcomer(memory):
    write(memory, "import-1.json", *(submission(f"Shelf {n} holds maps.") for n in range(100)))
    write(memory, "planner-1.json", submission(FACT))
    intake = IntakeQueue(memory.runtime, batch_seconds=0.5)
    intake.scan()
    intake.step()

    assert memory.receipt("planner-1.json")[0].outcome == "stored"
    assert len(memory.read("records.log")) < 10


@pytest.mark.parametrize("fails_ahead", [False, True])
@pytest.mark.parametrize("in_a_file", [400, 8])
def test_a_backlog_is_embedded_ahead_and_once_each(memory, monkeypatch, fails_ahead, in_a_file):
    texts, embed, done = [f"Turn {n}." for n in range(400)], memory.runtime.models.embedder.embed, {False: [], True: []}

    def noting(batch):
        is_ahead = threading.current_thread() is not threading.main_thread()
        if is_ahead and fails_ahead:
            raise MemoryError
        done[is_ahead] += batch
        return embed(batch)

    monkeypatch.setattr(memory.runtime.models.embedder, "embed", noting)
    for n in range(0, len(texts), in_a_file):
        write(memory, f"logger-{n:03}.json", *(submission(text, kind="turn") for text in texts[n : n + in_a_file]))
    IntakeQueue(memory.runtime).drain()

    assert sorted(done[False] + done[True]) == sorted(texts)
    assert bool(done[True]) is not fails_ahead
    assert memory.active() == texts and memory.problems() == []


def test_a_file_that_fails_when_it_is_opened_ahead_harms_no_other(memory, monkeypatch):
    parse = delivery.parse
    monkeypatch.setattr(queue, "_FIRST_RETRY_SECONDS", 0.0)
    monkeypatch.setattr(delivery, "parse", lambda data, **how: 1 / 0 if b"poison" in data else parse(data, **how))
    write(memory, "logger-1.json", *(submission(f"Turn {n}.", kind="turn") for n in range(200)))
    write(memory, "logger-2.json", submission("poison"))
    write(memory, "logger-3.json", submission(FACT))
    IntakeQueue(memory.runtime).drain()

    outcomes = [{result.outcome for result in memory.receipt(f"logger-{n}.json")} for n in (1, 2, 3)]
    assert outcomes == [{"stored"}, {"rejected"}, {"stored"}]


@pytest.fixture
def embedded(memory, monkeypatch):
    """The embedder does not finish a huge text until this is set."""
    allowed, embed = threading.Event(), memory.runtime.models.embedder.embed

    def slowly(texts):
        assert len(texts) < 50 or allowed.wait(60)
        return embed(texts)

    monkeypatch.setattr(memory.runtime.models.embedder, "embed", slowly)
    return allowed


def test_others_go_on_beside_oversized_entries_whose_senders_keep_their_order(memory, embedded):
    turns = [submission(text, kind="turn") for text in ("First.", HUGE, "Third.")]
    write(memory, "logger-1.json", *turns)
    write(memory, "logger-2.json", submission("Fourth.", kind="turn"))
    write(memory, "other-1.json", submission(f"Other. {HUGE}", kind="document"))
    intake = IntakeQueue(memory.runtime, batch_seconds=0.5)
    step_until(intake, memory.active)
    write(memory, "planner-1.json", submission(FACT))
    step_until(intake, (memory.home.receipts / "planner-1.json").exists)
    assert memory.active() == ["First.", FACT]

    embedded.set()
    step_until(intake, lambda: not intake.backlog)
    logged = [text[:6] for text in memory.active() if text != FACT]
    assert [text for text in logged if text != "Other."] == ["First.", "A line", "Third.", "Fourth"]
    assert "Other." in logged


def test_a_correction_waits_for_its_target_behind_an_oversized_entry(memory, embedded):
    write(memory, "logger-1.json", submission(HUGE, kind="turn"), submission("The gate code is 11.", id="a"))
    write(memory, "amend-1.json", submission("The gate code is 12.", replaces="a"))
    intake = IntakeQueue(memory.runtime, batch_seconds=0.5)
    intake.scan()
    intake.step()
    embedded.set()
    step_until(intake, lambda: not intake.backlog)

    assert memory.receipt("amend-1.json")[0].outcome == "replaced"


def test_an_oversized_entry_that_always_fails_is_rejected_in_the_end(memory, monkeypatch):
    take = queue.take
    monkeypatch.setattr(queue, "_FIRST_RETRY_SECONDS", 0.0)
    monkeypatch.setattr(
        queue, "take", lambda runtime, batch, *_: 1 / 0 if batch[0].submission else take(runtime, batch)
    )
    write(memory, "logger-1.json", submission(HUGE, kind="turn"))
    IntakeQueue(memory.runtime, batch_seconds=0.5).drain()

    assert "fail again and again" in memory.receipt("logger-1.json")[0].reason


@pytest.mark.parametrize("field", ["about", "tags"])
def test_confirms_cannot_make_a_records_lists_grow_without_end(memory, field):
    target = memory.submit(FACT).record_id
    lists = [[f"Name{n}x{i}" for i in range(150)] for n in range(3)]
    last = memory.feed(*(submission(op="confirm", target=target, **{field: names}) for names in lists))[-1]

    assert getattr(memory.record(target), field) == [*lists[0], *lists[1][:50]]
    assert memory.read("records.show", id=last.decision_id)["submission"][field] == lists[2]
