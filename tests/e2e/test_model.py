"""Random histories against a simple reference: whatever happens, in whatever order, the invariants hold.

The reference knows only what a caller can see. A subject has one value at a time, and the judge is always right.
"""

import re
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from custodian.config.home import Home
from custodian.config.settings import Settings
from custodian.domain.errors import RefusedError
from custodian.runtime.process import Runtime
from custodian.upkeep.reflection import reflect
from tests.support.fakes import NEW, VERDICTS, ScriptedJudge, ScriptedStatementJudge, fake_models
from tests.support.memory import Memory, submission
from tests.support.review import ref

SUBJECTS = ["The cache port is", "The proxy port is", "My desk number is"]
subjects, values, scopes = st.sampled_from(SUBJECTS), st.integers(1, 4), st.sampled_from(["default", "work"])
picks, ages = st.integers(0, 1000), st.sampled_from([0, 0, 0, 2, 5])
bases = st.sampled_from(["stated", "implied", "implied", "inferred"])


def subject_of(text):
    return re.sub(r" \d+\.$", "", text)


class TrueJudge(ScriptedJudge):
    def compare(self, pairs):
        return [VERDICTS["updates"] if subject_of(a) == subject_of(b) and a != b else NEW for a, b in pairs]


class Custodian(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.stack = ExitStack()
        self.sent = []  # each accepted submission, with its first answer
        self.texts = {}  # every record ever seen, with the text that it must keep
        self.log = []

    @initialize(approval=st.sampled_from(["sensitive", "none", "all"]))
    def start(self, approval):
        self.approval = approval
        self.restart()

    @rule()
    def restart(self):
        self.stack.close()
        models = fake_models()
        models.judge = TrueJudge()
        runtime = Runtime(Home(self.folder / "home"), Settings(approval=self.approval, timezone="UTC"), models)
        self.stack.enter_context(runtime.as_writer("a test"))
        self.memory = Memory(runtime)

    def teardown(self):
        self.stack.close()
        shutil.rmtree(self.folder)

    def records(self):
        return {r["id"]: r for r in self.memory.read("records.listing", all=True)}

    def served(self):
        return [(r["id"], r["marks"], r["proposed"]) for r in self.memory.read("records.listing")]

    def pick(self, n):
        return list(self.records().values())[n % len(self.texts)]

    def send(self, item):
        """Whatever an agent sends, a protected record stays, and any other goes only as the answer says."""
        before = self.records()
        (result,) = self.memory.feed({**item, "id": f"n{len(self.sent)}"})
        after = self.records()
        assert result.outcome != "rejected", result.reason
        self.sent.append(({**item, "id": result.submission_id}, result))
        for old in before.values():
            if old["status"] == "active" and after[old["id"]]["status"] != "active":
                assert result.outcome in ("replaced", "retracted")
                assert self.approval == "none" or (self.approval == "sensitive" and not old["text"].startswith("My"))
                assert item.get("basis") != "inferred" or old["basis"] == "inferred"
                assert old["scope"] == item["scope"]
        return result, after

    @rule(subject=subjects, value=values, scope=scopes, days_ago=ages, basis=bases)
    def submit(self, subject, value, scope, days_ago, basis):
        text = f"{subject} {value}."
        result, records = self.send(submission(text, scope=scope, days_ago=days_ago, basis=basis))
        expected = {"pending": {"pending"}, "historical": {"superseded", "archived"}}.get(result.outcome, {"active"})
        assert records[result.record_id]["text"] == text
        assert records[result.record_id]["status"] in expected
        assert days_ago or result.outcome != "historical"

    @precondition(lambda self: self.texts)
    @rule(n=picks, value=values, days_ago=ages, basis=bases)
    def correct(self, n, value, days_ago, basis):
        old = self.pick(n)
        text = f"{subject_of(old['text']) or SUBJECTS[0]} {value}."
        self.send(submission(text, replaces=old["id"], scope=old["scope"], days_ago=days_ago, basis=basis))

    @precondition(lambda self: self.texts)
    @rule(n=picks, op=st.sampled_from(["retract", "confirm"]), days_ago=ages)
    def instruct(self, n, op, days_ago):
        target = self.pick(n)
        self.send(submission(op=op, target=target["id"], scope=target["scope"], days_ago=days_ago))

    @precondition(lambda self: self.sent)
    @rule(n=picks)
    def replay(self, n):
        item, first = self.sent[n % len(self.sent)]
        (again,) = self.memory.feed(item)
        assert (again.replay, again.decision_id, again.outcome) == (True, first.decision_id, first.outcome)
        assert len(self.memory.read("records.log")) == len(self.log)

    @rule(n=picks, answer=st.sampled_from(["approve", "approve", "decline"]))
    def answer(self, n, answer):
        if waiting := self.memory.read("records.waiting"):
            proposal = waiting[n % len(waiting)]
            (decision,) = self.memory.act(f"approvals.{answer}", ids=[proposal["id"]])
            if proposal["action"] == "replace":
                statuses = {"approved": "active", "declined": "archived", "historical": "superseded"}
                assert self.records()[proposal["record_id"]]["status"] == statuses.get(decision["outcome"], "pending")

    @rule(n=picks, choice=picks, keep=st.booleans())
    def review(self, n, choice, keep):
        """Any answer to any item can be given, and taking it back leaves memory as it was."""
        if not (items := self.memory.act("review.queue", more=True)["items"]):
            return
        item, before = items[n % len(items)], self.served()
        given = item["choices"][choice % len(item["choices"])]["answer"]
        text = f"{subject_of((item['new'] or item['old'])['text'])} 4." if given == "edit" else None
        try:
            reply = self.memory.act("review.answer", ids=[ref(item)], answer=given, text=text)
        except RefusedError:
            assert item["topic"] not in ("approval", "retraction", "update") and self.served() == before
            return
        assert reply["answered"] == [item["id"]]
        if not keep:
            self.memory.act("review.take_back", n=reply["n"])
            assert self.served() == before

    @precondition(lambda self: self.log)
    @rule(back=st.integers(1, 4))
    def undo(self, back):
        before = self.records()
        try:
            self.memory.act("undo.undo", ids=[self.log[-min(back, len(self.log))]])
        except RefusedError:
            assert self.records() == before

    @precondition(lambda self: self.texts)
    @rule(n=picks, operation=st.sampled_from(["edit.forget", "edit.restore", "edit.restore", "purge.purge"]))
    def tidy(self, n, operation):
        with suppress(RefusedError):
            done = self.memory.act(operation, ids=[self.pick(n)["id"]])
            self.texts |= dict.fromkeys(done["records"] if operation == "purge.purge" else [], "")

    @rule()
    def reflect(self):
        def served():
            return {(r["scope"], subject_of(r["text"])) for r in self.memory.read("records.listing")}

        before = served()
        reflect(self.memory.runtime)
        assert served() == before

    @invariant()
    def nothing_is_lost_and_all_agrees(self):
        records, log = self.records(), self.memory.read("records.log")
        self.texts = {name: record["text"] for name, record in records.items()} | self.texts
        assert {name: record["text"] for name, record in records.items()} == self.texts
        assert [decision["id"] for decision in log][: len(self.log)] == self.log
        self.log = [decision["id"] for decision in log]
        assert sorted(d["submission_id"] for d in log if d["submission_id"]) == sorted(
            item["id"] for item, _ in self.sent
        )

        active = [record for record in records.values() if record["status"] == "active"]
        assert len({record["root"] or record["id"] for record in active}) == len(active)
        assert all(record["text"] for record in active)
        for record in records.values():
            for _ in records:
                record = records.get(record["superseded_by"], record)
            assert record["superseded_by"] is None
        hits = self.memory.read("search.search", query={"text": "is port number", "k": 200, "fast": True})["hits"]
        assert {hit["id"] for hit in hits if hit["id"] in records} == {record["id"] for record in active}
        assert self.memory.problems() == []


class TrueStatementJudge(ScriptedStatementJudge):
    def _compare(self, older, newer):
        return VERDICTS["updates"] if subject_of(older) == subject_of(newer) else NEW


class Approvals(RuleBasedStateMachine):
    """One fact about the owner changes again and again, as a record or as a line in a log, and each value is new.

    The owner approves by any way in, in any order and grouping, from pages that may be stale, and takes answers back.
    """

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.values = {}  # each value that was sent, with how many days ago it was said
        self.pages = []
        self.answers = []

    @initialize(kind=st.sampled_from(["profile", "event"]), ages=st.permutations(range(1, 5)))
    def start(self, kind, ages):
        models = fake_models()
        models.judge = TrueJudge() if kind == "profile" else ScriptedJudge()
        models.statement_judge = TrueStatementJudge()
        home = Home(Path(self.stack.enter_context(tempfile.TemporaryDirectory())) / "home")
        runtime = Runtime(home, Settings(timezone="UTC", review_size=5), models)
        self.stack.enter_context(runtime.as_writer("a test"))
        self.memory, self.kind, self.ages = Memory(runtime), kind, [9, *ages]
        for _ in range(3):
            self.move()

    def teardown(self):
        with self.stack:
            if self.values:
                self.memory.act("approvals.approve_all")
                for _ in self.values:
                    self.memory.drain()
                    self.memory.act("approvals.approve", ids=self.waiting())
                assert self.current() == [min(self.values, key=self.values.get)]

    def current(self):
        return [record["text"] for record in self.memory.read("records.listing") if not record["marks"]]

    def waiting(self):
        return [proposal["id"] for proposal in self.memory.read("records.waiting")]

    def items(self):
        return [item for item in self.memory.act("review.queue")["items"] if item["proposals"]]

    def approving(self, name, **arguments):
        """No approval takes the newest of what is served out of service for something older."""
        newest = min(map(self.values.get, self.current()))
        result = self.memory.act(name, **arguments)
        assert min(map(self.values.get, self.current())) <= newest
        return result

    @precondition(lambda self: self.ages)
    @rule()
    def move(self):
        text = f"My desk number is {len(self.values)}."
        self.values[text] = self.ages.pop(0)
        self.memory.submit(text, kind=self.kind, days_ago=self.values[text])
        self.answers.clear()

    @rule()
    def open_a_page(self):
        self.pages += self.items()

    @precondition(lambda self: self.pages)
    @rule(n=picks)
    def approve_on_a_page(self, n):
        shown = self.pages.pop(n % len(self.pages))
        is_stale, before = ref(shown) not in map(ref, self.items()), (self.current(), self.waiting())
        reply = self.approving("review.answer", ids=[ref(shown)], answer="agree")
        if is_stale:
            assert (reply["answered"], (self.current(), self.waiting())) == ([], before)
        else:
            assert not set(shown["proposals"]) & set(self.waiting())
            self.answers.append((reply["n"], before))

    @rule(places=st.lists(picks, min_size=1, max_size=3))
    def approve_by_id(self, places):
        if waiting := self.waiting():
            self.approving("approvals.approve", ids=[waiting[n % len(waiting)] for n in places])
            self.answers.clear()

    @precondition(lambda self: self.answers)
    @rule()
    def take_back(self):
        n, before = self.answers.pop()
        self.memory.act("review.take_back", n=n)
        assert (self.current(), self.waiting()) == before

    @invariant()
    def one_thing_is_one_question(self):
        assert self.kind == "event" or (len(self.items()) <= 1 and len(self.current()) == 1)
        assert sorted(name for item in self.items() for name in item["proposals"]) == sorted(self.waiting())
        assert self.memory.problems() == []


def seeded(machine, examples, steps):
    machine.TestCase.settings = settings(
        derandomize=True,
        max_examples=examples,
        stateful_step_count=steps,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    return pytest.mark.slow(machine.TestCase)


TestRandomHistories = seeded(Custodian, examples=25, steps=30)
TestRandomApprovals = seeded(Approvals, examples=20, steps=10)
