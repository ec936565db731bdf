"""Search in a very large store, which weighs only some passages. Here the limits are small, and not the store large."""

from datetime import timedelta

import pytest

from bench import corpus
from custodian import clock
from custodian.domain.record import CURATED
from custodian.recall.search import narrowing
from custodian.store.index import vectors
from custodian.store.index.cache import VectorCache
from tests.support.memory import submission


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for name, count in {"LIKELY": 20, "LIKELY_FOR_EACH": 1, "LIKELY_OF_A_GROUP": 3, "LEADING": 0}.items():
        monkeypatch.setattr(narrowing, name, count)
    monkeypatch.setattr(vectors, "EXACT_UP_TO", 30)
    monkeypatch.setattr(vectors, "ROUNDED_BLOCK", 32)


def crowd(text, **fields):
    return [submission(f"{text} {n}", **{"kind": "document", **fields}) for n in range(60)]


def scores(memory, text, exact, **options):
    memory.runtime.cache = VectorCache(float("inf") if exact else None)
    hits = memory.read("search.search", query={"text": text, "fast": True, **options})["hits"]
    with memory.runtime.reading() as reader:
        assert memory.runtime.cache.current(reader).is_exact == exact
    return {hit["text"]: hit["score"] for hit in hits}


@pytest.mark.slow
def test_the_best_hits_have_the_scores_that_weighing_everything_gives(memory):
    stored = list(corpus.items(100, seed=0, turn_share=1))
    entries = [
        submission(corpus.statement(parts), kind="event", tags=[CURATED], folder=f"log/Part {n // 4}", days_ago=n // 4)
        for n, (_, parts) in enumerate(corpus.items(40, seed=1))
    ]
    memory.feed(*(item for item, _ in stored), *entries)
    questions = [corpus.question(parts) for _, parts in stored[:4]]
    questions += [f"Where is the {entry['text'][-40:-1]} now?" for entry in entries[::13]]

    for question in questions:
        for options in ({}, {"mode": "keyword"}, {"kinds": ["turn"]}):
            exact, narrowed = (scores(memory, question, exact, k=2, **options) for exact in (True, False))
            assert narrowed == pytest.approx(exact, abs=0.1)


def test_no_number_of_closer_records_hides_one_that_passes_a_filter(memory):
    wanted = "The timetable is pinned in the hall."
    own = {"scope": "a", "agent": "a", "tags": ["a"], "folder": "a/b", "kind": "event", "days_ago": 90}
    memory.feed(submission(wanted, **own), *crowd("ferry timetable", scope="b"))
    filters = {"scope": "a", "agent": "a", "tag": "a", "folder": "a", "kinds": ["event"]}
    for name, value in (*filters.items(), ("until", (clock.now() - timedelta(days=30)).isoformat())):
        assert memory.found("ferry timetable", **{name: value}) == [wanted]


def test_what_a_fact_leads_to_and_what_overtook_it_are_weighed_though_they_do_not_match(memory):
    old, new = "The ferry leaves the north pier by the old harbour wall.", "Boats left the old north harbour wall."
    led_to = "Ask for Quillon."
    memory.feed(*crowd("the ferry pier, by boat"), submission("The boat belongs to Quillon."), submission(led_to))
    memory.feed(*(submission(f"Boat {n} is red.") for n in range(4)))
    memory.runtime.models.statement_judge.tell(old, new, "updates")
    memory.feed(submission(old, kind="event", days_ago=9), submission(new, kind="event"))
    memory.feed(*(submission(f"The ferry took {n} cars.", kind="event") for n in range(4)))

    assert memory.found("Which pier does the ferry leave from?")[0] == new
    exact, narrowed = (scores(memory, "Who does the boat belong to?", exact) for exact in (True, False))
    assert narrowed[led_to] == pytest.approx(exact[led_to], abs=0.1)


def test_intake_finds_its_neighbour_and_a_purge_takes_it_away(memory, monkeypatch):
    monkeypatch.setattr(vectors, "NEAREST_BY_SIGNS", 2)
    old, new = "The ferry leaves at noon.", "The ferry leaves at one."
    memory.submit(old)
    memory.feed(*(submission(f"Crate {n} holds apples.") for n in range(45)))
    memory.judge.tell(old, new, "updates")
    replaced = memory.submit(new)
    assert (replaced.outcome, memory.found("When does the ferry leave?")[0]) == ("replaced", new)

    memory.act("purge.purge", ids=[replaced.record_id])
    assert new not in memory.found("When does the ferry leave?", all=True)
    assert memory.found("crate 44")[0] == "Crate 44 holds apples."
