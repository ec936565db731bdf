import json
from types import SimpleNamespace

import pytest

from bench import longmemeval
from bench.harness import Case
from custodian.domain.query import Results


def test_each_haystack_of_the_official_format_becomes_a_scope(tmp_path):
    session = [{"role": "user", "content": "Hi."}, {"role": "user", "content": "I row.", "has_answer": True}]
    entry = {
        "question": "Which sport do I do?",
        "answer": "Rowing",
        "question_type": "single-session-user",
        "question_date": "2023/05/30 (Tue) 23:40",
        "haystack_dates": ["2023/05/20 (Sat) 02:21"],
        "haystack_sessions": [session],
    }
    path = tmp_path / "official.json"
    path.write_text(json.dumps([{**entry, "question_id": name} for name in ("a", "b_abs")]))
    items, (case,), (unanswerable,) = longmemeval.read(path)
    assert [item["text"] for item in items if item["id"] in case.evidence] == ["user: I row."]
    assert {item["scope"] for item in items} == {case.options["scope"], unanswerable.options["scope"]} != {"pooled"}


@pytest.mark.parametrize(
    ("evidence", "said", "outcome"),
    [
        ("found", "You row.", "right"),
        ("found", "You swim.", "answered wrongly"),
        ("elsewhere", "You swim.", "not retrieved"),
        ("skipped", "You swim.", "never stored"),
        (None, "", "right"),
        (None, "You swim.", "answered wrongly"),
    ],
)
def test_a_miss_is_sorted_by_the_first_stage_that_lost_the_answer(memory, evidence, said, outcome):
    memory.submit("user: I row.", id="found", kind="turn")
    hits = Results(**memory.read("search.search", query={"text": "row"})).hits
    running = SimpleNamespace(client=SimpleNamespace(search=lambda *_, **__: hits))
    llm = SimpleNamespace(ask=lambda *_: {"notes": [1], "answer": said})
    case = Case("Which sport?", frozenset(filter(None, [evidence])), (), {"asked_at": None}, "Rowing")
    assert longmemeval.outcome(running, case, {"found", "elsewhere"}, llm) == outcome
