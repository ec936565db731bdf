"""The index, its cache and the neighbour lookup."""

import numpy as np
import pytest

from custodian.domain.errors import ModelError, StoreError
from custodian.store.index import cache, neighbours, search_index, vectors
from tests.support.memory import submission


def nearest(memory, text, scope="default", k=1):
    with memory.runtime.reading() as reader:
        embedded = memory.runtime.models.embedder.embed([text])
        (found,) = neighbours.nearest(reader, memory.runtime.cache, scope, [text], embedded, k)
        records = reader.by_numbers(n for n, _ in found)
    return [records[n].text for n, _ in found]


def test_a_purge_leaves_neither_words_nor_vector_on_disk_or_in_the_cache(memory):
    text = "The zorblax hides under the stairs."
    gone, _ = memory.feed(submission(text), submission("The stairs creak."))
    assert memory.found("zorblax stairs")[0] == text
    memory.act("purge.purge", ids=[gone.record_id])
    assert memory.found("zorblax stairs", all=True) == ["The stairs creak."]
    assert memory.files_holding("zorblax") == []
    assert memory.runtime.models.embedder.embed([text]).tobytes() not in memory.home.database.read_bytes()


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM passage_vectors",
        "DROP TABLE passage_vectors",
        "UPDATE passage_vectors_vector_chunks00 SET vectors = zeroblob(length(vectors))",
        "DELETE FROM passage_words",
        "DELETE FROM passage_words_data WHERE id > 10",
        "DELETE FROM passages",
    ],
)
def test_a_damaged_index_is_reported_and_can_be_rebuilt(memory, damage):
    text = "The ferry leaves at noon."
    memory.submit(text)
    with memory.runtime.writing() as writer:
        assert search_index.problems(writer) == []
        writer.db.execute(damage)
    with memory.runtime.reading() as reader:
        assert "custodian reindex" in search_index.problems(reader)[0]
    passages = memory.runtime.passages(memory.active())
    with memory.runtime.writing() as writer:
        search_index.clear(writer)
        (n,) = search_index.unindexed(writer, 10)
        search_index.add(writer, n, text, passages[text])
        assert search_index.problems(writer) == []
    assert memory.found("ferry", mode="keyword") == [text]


@pytest.mark.parametrize("table", ["passage_vectors", "passage_words", "passages"])
def test_search_on_an_emptied_index_says_that_it_is_degraded(memory, table):
    memory.submit("The ferry leaves at noon.", kind="document")
    with memory.runtime.writing() as writer:
        writer.db.execute(f"DELETE FROM {table}")
    memory.runtime.cache = cache.VectorCache()
    assert "custodian reindex" in memory.read("search.search", query={"text": "ferry"})["degraded"][0]


@pytest.mark.parametrize(("vector", "error"), [(np.full(128, np.nan), ModelError), (np.ones(3), StoreError)])
def test_an_unusable_vector_is_refused_before_anything_is_written(memory, vector, error):
    memory.submit("The ferry leaves at noon.")
    with memory.runtime.writing() as writer, pytest.raises(error):
        search_index.add(writer, 1, "ferry", [search_index.Passage(0, 5, vector)])
    assert memory.problems() == []


def test_the_cache_forgets_what_was_rolled_back(memory):
    text = "The ferry leaves at noon."
    memory.submit(text)
    with pytest.raises(InterruptedError), memory.runtime.writing() as writer:
        writer.db.execute("INSERT INTO record_states (record_n, status, at) VALUES (1, 'archived', '')")
        memory.runtime.cache.current(writer)
        raise InterruptedError
    assert memory.found("ferry") == [text]


def test_neighbours_are_live_judged_records_of_exactly_that_scope(memory):
    text = "The ferry leaves at noon."
    old = memory.submit(text, scope="a")
    memory.feed(submission(text), submission(text, scope="a", kind="turn"))
    memory.submit("The ferry leaves at one.", scope="a", replaces=old.record_id)
    assert nearest(memory, text, "a", k=5) == ["The ferry leaves at one."]
    assert nearest(memory, text, "b") == []


def test_a_rare_word_brings_a_neighbour_that_meaning_misses(memory):
    memory.feed(submission("The pump runs all night in summer."), submission("Quillon was retired."))
    assert nearest(memory, "The Quillon pump runs all night in summer.")[1] == "Quillon was retired."


def test_neighbours_across_blocks_are_those_of_a_full_scan(memory, monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_BLOCK", 8)
    rng = np.random.default_rng(0)
    texts = [f"Crate {n} holds " + " ".join(f"item{i}" for i in rng.integers(0, 30, 6)) for n in range(40)]
    memory.feed(*map(submission, texts[:13]))
    memory.feed(*map(submission, texts[13:]))
    queries = rng.normal(size=(4, 128)).astype(np.float32)
    with memory.runtime.reading() as reader:
        found = neighbours.nearest(reader, memory.runtime.cache, "default", [""] * 4, queries, 3)
    expected = np.argsort(-queries @ memory.runtime.models.embedder.embed(texts).T)[:, :3] + 1
    assert [[n for n, _ in row] for row in found] == expected.tolist()


@pytest.mark.slow
def test_thousands_of_nearer_superseded_records_hide_nothing(memory):
    wanted = "The ferry timetable is pinned in the hall."
    memory.feed(*(submission(f"ferry timetable {n}", kind="document") for n in range(4200)), submission(wanted))
    with memory.runtime.writing() as writer:
        writer.db.execute(
            "INSERT INTO record_states (record_n, status, at) "
            "SELECT n, 'superseded', recorded_at FROM records WHERE kind = 'document'"
        )
    assert memory.found("ferry timetable", mode="vector") == [wanted]


def test_a_record_is_found_by_a_name_that_only_its_about_has(memory):
    memory.submit("Runs Debian 13.", about=["birch"])
    memory.submit("Has two disks.")
    added = memory.submit("Has two disks.", about=["alder"], agent="builder")

    assert memory.found("birch", mode="keyword") == ["Runs Debian 13."]
    assert memory.found("alder", mode="keyword") == ["Has two disks."]
    memory.act("undo.undo", ids=[added.decision_id])
    assert "Has two disks." in memory.active()
    assert (memory.found("birch", mode="keyword"), memory.problems()) == (["Runs Debian 13."], [])
