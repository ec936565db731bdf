"""A GPU that fails. The faults are injected: no test here needs a card."""

from types import SimpleNamespace

import numpy as np
import pytest

from custodian.domain.errors import ModelError
from custodian.inference import backends, devices
from custodian.inference.backends import LazyModel
from custodian.inference.devices import FIRST_WAIT_SECONDS, Device

FEEDS = [{"words": np.zeros((3, 2))}]
ON_CPU, ON_GPU = 1.0, 2.0


@pytest.fixture
def card(monkeypatch):
    """Set `fault` to "load", "run" or "numbers". `loads` counts the models that were moved to it."""
    card = SimpleNamespace(fault=None, loads=0, now=0.0)

    class OnCard:
        def __init__(self, *_):
            card.loads += 1
            if card.fault == "load":
                raise RuntimeError("no kernel image is available for execution on the device")

        def run(self, feeds):
            if card.fault == "run":
                raise RuntimeError("CUDA out of memory")
            return [np.array([np.nan if card.fault == "numbers" else ON_GPU]) for _ in feeds]

    copy = SimpleNamespace(run=lambda feeds: [np.array([ON_CPU]) for _ in feeds])
    monkeypatch.setattr(backends, "TorchModel", OnCard)
    monkeypatch.setattr(LazyModel, "_load_copy", lambda _: copy)
    monkeypatch.setattr(Device, "dtype", lambda _: None)
    card.device = Device("cuda", lambda: card.now)
    card.model = LazyModel("tiny", "embedder", card.device, lambda: object)
    card.answer = lambda: card.model.run(FEEDS)[0][0]
    return card


@pytest.mark.parametrize(
    ("fault", "why"), [("load", "no kernel"), ("run", "out of memory"), ("numbers", "not numbers")]
)
def test_work_goes_on_with_the_cpu_and_the_device_says_why(card, fault, why):
    card.fault = fault
    assert card.answer() == ON_CPU
    assert card.device.in_use == "cpu"
    assert why in card.device.problem and "embedder" in card.device.problem


def test_a_failed_gpu_is_left_alone_for_a_while_and_then_used_again(card):
    assert card.answer() == ON_GPU
    card.fault = "run"
    assert card.answer() == ON_CPU
    card.fault, card.now = None, FIRST_WAIT_SECONDS - 1
    assert card.answer() == ON_CPU
    card.now = FIRST_WAIT_SECONDS
    assert card.answer() == ON_GPU
    assert (card.device.in_use, card.device.problem) == ("cuda", "")


def test_a_gpu_that_keeps_failing_is_tried_ever_more_seldom(card):
    card.fault = "load"
    for step in range(16):
        card.now = step * FIRST_WAIT_SECONDS
        assert card.answer() == ON_CPU
    assert card.loads == len([0, 1, 3, 7, 15])


def test_one_models_failure_takes_the_others_off_the_card(card):
    other = LazyModel("other", "reranker", card.device, lambda: object)
    assert other.run(FEEDS)[0][0] == ON_GPU
    card.fault = "run"
    card.answer()
    card.fault = None
    assert other.run(FEEDS)[0][0] == ON_CPU


def test_missing_files_are_not_blamed_on_the_gpu(card):
    def missing():
        raise ModelError("The model is not on this machine.")

    with pytest.raises(ModelError, match="not on this machine"):
        LazyModel("tiny", "embedder", card.device, missing).run(FEEDS)
    assert card.device.problem == ""


def test_a_mac_uses_its_cpu_unless_mps_is_chosen_and_then_one_thread_at_a_time(monkeypatch):
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform="darwin"))
    assert Device("auto").in_use == "cpu"
    assert Device("mps").in_use == "mps"
    assert hasattr(Device("mps").turn, "acquire")


@pytest.mark.models
def test_a_real_model_answers_the_same_on_a_gpu_that_is_not_there(real_models):
    from custodian.inference.embedder import SentenceEmbedder

    device, texts = Device("cuda:99"), ["The ferry leaves at six."]
    assert np.vecdot(SentenceEmbedder(device=device).embed(texts), real_models.embedder.embed(texts)) > 0.98
    assert "cuda:99" in device.problem
