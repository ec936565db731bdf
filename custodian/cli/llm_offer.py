"""`init`'s offer of the recommended LLM, on a machine with a GPU."""

import typer

from custodian.cli.output import can_ask, warn
from custodian.config.home import Home
from custodian.config.settings import load_settings, save_settings
from custodian.domain.errors import CustodianError
from custodian.inference.llm import installing


def offer_llm(home: Home) -> None:
    """Ask before downloading or compiling anything. With nobody there to ask, only say that it can be done."""
    if load_settings(home).llm_model or not (gpu := installing.find_gpu()):
        return
    model = f"{installing.MODEL}, 2.5 GB"
    warn(f"This machine has {gpu.name}. A local LLM ({model}) can give a second opinion on conflicts.")
    if not (can_ask() and typer.confirm("Download it, and build llama-cpp-python for the GPU if need be?", err=True)):
        warn("Everything works without it. To add it later, run `custodian init` in a terminal, or see docs/llm.md.")
        return
    try:
        if not installing.binding_uses_the_gpu():
            warn("Compiling llama-cpp-python, which takes ten minutes or more.")
            installing.build_binding(gpu)
        save_settings(home, llm_model=installing.download())
    except CustodianError as error:
        warn(f"{error} The home is ready, with no LLM.")
    else:
        warn("The LLM is set up. It only advises until it has passed `custodian exam`.")
