"""No connection and no SQL outside the store, so that a reader's scopes cannot be passed by."""

import ast
from pathlib import Path

import pytest

import custodian
from custodian.domain.errors import RefusedError
from custodian.store import verify
from custodian.store.queries import review
from custodian.store.transfer import tables

PACKAGE = Path(custodian.__file__).parent
SQL_METHODS = {"select", "select_decisions", "scope_filter"}


def breaches(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            on_store = ast.unparse(node.value).endswith(("reader", "writer", "memory"))
            if node.attr == "db" or (on_store and node.attr in SQL_METHODS):
                yield ast.unparse(node)
        elif isinstance(node, ast.ImportFrom) and node.module == "custodian.store.database":
            yield from (name.name for name in node.names if name.name != "DatabaseError")


def test_no_connection_or_sql_is_used_outside_the_store():
    outside = [path for path in PACKAGE.rglob("*.py") if PACKAGE / "store" not in path.parents]
    assert [(path.name, found) for path in outside for found in breaches(path.read_text())] == []


@pytest.mark.parametrize("line", ["f(reader.db)", "writer.select('1')", "from custodian.store.database import rows"])
def test_a_breach_is_noticed(line):
    assert list(breaches(line))


@pytest.mark.parametrize("query", [verify.verify, review.answers, lambda reader: list(tables.dump(reader))])
def test_a_confined_reader_is_refused_what_concerns_every_scope(memory, query):
    with memory.runtime.reading(["work"]) as reader, pytest.raises(RefusedError, match="every scope"):
        query(reader)
