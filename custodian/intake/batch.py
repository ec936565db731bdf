"""Takes a batch of entries to their decisions. The models work first, and never inside the transaction."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from custodian.domain.decision import Decision
from custodian.domain.judging.findings import Relation
from custodian.domain.receipt import Result
from custodian.domain.record import CANARY_SCOPE, CURATED, VERBATIM, Kind, Record
from custodian.domain.speech import EXTRACTED
from custodian.domain.submission import MalformedError
from custodian.inference.models import as_model_error
from custodian.intake import instructions, outcomes
from custodian.intake.admit import Entry
from custodian.intake.approval_policy import ApprovalPolicy, NotReadYetError
from custodian.intake.decide import by_judgement, by_same_text
from custodian.intake.door import classifier
from custodian.intake.drafts import Draft, draft_of, first_answer, replayed, result_of, with_origin
from custodian.intake.extraction.private import what_may_stay
from custodian.intake.reconcile import NotJudgedYetError, Reconciler
from custodian.intake.statements import carrying, in_part, reading
from custodian.runtime.process import Runtime
from custodian.store.reader import Reader
from custodian.store.statements import Readings
from custodian.store.writer import Passages, Writer


def take(runtime: Runtime, entries: Sequence[Entry], embedded: Passages | None = None) -> list[Result | None]:
    """Decide and commit entries in order. A deferred entry gets None, as do those after it from the same file.

    `embedded` has the passages of texts that need not be embedded again.
    """
    with runtime.demand.serving():
        drafts, fresh, repeats = _draft(runtime, entries)
        _withhold_private(runtime, fresh)
        passages = runtime.passages((draft.record.text for draft in fresh), embedded)
        _skip_junk(runtime, fresh, passages)
        unsettled = [draft for draft in fresh if draft.compared and draft.record.id not in repeats]
        to_read = [draft.record for draft in unsettled if draft.record.kind not in VERBATIM]
        readings = reading.read(runtime, to_read, {**(embedded or {}), **passages})
        reconciler = Reconciler(runtime, [draft.record for draft in unsettled if draft.judged], passages)
        return _Batch(runtime, passages, readings, reconciler).commit(entries, drafts)


def _draft(runtime: Runtime, entries: Sequence[Entry]) -> tuple[list[Draft | None], list[Draft], set[str]]:
    """Return a draft for each valid entry, the drafts that bring a new text, and the ids of those that only repeat a
    stored one.
    """
    with runtime.reading() as reader:
        drafts = [draft_of(entry, reader) for entry in entries]
        unanswered = [draft for draft in drafts if draft and not first_answer(draft, reader)]
        # A repeat needs no judge, unless something before it in the batch may retire the record that it repeats.
        acting = (draft for draft in unanswered if draft.judged or draft.instructs)
        repeats = takewhile(lambda draft: draft.judged and _by_same_text(runtime, draft, reader), acting)
        return drafts, [d for d in unanswered if d.adds and not d.skip], {draft.record.id for draft in repeats}


def _withhold_private(runtime: Runtime, drafts: Sequence[Draft]) -> None:
    withheld = what_may_stay(runtime, [draft.record for draft in drafts])
    for draft in drafts:
        if draft.record.id in withheld:
            draft.withhold(withheld[draft.record.id])


def _skip_junk(runtime: Runtime, drafts: Sequence[Draft], passages: Passages) -> None:
    for draft in drafts:
        if draft.judged:
            draft.skip = _at_the_door(runtime, draft.record, passages)


def _at_the_door(runtime: Runtime, record: Record, passages: Passages) -> Decision | None:
    meant = record.approved or record.kind in (Kind.RULE, Kind.TASK) or not {CURATED, EXTRACTED}.isdisjoint(record.tags)
    if meant or record.scope == CANARY_SCOPE:
        return None
    text, automated, embedder = record.text, record.provenance.automated, runtime.models.embedder
    with as_model_error("door"):
        if automated and classifier.is_long(text):
            why = classifier.reason_to_skip_report(text, embedder)
        else:
            why = classifier.reason_to_skip(text, passages[text][0].vector, automated=automated, embedder=embedder.name)
    return outcomes.skipped(why, classifier.VERSION) if why else None


def _by_same_text(runtime: Runtime, draft: Draft, memory: Reader) -> Decision | None:
    return by_same_text(draft.record, memory, ApprovalPolicy(memory, runtime.settings.approval))


@dataclass
class _Batch:
    """The models' results for a batch. With them, each entry is decided against memory as it then stands."""

    runtime: Runtime
    passages: Passages
    readings: Readings
    reconciler: Reconciler
    deferred_files: set[str] = field(default_factory=set)

    def commit(self, entries: Sequence[Entry], drafts: Sequence[Draft | None]) -> list[Result | None]:
        """Decide and commit the entries in one transaction.

        If an entry turns out to need a model again, the transaction ends, the model runs, and another begins.
        """
        results: list[Result | None] = []
        left = deque(zip(entries, drafts, strict=True))
        while left:
            with self.runtime.writing() as writer:
                missing = self._commit_until_a_model_is_needed(left, results, writer)
            if isinstance(missing, NotReadYetError):
                reading.read_stored(self.runtime, [missing.record])
            elif missing:
                self.reconciler.judge_again(missing.record)
        return results

    def _commit_until_a_model_is_needed(
        self, left: deque[tuple[Entry, Draft | None]], results: list[Result | None], writer: Writer
    ) -> NotJudgedYetError | NotReadYetError | None:
        if self.passages:
            writer.adopt_embedder(self.runtime.models.embedder.name, self.runtime.models.embedder.size)
        while left:
            entry, draft = left[0]
            file = (entry.delivery or "").partition(":")[0]
            try:
                results.append(None if file in self.deferred_files else self._settle(entry, draft, writer))
            except (NotJudgedYetError, NotReadYetError) as error:
                return error
            if results[-1] is None:
                self.deferred_files.add(file)
            left.popleft()
        return None

    def _settle(self, entry: Entry, draft: Draft | None, writer: Writer) -> Result | None:
        # After a crash between the commit and the file's removal, each item finds its own decision here.
        if entry.delivery and (decided := writer.delivered(entry.delivery)):
            return result_of(decided)
        try:
            if draft is None:
                raise MalformedError(entry.fault)
            if answered := first_answer(draft, writer):
                return replayed(draft, *answered)
            decision, fingerprint = self._decide(draft, writer), draft.fingerprint
        except MalformedError as error:
            if entry.may_defer and isinstance(error, instructions.UnknownTargetError):
                return None
            decision, fingerprint = outcomes.rejected(entry.place, str(error)), None
        decision = with_origin(decision, entry, draft, writer, accepted=fingerprint is not None)
        writer.apply(decision, self.passages, fingerprint, self.readings)
        return result_of(decision, writer.spell_out(decision.reason))

    def _decide(self, draft: Draft, memory: Reader) -> Decision:
        new = draft.record
        approvals = ApprovalPolicy(memory, self.runtime.settings.approval, reading.models_in_use(self.runtime))
        if draft.instructs and (followed := instructions.follow(draft.submission, new, memory, approvals)):
            return followed
        if new.kind in VERBATIM:
            return outcomes.stored(new, f"Stored word for word, as every {new.kind} is.", outcomes.VERBATIM)
        if settled := _by_same_text(self.runtime, draft, memory):
            return settled
        comparisons = self.reconciler.compare(new, memory) if draft.compared else []
        if draft.skip and not any(c.finding.relation is Relation.UPDATES for c in comparisons):
            return draft.skip
        method, zone = self.reconciler.method, self.runtime.settings.zone
        parts = [part.statement for part in self.readings.by_record.get(new.id, ())]
        comparisons = in_part.with_leftovers_doubted(comparisons, parts, memory)
        timed = in_part.for_a_time(new, parts, comparisons, approvals, zone, method)
        decision = timed or by_judgement(new, comparisons, memory, approvals, method)
        return carrying.with_marks_of_an_edited_line(decision, [c.record for c in comparisons], memory)
