"""The search index: each record's passages, with their words in FTS5 and their vectors in sqlite-vec."""

import json
import re
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from custodian.domain.errors import ModelError, StoreError
from custodian.store.database import DatabaseError, get_meta, set_meta
from custodian.store.reader import Reader
from custodian.text.names.mentions import names_not_in_text
from custodian.text.words import words

if TYPE_CHECKING:
    from custodian.store.writer import Writer

CHUNK_SIZE = 64  # sqlite-vec walks a chunk's pages to reach one vector, so small chunks are quicker to write and read.
PROBED_PASSAGES = 20  # How many passages `problems` looks up by their own words and vectors.
UNIT_TOLERANCE = 0.01
REPAIR = "Run `custodian reindex`."


@dataclass(frozen=True)
class Passage:
    start: int
    end: int
    vector: NDArray[np.float32]


def add(writer: "Writer", record_n: int, text: str, passages: Sequence[Passage]) -> None:
    """Index a record inside the caller's transaction, in place of whatever the index held for it."""
    if not passages:
        raise ModelError(f"The embedder gave no passage for record number {record_n}.")
    blobs = _checked_blobs(writer, passages)
    if writer.db.conn.execute("SELECT 1 FROM passages WHERE record_n = ?", [record_n]).fetchone():
        remove(writer, record_n)
    for passage, blob in zip(passages, blobs, strict=True):
        place = [record_n, passage.start, passage.end]
        n = writer.db.conn.execute("INSERT INTO passages (record_n, start, end) VALUES (?, ?, ?)", place).lastrowid
        writer.db.conn.execute("INSERT INTO passage_vectors (rowid, vector) VALUES (?, ?)", [n, blob])
    write_words(writer, record_n, text)


def write_words(writer: "Writer", record_n: int, text: str) -> None:
    """Write a record's words to the keyword index.

    Each passage is found by its own words, and by the names in `about` that the text leaves out.
    """
    sql = "SELECT p.n, p.start, p.end, r.about FROM passages p JOIN records r ON r.n = p.record_n WHERE r.n = ?"
    rows = writer.db.conn.execute(sql, [record_n]).fetchall()
    subjects = words(" ".join(names_not_in_text(text, json.loads(rows[0][3])))) if rows else []
    for n, start, end, _ in rows:
        folded = " ".join([*words(text[start:end]), *subjects])
        _remove_words(writer, n)
        writer.db.conn.execute("INSERT INTO passage_words (rowid, words) VALUES (?, ?)", [n, folded])


def _remove_words(writer: "Writer", passage_n: int) -> None:
    if writer.db.conn.execute("DELETE FROM passage_words WHERE rowid = ?", [passage_n]).rowcount:
        # SQLite 3.52 and older damage this kind of index when a secure delete is written out with later inserts.
        writer.db.conn.execute("INSERT INTO passage_words (passage_words) VALUES ('flush')")


def remove(writer: "Writer", record_n: int) -> None:
    """Erase a record's passages, words and vectors."""
    has_vectors = vector_size(writer) is not None
    for (n,) in writer.db.conn.execute("SELECT n FROM passages WHERE record_n = ?", [record_n]).fetchall():
        _remove_words(writer, n)
        if has_vectors:
            writer.db.conn.execute("DELETE FROM passage_vectors WHERE rowid = ?", [n])
    writer.db.conn.execute("DELETE FROM passages WHERE record_n = ?", [record_n])
    _new_epoch(writer)


def clear(writer: "Writer") -> None:
    """Empty the index, so that it can be filled with vectors of any size."""
    writer.db.conn.execute("DROP TABLE IF EXISTS passage_vectors")
    # Deleting row by row would fail on a damaged index, and is slow under secure-delete.
    (definition,) = writer.db.conn.execute("SELECT sql FROM sqlite_master WHERE name = 'passage_words'").fetchone()
    writer.db.conn.execute("DROP TABLE passage_words")
    writer.db.conn.execute(definition)
    writer.db.conn.execute("INSERT INTO passage_words (passage_words, rank) VALUES ('secure-delete', 1)")
    writer.db.conn.execute("DELETE FROM passages")
    _new_epoch(writer)


def is_built_by(reader: Reader, embedder: str, size: int) -> bool:
    return (get_meta(reader.db, "embedder"), get_meta(reader.db, "embedder_size")) == (embedder, str(size))


def begin_rebuild(writer: "Writer", embedder: str, size: int) -> None:
    """Empty the index for this embedder. It cannot be used until `finish_rebuild`."""
    clear(writer)
    for key, value in {"embedder": embedder, "embedder_size": str(size), "reindexing": "1"}.items():
        set_meta(writer.db, key, value)


def finish_rebuild(writer: "Writer") -> None:
    set_meta(writer.db, "reindexing", None)


