import subprocess

import pytest

from custodian.cli import llm_offer
from custodian.config.settings import load_settings
from custodian.inference.llm import installing

GPU = installing.Gpu("an NVIDIA GPU", "-DGGML_CUDA=on", "the CUDA toolkit")


@pytest.fixture
def machine(monkeypatch):
    """A terminal, a GPU, a CPU build of the binding and an owner who agrees. `builds` collects pip's CMAKE_ARGS."""

    class Machine:
        builds, pip_status = [], 0

    def run(command, env=None, **_):
        if "pip" not in command:
            return subprocess.CompletedProcess(command, int("offload" in command[-1]))
        assert "--force-reinstall" in command
        Machine.builds.append(env["CMAKE_ARGS"])
        return subprocess.CompletedProcess(command, Machine.pip_status)

    monkeypatch.setattr(installing.subprocess, "run", run)
    monkeypatch.setattr(installing, "find_gpu", lambda: GPU)
    monkeypatch.setattr(llm_offer, "can_ask", lambda: True)
    monkeypatch.setattr(installing, "download", lambda: "/models/small.gguf")
    monkeypatch.setattr(llm_offer.typer, "confirm", lambda *_, **__: True)
    return Machine


def test_accepting_builds_for_the_gpu_and_sets_the_model_once(machine, home):
    llm_offer.offer_llm(home)
    llm_offer.offer_llm(home)
    assert (machine.builds, load_settings(home).llm_model) == (["-DGGML_CUDA=on"], "/models/small.gguf")


def test_a_failed_build_leaves_a_home_without_an_llm_and_says_how_to_repeat_it(machine, home, capsys):
    machine.pip_status = 1
    llm_offer.offer_llm(home)
    assert load_settings(home).llm_model == ""
    assert "CMAKE_ARGS=-DGGML_CUDA=on" in capsys.readouterr().err


def test_with_nobody_to_ask_nothing_is_installed(machine, home, monkeypatch, capsys):
    monkeypatch.setattr(llm_offer, "can_ask", lambda: False)
    llm_offer.offer_llm(home)
    assert (machine.builds, load_settings(home).llm_model) == ([], "")
    assert "second opinion" in capsys.readouterr().err


def test_without_a_gpu_nothing_is_said(machine, home, monkeypatch, capsys):
    monkeypatch.setattr(installing, "find_gpu", lambda: None)
    llm_offer.offer_llm(home)
    assert capsys.readouterr() == ("", "")
