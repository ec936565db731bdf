"""A table of another program's SQLite database, which is opened read-only."""

from collections.abc import Iterator

from custodian.importing.formats import hermes, rows
from custodian.importing.source import Found, Source, UnreadableError
from custodian.store.transfer import foreign


def read(source: Source) -> Iterator[Found]:
    tables, name = foreign.tables(source.path), source.options.table
    if not name and hermes.recognises(tables):
        return hermes.read(source)
    if name not in tables and (name or len(tables) != 1):
        raise UnreadableError(f"Name one of its tables with --table: {', '.join(tables)}.")
    names, found = foreign.table(source.path, name or tables[0])
    return rows.read(source, names, [(f"row {n}", row) for n, row in enumerate(found, 1)])
