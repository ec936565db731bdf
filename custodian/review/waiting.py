"""The items that wait for approval: changes, marks on statements, and new rules."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from custodian import clock
from custodian.authority.terms import terms_of
from custodian.domain.record import Kind, Proposal, Record, Status
from custodian.owner import waiting
from custodian.owner.waiting import PendingChange, ProposedVersion
from custodian.review.items import ReviewItem, Shown, Topic, list_id
from custodian.review.showing import Showing
from custodian.store.queries import review
from custodian.store.queries.waiting import new_rules

_PERMITS_NOTHING = "A rule permits nothing until you approve it."


class Waiting:
    def __init__(self, show: Showing) -> None:
        self._show, self._reader = show, show.reader

    def sources(self) -> Iterator[Iterable[ReviewItem]]:
        """Return one series of items for each topic, with those about the most retrieved records first."""
        uses = review.uses(self._reader, [proposal.target for thread in self._threads for proposal in thread])
        threads = sorted(self._threads, key=lambda thread: -sum(uses.get(p.target, 0) for p in thread))
        yield (self._change(thread) for thread in threads if not thread[0].overtaking)
        yield (self._change(thread) for thread in threads if thread[0].overtaking)
        uses = review.uses(self._reader, [name for names in self._rules.values() for name in names])
        groups = sorted(self._rules.items(), key=lambda group: -sum(uses.get(name, 0) for name in group[1]))
        yield (self._rule(self._show.get(name)) for name, names in groups if len(names) == 1)
        yield (self._file(name, names) for name, names in groups if len(names) > 1)

    def count(self, skipped: Collection[str]) -> int:
        def is_skipped(thread: Sequence[Proposal]) -> bool:
            touched = any(proposal.id in skipped for proposal in thread)
            return touched and waiting.in_time_order(self._reader, thread)[-1].id in skipped

        return sum(not is_skipped(thread) for thread in self._threads) + len(self._rules.keys() - set(skipped))

    def find(self, item_id: str, without_later: bool = False) -> ReviewItem | None:
        def is_named(proposal: Proposal) -> bool:
            return item_id == proposal.id or (item_id == proposal.record_id and not proposal.overtaking)

        if thread := next((thread for thread in self._threads if any(map(is_named, thread))), None):
            thread = waiting.in_time_order(self._reader, thread)
            return self._change(thread[: [*map(is_named, thread)].index(True) + 1] if without_later else thread)
        if any(item_id in names for names in self._rules.values()):
            return self._rule(self._show.get(item_id))
        return self._file(item_id, self._rules[item_id]) if item_id in self._rules else None

    @cached_property
    def _threads(self) -> list[list[Proposal]]:
        return waiting.threads(self._reader)

    @cached_property
    def _rules(self) -> dict[str, list[str]]:
        """The ids of the new rules, by the id of their item."""
        by_source = defaultdict(list)
        for rule in new_rules(self._reader, clock.now()):
            by_source[rule.source].append(rule.id)
        return {names[0] if len(names) == 1 else list_id(Topic.RULES, names): names for names in by_source.values()}

    def _change(self, thread: Sequence[Proposal]) -> ReviewItem:
        question = waiting.question(self._reader, thread, self._show.settings.zone)
        decision = self._reader.decision(question.proposals[-1].id)
        current = [self._show.statement(part.record, part.start, part.end) for part in question.current]
        steps = [self._step(step) for step in question.steps]
        newest = question.steps[-1].record if steps and not question.marks_statements else None
        return ReviewItem(
            id=decision.id,
            topic=Topic.UPDATE if question.marks_statements else Topic.APPROVAL if steps else Topic.RETRACTION,
            old=current[0],
            between=[*current[1:], *steps[:-1]],
            new=steps[-1] if steps else None,
            reason=self._reason(question),
            decision_id=decision.id,
            certainty=decision.certainty,
            terms=terms_of(newest) if newest and newest.kind is Kind.RULE else [],
            proposals=[proposal.id for proposal in question.proposals],
        )

    def _step(self, step: ProposedVersion) -> Shown:
        proposed = {"proposal_id": step.proposal_id, "changes": step.changes, "is_older": step.is_older}
        return self._show.statement(step.record, step.start, step.end).model_copy(update=proposed)

    def _reason(self, question: PendingChange) -> str:
        last, current, retraction = question.proposals[-1], question.current[0].record, question.retraction
        if question.is_outdated:
            reason = "If the current one holds, what was proposed is kept as history."
        elif len(question.steps) > 1:
            reason = f"{len(question.steps)} changes, in the order in which they were said. The last would be current."
        else:
            names = {last.record_id or "": "the later one"} if last.overtaking else {}
            names[last.target] = "the current one" if last.target == current.id else "an earlier version"
            reason = self._show.reason(last.id, names)
        if current.status is not Status.ACTIVE:
            reason += f" The one shown as current has been {'purged' if current.purged else 'archived'} since."
        if retraction:
            reason += f" {retraction.agent} {'also asks to retract the current one' if question.steps else 'asks'}."
        return reason

    def _rule(self, rule: Record) -> ReviewItem:
        shown = self._show.record(rule)
        return ReviewItem(id=rule.id, topic=Topic.RULE, new=shown, reason=_PERMITS_NOTHING, terms=terms_of(rule))

    def _file(self, item_id: str, names: list[str]) -> ReviewItem:
        self._show.fetch(names)
        rules = [self._show.get(name) for name in names]
        reason = f"{len(rules)} rules from {rules[0].provenance.session}. {_PERMITS_NOTHING}"
        return ReviewItem(id=item_id, topic=Topic.RULES, reason=reason, parts=[self._rule(rule) for rule in rules])
