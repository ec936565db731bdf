"""The records that a new statement might repeat, extend or replace."""

from collections.abc import Sequence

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
    asked = [keywords(text)[:MOST_WORDS] for text in texts]
    rare = {}
    for word, numbers in search_index.rare_words(reader, set().union(*asked), RARE).items():
        if len(rows := (held := snapshot.rows_of(np.array(numbers, np.int64)))[wanted[held]]):
            rare[word] = rows
    results = []
    by_meaning = snapshot.vectors.nearest(matrix, wanted, k * PASSAGE_MARGIN)
    for words, vector, (rows, cosines) in zip(asked, matrix, by_meaning, strict=True):
        found: dict[int, float] = {}
        order = np.argsort(-cosines, kind="stable")
        for record, cosine in zip(snapshot["record"][rows[order]].tolist(), cosines[order].tolist(), strict=True):
            if len(found) < k:
                found.setdefault(record, cosine)
        found |= _by_keyword(snapshot, [rare[word] for word in words if word in rare], vector, found)
        results.append(sorted(found.items(), key=lambda pair: -pair[1]))
    return results


def _by_keyword(snapshot: Snapshot, postings: list[Rows], vector: Scores, found: dict[int, float]) -> dict[int, float]:
    """The records not yet found that share the rarest words; the nearer in meaning wins a tie."""
    if not postings:
        return {}
    rows, places = np.unique(np.concatenate(postings), return_inverse=True)
    sizes = np.array([len(posting) for posting in postings])
    rarity, cosines = np.bincount(places, np.repeat(1 / sizes, sizes)), np.vecdot(snapshot.vectors.at(rows), vector)
    extra: dict[int, float] = {}
    for place in np.argsort(-rarity - cosines, kind="stable"):
        if (record := int(snapshot["record"][rows[place]])) not in found:
            extra.setdefault(record, float(cosines[place]))
        if len(extra) == BY_KEYWORD:
            break
    return extra
