"""Tells the formats apart, by content where a name is not enough."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from custodian.domain.errors import CustodianError
from custodian.domain.submission import MalformedError
from custodian.hosts.capture.steps import entry_of
from custodian.importing.formats import (
    chats,
    csv_table,
    export,
    knowledge_graph,
    markdown,
    mem0,
    rows,
    transcripts,
)
from custodian.importing.source import Found, Options, Source, UnreadableError
from custodian.intake.inbox.parse import parse
from custodian.owner.export_file import is_export

_MARKDOWN = (".md", ".markdown", ".txt")
_TABLES = (".csv", ".tsv")
# Claude Code keeps long tool output beside its transcripts.
_SKIPPED_FOLDERS = ("node_modules", "tool-results")
_ACCOUNT_FILES = frozenset({"user.json", "users.json"})
_JSON = (".json", ".jsonl", ".ndjson")
_SQLITE = b"SQLite format 3\0"
# Keys under which a JSON object wraps its list.
_WRAPPERS = ("results", "records", "memories", "entities", "relations", "data", "items", "facts")
# A transcript may begin with summaries and snapshots.
_RECOGNISED_WITHIN = 200


def read(path: Path, options: Options) -> list[Found]:
    """Return the entries of a file, or of the files in a folder.

    A file that cannot be read is one entry with a fault.
    """
    if not path.exists():
        raise CustodianError(f"There is no file or folder {path}.")
    found = {file: _read_file(file, options) for file in (_files(path) if path.is_dir() else [path])}
    dates = {file: date for file, entries in found.items() for entry in entries if (date := entry.file_date)}
    dates = {file: date for file, date in dates.items() if file.name.lower() != "user.md"}
    # Files with a date follow the others in the order of time, so that memory learns things as they happened.
    dated = sorted(dates, key=lambda file: (dates[file], file.stem))
    # Of two entries that say the same the first stays, and USER.md says best who the owner is.
    undated = sorted(found.keys() - dates.keys(), key=lambda file: (file.name.lower() != "user.md", file))
    return [entry for file in (*undated, *dated) for entry in found[file]]


def _read_file(file: Path, options: Options) -> list[Found]:
    try:
        return [_placed(entry, file) for entry in _entries(Source(file, options))]
    except (CustodianError, OSError) as error:
        return [Found(str(file), fault=str(error))]


def _placed(entry: Found, file: Path) -> Found:
    """Put the file's name before an entry's place and keys, since two files may use the same ids."""
    keys: dict[str, Any] = {
        name: f"{file}: {key}" for name in ("key", "replaces", "replaced_by") if (key := getattr(entry, name))
    }
    return replace(entry, place=f"{file}, {entry.place}", **keys)


def _files(folder: Path) -> Iterator[Path]:
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS)
        if (exported := list(filter(chats.EXPORTED.fullmatch, names))) and _ACCOUNT_FILES.intersection(names):
            # The rest of an unpacked export is the account's data and the files that were uploaded.
            folders[:], names = [], exported
        paths = (Path(place, name) for name in sorted(names) if not name.startswith("."))
        known = (path for path in paths if path.suffix.lower() in (*_MARKDOWN, *_TABLES, *_JSON))
        # A host leaves an empty transcript when nothing was said.
        yield from (path for path in known if path.is_file() and path.stat().st_size)


def _entries(source: Source) -> Iterator[Found]:
    with source.path.open("rb") as file:
        if file.read(len(_SQLITE)) == _SQLITE:
            from custodian.importing.formats import sqlite_table

            return sqlite_table.read(source)
    suffix = source.path.suffix.lower()
    if is_export(source.path):
        return export.read(source)
    if suffix == ".zip":
        return chats.read_archive(source)
    if suffix in _JSON:
        return _json(source)
    if suffix in _TABLES or (source.options.columns and suffix not in _MARKDOWN[:2]):
        return csv_table.read(source)
    if suffix == ".txt" and csv_table.is_tab_separated(source.text):
        return csv_table.read(source)
    if suffix in _MARKDOWN:
        return markdown.read(source)
    raise UnreadableError("Its format is not known. Import Markdown, JSON, JSONL, CSV or SQLite.")


def _json(source: Source) -> Iterator[Found]:
    if any(
        transcripts.recognises(entry_of(line))
        for line in source.text.split("\n", _RECOGNISED_WITHIN)[:-1] or [source.text]
    ):
        yield from transcripts.read(source)
        return
    if not source.options.columns and (conversations := chats.chats_in(_whole(source))):
        yield from chats.read(source, conversations)
        return
    try:
        items = parse(source.text.encode(), lines=source.path.suffix.lower() != ".json", finished=True)
    except MalformedError as error:
        raise UnreadableError(str(error)) from error
    if items and _has_next_page(items[-1].fields):
        yield Found("its last page", fault="It points to a next page, which is not in the file. Import that one too.")
    table: list[tuple[str, rows.Row]] = []
    entries = ((item.fault, entry) for item in items for entry in _unwrapped(item.fields))
    for n, (fault, entry) in enumerate(entries, 1):
        place = f"item {n}"
        if fault or not isinstance(entry, dict):
            yield Found(place, fault=fault or "It is not a JSON object.")
        elif transcripts.recognises(entry):
            raise UnreadableError("It is a transcript that was reformatted. Import the host's own JSONL file.")
        elif "provenance" in entry:
            yield Found(place, {**entry, **({"scope": source.options.scope} if source.options.scope else {})})
        elif reader := next(
            (r for r in (knowledge_graph, mem0) if r.recognises(entry) and not source.options.columns), None
        ):
            yield from reader.read(source, place, entry)
        else:
            table.append((place, entry))
    if table:
        yield from _as_table(source, table, is_whole_file=len(table) == n)


def _as_table(source: Source, table: list[tuple[str, rows.Row]], is_whole_file: bool) -> Iterator[Found]:
    """Read JSON objects as the rows of a table.

    A few odd objects among entries of a known format must not keep those out.
    """
    try:
        yield from rows.read(source, list(dict.fromkeys(name for _, row in table for name in row)), table)
    except UnreadableError as error:
        if is_whole_file:
            raise
        yield from (Found(place, fault=str(error)) for place, _ in table)


def _whole(source: Source) -> object:
    """Parse the file's JSON without the limits of an inbox file, since an export of all one's chats is far larger."""
    try:
        if source.path.suffix.lower() == ".json":
            return json.loads(source.text)
        return [json.loads(line) for line in source.text.split("\n") if line.strip()]
    except (ValueError, RecursionError):
        return None  # The inbox's parser reads it next, and names the fault.


def _unwrapped(value: object) -> list[Any]:
    if not isinstance(value, dict) or value.keys() & {"text", "memory", "name"}:
        return [value]
    lists = [value[name] for name in _WRAPPERS if isinstance(value.get(name), list)]
    lists += [_unwrapped(value[name]) for name in _WRAPPERS if _is_wrapper(value.get(name))]
    return [entry for entries in lists for entry in entries] if lists else [value]


def _is_wrapper(value: object) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(name), list) for name in _WRAPPERS)


def _has_next_page(value: object) -> bool:
    return isinstance(value, dict) and bool(value.get("next")) and _unwrapped(value) != [value]
