"""The pages that change memory. Each change is one of the owner's operations."""

from urllib.parse import quote

from starlette.responses import Response

from custodian import operations as ops
from custodian.domain.errors import RefusedError
from custodian.domain.record import Kind, Status
from custodian.operations.declaring import as_typed
from custodian.owner.undo import blockers
from custodian.servers.web import editing
from custodian.servers.web.visit import Visit, go
from custodian.store.queries import browse

_EXAMPLES = 5


def add_form(visit: Visit) -> Response:
    with visit.runtime.reading() as reader:
        scopes = browse.scopes(reader)
    return visit.page("add", kinds=list(Kind), scopes=scopes)


def add(visit: Visit) -> Response:
    filing = {name: visit.field(name) for name in ("kind", "scope", "folder")}
    result = visit.act(ops.add(submission=filing | editing.edits(visit.form)))
    return _after(result.record_id, result.decision_id)


def change(visit: Visit) -> Response:
    match visit.field("do"):
        case "correct":
            done = visit.act(ops.correct(id=visit.id, edits=editing.edits(visit.form)))
        case "pin" | "unpin" as how:
            done = visit.act(ops.pin(id=visit.id, pinned=how == "pin"))
        case "forget":
            (done,) = visit.act(ops.forget(ids=[visit.id]))
        case "restore":
            (done,) = visit.act(ops.restore(ids=[visit.id]))
        case _:
            raise RefusedError("A record can be corrected, pinned, unpinned, forgotten or restored.")
    return _after(done.record_id, done.id)


def undo(visit: Visit) -> Response:
    if batch := visit.field("batch"):
        visit.act(ops.undo_batch(batch=batch))
        return go("/log", outcome="undone")
    named = visit.fields("decision") or [""]
    with visit.runtime.reading() as reader:
        if any(later.id not in named for later in blockers(reader, reader.decision(named[0]))):
            return go(f"/log/{quote(named[0])}", blocked=1)
    *_, done = visit.act(ops.undo(ids=named))
    return _after(done.record_id, done.id)


def purge_form(visit: Visit) -> Response:
    with visit.runtime.reading() as reader:
        text = (reader.decision if visit.id.startswith("d_") else reader.get)(visit.id).text
    related = visit.act(ops.related_to_purge(ids=[visit.id]))
    return visit.page("purge", id=visit.id, text=text or "", related=related, purged=None)


def purge(visit: Visit) -> Response:
    """The form names each related record that the owner saw and ticked."""
    ticked = [name.removeprefix("also-") for name in visit.form if name.startswith("also-")]
    purged = visit.act(ops.purge(ids=[visit.id, *ticked]))
    if visit.field("backups"):
        cleared = visit.act(ops.purge_backups())
        purged = purged.after(cleared.still_in_backups, cleared.warnings)
    return visit.page("purge", id=visit.id, purged=purged)


def clear_form(visit: Visit) -> Response:
    asked = visit.asked(browse.RecordFilter)
    wanted = browse.RecordFilter(kind=asked.kind, scope=asked.scope, status=Status.ACTIVE)
    with visit.runtime.reading() as reader:
        count, through = browse.count_to_clear(reader, asked.kind, asked.scope) if asked.kind or asked.scope else (0, 0)
        examples = browse.records(reader, wanted, _EXAMPLES) if count else []
        scopes = browse.scopes(reader)
    return visit.page("clear", kinds=list(Kind), scopes=scopes, count=count, through=through, examples=examples)


def clear(visit: Visit) -> Response:
    kind, scope = visit.field("kind") or None, visit.field("scope") or None
    if visit.field("confirm").strip() != (name := scope or kind):
        raise RefusedError(f"Nothing was cleared. Go back and type {name!r} to confirm.")
    cleared = visit.act(ops.clear(kind=as_typed(kind), scope=scope, through=as_typed(visit.field("through"))))
    return go("/log", batch=cleared.batch)


def _after(record_id: str | None, decision_id: str | None) -> Response:
    return go(f"/records/{record_id}", done=decision_id) if record_id else go(f"/log/{decision_id}")
