"""The records that a new statement might repeat, extend or replace."""

from collections.abc import Sequence
from functools import cache as remember

import numpy as np

from custodian.domain.errors import StoreError
from custodian.domain.record import VERBATIM, Status
from custodian.store.index import search_index
from custodian.store.index.arrays import Rows, Scores, among
from custodian.store.index.cache import Snapshot, VectorCache
from custodian.store.reader import Reader
from custodian.text.words import keywords

BY_KEYWORD = 2  # Beyond the k nearest: an update can share a name with its old version and little else.
RARE = 40  # A word in more passages than this points at none of them; the cap also keeps the cost flat.
MOST_WORDS = 24  # Of one text. A statement has fewer, and a long text is found by its meaning.
PASSAGE_MARGIN = 2  # Rows fetched for each record wanted, since several may be passages of one record.


def nearest(
    reader: Reader,
    cache: VectorCache,
    scope: str,
    texts: Sequence[str],
    vectors: Scores | Sequence[Scores],
    k: int,
    statuses: Sequence[Status] = (Status.ACTIVE, Status.PENDING),
    verbatim: bool = False,
) -> list[list[tuple[int, float]]]:
    """For each text, (record number, cosine) of the nearest judged records with those statuses in exactly that scope.

    Up to `k` by meaning and a few more by rare keywords, nearest first. With `verbatim`, turns and documents too.
    """
    snapshot = cache.current(reader)
    wanted = snapshot.with_status(statuses) & ~snapshot.of_kinds(() if verbatim else VERBATIM)
    wanted &= among(snapshot["scope"], snapshot.scopes.known([scope])) & ~snapshot.compiled()
    if not len(texts) or not wanted.any():
        return [[] for _ in texts]
    matrix = np.asarray(vectors, np.float32)
    if snapshot.lacks_vectors or matrix.shape[1] != snapshot.vectors.size:
        raise StoreError(f"The vector index is incomplete, or was built with another embedder. {search_index.REPAIR}")

    @remember
    def rare_rows(word: str) -> Rows:
        numbers = search_index.passages_with(reader, word, RARE + 1)
        rows = snapshot.rows_of(numbers if len(numbers) <= RARE else numbers[:0])
        return rows[wanted[rows]]

    results = []
    by_meaning = snapshot.vectors.nearest(matrix, wanted, k * PASSAGE_MARGIN)
    for text, vector, (rows, cosines) in zip(texts, matrix, by_meaning, strict=True):
        found: dict[int, float] = {}
        for place in np.argsort(-cosines, kind="stable"):
            if len(found) < k:
                found.setdefault(int(snapshot["record"][rows[place]]), float(cosines[place]))
        found |= _by_keyword(snapshot, [rare_rows(word) for word in keywords(text)[:MOST_WORDS]], vector, found)
        results.append(sorted(found.items(), key=lambda pair: -pair[1]))
    return results


def _by_keyword(snapshot: Snapshot, postings: list[Rows], vector: Scores, found: dict[int, float]) -> dict[int, float]:
    """The records not yet found that share the rarest words; the nearer in meaning wins a tie."""
    rarity: dict[int, float] = {}
    for rows in postings:
        for row in rows.tolist():
            rarity[row] = rarity.get(row, 0) + 1 / len(rows)
    rows = np.array(sorted(rarity), np.int64)
    cosine = dict(zip(rows.tolist(), np.vecdot(snapshot.vectors.at(rows), vector).tolist(), strict=True))
    extra: dict[int, float] = {}
    for row in sorted(rarity, key=lambda row: -rarity[row] - cosine[row]):
        record = int(snapshot["record"][row])
        if record not in found and len(extra) < BY_KEYWORD:
            extra.setdefault(record, cosine[row])
    return extra
