"""Which conflicts still want a second opinion. The log itself says which have had one."""

from custodian.domain.record import CANARY_SCOPE
from custodian.store.reader import Reader


def conflicts_without(reader: Reader, actor: str, method: str) -> list[tuple[str, str]]:
    """Return the open conflicts, newest first, that `actor` has neither decided by `method` nor had a decision undone
    on.

    Such a decision has the first of the pair as its record, and the second as its one candidate.
    """
    sql = """
        SELECT source, target FROM links l JOIN records a ON a.id = source JOIN records b ON b.id = target
        WHERE type = 'conflicts' AND active AND a.status = 'active' AND b.status = 'active' AND a.scope != ?
        AND NOT EXISTS (
            SELECT 1 FROM touches t JOIN decisions d ON d.n = t.decision_n
            WHERE t.record_id = source AND d.record_id = source AND d.actor = ?
            AND d.candidates ->> '$[0].record_id' = target
            AND (d.method = ? OR EXISTS (SELECT 1 FROM decisions WHERE undoes = d.id))
        )
        ORDER BY a.n DESC, b.n DESC
    """
    return [(source, target) for source, target in reader.db.conn.execute(sql, [CANARY_SCOPE, actor, method])]
