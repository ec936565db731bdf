import json
from types import SimpleNamespace

from bench.fit_search import fit
from bench.workspaces import Workspace
from custodian.recall.search.weights import WEIGHTS


def failed(tmp_path, question, *notes):
    labels = {"as_of": "2026-03-09", "questions": [{"ask": "Which version?", "type": "current", **question}]}
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    hits = [SimpleNamespace(note=note, tier="strong") for note in notes]
    return [figure for figure, held, _ in Workspace.read(tmp_path).results(lambda *_: hits) if not held]


def test_each_figure_fails_for_its_own_fault(tmp_path):
    question = {"expect": ["gateway&&4.3"], "stale": ["4.1"]}
    assert failed(tmp_path, question, "**Gateway**: 4.3", "Gateway: 4.1") == []
    assert failed(tmp_path, question, "Gateway: 4.1", "Gateway: 4.3") == ["current before stale"]
    assert failed(tmp_path, question, "filler " * 100, "Gateway: 4.3") == ["answer first"]
    assert "answer in context" in failed(tmp_path, question, "Relay: 4.3")
    assert failed(tmp_path, {"expect": []}, "Gateway: 4.3") == ["no strong hit without an answer"]


def test_fitting_moves_a_weight_that_matters_and_leaves_the_others():
    fitted = fit([lambda weights: -abs(weights.recency - 2 * WEIGHTS.recency)], ["recency", "period"])
    assert abs(fitted.recency / WEIGHTS.recency - 2) < 0.1
    assert fitted.period == WEIGHTS.period
