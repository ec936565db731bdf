"""Pages, as operations."""

from pydantic import NonNegativeInt

from custodian.recall.pages import catalog
from custodian.runtime.access import Call


def page(call: Call, name: str, scope: str | None = None, budget: NonNegativeInt | None = None) -> str:
    return catalog.page(call.reader, call.runtime.settings, name, scope=scope, budget=budget)
