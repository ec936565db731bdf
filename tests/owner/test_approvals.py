"""However the owner approves, the newest statement ends up current, and nothing is approved unseen."""

import io
import re
from itertools import permutations

import pytest
import typer

from custodian.cli import approvals as commands
from custodian.cli.terminal import ReviewSession
from custodian.domain.errors import RefusedError
from custodian.operations import dispatch
from tests.support.review import BERLIN, MADRID, MOVES, PARIS, VIENNA, answer, moves, queue, ref

BAN = "Never force-push to main."


@pytest.fixture
def cli(memory, monkeypatch):
    monkeypatch.setattr(commands, "read", memory.run)
    monkeypatch.setattr(commands, "act", memory.run)
    return commands


def approve(memory, *results):
    return [d["outcome"] for d in memory.act("approvals.approve", ids=[result.record_id for result in results])]


def approved_ban(memory):
    ban = memory.submit(BAN, kind="rule", effect="deny", governs=["force-push to main"], days_ago=1)
    approve(memory, ban)
    return ban.record_id


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_any_order_or_grouping_ends_with_the_newest(memory, order, together):
    _, *waiting = moves(memory)
    chosen = [waiting[place] for place in order]
    for group in [chosen] if together else [[one] for one in chosen]:
        approve(memory, *group)

    assert (memory.active(), memory.read("records.waiting"), memory.problems()) == ([VIENNA], [], [])
    assert [record["text"] for record in memory.read("records.history", id=waiting[0].record_id)] == MOVES


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_changes_to_a_record_that_was_forgotten_leave_one_current(memory, order):
    berlin, *waiting, _ = moves(memory)
    memory.act("edit.forget", ids=[berlin.record_id])
    for place in order:
        approve(memory, waiting[place])

    assert (memory.active(), memory.problems()) == ([MADRID], [])
    assert queue(memory)[0]["old"]["text"] == MADRID


def test_successive_changes_are_one_question_in_time_order(memory):
    berlin = memory.submit(BERLIN, kind="profile", days_ago=9)
    for text, days_ago in ((VIENNA, 1), (PARIS, 5), (MADRID, 3)):
        memory.submit(text, replaces=berlin.record_id, days_ago=days_ago)

    (item,) = queue(memory)
    assert [side["text"] for side in (item["old"], *item["between"], item["new"])] == MOVES
    answer(memory, ref(item), "agree")
    assert (memory.active(), queue(memory), memory.problems()) == ([VIENNA], [], [])
    memory.act("review.take_back")
    assert (memory.active(), queue(memory)) == ([BERLIN], [item])


def test_a_script_that_names_each_proposal_ends_with_the_newest(memory):
    _, *waiting = moves(memory)
    reply = memory.act("review.answer", ids=[result.decision_id for result in waiting], answer="agree")

    assert (memory.active(), reply["gone"]) == ([VIENNA], [])


def test_an_id_alone_approves_no_proposal_that_came_after_it(memory):
    _, paris, *_ = moves(memory)
    answer(memory, paris.decision_id, "agree")

    assert (memory.active(), len(memory.read("records.waiting"))) == ([PARIS], 2)


def test_the_owner_can_pick_an_earlier_step_in_the_terminal(memory, monkeypatch, capsys):
    moves(memory)
    monkeypatch.setattr("sys.stdin", io.StringIO("2\n"))
    ReviewSession(lambda name, arguments: memory.act(name, **arguments), more=False).run()

    assert (memory.active(), memory.read("records.waiting"), memory.problems()) == ([MADRID], [], [])
    assert "2. Proposed" in capsys.readouterr().out


@pytest.mark.parametrize("meanwhile", ["proposed", "approved"])
def test_an_answer_to_what_has_moved_changes_nothing_and_asks_again(memory, meanwhile):
    berlin = memory.submit(BERLIN, kind="profile", days_ago=9)
    memory.submit(PARIS, replaces=berlin.record_id, days_ago=5)
    (shown,) = queue(memory)
    vienna = memory.submit(VIENNA, replaces=berlin.record_id)
    if meanwhile == "approved":
        approve(memory, vienna)
    before = memory.active()

    reply = answer(memory, ref(shown), "agree")

    assert (reply["decisions"], reply["moved"], memory.active()) == ([], [queue(memory)[0]["id"]], before)


def test_an_id_alone_is_asked_again_if_the_owner_has_rewritten_the_record(memory):
    berlin, paris, *_ = moves(memory)
    memory.act("edit.correct", id=berlin.record_id, edits={"text": "The owner lives in Oslo."})

    assert [approve(memory, paris), approve(memory, paris)] == [["pending"], ["historical"]]
    assert memory.active() == ["The owner lives in Oslo."]


@pytest.mark.parametrize(("given", "current"), [("agree", BERLIN), ("older", PARIS), ("overturn", BERLIN)])
def test_a_change_that_the_current_record_has_outdated_warns_and_wins_only_if_picked(memory, given, current):
    berlin = memory.submit(BERLIN, kind="profile", days_ago=9)
    memory.submit(PARIS, replaces=berlin.record_id, days_ago=5)
    memory.submit(BERLIN, kind="profile", agent="builder")

    (item,) = queue(memory)
    assert item["old"]["first_at"] < item["new"]["at"] < item["old"]["at"]
    assert (item["old"]["agent"], "said later" in item["question"]) == ("builder", True)
    answer(memory, ref(item), given)
    assert (memory.active(), queue(memory), memory.problems()) == ([current], [], [])


