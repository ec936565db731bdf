"""What the store refuses, and what `verify` notices."""

import pytest

from custodian.domain.errors import CustodianError, NotFoundError, RefusedError, StoreError
from custodian.operations import dispatch
from custodian.runtime.process import Runtime
from custodian.store.database import DatabaseError, open_for_reading, open_for_writing
from custodian.store.lock import DAEMON, LockedError, holder
from tests.support.fakes import WordEmbedder
from tests.support.memory import submission

OLD, NEW = "The pond pump is cleaned in April.", "The pond pump is cleaned in May."


@pytest.fixture
def db(memory):
    memory.feed(submission(OLD, id="a"), submission(NEW, id="b", replaces="a"), submission(op="confirm", target="b"))
    with memory.runtime.exclusive() as writer:
        return writer.db


def test_triggers_refuse_deletes_and_edits_of_history(db):
    for sql in (
        *(f"DELETE FROM {table}" for table in ("records", "decisions", "notes", "record_states", "mentions")),
        "UPDATE records SET text = 'x'",
        "UPDATE records SET agent = 'x'",
        "UPDATE decisions SET outcome = 'x'",
        "UPDATE notes SET body = '{}'",
        "INSERT OR REPLACE INTO decisions SELECT * FROM decisions",
    ):
        with pytest.raises(DatabaseError, match=r"nothing is deleted|never edited"):
            db.execute(sql)


@pytest.mark.parametrize(
    ("sql", "finding"),
    [
        ("UPDATE decisions SET agent = 'other' WHERE n = 2", "chain breaks"),
        ("DELETE FROM decisions WHERE n = 1", "chain breaks"),
        ("DELETE FROM decisions WHERE n = 3", "mentions disagree"),
        ("UPDATE notes SET body = '{}' WHERE decision_n = 1", "was altered"),
        ("UPDATE notes SET body = NULL WHERE decision_n = 1", "no purge"),
        ("UPDATE records SET text = 'x' WHERE n = 1", "text or provenance"),
        ("UPDATE records SET approved = 1", "about approved"),
        ("UPDATE records SET status = 'active'", "more than one active"),
        ("UPDATE records SET superseded_by = parent WHERE n = 2", "cycle"),
        ("DELETE FROM records WHERE n = 2", "missing from the database"),
        ("DELETE FROM passage_vectors", "reindex"),
        ("DELETE FROM passage_words", "reindex"),
    ],
)
def test_verify_notices_what_was_done_behind_the_triggers(memory, db, sql, finding):
    assert memory.problems() == []
    db.execute("PRAGMA foreign_keys = OFF")
    for trigger in db.triggers:
        db.execute(f"DROP TRIGGER {trigger.name}")
    db.execute(sql)

    assert any(finding in problem for problem in memory.problems())


def test_a_reader_cannot_write(memory, db):
    with memory.runtime.reading() as reader, pytest.raises(DatabaseError, match="readonly"):
        reader.db.execute("UPDATE records SET approved = 1")


@pytest.mark.parametrize("open_it", [open_for_reading, open_for_writing])
def test_a_newer_format_is_refused_untouched(tmp_path, open_it):
    path = tmp_path / "custodian.db"
    with open_for_writing(path) as db:
        db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()

    with pytest.raises(StoreError, match="newer"):
        open_it(path)
    assert path.read_bytes() == before


def test_a_second_writer_is_told_who_holds_the_lock(home):
    with Runtime(home).as_writer(DAEMON):
        assert holder(home.lock)["role"] == DAEMON
        with pytest.raises(LockedError, match=r"the daemon \(process \d+\)"), Runtime(home).as_writer(DAEMON):
            pass
    assert holder(home.lock) is None


@pytest.mark.parametrize("other", [WordEmbedder("other"), WordEmbedder(size=64)])
def test_another_embedder_is_a_loud_error_until_a_reindex_that_can_be_resumed(memory, db, other):
    memory.runtime.models.embedder = other

    def begin():
        return memory.act("reindex.begin", embedder=memory.runtime.settings.embedder)

    for attempt in (lambda: memory.found("pond pump"), lambda: memory.submit("The pond has newts.")):
        with pytest.raises(CustodianError, match="custodian reindex"):
            attempt()
    memory.act("reindex.step", numbers=begin()[:1])
    with pytest.raises(StoreError, match="custodian reindex"):
        memory.found("pond pump")
    rest = begin()
    assert len(rest) == 1
    memory.act("reindex.step", numbers=rest)
    memory.act("reindex.finish")
    memory.drain()

    assert memory.found("pond pump", mode="vector") == [NEW, "The pond has newts."]
    assert memory.problems() == []


def test_a_reader_confined_to_scopes_sees_no_other_on_any_path(memory):
    hidden, _ = memory.feed(
        submission("The party is at the boathouse.", scope="a", id="a", kind="rule"),
        submission("The party is at the mill.", scope="a", replaces="a"),
    )

    def read(name, **arguments):
        return dispatch.read(memory.runtime, name, arguments, scopes=["b"])

    assert read("records.listing", all=True, scope="a") == read("records.log") == read("records.waiting") == []
    assert read("search.search", query={"text": "party", "scope": "a"})["hits"] == []
    for name, id in (("show", hidden.record_id), ("show", hidden.decision_id), ("history", hidden.record_id)):
        with pytest.raises(NotFoundError):
            read(f"records.{name}", id=id)


@pytest.mark.parametrize("name", ["approvals.approve", "undo.undo", "purge.purge", "edit.add"])
def test_the_agents_way_in_refuses_the_owners_operations(memory, name):
    with pytest.raises(RefusedError, match="Only the owner"):
        dispatch.read(memory.runtime, name, {"ids": []})
