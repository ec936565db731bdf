import pytest

from custodian.domain.errors import ModelError
from custodian.upkeep import canary


def fly(memory):
    return memory.act("upkeep.run_job", job="canary")


@pytest.mark.parametrize("approval", ["sensitive", "all"])
def test_canary_passes_and_leaves_no_trace(memory, approval):
    memory.runtime.settings.approval = approval

    assert [fly(memory)["outcome"] for _ in range(2)] == ["ok", "ok"]

    assert memory.found("canary in the coal mine", all=True) == []
    assert memory.read("records.listing", all=True) == memory.read("records.log") == []
    assert not memory.runtime.tally and not list(memory.home.receipts.glob("*.json"))
    assert memory.problems() == []


@pytest.mark.parametrize("table", ["passage_vectors", "passage_words"])
def test_canary_fails_when_an_index_was_emptied(memory, table):
    memory.submit("Staging listens on port 5433.")
    with memory.runtime.writing() as writer:
        writer.db.execute(f"DELETE FROM {table}")
    assert "reindex" in fly(memory)["summary"]


def test_canary_notices_other_weights_under_the_same_name(memory, monkeypatch):
    fly(memory)
    embedder = memory.runtime.models.embedder
    embed = embedder.embed
    monkeypatch.setattr(embedder, "embed", lambda texts: embed(texts)[:, ::-1].copy())
    assert "not the one that indexed" in fly(memory)["summary"]


def test_canary_fails_on_degraded_search_and_passes_once_it_is_mended(memory, monkeypatch):
    def broken(*_):
        raise ModelError("The reranker is gone.")

    with monkeypatch.context() as patch:
        patch.setattr(memory.runtime.models.reranker, "score", broken)
        assert "degraded" in fly(memory)["summary"]
    assert fly(memory)["outcome"] == "ok"


def test_canary_fails_when_nothing_takes_its_file(memory, monkeypatch):
    monkeypatch.setattr(canary.IntakeQueue, "drain", lambda _: None)
    assert "no receipt" in fly(memory)["summary"]
    assert not list(memory.home.inbox.glob("*.json"))


@pytest.mark.models
def test_canary_passes_with_the_real_models(real_memory):
    assert [fly(real_memory)["outcome"] for _ in range(2)] == ["ok", "ok"]
