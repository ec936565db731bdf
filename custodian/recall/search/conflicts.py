"""Records in conflict are shown side by side, so that a reader never takes one of them for the whole truth."""

from collections.abc import Callable, Mapping

from custodian.domain.policy import Approval, why_owner_decides
from custodian.recall.personal import is_personal
from custodian.recall.search.candidate import Candidate
from custodian.store.reader import Reader


def with_rivals(
    ranked: list[Candidate], rivals: Mapping[str, Candidate], leads: Callable[[Candidate, Candidate], bool]
) -> list[tuple[Candidate, float]]:
    """Return each candidate with the score to show. Both sides of a conflict take the better one's place and score."""
    placed: dict[str, tuple[Candidate, float]] = {}
    for candidate in ranked:
        if candidate.record.id in placed:
            continue
        group = [candidate]
        for rival in (rivals[id_] for id_ in candidate.record.conflicts_with if id_ in rivals and id_ not in placed):
            group.insert(next((i for i, other in enumerate(group) if leads(rival, other)), len(group)), rival)
        placed |= {member.record.id: (member, candidate.score) for member in group}
    return list(placed.values())


def leads(reader: Reader, approval: Approval, one: Candidate, other: Candidate) -> bool:
    """The newer comes first, unless replacing the older would have needed the owner's approval."""
    older, newer = sorted((one.record, other.record), key=lambda record: (record.current_as_of, record.n))
    protected = why_owner_decides(older, newer.basis, approval, lambda: is_personal(reader, older))
    return one.record is (older if protected else newer)
