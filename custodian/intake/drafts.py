"""A valid submission on its way to a decision, and how that decision records where it came from."""

from dataclasses import dataclass

from custodian import clock
from custodian.domain.changes import Create, Link, LinkType
from custodian.domain.decision import OWNER, Decision, Logged
from custodian.domain.receipt import Result
from custodian.domain.record import DEFAULT_SCOPE, VERBATIM, Record
from custodian.domain.speech import WITHHELD
from custodian.domain.submission import MalformedError, Op, Submission
from custodian.intake import outcomes
from custodian.intake.admit import Entry
from custodian.store.reader import Reader
from custodian.text.echo import strip_recalled


@dataclass
class Draft:
    """A submission with its id settled, and the record that it would become. `skip` is set if it is junk."""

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
        """Whether it is compared with memory.

        What reads like passing status may still correct a record, but a scheduled job's routine output does not.
        """
        return not self.skip or bool(self.record.text and not self.record.provenance.automated)

    def withhold(self, rest: str) -> None:
        """Keep only `rest` of its text. The fingerprint stays, so that the submission is known if it comes again."""
        without = {"text": rest, "tags": [*self.record.tags, WITHHELD]}
        self.submission, self.record = (
            self.submission.model_copy(update=without),
            self.record.model_copy(update=without),
        )


def draft_of(entry: Entry, reader: Reader) -> Draft | None:
    if (submission := entry.submission) is None:
        return None
    if not submission.id:
        submission = submission.model_copy(update={"id": f"s_{reader.digest(submission.canonical(stamp=True))[:20]}"})
    record = submission.to_record(clock.now()).model_copy(update={"approved": entry.seen.channel == OWNER})
    draft = Draft(submission, record, reader.digest(submission.canonical(stamp=False)))
    if draft.judged:
        draft.record = record.model_copy(update={"text": strip_recalled(record.text)})
        if not draft.record.text:
            draft.skip = outcomes.skipped("It only echoes notes that were recalled from this memory.", "echo")
    return draft


def first_answer(draft: Draft, memory: Reader) -> tuple[str | None, Logged] | None:
    return memory.earlier(draft.record.provenance.agent, draft.record.submission_id)


def replayed(draft: Draft, fingerprint: str | None, first: Logged) -> Result:
    # A purge erases the fingerprint. The id stays used, so a file that a sync tool brings back restores nothing.
    if fingerprint not in (None, draft.fingerprint):
        raise MalformedError(
            f"the id {draft.record.submission_id} was already used for other content (decision {first.id}). "
            "Use a new id; to correct that record, name the old id in replaces."
        )
    return result_of(first).model_copy(update={"replay": True})


def with_origin(decision: Decision, entry: Entry, draft: Draft | None, memory: Reader, accepted: bool) -> Decision:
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


def result_of(decision: Decision, reason: str | None = None) -> Result:
    return Result(
        submission_id=decision.submission_id,
        outcome=decision.outcome,
        record_id=decision.record_id,
        decision_id=decision.id,
        reason=reason or decision.reason,
    )
