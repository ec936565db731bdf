"""Takes a batch of entries to their decisions: the models' work first, then one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from custodian import clock
from custodian.config.settings import DEFAULT_EMBEDDER
from custodian.domain.changes import Create, Link, LinkType
from custodian.domain.decision import OWNER, Decision, Logged
from custodian.domain.judging.findings import Relation
from custodian.domain.receipt import Result
from custodian.domain.record import CANARY_SCOPE, CURATED, DEFAULT_SCOPE, VERBATIM, Kind, Record
from custodian.domain.submission import MalformedError, Op, Submission
from custodian.inference.models import blaming
from custodian.intake import instructions, outcomes
from custodian.intake.admit import Entry
from custodian.intake.decide import Authority, by_judgement, by_same_text
from custodian.intake.door import classifier
from custodian.intake.reconcile import Reconciler
from custodian.intake.statements import in_part, reading
from custodian.runtime.process import Runtime
from custodian.store.reader import Reader
from custodian.store.writer import Writer
from custodian.text.echo import strip_recalled


@dataclass
class _Draft:
    """A valid submission with its id settled, and the record that it would become."""

    submission: Submission
    record: Record
    fingerprint: str
    skip: Decision | None = None

    @property
    def adds(self) -> bool:
        return self.submission.op is Op.ADD

    @property
    def instructs(self) -> bool:
        return bool(self.submission.replaces or self.submission.target)

    @property
    def judged(self) -> bool:
        return not self.instructs and self.record.kind not in VERBATIM

    @property
    def compared(self) -> bool:
        """What reads like passing status may still correct a record. A scheduled job's routine output does not."""
        return not self.skip or bool(self.record.text and not self.record.provenance.automated)


def take(runtime: Runtime, entries: Sequence[Entry]) -> list[Result | None]:
    """Decide and commit entries in order. A deferred entry gets None, as do those after it from the same file."""
    with runtime.demand.serving():
        return _Batch(runtime, entries).commit()


class _Batch:
    def __init__(self, runtime: Runtime, entries: Sequence[Entry]) -> None:
        self._runtime = runtime
        with runtime.reading() as reader:
            self._work = [(entry, _draft(entry, reader)) for entry in entries]
            fresh = [d for _, d in self._work if d and d.adds and not d.skip and not _earlier(d, reader)]
            # A repeat needs no judge, unless something before it in the batch may retire the record that it repeats.
            acting = (d for _, d in self._work if d and (d.judged or d.instructs) and not _earlier(d, reader))
            repeats = {d.record.id for d in takewhile(lambda d: d.judged and self._by_same_text(d, reader), acting)}
        self._passages = runtime.passages(draft.record.text for draft in fresh)
        judged = [draft for draft in fresh if draft.judged]
        for draft in judged:
            draft.skip = self._at_the_door(draft.record)
        records = [draft.record for draft in judged if draft.compared and draft.record.id not in repeats]
        corrections = [draft.record for draft in fresh if draft.instructs and draft.record.kind not in VERBATIM]
        self._readings = reading.read(runtime, [*records, *corrections], self._passages)
        self._reconciler = Reconciler(runtime, records, [self._passages[r.text][0].vector for r in records])

    def commit(self) -> list[Result | None]:
        results: list[Result | None] = []
        deferred: set[str] = set()
        with self._runtime.writing() as writer:
            if self._passages:
                embedder = self._runtime.models.embedder
                writer.adopt_embedder(embedder.name, embedder.size)
            for entry, draft in self._work:
                file = (entry.delivery or "").partition(":")[0]
                result = None if file in deferred else self._settle(entry, draft, writer)
                if result is None:
                    deferred.add(file)
                results.append(result)
        return results

    def _settle(self, entry: Entry, draft: _Draft | None, writer: Writer) -> Result | None:
        # After a crash between the commit and the file's removal, each item finds its own decision here.
        if entry.delivery and (decided := writer.delivered(entry.delivery)):
            return _result(decided)
        try:
            if draft is None:
                raise MalformedError(entry.fault)
            if first_answer := _earlier(draft, writer):
                return _replay(draft, *first_answer)
            decision, fingerprint = self._decide(draft, writer), draft.fingerprint
        except MalformedError as error:
            if entry.may_defer and isinstance(error, instructions.UnknownTargetError):
                return None
            decision, fingerprint = outcomes.rejected(entry.place, str(error)), None
        decision = _with_origin(decision, entry, draft, writer, accepted=fingerprint is not None)
        writer.apply(decision, self._passages, fingerprint)
        if draft and draft.record.id in self._readings:
            reading.keep(self._runtime, writer, {draft.record.id: self._readings[draft.record.id]})
        return _result(decision, writer.spell_out(decision.reason))

    def _decide(self, draft: _Draft, memory: Reader) -> Decision:
        new, authority = draft.record, Authority(memory, self._runtime.settings.approval)
        if draft.instructs and (followed := instructions.follow(draft.submission, new, memory, authority)):
            return followed
        if new.kind in VERBATIM:
            return outcomes.stored(new, f"Stored word for word, as every {new.kind} is.", outcomes.VERBATIM)
        if settled := self._by_same_text(draft, memory):
            return settled
        # That a correction has nothing left to replace shows only now, so its neighbours were not looked up before.
        late = Reconciler(self._runtime, [new], [self._passages[new.text][0].vector]) if draft.instructs else None
        comparisons = (late or self._reconciler).compare(new, memory)
        if draft.skip and not any(c.finding.relation is Relation.UPDATES for c in comparisons):
            return draft.skip
        method, zone = self._reconciler.method, self._runtime.settings.zone
        parts = [part.statement for part in self._readings.get(new.id, ())]
        comparisons = in_part.with_leftovers_doubted(comparisons, parts, memory)
        timed = in_part.for_a_time(new, parts, comparisons, authority, zone, method)
        return timed or by_judgement(new, comparisons, memory, authority, method)

    def _by_same_text(self, draft: _Draft, memory: Reader) -> Decision | None:
        return by_same_text(draft.record, memory, Authority(memory, self._runtime.settings.approval))

    def _at_the_door(self, record: Record) -> Decision | None:
        meant = record.approved or record.kind in (Kind.RULE, Kind.TASK) or CURATED in record.tags
        if meant or record.scope == CANARY_SCOPE:
            return None
        trained_for = self._runtime.models.embedder.name == DEFAULT_EMBEDDER
        vector = self._passages[record.text][0].vector if trained_for else None
        with blaming("door"):
            why = classifier.reason_to_skip(record.text, vector, automated=record.provenance.automated)
        return outcomes.skipped(why, classifier.VERSION) if why else None


