"""The LLM's second opinion on conflicts, beside intake and never in its way.

A model that has not passed the exam only advises. One that has may retire an outdated record, or lift a needless
conflict, under the same guards and approvals as the judge.
"""

from collections import Counter
from contextlib import AbstractContextManager, nullcontext

from custodian.domain import policy
from custodian.domain.changes import Change, Link, LinkType, edit, next_version, supersede
from custodian.domain.decision import ComparedRecord, Decision, Outcome, quote
from custodian.domain.errors import ModelError
from custodian.domain.judging.findings import Finding, Relation, Thresholds, relate
from custodian.domain.judging.subject import as_judged
from custodian.domain.record import Kind, Record, Status
from custodian.inference.llm.base import NonsenseError
from custodian.inference.llm.judge import LlmJudge, has_passed
from custodian.inference.protocols import Llm
from custodian.intake.approval_policy import ApprovalPolicy
from custodian.runtime import background
from custodian.runtime.process import Runtime
from custodian.store.queries import opinions
from custodian.store.reader import Reader

ACTOR = "job:second-opinion"
_REST_SECONDS = 15
# After each failure the pause doubles, up to about a quarter of an hour, since loading a model is costly.
_MOST_RESTS_SKIPPED = 63
# Some servers cut a longer question short without a word, and the model would judge half a statement.
_MAX_CHARACTERS = 4000


def running(runtime: Runtime) -> AbstractContextManager[None]:
    """Give second opinions while the block lasts, if an LLM is set up."""
    if not (llm := runtime.models.llm):
        return nullcontext()
    return background.repeating(runtime, "The second opinion", _REST_SECONDS, SecondOpinion(runtime, llm).tick)


class SecondOpinion:
    def __init__(self, runtime: Runtime, llm: Llm) -> None:
        self._runtime = runtime
        self._judge = LlmJudge(llm)
        self._done_up_to: tuple[int, str] | None = None
        self._failures: Counter[tuple[str, str]] = Counter()
        self._fault = ""
        self._rests_to_skip = 0

    def tick(self) -> None:
        """Call `work`, but ever less often while it fails.

        The fault is raised meanwhile, so that health keeps seeing it.
        """
        if self._rests_to_skip:
            self._rests_to_skip -= 1
            raise ModelError(self._fault)
        try:
            self.work()
        except ModelError as error:
            self._fault = str(error)
            self._rests_to_skip = min(2 ** max(self._failures.total() - 1, 0) - 1, _MOST_RESTS_SKIPPED)
            raise

    def work(self) -> None:
        """Give an opinion on each conflict that this model has not seen. A failing model changes nothing."""
        method, _ = self._standing()
        with self._runtime.reading() as reader:
            if (state := (reader.last_decision(), method)) == self._done_up_to:
                return
            pairs = opinions.conflicts_without(reader, ACTOR, method)
        # A pair that crashes the model goes last, so that it holds up no other.
        for pair in sorted(pairs, key=lambda pair: self._failures[pair]):
            if self._runtime.stopping.is_set():
                return
            try:
                self._consider(pair)
            except ModelError:
                self._failures[pair] += 1
                raise
        self._failures.clear()
        self._done_up_to = state

    def _standing(self) -> tuple[str, bool]:
        """Return how the log names this model, and whether it may act. Once it passes, it is asked everything again."""
        version = self._judge.version
        trusted = has_passed(self._runtime.home, version)
        return (version if trusted else f"{version}, advisory"), trusted

    def _consider(self, pair: tuple[str, str]) -> None:
        with self._runtime.reading() as reader:
            if not (records := _in_conflict(reader, pair)):
                return
        finding = self._ask(*records)
        method, trusted = self._standing()
        # The owner or an agent may have acted while the model was thinking, so the records are read again.
        with self._runtime.writing() as writer:
            if not (current := _in_conflict(writer, pair)) or current[0].id != records[0].id:
                return
            old, new = current
            bar = self._why_not_act(writer, finding, old, new) if trusted else "this model has not passed the exam"
            outcome, reason, changes = _conclude(finding, old, new, pair, bar)
            other = ComparedRecord(record_id=pair[1], similarity=0, relation=finding.relation)
            writer.apply(
                Decision(
                    outcome=outcome,
                    reason=reason,
                    actor=ACTOR,
                    method=method,
                    scope=new.scope,
                    record_id=pair[0],
                    candidates=[other],
                    changes=changes,
                )
            )

    def _ask(self, old: Record, new: Record) -> Finding:
        if len(old.text) + len(new.text) > _MAX_CHARACTERS:
            return Finding(Relation.CONFLICT, 0, "they are too long to put to it")
        with self._runtime.reading() as reader:
            texts = as_judged(self._runtime.owner(reader), (old, new))
        try:
            (scores,) = self._judge.compare([texts])
        except NonsenseError:
            return Finding(Relation.CONFLICT, 0, "it gave no usable answer")
        if scores.partial:
            return Finding(Relation.CONFLICT, 0, "it is in doubt too")
        return relate(*texts, scores, Thresholds())

    def _why_not_act(self, memory: Reader, finding: Finding, old: Record, new: Record) -> str | None:
        if Kind.RULE in (old.kind, new.kind) or old.pinned or new.pinned:
            return "rules and pinned records are the owner's to settle"
        if finding.relation is not Relation.UPDATES:
            return None
        if policy.permitted(finding.relation, old, new) is not Relation.UPDATES:
            return f"this {new.kind} cannot take the place of that {old.kind}"
        return ApprovalPolicy(memory, self._runtime.settings.approval).why_protected(old, new)


def _in_conflict(memory: Reader, pair: tuple[str, str]) -> tuple[Record, Record] | None:
    """Return the older and the newer record, if the two still conflict and the owner has not ruled on them."""
    old, new = sorted(map(memory.get, pair), key=lambda record: (record.current_as_of, record.n))
    standing = old.status is new.status is Status.ACTIVE and new.id in old.conflicts_with
    return (old, new) if standing and not memory.ruling(old.text, new.text) else None


def _conclude(
    finding: Finding, old: Record, new: Record, pair: tuple[str, str], bar: str | None
) -> tuple[str, str, list[Change]]:
    """Return the outcome, the reason and the changes. `bar` is why the opinion may not be acted on."""
    if finding.relation is Relation.CONFLICT:
        return Outcome.NOTED, f"The LLM does not settle {quote(old)} against {quote(new)}: {finding.why}.", []
    outdated = finding.relation is Relation.UPDATES
    view = f"{quote(new)} replaces {quote(old)}" if outdated else f"{quote(old)} and {quote(new)} are both true"
    if bar:
        return Outcome.NOTED, f"In the LLM's opinion, {view}. The owner decides: {bar}.", []
    changes: list[Change] = [Link(source=pair[0], type=LinkType.CONFLICTS, target=pair[1], on=False)]
    if outdated:
        changes += [*supersede(old, new.id), *([] if new.parent else edit(new, **next_version(old)))]
        return Outcome.REPLACED, f"On the LLM's second opinion, {view}.", changes
    # The judge saw a clash, so even what the LLM takes for a repeat is kept.
    if finding.relation is not Relation.NEW:
        changes.append(Link(source=new.id, type=LinkType.EXTENDS, target=old.id))
    return "reconciled", f"On the LLM's second opinion, {view}, and no longer in conflict.", changes
