"""Search on a real database, with stand-in models."""

from datetime import timedelta

import pytest

from custodian import clock
from custodian.domain.changes import Create
from custodian.domain.decision import Decision
from custodian.domain.errors import CustodianError, StoreError
from custodian.operations import dispatch
from tests.support.fakes import WordEmbedder
from tests.support.memory import submission
from tests.support.processes import Command


def hits(memory, text, **options):
    return memory.read("search.search", query={"text": text, **options})["hits"]


def turns(*texts, session="talk", **fields):
    items = [submission(text, kind="turn", **fields) for text in texts]
    return [{**item, "provenance": {**item["provenance"], "session": session}} for item in items]


def broken(*_):
    raise RuntimeError("out of memory")


def test_any_query_text_finds_its_record_by_keyword(memory):
    cases = {
        "钥匙": "备用钥匙放在厨房的抽屉里。",
        "postgres": "服务器用Postgres数据库。",
        "caretaker's ladder": "The caretaker's ladder is in the loft.",
        "C++": "The engine is written in C++.",
        "C#": "The plugin is written in C#.",
        "10.0.1.2": "The scanner's address is 10.0.1.2.",
        "10.0.2.1": "The printer's address is 10.0.2.1.",
        "/etc/nginx/nginx.conf": "The proxy is set up in /etc/nginx/nginx.conf.",
        "CAFFE": "Il caffè è in cucina.",
        'NEAR("bicycle" *) OR NOT: ^': "The bicycle is in the cellar.",
    }
    memory.feed(*map(submission, cases.values()))
    assert {query: memory.found(query, mode="keyword")[0] for query in cases} == cases
    for query in ("", "  ", '"', "*", "\x00", "'; DROP TABLE records; --", "🙂", "word " * 50_000):
        assert memory.found(query, mode="keyword") == []


def test_only_the_current_version_is_found_and_it_says_what_it_was(memory):
    old = memory.submit("The choir rehearses in the town library.")
    memory.submit("The choir rehearses in the school gym.", replaces=old.record_id)
    (hit,) = hits(memory, "Where does the choir rehearse?")
    assert 'previously "The choir rehearses in the town library."' in hit["note"]
    assert [hit["status"] for hit in hits(memory, "choir rehearses", all=True)] == ["active", "superseded"]


def test_as_of_answers_what_memory_held_then(memory, travel):
    before = clock.now() - timedelta(seconds=1)
    old = memory.submit("The choir rehearses in the town library.")
    then = clock.now()
    travel(days=2)
    memory.submit("The choir rehearses in the school gym.", replaces=old.record_id)
    (hit,) = hits(memory, "choir", as_of=then)
    assert (hit["id"], hit["status"], hit["superseded_by"]) == (old.record_id, "active", None)
    assert hits(memory, "choir", as_of=before) == []
    assert [hit["id"] for hit in hits(memory, "choir", as_of=then.date().isoformat())] == [old.record_id]


def test_a_record_drops_out_the_moment_it_expires(memory, travel):
    memory.submit("The lift is out of order.", expires_at=(clock.now() + timedelta(hours=1)).isoformat())
    assert memory.found("lift")
    travel(hours=1)
    assert not memory.found("lift")


def test_each_filter_applies_before_the_limit(memory):
    crowd = [submission(f"ferry timetable {n}", kind="document") for n in range(50)]
    fields = {"agent": "scout", "about": ["Hafen"], "tags": ["Über"], "folder": "travel/boats", "days_ago": 30}
    wanted = "Henrike pinned the timetable in the hall."
    memory.feed(*crowd, submission(wanted, **fields))
    week_ago = clock.now() - timedelta(days=7)
    filters = {"kinds": ["fact"], "agent": "scout", "tag": "über", "folder": "travel", "until": week_ago}
    for name, value in (*filters.items(), ("entity", "hafen"), ("entity", "Henrike")):
        assert memory.found("ferry timetable", k=2, **{name: value}) == [wanted], name
    assert wanted not in memory.found("Henrike", since=week_ago)
    assert memory.found("ferry", folder="trav") == memory.found("ferry", agent="nobody") == []


def test_a_time_that_cannot_be_read_is_refused_with_the_cause(memory):
    with pytest.raises(CustodianError, match=r"since.*ambiguous"):
        memory.found("ferry", since="03/04/2026")