def _draft(entry: Entry, reader: Reader) -> _Draft | None:
    if (submission := entry.submission) is None:
        return None
    if not submission.id:
        submission = submission.model_copy(update={"id": f"s_{reader.digest(submission.canonical(stamp=True))[:20]}"})
    record = submission.to_record(clock.now()).model_copy(update={"approved": entry.seen.channel == OWNER})
    draft = _Draft(submission, record, reader.digest(submission.canonical(stamp=False)))
    if draft.judged:
        draft.record = record.model_copy(update={"text": strip_recalled(record.text)})
        if not draft.record.text:
            draft.skip = outcomes.skipped("It only echoes notes that were recalled from this memory.", "echo")
    return draft


def _earlier(draft: _Draft, memory: Reader) -> tuple[str | None, Logged] | None:
    return memory.earlier(draft.record.provenance.agent, draft.record.submission_id)


def _replay(draft: _Draft, fingerprint: str | None, first: Logged) -> Result:
    # A purge erases the fingerprint. The id stays used, so a file that a sync tool brings back restores nothing.
    if fingerprint not in (None, draft.fingerprint):
        raise MalformedError(
            f"the id {draft.record.submission_id} was already used for other content (decision {first.id}). "
            "Use a new id; to correct that record, name the old id in replaces."
        )
    return _result(first).model_copy(update={"replay": True})


def _with_origin(decision: Decision, entry: Entry, draft: _Draft | None, memory: Reader, accepted: bool) -> Decision:
    origin = {"seen": entry.seen, "delivery": entry.delivery}
    if draft is None:
        scope = (entry.claimed_scope or "").strip() or DEFAULT_SCOPE
        claimed = {"agent": entry.claimed_agent, "submission_id": entry.claimed_id, "scope": scope}
        return decision.model_copy(update={**origin, **claimed})
    submission, stamp = draft.submission, draft.submission.provenance
    created = [change.record for change in decision.changes if isinstance(change, Create)]
    in_record = {"text"} if created and created[0].text == submission.text else set()
    sources = (memory.resolve(name, stamp.agent) for name in submission.sources) if created else ()
    links = [
        Link(source=created[0].id, type=LinkType.SOURCE, target=source.id)
        for source in sources
        # A profile fact goes to the default scope from a conversation in any other.
        if source and submission.scope in (source.scope, DEFAULT_SCOPE)
    ]
    said = submission.model_dump(mode="json", exclude_defaults=True, exclude=in_record) if accepted else None
    return decision.model_copy(
        update={
            **origin,
            "actor": OWNER if entry.seen.channel == OWNER else decision.actor,
            "agent": stamp.agent,
            "machine": stamp.machine,
            "scope": submission.scope,
            "batch": submission.batch,
            "submission_id": submission.id,
            "submission": said,
            "changes": [*decision.changes, *links],
        }
    )


def _result(decision: Decision, reason: str | None = None) -> Result:
    return Result(
        submission_id=decision.submission_id,
        outcome=decision.outcome,
        record_id=decision.record_id,
        decision_id=decision.id,
        reason=reason or decision.reason,
    )
