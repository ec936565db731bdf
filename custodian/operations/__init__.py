"""Every operation that a command, a page or an agent can ask of memory: its wire name, its code, and who may call it.

An operation has the argument and result types of the function that it names. That function is imported only when it
runs, so this module needs only the standard library. Old clients send the wire names, which therefore never change.
"""

from typing import TYPE_CHECKING, Unpack

from custodian.operations.declaring import Invocation, LazyPackage, owners, read
from custodian.operations.shapes import CheckJson, ContextJson, EntriesJson, QueryFields, ResultsJson

if TYPE_CHECKING:
    import custodian.authority.check
    import custodian.intake.entry_kinds
    import custodian.owner.approvals
    import custodian.owner.briefing
    import custodian.owner.correcting
    import custodian.owner.edit
    import custodian.owner.purge
    import custodian.owner.regroup
    import custodian.owner.reindex
    import custodian.owner.transfer
    import custodian.owner.undo
    import custodian.owner.waiting
    import custodian.recall.context
    import custodian.recall.entities
    import custodian.recall.records
    import custodian.recall.repositories
    import custodian.recall.search.operations
    import custodian.review.operations
    import custodian.upkeep.backup
    import custodian.upkeep.operations
    import custodian.upkeep.score.operations
    import custodian.upkeep.views.operations
    from custodian.domain.query import Results
else:
    custodian = LazyPackage("custodian")

# Recall.
search_by_query = read("search.search", lambda: custodian.recall.search.operations.search, "agents").shaped(ResultsJson)
context = read("context.context", lambda: custodian.recall.context.context, "agents").shaped(ContextJson)
file_entries = read("context.entries", lambda: custodian.recall.context.entries, "agents").shaped(EntriesJson)
scope_of = read("context.scope_of", lambda: custodian.recall.context.scope_of, "agents").shaped(str)
repository_scope = read("repositories.scope", lambda: custodian.recall.repositories.scope, "agents").shaped(str)
page = read("views.page", lambda: custodian.upkeep.views.operations.page, "agents").shaped(str)
check = read("authority.check", lambda: custodian.authority.check.check, "agents").shaped(CheckJson)

# Records and the log.
show = read("records.show", lambda: custodian.recall.records.show, "agents")
history = read("records.history", lambda: custodian.recall.records.history, "agents")
list_records = read("records.listing", lambda: custodian.recall.records.listing, "agents")
log = read("records.log", lambda: custodian.recall.records.log, "agents")
waiting = read("records.waiting", lambda: custodian.recall.records.waiting, "agents")
waiting_questions = read("records.questions", lambda: custodian.owner.waiting.questions, "agents")
verify = read("records.verify", lambda: custodian.recall.records.verify).shaped(list[str])

# Entities.
list_entities = read("entities.listing", lambda: custodian.recall.entities.listing, "agents")
show_entity = read("entities.show", lambda: custodian.recall.entities.show, "agents")
merge_entities = owners("regroup.merge", lambda: custodian.owner.regroup.merge)
split_entity = owners("regroup.split", lambda: custodian.owner.regroup.split)
rename_entity = owners("regroup.rename", lambda: custodian.owner.regroup.rename)
retype_entity = owners("regroup.retype", lambda: custodian.owner.regroup.retype)
dismiss_entity = owners("regroup.dismiss", lambda: custodian.owner.regroup.dismiss)

# The owner's changes.
approve = owners("approvals.approve", lambda: custodian.owner.approvals.approve)
decline = owners("approvals.decline", lambda: custodian.owner.approvals.decline)
approve_all = owners("approvals.approve_all", lambda: custodian.owner.approvals.approve_all)
decline_all = owners("approvals.decline_all", lambda: custodian.owner.approvals.decline_all)
correct = owners("edit.correct", lambda: custodian.owner.correcting.correct)
add = owners("edit.add", lambda: custodian.owner.edit.add)
forget = owners("edit.forget", lambda: custodian.owner.edit.forget)
restore = owners("edit.restore", lambda: custodian.owner.edit.restore)
pin = owners("edit.pin", lambda: custodian.owner.edit.pin)
choose_line = owners("briefing.choose_line", lambda: custodian.owner.briefing.choose_line)
undo = owners("undo.undo", lambda: custodian.owner.undo.undo)
undo_batch = owners("undo.undo_batch", lambda: custodian.owner.undo.undo_batch)
clear = owners("review.clear", lambda: custodian.review.operations.clear)

# Erasing.
purge = owners("purge.purge", lambda: custodian.owner.purge.purge)
related_to_purge = owners("purge.related", lambda: custodian.owner.purge.related)
purge_backups = owners("purge.backups", lambda: custodian.upkeep.backup.purge_backups)

# The review.
review_queue = owners("review.queue", lambda: custodian.review.operations.queue)
answer = owners("review.answer", lambda: custodian.review.operations.answer)
take_back = owners("review.take_back", lambda: custodian.review.operations.take_back)
refit = owners("review.refit", lambda: custodian.review.operations.refit)
roll_back = owners("review.roll_back", lambda: custodian.review.operations.roll_back)

# Imports.
restore_export = owners("transfer.restore", lambda: custodian.owner.transfer.restore)
look_up = owners("transfer.look_up", lambda: custodian.owner.transfer.look_up)
read_kinds = owners("transfer.read_kinds", lambda: custodian.intake.entry_kinds.read_kinds)
keep_history = owners("transfer.keep_history", lambda: custodian.owner.transfer.keep_history)
follow_folder = owners("transfer.follow", lambda: custodian.owner.transfer.follow)

# The index.
begin_reindex = owners("reindex.begin", lambda: custodian.owner.reindex.begin)
reindex = owners("reindex.step", lambda: custodian.owner.reindex.step)
finish_reindex = owners("reindex.finish", lambda: custodian.owner.reindex.finish)

# The self-score.
add_question = owners("views.add_question", lambda: custodian.upkeep.score.operations.add_question)
list_questions = owners("views.list_questions", lambda: custodian.upkeep.score.operations.list_questions)
remove_question = owners("views.remove_question", lambda: custodian.upkeep.score.operations.remove_question)
scores = owners("views.scores", lambda: custodian.upkeep.score.operations.scores)

# Jobs.
run_job = owners("upkeep.run_job", lambda: custodian.upkeep.operations.run_job)
list_jobs = read("upkeep.list_jobs", lambda: custodian.upkeep.operations.list_jobs)
ping = read("upkeep.ping", lambda: custodian.upkeep.operations.ping)


def search(text: str, **fields: Unpack[QueryFields]) -> "Invocation[Results, ResultsJson]":
    """Prepare a search from the fields of a `Query`.

    The class itself is not used, since a hook has no time to import it.
    """
    return search_by_query.unchecked({"query": {"text": text, **fields}})
