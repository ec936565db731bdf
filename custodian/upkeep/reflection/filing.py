"""Files new records into folders at most three deep. A folder that the sender chose is kept."""

from custodian.domain.changes import Change, edit
from custodian.domain.entity import best_type
from custodian.domain.record import Kind, Record
from custodian.recall.pages.topics import is_of_the_owner
from custodian.store.queries import reflection as store
from custodian.store.writer import Writer
from custodian.upkeep.reflection.run import ReflectionRun, decided
from custodian.upkeep.views.names import DEPTH, levels

OUTCOME = "filed"
# A record about several things is filed under the first of these.
_BY_TYPE = {"project": "projects", "person": "people", "machine": "machines", "tool": "tools"}
_BY_KIND = {Kind.RULE: "rules", Kind.TASK: "tasks", Kind.EXPERIENCE: "lessons", Kind.EVENT: "events"}
_LONGEST_LEVEL = 60


def file_records(run: ReflectionRun) -> None:
    for batch in run.changed("filing"):
        with run.runtime.writing() as writer:
            by_scope: dict[str, list[tuple[Record, list[Change]]]] = {}
            for record in writer.by_ids(record.id for record in batch).values():
                changes = [] if record.purged else edit(record, folder=_folder(writer, record))
                if changes and not store.overruled(writer, record.id, OUTCOME):
                    by_scope.setdefault(record.scope, []).append((record, changes))
            # One decision files many records, so that filing does not double the log.
            for moves in by_scope.values():
                reason = f"Filed {len(moves)} record(s) by what they name and their kind, at most {DEPTH} folders deep."
                changes = [change for _, changes in moves for change in changes]
                writer.apply(decided(OUTCOME, reason, moves[0][0], changes, "filing", record_id=None))
                run.counts[OUTCOME] += len(moves)


def _folder(writer: Writer, record: Record) -> str:
    if record.folder and (chosen := levels(record.folder)):
        return record.folder if len(chosen) <= DEPTH else "/".join(chosen[:DEPTH])
    if is_of_the_owner(record):
        return "user"
    if record.kind is Kind.SUMMARY:
        return f"summaries/{_level(record.provenance.agent)}"
    named = [(best_type(types), name) for _, name, types in store.named_in(writer, record)]
    kind = _BY_KIND.get(record.kind)
    for wanted, top in _BY_TYPE.items():
        if name := next((name for found, name in named if found == wanted), None):
            return "/".join(filter(None, [top, _level(name), kind]))
    if kind:
        return kind
    topic = next(iter([*record.tags, *(name for _, name in named)]), None)
    return f"topics/{_level(topic)}" if topic else "general"


def _level(name: str) -> str:
    return " ".join(levels(name))[:_LONGEST_LEVEL].strip() or "other"
