"""Random histories against a simple reference: whatever happens, in whatever order, the invariants hold.

The reference knows only what a caller can see. A subject has one value at a time, and the judge is always right.
"""

import re
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from custodian.config.home import Home
from custodian.config.settings import Settings
from custodian.domain.errors import RefusedError
from custodian.runtime.process import Runtime
from custodian.upkeep.reflection import reflect
from tests.support.fakes import NEW, VERDICTS, ScriptedJudge, fake_models
from tests.support.memory import Memory, submission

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
            if proposal["record_id"]:
                status = {"approved": "active", "declined": "archived", "pending": "pending"}[decision["outcome"]]
                assert self.records()[proposal["record_id"]]["status"] == status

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


Custodian.TestCase.settings = settings(
    derandomize=True,
    max_examples=25,
    stateful_step_count=30,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
TestRandomHistories = pytest.mark.slow(Custodian.TestCase)
