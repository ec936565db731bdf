"""Installs the recommended LLM: it finds the GPU, builds llama-cpp-python for it, and downloads the model."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from custodian.domain.errors import CustodianError

# docs/llm.md says why this model is recommended.
MODEL = "Qwen3-4B-Instruct-2507"
REPOSITORY = f"unsloth/{MODEL}-GGUF"
FILE = f"{MODEL}-Q4_K_M.gguf"
BINDING = "llama-cpp-python>=0.3.38"
_OFFLOADS = "import llama_cpp, sys; sys.exit(not llama_cpp.llama_supports_gpu_offload())"
_PROBE_SECONDS = 20


class Gpu(NamedTuple):
    name: str
    cmake_flag: str
    needs: str


def find_gpu() -> Gpu | None:
    """Find a GPU by asking the drivers. torch is not asked, since its installed build may be one for the CPU alone."""
    if sys.platform == "darwin" and platform.machine() == "arm64":
        return Gpu("an Apple GPU", "-DGGML_METAL=on", "Xcode's command line tools")
    if (tool := shutil.which("nvidia-smi")) and _succeeds([tool, "--list-gpus"]):
        return Gpu("an NVIDIA GPU", "-DGGML_CUDA=on", "the CUDA toolkit (nvcc)")
    if Path("/dev/kfd").exists() and shutil.which("hipconfig"):
        return Gpu("an AMD GPU", "-DGGML_HIP=on", "ROCm")
    return None


def binding_uses_the_gpu() -> bool:
    """Return whether llama-cpp-python is built for the GPU.

    A build for the CPU accepts GPU layers without complaint, so being installed is not enough.
    """
    return _succeeds([sys.executable, "-c", _OFFLOADS])


def build_binding(gpu: Gpu) -> None:
    pip = [sys.executable, "-m", "pip", "install"]
    # Without --no-deps, replacing a CPU build would also reinstall NumPy under the running program.
    installed = _succeeds([sys.executable, "-c", "import llama_cpp"])
    command = [*pip, "--no-cache-dir", *(["--force-reinstall", "--no-deps"] if installed else []), BINDING]
    built = subprocess.run(command, env={**os.environ, "CMAKE_ARGS": gpu.cmake_flag}, stdout=sys.stderr, check=False)
    if built.returncode:
        by_hand = f"CMAKE_ARGS={gpu.cmake_flag} {shlex.join(command)}"
        raise CustodianError(f"The build failed. It needs pip, a C++ compiler and {gpu.needs}. To repeat it: {by_hand}")


def download() -> str:
    from huggingface_hub import hf_hub_download

    try:
        return str(hf_hub_download(REPOSITORY, FILE))
    except Exception as error:
        raise CustodianError(
            f"{FILE} could not be fetched from {REPOSITORY} ({type(error).__name__}). "
            "Run `custodian init` again, or get the file yourself and set llm_model to its path."
        ) from error


def _succeeds(command: list[str]) -> bool:
    try:
        return subprocess.run(command, capture_output=True, timeout=_PROBE_SECONDS, check=False).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False
