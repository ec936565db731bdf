import io
from datetime import timedelta

import pytest

from custodian import clock
from custodian.cli.terminal import ReviewSession
from custodian.domain.errors import RefusedError
from custodian.review.difference import marked
from custodian.upkeep.report.links import approval_link
from custodian.upkeep.report.weekly import report
from tests.support.memory import submission
from tests.support.review import MARKUP, NEW, OLD, answer, pair, queue, retrieve, updates

JUNK, MINE = "Thanks!", "Staging Postgres listens on port 6000."


@pytest.fixture
def memory(memory):
    """Too small a review for random checks, which would make the order a matter of chance."""
    memory.runtime.settings.review_size = 5
    return memory


def retraction(memory):
    memory.submit(op="retract", target=memory.submit(OLD, kind="profile").record_id)


def complaint(memory):
    memory.submit(op="feedback", verdict="wrong", target=memory.submit(OLD).record_id)


SITUATIONS = {
    "approval": lambda memory: pair(memory, "updates", kind="profile"),
    "retraction": retraction,
    "rule": lambda memory: memory.submit(OLD, kind="rule"),
    "conflict": lambda memory: pair(memory, "conflict"),
    "complaint": complaint,
    "replacement": lambda memory: pair(memory, "updates"),
    "merge": lambda memory: pair(memory, "duplicate", new="The port of staging Postgres is 5432."),
    "skip": lambda memory: memory.submit(JUNK),
    "due": lambda memory: memory.submit(OLD, review_at=(clock.now() - timedelta(days=1)).isoformat()),
}


@pytest.mark.parametrize(
    ("topic", "served"),
    [
        ("approval", {"agree": [NEW], "overturn": [OLD], "both": [OLD, NEW], "edit": [MINE]}),
        ("retraction", {"agree": [], "overturn": [OLD], "edit": [MINE]}),
        ("rule", {"agree": [OLD], "overturn": [], "both": [OLD], "edit": [MINE]}),
        ("conflict", {"agree": [NEW], "older": [OLD], "overturn": [OLD, NEW], "same": [OLD], "edit": [MINE]}),
        ("complaint", {"agree": [OLD], "overturn": [], "edit": [MINE]}),
        ("replacement", {"agree": [NEW], "overturn": [OLD, NEW], "older": [OLD], "edit": [MINE]}),
        ("merge", {"agree": [OLD], "overturn": [OLD, "The port of staging Postgres is 5432."], "edit": [MINE]}),
        ("skip", {"agree": [], "overturn": [JUNK], "edit": [MINE]}),
        ("due", {"agree": [OLD], "overturn": [], "edit": [MINE]}),
    ],
)
def test_each_answer_repairs_memory_at_once_and_can_be_taken_back(memory, topic, served):
    SITUATIONS[topic](memory)
    (item,), before = queue(memory), memory.active()
    assert item["topic"] == topic
    assert {choice["answer"] for choice in item["choices"]} == {*served, "skip"}
    for given, texts in served.items():
        assert answer(memory, item["id"], given, text=MINE if given == "edit" else None)["answered"] == [item["id"]]
        assert (memory.active(), queue(memory), memory.problems()) == (texts, [], []), given
        memory.act("review.take_back")
        assert (memory.active(), [item["id"] for item in queue(memory)]) == (before, [item["id"]]), given
    assert memory.problems() == []


def test_two_facts_kept_apart_can_be_made_one(memory):
    _, second = pair(memory, updates(0.1))
    answer(memory, second.decision_id, "overturn")
    assert [record["text"] for record in memory.read("records.history", id=second.record_id)] == [OLD, NEW]
    assert (memory.active(), memory.problems()) == ([NEW], [])


@pytest.mark.parametrize(
    ("verdict", "given"), [("updates", "overturn"), ("conflict", "overturn"), ("updates", "older")]
)
def test_an_overturned_decision_is_not_made_again(memory, verdict, given):
    _, first = pair(memory, verdict)
    answer(memory, queue(memory)[0]["id"], given)
    if given == "overturn":
        memory.act("edit.forget", ids=[first.record_id])
    assert memory.submit(NEW).outcome != first.outcome
    assert OLD in memory.active()


def test_a_second_answer_to_the_same_item_changes_nothing(memory):
    _, replaced = pair(memory, "updates")
    answer(memory, replaced.decision_id, "agree")
    assert answer(memory, replaced.decision_id, "overturn")["gone"] == [replaced.decision_id]
    assert memory.active() == [NEW]


def test_a_group_is_answered_whole_or_not_at_all(memory):
    _, replaced = pair(memory, "updates")
    skipped = memory.submit(JUNK)
    with pytest.raises(RefusedError, match="cannot be answered with older"):
        memory.act("review.answer", ids=[replaced.decision_id, skipped.decision_id], answer="older")
    assert memory.active() == [NEW]


def test_what_waits_comes_first_then_what_is_retrieved_then_the_least_certain(memory):
    sure, doubtful, used = (pair(memory, updates(p), scope=str(p))[1] for p in (0.99, 0.91, 0.98))
    _, waiting = pair(memory, "updates", kind="profile")
    retrieve(memory, used.record_id)
    assert [item["id"] for item in queue(memory)] == [r.decision_id for r in (waiting, used, doubtful, sure)]