def test_a_scope_sees_itself_and_the_default_and_a_token_only_its_own(memory):
    memory.feed(*(submission(f"The party is in {scope}.", scope=scope) for scope in ("a", "b", "default")))
    assert sorted(memory.found("party", scope="a")) == ["The party is in a.", "The party is in default."]
    for scope, expected in ((None, ["b"]), ("a", [])):
        query = {"text": "party", "scope": scope, "all": True}
        results = dispatch.read(memory.runtime, "search.search", {"query": query}, scopes=["b"])
        assert [hit["scope"] for hit in results["hits"]] == expected


def test_a_long_document_is_one_hit_that_shows_the_matching_passage(memory):
    memory.submit("Plain filler about gardens. " * 200 + "The sundial stands by the pond.", kind="document")
    (hit,) = hits(memory, "sundial in the gardens")
    assert "sundial stands" in hit["note"]
    assert len(hit["note"]) < len(hit["text"]) / 4


def test_a_reply_is_found_through_the_question_that_it_answers(memory):
    reply = "Ada: Five years now, since the move."
    memory.feed(*turns("Ben: How long have you played the cello?", reply), *turns("Ada: Five apples.", session="other"))
    assert memory.found("How long has Ada played the cello?")[0] == reply


def test_the_speaker_whom_the_question_names_comes_first(memory):
    memory.feed(*turns("Ada: Ben, I grow beans.", session="one"), *turns("Ben: Ada, I grow kale.", session="two"))
    assert memory.found("What does Ada grow?")[0].startswith("Ada")
    assert memory.found("What does Ben grow?")[0].startswith("Ben")


def test_the_owners_turn_comes_before_the_assistants_when_they_ask_about_themselves(memory):
    memory.feed(
        *turns("Beans grow here.", tags=["user"]), *turns("Kale may grow here.", session="b", tags=["assistant"])
    )
    assert memory.found("What did I say would grow?")[0] == "Beans grow here."
    assert memory.found("What did you say would grow?")[0] == "Kale may grow here."


def test_a_named_period_lifts_what_occurred_in_it(memory):
    days = {"pump": "2025-03-10T12:00:00Z", "gate": "2025-05-10T12:00:00Z", "roof": "2025-08-10T12:00:00Z"}
    memory.feed(*(submission(f"We repaired the {thing}.", at=at, kind="event") for thing, at in days.items()))
    assert memory.found("What did we repair in May 2025?")[0] == "We repaired the gate."
    assert memory.found("What did we repair last month?", asked_at="2025-04-02")[0] == "We repaired the pump."


def test_a_question_for_the_latest_prefers_the_newest_of_many_alike(memory):
    memory.feed(
        *(submission(f"Backup {age} ended.", kind="document", automated=True, days_ago=age) for age in range(100, 160))
    )
    assert memory.found("Did the last backup end?")[0] == "Backup 100 ended."


def test_one_hop_reaches_what_the_best_record_names(memory):
    homes = [f"{name} lives in {town}." for name, town in (("Ines", "Porto"), ("Tobias", "Graz"), ("Runa", "Oslo"))]
    memory.feed(*map(submission, ["Mara's sister is Ines.", *homes]))
    assert memory.found("Where does Mara's sister live?", fast=True)[:2] == ["Mara's sister is Ines.", homes[0]]


def test_the_question_decides_between_a_fact_and_a_turn(memory):
    fact, turn = "The roof is made of slate.", "user: The roof is made of slate, I think, and it is ever so old."
    memory.feed(submission(fact), *turns(turn))
    assert memory.found("What is the roof made of?")[0] == fact
    assert memory.found("What did I say about the roof?")[0] == turn


def test_automated_summaries_do_not_crowd_out_a_fact(memory):
    fact = memory.record(memory.submit("Restic writes the backup to the attic.").record_id)
    stamp = fact.provenance.model_copy(update={"automated": True})
    reports = [{"id": f"r_{n}", "text": f"Backup target checked {n}", "kind": "summary"} for n in range(40)]
    changes = [Create(record=fact.model_validate({**vars(fact), **report, "provenance": stamp})) for report in reports]
    memory.runtime.commit(Decision(outcome="stored", reason="Loaded.", method="test", changes=changes))
    assert fact.text in memory.found("What is the backup target?", k=2)
    assert fact.text not in memory.found("Show the backup target summaries", k=1)
    memory.runtime.settings.routing = False
    assert fact.text not in memory.found("What is the backup target?")