def unindexed(reader: Reader, limit: int) -> list[int]:
    """Return the numbers of the records that lack passages, words or vectors, oldest first.

    Purged ones are left out.
    """
    no_vector = "NOT EXISTS (SELECT 1 FROM passage_vectors_rowids WHERE rowid = p.n)" if vector_size(reader) else "1"
    rows = reader.db.conn.execute(
        f"""SELECT DISTINCT r.n FROM records r LEFT JOIN passages p ON p.record_n = r.n
        WHERE NOT r.purged AND (
            p.n IS NULL OR NOT EXISTS (SELECT 1 FROM passage_words_content WHERE id = p.n) OR {no_vector})
        ORDER BY r.n LIMIT ?""",
        [limit],
    )
    return [n for (n,) in rows]


def problems(reader: Reader) -> list[str]:
    """Return what is wrong with the index, in sentences. This needs no write access."""
    try:
        found = _missing(reader) + _unfindable(reader)
    except DatabaseError as error:
        found = [f"The search index cannot be read ({error})."]
    return [f"{problem} {REPAIR}" for problem in found]


def vector_size(reader: Reader) -> int | None:
    """Return the length of the stored vectors, or None before the first."""
    row = reader.db.conn.execute("SELECT sql FROM sqlite_master WHERE name = 'passage_vectors'").fetchone()
    found = re.search(r"float\[(\d+)\]", row[0]) if row else None
    return int(found[1]) if found else None


def passages_with(reader: Reader, word: str, limit: int = -1) -> NDArray[np.int64]:
    """Return the numbers of the passages that hold a word, in ascending order.

    The word is quoted, so it is never FTS syntax.
    """
    (listed,) = reader.db.conn.execute(
        "SELECT group_concat(rowid) FROM (SELECT rowid FROM passage_words WHERE passage_words MATCH ? LIMIT ?)",
        [_quoted(word), limit],
    ).fetchone()
    return parse_numbers(listed)


def rare_words(reader: Reader, among: Collection[str], most: int) -> dict[str, list[int]]:
    """Return the numbers of the passages that hold a word, for each of these words that is in no more than `most`."""
    sql = """SELECT json_group_object(word.key, json((SELECT json_group_array(rowid) FROM (
        SELECT rowid FROM passage_words WHERE passage_words MATCH word.value LIMIT ?)))) FROM json_each(?) word"""
    (found,) = reader.db.conn.execute(sql, [most + 1, json.dumps({word: _quoted(word) for word in among})]).fetchone()
    return {word: numbers for word, numbers in json.loads(found).items() if len(numbers) <= most}


def parse_numbers(listed: str | None) -> NDArray[np.int64]:
    """Read the result of group_concat, which is several times quicker than fetching a row for each number."""
    return np.fromstring(listed or "", dtype=np.int64, sep=",")


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def _checked_blobs(writer: "Writer", passages: Sequence[Passage]) -> list[bytes]:
    """Return the vectors as bytes, after checking them. sqlite-vec accepts NaN, and a refused insert can leave half a
    row.
    """
    vectors = [np.asarray(passage.vector, dtype=np.float32) for passage in passages]
    if not all(np.isfinite(vector).all() for vector in vectors):
        raise ModelError("The embedder gave a vector that holds values that are not numbers.")
    size = vector_size(writer)
    if size is None:
        size = len(vectors[0])
        writer.db.conn.execute(
            f"CREATE VIRTUAL TABLE passage_vectors USING vec0(vector float[{size}], chunk_size={CHUNK_SIZE})"
        )
    for vector in vectors:
        if vector.shape != (size,):
            raise StoreError(f"The index holds vectors of size {size}, and the embedder gives {vector.size}. {REPAIR}")
    return [vector.tobytes() for vector in vectors]


def _new_epoch(writer: "Writer") -> None:
    """Tell every cache that rows which it may hold are gone."""
    set_meta(writer.db, "index_epoch", secrets.token_hex(8))


def _missing(reader: Reader) -> list[str]:
    lacking = unindexed(reader, -1)
    if not lacking:
        return []
    (first,) = reader.db.conn.execute("SELECT id FROM records WHERE n = ?", [lacking[0]]).fetchone()
    return [f"Records missing from the keyword or vector index: {len(lacking)}, the first being {first}."]


def _unfindable(reader: Reader) -> list[str]:
    """Look some passages up as a search would, and say what fails. Rows can be counted and still be useless."""
    (last,) = reader.db.conn.execute("SELECT coalesce(max(n), 0) FROM passages").fetchone()
    has_vectors = vector_size(reader) is not None
    found = set()
    for start in {int(n) for n in np.linspace(0, last, PROBED_PASSAGES)}:
        row = reader.db.conn.execute(
            "SELECT id, c0 FROM passage_words_content WHERE id >= ? LIMIT 1", [start]
        ).fetchone()
        if not row:
            continue
        n, folded = row
        match = "SELECT 1 FROM passage_words WHERE passage_words MATCH ? AND rowid = ?"
        if folded and not reader.db.conn.execute(match, [_quoted(folded.split(" ")[0]), n]).fetchone():
            found.add("The keyword index does not find words that it should hold.")
        stored = (
            has_vectors and reader.db.conn.execute("SELECT vector FROM passage_vectors WHERE rowid = ?", [n]).fetchone()
        )
        if stored and not abs(np.linalg.norm(np.frombuffer(stored[0], np.float32)) - 1) < UNIT_TOLERANCE:
            found.add("The vector index holds blank or damaged vectors.")
    return sorted(found)