def test_a_retraction_beside_a_replacement_never_takes_the_replacement(memory):
    berlin, *_, vienna = moves(memory)
    memory.submit(op="retract", target=berlin.record_id)
    assert "also asks to retract" in queue(memory)[0]["reason"]

    approve(memory, vienna)
    assert memory.record(vienna.record_id).proposed == []
    memory.act("approvals.approve_all")
    assert memory.active() == [VIENNA]


def test_approving_all_follows_a_sequence_and_leaves_what_is_outdated(memory, cli, capsys):
    moves(memory)
    berlin = memory.submit(BERLIN, kind="profile", scope="b", days_ago=9)
    paris = memory.submit(PARIS, replaces=berlin.record_id, scope="b", days_ago=5)
    memory.submit(op="confirm", target=berlin.record_id, scope="b")

    cli.approve(every=True)

    assert memory.active() == [VIENNA, BERLIN]
    assert paris.decision_id in capsys.readouterr().err
    with pytest.raises(typer.Exit):
        cli.approve([paris.decision_id])
    assert memory.active() == [VIENNA, BERLIN]


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"kind": "rule", "effect": "allow"}, "effect: deny → allow"),
        ({"expires_at": "2020-01-01"}, "expires: none → 1 Jan 2020 (already past)"),
        ({"kind": "event"}, "kind: rule → event"),
        ({"kind": "rule", "governs": ["nothing"]}, "governs: force-push to main → nothing"),
    ],
)
def test_every_changed_field_is_shown_and_approving_all_leaves_a_rule(memory, cli, capsys, fields, shown):
    ban = approved_ban(memory)
    change = memory.submit(BAN, replaces=ban, **fields)

    cli.waiting()
    assert shown in capsys.readouterr().out
    ReviewSession(lambda name, arguments: memory.act(name, **arguments), more=False).print_all()
    assert shown.partition(" (")[0] in capsys.readouterr().out
    cli.approve(every=True)
    assert change.decision_id in capsys.readouterr().err
    assert memory.record(ban).status == "active"


@pytest.mark.parametrize("kind", ["profile", "rule"])
def test_a_change_at_the_end_of_a_long_text_is_shown(memory, cli, capsys, kind):
    opening = " ".join(f"The owner keeps crate {n} in the attic." for n in range(50))
    old = memory.submit(f"{opening} Keys: upstairs.", kind=kind, days_ago=1).record_id
    memory.submit(f"{opening} Keys: downstairs.", replaces=old)

    for show in (cli.waiting, ReviewSession(lambda name, given: memory.act(name, **given), more=False).print_all):
        show()
        assert {"upstairs", "downstairs"} <= set(re.findall(r"\w+", capsys.readouterr().out))


def test_approving_all_retracts_no_rule(memory):
    memory.submit(op="retract", target=approved_ban(memory))

    assert (memory.act("approvals.approve_all")["decisions"], memory.active()) == ([], [BAN])


def test_a_token_is_shown_only_the_questions_of_its_scopes(memory):
    moves(memory, scope="home")

    assert [len(dispatch.read(memory.runtime, "records.questions", {}, scopes=[s])) for s in ("home", "work")] == [1, 0]


def test_taking_back_undoes_the_answer_that_it_names(memory):
    moves(memory, scope="a")
    moves(memory, scope="b")
    mine, other = (answer(memory, ref(item), "agree") for item in queue(memory))

    assert memory.act("review.take_back", n=mine["n"]) == mine["answered"]
    assert memory.active() == [BERLIN, VIENNA]
    with pytest.raises(RefusedError, match="no such recent answer"):
        memory.act("review.take_back", n=mine["n"])
    assert other["answered"] == memory.act("review.take_back")


def test_an_edit_to_the_current_text_keeps_one_record_and_can_be_taken_back(memory):
    berlin, *_ = moves(memory)
    (item,) = queue(memory)

    answer(memory, ref(item), "edit", text=BERLIN)
    assert (memory.active(), memory.record(berlin.record_id).status, queue(memory)) == ([BERLIN], "active", [])
    memory.act("review.take_back")
    assert (memory.active(), queue(memory), memory.problems()) == ([BERLIN], [item], [])


@pytest.mark.parametrize("text", [PARIS, BERLIN])
def test_undoing_the_owners_own_addition_leaves_memory_as_it_was(memory, text):
    memory.judge.tell(BERLIN, PARIS, "updates")
    memory.submit(BERLIN, days_ago=1)
    added = memory.act("edit.add", submission={"text": text})

    memory.act("undo.undo", ids=[added["decision_id"]])

    assert (added["outcome"] != "stored", memory.active(), memory.problems()) == (True, [BERLIN], [])


@pytest.mark.parametrize(("how", "left"), [("edit.restore", MOVES), ("purge.purge", MOVES[1:])])
def test_undoing_a_clearing_brings_back_the_rest_after_one_record_was_restored_or_purged(memory, how, left):
    first, *_ = (memory.submit(text) for text in MOVES)
    batch = memory.act("review.clear", kind="fact", through=100)["batch"]
    memory.act(how, ids=[first.record_id])

    memory.act("undo.undo_batch", batch=batch)

    assert (memory.active(), memory.problems()) == (left, [])
