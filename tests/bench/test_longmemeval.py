import json

from bench import longmemeval


def test_each_haystack_of_the_official_format_becomes_a_scope(tmp_path):
    session = [{"role": "user", "content": "Hi."}, {"role": "user", "content": "I row.", "has_answer": True}]
    entry = {
        "question": "Which sport do I do?",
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
