"""One careful, local memory for all your AI agents. These names are the whole public API."""

import importlib
import os

# onnxruntime and huggingface_hub report to their makers unless these are set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from custodian.client.agent import Client, DegradedSearchWarning
    from custodian.domain.errors import CustodianError
    from custodian.domain.query import Hit
    from custodian.domain.receipt import Result
    from custodian.domain.record import Record

__all__ = ["Client", "CustodianError", "DegradedSearchWarning", "Hit", "Record", "Result"]

# Loaded on first use, so that a hook, which needs none of them, starts at once.
_MODULES = {
    "Client": "client.agent",
    "DegradedSearchWarning": "client.agent",
    "CustodianError": "domain.errors",
    "Hit": "domain.query",
    "Record": "domain.record",
    "Result": "domain.receipt",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'custodian' has no attribute {name!r}")
    return getattr(importlib.import_module(f"custodian.{_MODULES[name]}"), name)