@pytest.mark.parametrize(("verdict", "place"), [("helpful", 0), ("wrong", -1), ("stale", -1)])
def test_feedback_moves_a_record(memory, verdict, place):
    results = memory.feed(*(submission(f"The hall has a {thing}.") for thing in ("piano", "stage", "clock")))
    memory.submit(op="feedback", target=results[1].record_id, verdict=verdict)
    assert hits(memory, "hall")[place]["id"] == results[1].record_id


@pytest.mark.parametrize("better", [{"importance": 0.9}, {"basis": "stated"}, {"days_ago": 0}])
def test_importance_confidence_and_freshness_settle_a_tie(memory, better):
    memory.feed(submission("The hall has a piano.", **{"days_ago": 99, **better}))
    memory.feed(submission("The hall has a stage.", days_ago=99))
    assert memory.found("hall")[0] == "The hall has a piano."


@pytest.mark.parametrize(("approval", "first"), [("none", 1), ("all", 0)])
def test_of_two_in_conflict_the_newer_leads_unless_the_older_is_protected(memory, approval, first):
    pair = ["The meeting room is upstairs.", "The meeting room has moved to the annex."]
    memory.runtime.settings.approval = approval
    memory.judge.tell(*pair, "conflict")
    memory.feed(submission(pair[0], days_ago=3), submission(pair[1]), submission("The loft is upstairs."))
    found = hits(memory, "meeting upstairs", mode="keyword")[:2]
    assert [hit["text"] for hit in found] == [pair[first], pair[1 - first]]
    assert all("in conflict with" in hit["note"] for hit in found)


def test_a_flat_reranker_changes_nothing(memory):
    memory.feed(*map(submission, ["The kiln is hot.", "The kiln cools for twelve hours.", "The shed is cool."]))
    memory.runtime.models.reranker.score = lambda _, texts: [-9.0] * len(texts)
    assert memory.found("kiln cools") == memory.found("kiln cools", fast=True)


@pytest.mark.parametrize("fast", [True, False])
def test_a_question_about_someone_else_gets_hits_but_no_strong_one(memory, fast):
    memory.submit("Runa does keep bees.")
    assert [hit["tier"] for hit in hits(memory, "Does Runa keep bees?", fast=fast)] == ["strong"]
    assert [hit["tier"] for hit in hits(memory, "Does Caspar keep bees?", fast=fast)] == ["weak"]


def test_the_explained_scores_add_up_to_the_score(memory):
    memory.feed(submission("The kiln is hot."), submission("The shed is cool."))
    first, _ = hits(memory, "kiln", explain=True)
    assert first["explain"]["ranks"] == dict.fromkeys(("keywords", "meaning", "fused", "standing", "reranker"), 1)
    assert sum(first["explain"]["scores"].values()) == pytest.approx(first["score"], abs=0.05)


@pytest.mark.parametrize(("model", "method"), [("embedder", "embed_query"), ("reranker", "score")])
def test_search_without_a_model_still_answers_and_says_so(memory, model, method):
    memory.submit("The kiln is hot.")
    setattr(getattr(memory.runtime.models, model), method, broken)
    results = memory.read("search.search", query={"text": "kiln"})
    assert [hit["text"] for hit in results["hits"]] == ["The kiln is hot."]
    assert f"The {model} failed" in results["degraded"][0]


@pytest.mark.parametrize("other", [WordEmbedder("other"), WordEmbedder(size=32)])
def test_another_embedder_is_a_loud_error(memory, other):
    memory.submit("The pond pump is cleaned in April.")
    memory.runtime.models.embedder = other
    with pytest.raises(StoreError, match="custodian reindex"):
        memory.found("pond pump")


@pytest.mark.slow
def test_the_command_prints_notes_and_json(memory):
    memory.submit("The kiln needs twelve hours to cool.", tags=["pottery"])
    command = Command(memory.home.path, embedder=memory.runtime.models.embedder.name)
    assert "strong" in (printed := command.run("search", "kiln", "hours", "--explain", "--tag", "pottery"))
    assert "twelve hours to cool. (from planner)" in printed
    assert "ranks" in printed
    assert command.json("search", "kiln", "--until", "1 Jan 2020") == []
