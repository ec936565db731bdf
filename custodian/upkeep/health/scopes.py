"""Tells the owner when a second repository of the same name has been given a scope of its own."""

from collections.abc import Iterator
from datetime import timedelta

from custodian.recall.repositories import ScopeClaim, claims
from custodian.upkeep.health.findings import Checkup, HealthFinding, news

_NEWS_FOR = timedelta(days=3)


def namesakes(checkup: Checkup) -> Iterator[HealthFinding]:
    first: dict[str, ScopeClaim] = {}
    for claim in claims(checkup.runtime.home):
        first.setdefault(claim.scope, claim)
    for scope, claim in first.items():
        if scope != (name := claim.checkout.name) and name in first and checkup.now - claim.at < _NEWS_FOR:
            yield news(
                "scopes",
                f"Two repositories are named {name}. {first[name].checkout.label} keeps that scope, and "
                f"{claim.checkout.label} has the scope {scope}. A repository's .custodian.toml can name another.",
            )