def test_the_week_has_an_end_but_approvals_are_always_shown(memory, travel):
    memory.feed(*(submission(JUNK, scope=str(count)) for count in range(1, 8)))
    memory.act("review.answer", ids=[item["id"] for item in queue(memory)], answer="agree")
    assert memory.act("review.queue") == {"items": [], "answered": 5, "more": True, "skipped": []}
    assert len(queue(memory, more=True)) == 2
    pair(memory, "updates", kind="profile")
    assert [item["topic"] for item in queue(memory)] == ["approval"]
    travel(days=6)
    assert len(queue(memory)) == 3


def test_a_flood_of_approvals_leaves_room_for_a_conflict(memory):
    memory.feed(*(submission("Never deploy on Fridays.", kind="rule", scope=str(n)) for n in range(8)))
    pair(memory, "conflict")
    assert [item["topic"] for item in queue(memory)] == ["rule"] * 4 + ["conflict"]
    assert queue(memory)[0]["terms"][0]["effect"] == "deny"
    for _ in range(4):
        answer(memory, queue(memory)[0]["id"], "agree")
    assert [item["topic"] for item in queue(memory)] == ["conflict"]


def test_a_skipped_item_returns_next_week(memory, travel):
    pair(memory, "conflict")
    answer(memory, queue(memory)[0]["id"], "skip")
    assert queue(memory) == []
    travel(days=6)
    assert len(queue(memory)) == 1


def test_an_imports_conflict_waits_until_an_agent_retrieves_it(memory):
    old, _ = pair(memory, "conflict", batch="import-1")
    assert queue(memory) == []
    retrieve(memory, old.record_id)
    assert [item["topic"] for item in queue(memory)] == ["conflict"]


def test_a_faded_record_comes_up_until_it_is_confirmed(memory, travel):
    memory.submit(OLD, importance=0.9)
    travel(days=900)
    (item,) = queue(memory)
    assert "confidence" in item["reason"]
    answer(memory, item["id"], "agree")
    travel(days=30)
    assert queue(memory) == []


def test_random_checks_are_marked_stable_and_give_an_interval(memory):
    memory.runtime.settings.review_size = 25
    memory.feed(*(submission(JUNK, scope=str(count)) for count in range(1, 9)))
    checks = [item["id"] for item in queue(memory) if item["random"]]
    assert len(checks) == 4
    answer(memory, checks[0], "overturn")
    assert [item["id"] for item in queue(memory) if item["random"]] == checks[1:]
    memory.act("review.answer", ids=[item["id"] for item in queue(memory)], answer="agree")
    report(memory.runtime)
    (written,) = memory.home.reports.glob("review-*.md")
    assert "1 of 4 random checks, so the judge's real error rate is between 5% and 70%" in written.read_text()


def test_the_report_is_self_contained_escaped_sent_without_text_and_purged(memory, tmp_path):
    memory.runtime.settings.alert_command = f"tee {tmp_path / 'sent'}"
    old, _ = pair(memory, "updates", old=f"{OLD} {MARKUP} ![x](y)", new=f"{NEW} {MARKUP} ![x](y)")
    summary = report(memory.runtime)
    html, markdown = (path.read_text() for path in sorted(memory.home.reports.glob("review-*")))
    assert "<del>5432</del>" in html and "<ins>5433</ins>" in html and "<svg" in html
    assert not any(sign in html for sign in ("<script", "<img", "<link", "http:", "https:"))
    assert "5433" in markdown and "<script" not in markdown and "![x]" not in markdown
    sent = (tmp_path / "sent").read_text()
    assert "1 item to review" in sent and "Postgres" not in sent + summary
    memory.act("purge.purge", ids=[old.record_id])
    assert memory.files_holding("port 5432") == list(memory.home.reports.glob("review-*")) == queue(memory) == []


def test_a_report_whose_message_reaches_nobody_fails_its_job(memory):
    memory.runtime.settings.alert_command = "false"

    run = memory.act("upkeep.run_job", job="report")

    assert run["outcome"] == "failed" and "alert_command" in run["summary"]
    assert list(memory.home.reports.glob("review-*.html"))


def test_a_message_links_to_an_approval_only_if_pages_are_served(memory):
    settings = memory.runtime.settings
    assert approval_link(settings, "d_1") is None
    settings.ui = True
    assert approval_link(settings, "d_1") == "http://127.0.0.1:8377/review/d_1"
    settings.ui_url = "https://desk.example"
    assert approval_link(settings, "d_1") == "https://desk.example/review/d_1"


def test_the_terminal_takes_one_key_per_item_and_prints_no_escape(memory, monkeypatch, capsys):
    pair(memory, "updates", kind="profile", scope="a")
    pair(memory, "updates", new=f"{NEW}\x1b[2J [bold]")
    memory.feed(submission(JUNK), submission(JUNK), submission("OK, sounds good."))
    monkeypatch.setattr("sys.stdin", io.StringIO(f"?\no\nu\na\ne\n{MINE}\ng\na\na\n"))
    ReviewSession(lambda name, arguments: memory.act(name, **arguments), more=False).run()
    printed = capsys.readouterr().out
    assert "That is all for this week." in printed and "[bold]" in printed and "\x1b" not in printed
    assert memory.active() == [NEW, MINE]


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("Port is 10.0.0.1.", "port is 10.0.0.2", [["10.0.0.1"], ["10.0.0.2"]]),
        ("She lives in Leeds.", "She now lives in New York.", [["Leeds"], ["now", "New York"]]),
        ("她住在北京", "她住在南京", [["北"], ["南"]]),
    ],
)
def test_only_what_differs_is_marked(old, new, changed):
    sides = marked(old, new)
    assert [[piece.text for piece in side if piece.changed] for side in sides] == changed
    assert ["".join(piece.text for piece in side) for side in sides] == [old, new]
