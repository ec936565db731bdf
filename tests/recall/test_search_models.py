"""The real embedder and reranker."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from custodian.domain.errors import ModelError
from custodian.inference import compact
from custodian.inference.embedder import SentenceEmbedder
from custodian.inference.reranker import CrossReranker
from tests.support.memory import submission

pytestmark = pytest.mark.models

TEXTS = ["The spare key hangs by the boiler, behind the cellar door.", "Bees swarm.", "Il mercato apre il sabato."]
QUESTIONS = Path(__file__).parents[2] / "bench" / "questions.jsonl"


@pytest.mark.parametrize("unit", ["A short sentence about boats. ", "钥匙放在厨房", "a1/b2.", "한국어", "\ud800 x "])
def test_passages_cover_a_long_text_and_each_fits_the_model(real_models, unit):
    embedder, text = real_models.embedder, unit * 400
    spans = embedder.split(text)
    assert "".join(text[start:end] for start, end in spans) == text
    whole, longer = (embedder.embed([text[start:end] + tail for start, end in spans]) for tail in ("", " zebra"))
    assert (np.abs(whole - longer).max(axis=1) > 1e-4).all(), "a word added to a passage was cut off"


def test_a_vector_depends_on_neither_its_batch_nor_its_thread(real_models):
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(real_models.embedder.embed_query, TEXTS))
    np.testing.assert_allclose(real_models.embedder.embed(TEXTS), alone, atol=1e-4)


def test_without_a_copy_the_original_runs_and_agrees_with_it(real_models, monkeypatch, tmp_path):
    vectors, logits = real_models.embedder.embed(TEXTS), real_models.reranker.score("Where is the key?", TEXTS)
    (tmp_path / "file").touch()
    monkeypatch.setattr(compact, "copy_folder", lambda *_: tmp_path / "file" / "copy")
    assert np.vecdot(SentenceEmbedder().embed(TEXTS), vectors).min() > 0.98
    assert CrossReranker().score("Where is the key?", TEXTS) == pytest.approx(logits, abs=0.5)


def test_a_damaged_copy_is_made_again(monkeypatch, tmp_path):
    (tmp_path / "copy").mkdir()
    monkeypatch.setattr(compact, "copy_folder", lambda *_: tmp_path / "copy")
    assert np.argmax(CrossReranker(device="cpu").score("Where is the key?", TEXTS)) == 0
    assert (tmp_path / "copy" / "model.onnx").exists()


def test_a_copy_that_nothing_has_loaded_for_a_month_is_removed(tmp_path):
    ages = {"embedder-m-now": 90, "embedder-m-old": 40, "embedder-m-recent": 3, "reranker-m-old": 40}
    for name, days in ages.items():
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (time.time() - days * 86400,) * 2)

    compact.note_use(tmp_path / "embedder-m-now")

    assert {path.name for path in tmp_path.iterdir()} == ages.keys() - {"embedder-m-old"}


def test_a_folder_without_a_model_is_a_model_error(tmp_path):
    with pytest.raises(ModelError, match=tmp_path.name):
        CrossReranker(str(tmp_path)).score("key", TEXTS)


@pytest.mark.parametrize("fast", [True, False])
def test_answers_come_first_and_unanswerable_questions_get_no_strong_hit(memory, real_models, fast):
    memory.runtime.models.embedder, memory.runtime.models.reranker = real_models.embedder, real_models.reranker
    rows = [json.loads(line) for line in QUESTIONS.read_text("utf-8").splitlines()]
    memory.feed(*(submission(row["fact"]) for row in rows))
    first = [memory.found(row["question"], fast=fast)[0] == row["fact"] for row in rows]
    assert sum(first) >= 0.95 * len(rows)
    for row in rows:
        results = memory.read("search.search", query={"text": row["unanswerable"], "fast": fast})
        assert [hit["text"] for hit in results["hits"] if hit["tier"] == "strong"] == [], row["unanswerable"]


@pytest.mark.parametrize(
    ("logged", "sent", "question"),
    [
        (
            "Staging Redis listens on port 6380.",
            "Production Redis listens on port 6379.",
            "Which port does staging Redis use?",
        ),
        ("PR #213 is waiting for review.", "PR #212 was merged.", "Is PR 213 merged?"),
    ],
)
def test_a_fact_about_a_look_alike_does_not_lead_the_line_that_was_asked_for(real_memory, logged, sent, question):
    real_memory.submit(logged, kind="event", days_ago=3)
    real_memory.submit(sent)

    assert real_memory.found(question)[0] == logged
