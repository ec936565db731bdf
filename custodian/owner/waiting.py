"""The changes that wait for the owner. Successive proposals about one thing are one question, in time order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo

from custodian import clock
from custodian.domain import policy
from custodian.domain.field_changes import FieldChange, field_changes
from custodian.domain.record import Kind, Overtaking, Proposal, Record, Status, Value
from custodian.runtime.access import Call
from custodian.store.queries import waiting as queries
from custodian.store.reader import Reader


class Excerpt(Value):
    """A record, or one statement of it."""

    record: Record
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.record.text[self.start : self.end]

    def overlaps(self, other: "Excerpt") -> bool:
        return self.record.id == other.record.id and self.start < other.end and other.start < self.end


class ProposedVersion(Excerpt):
    """One proposed version. `is_older` says that what it would retire was stated or confirmed after it."""

    proposal_id: str
    changes: list[FieldChange]
    is_older: bool


class PendingChange(Value):
    """`current` is one record or, if only statements would be marked, each statement that would be."""

    current: list[Excerpt]
    steps: list[ProposedVersion]
    proposals: list[Proposal]

    @property
    def marks_statements(self) -> bool:
        return self.proposals[0].overtaking is not None

    @property
    def retraction(self) -> Proposal | None:
        return next((proposal for proposal in self.proposals if proposal.action == "retract"), None)

    @property
    def changes_a_rule(self) -> bool:
        affected = self.current if self.marks_statements else (*self.current, *self.steps)
        return any(part.record.kind is Kind.RULE for part in affected)

    @property
    def is_outdated(self) -> bool:
        """Whether what is current is newer than all that is proposed."""
        return bool(self.steps) and self.steps[-1].is_older


def questions(call: Call) -> list[PendingChange]:
    return [question(call.reader, thread, call.runtime.settings.zone) for thread in threads(call.reader)]


def threads(memory: Reader) -> list[list[Proposal]]:
    """Return the open proposals, grouped by the thing that they are about."""
    proposals = memory.proposals()
    moved = {record.id: current_version(memory, record).id for record in queries.retired_targets(memory)}
    by_record = defaultdict(list)
    for proposal in proposals:
        if not proposal.overtaking:
            by_record[moved.get(proposal.target, proposal.target)].append(proposal)
    return [*by_record.values(), *_chains(proposals)]


def question(memory: Reader, thread: Sequence[Proposal], zone: tzinfo) -> PendingChange:
    records = memory.by_ids(name for p in thread for name in (p.target, p.record_id) if name)
    thread = in_time_order(memory, thread)
    if thread[0].overtaking:
        return _about_statements(thread, records)
    current = current_version(memory, records[thread[0].target])
    steps = [
        ProposedVersion(
            **dict(_whole(new)),
            proposal_id=proposal.id,
            changes=field_changes(current, new, clock.now(), zone),
            is_older=is_older(new, current, proposal),
        )
        for proposal in thread
        if (new := records.get(proposal.record_id or ""))
    ]
    return PendingChange(current=[_whole(current)], steps=steps, proposals=thread)


def in_time_order(memory: Reader, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Sort proposals by when each was last said. A retraction is about the current record alone, and so comes first."""
    records = memory.by_ids(name for p in proposals for name in (p.target, p.record_id) if name)

    def place(proposal: Proposal) -> tuple[object, ...]:
        target = records[proposal.target]
        return (1, _age(records[proposal.record_id], target), target.n) if proposal.record_id else (0,)

    return sorted(proposals, key=place)


def current_version(memory: Reader, record: Record) -> Record:
    """Return what stands in a record's place now or, if nothing does, its last version."""
    head, seen = memory.head(record), set()
    while head.status is not Status.ACTIVE and head.id not in seen:
        seen.add(head.id)
        # An archived record points to no successor, though the owner may have approved one.
        head = next(map(memory.head, queries.approved_in_place_of(memory, head)), head)
    return head


def is_older(new: Record, current: Record, proposal: Proposal) -> bool:
    """Return whether carrying out a proposal would put an older statement over a newer one."""
    if current.status is not Status.ACTIVE:
        return False
    if proposal.overtaking:
        return current.affirmed_at is not None and current.affirmed_at > new.current_as_of
    if current.id == proposal.target:
        return policy.comes_too_late(new, current)
    return _age(new, current) < _age(current, current)


def _age(record: Record, target: Record) -> tuple[datetime, int]:
    # Corrections of an event may move its date either way, so their order is that in which they were made.
    said = min(record.provenance.at, record.recorded_at) if target.kind is Kind.EVENT else record.current_as_of
    return max(said, record.affirmed_at or said), record.n


def _whole(record: Record) -> Excerpt:
    return Excerpt(record=record, start=0, end=len(record.text))


def _about_statements(thread: list[Proposal], records: dict[str, Record]) -> PendingChange:
    marks = [(p, p.overtaking, records[p.record_id]) for p in thread if p.overtaking and p.record_id]
    steps: dict[tuple[str, int], ProposedVersion] = {}
    for proposal, mark, new in marks:
        older = is_older(new, records[mark.record_id], proposal)
        if earlier := steps.get((new.id, mark.by_start)):
            older = older or earlier.is_older
        steps[new.id, mark.by_start] = ProposedVersion(
            record=new, start=mark.by_start, end=mark.by_end, proposal_id=proposal.id, changes=[], is_older=older
        )
    marked = {
        (m.record_id, m.start): Excerpt(record=records[m.record_id], start=m.start, end=m.end) for _, m, _ in marks
    }
    current = [part for part in marked.values() if not any(map(part.overlaps, steps.values()))]
    return PendingChange(current=current or [*marked.values()][:1], steps=[*steps.values()], proposals=thread)


def _chains(proposals: Sequence[Proposal]) -> Iterator[list[Proposal]]:
    """Waiting marks belong together when they share a statement, as the earlier or as the later one."""
    marks = {n: proposal.overtaking for n, proposal in enumerate(proposals) if proposal.overtaking}
    spans_in = defaultdict(list)
    for n, mark in marks.items():
        for record_id, start, end in _spans(mark):
            spans_in[record_id].append((start, end, n))
    while marks:
        first = next(iter(marks))
        chain = [(first, marks.pop(first))]
        for _, mark in chain:
            for record_id, start, end in _spans(mark):
                chain += [
                    (n, marks.pop(n))
                    for low, high, n in spans_in[record_id]
                    if low < end and start < high and n in marks
                ]
        yield [proposals[n] for n, _ in chain]


def _spans(mark: Overtaking) -> list[tuple[str | None, int, int]]:
    return [(mark.record_id, mark.start, mark.end), (mark.by, mark.by_start, mark.by_end)]
