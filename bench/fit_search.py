"""Fits the weights of the ranking, one at a time, and shows whether the gain carries over to data that was left out.

python -m bench.fit_search --homes DIR [--workspaces FOLDER...] [--locomo FILE] [--weights NAME...] [--hold-out NAME]

Each workspace and each conversation is one set of questions. The objective is the mean of their scores: the share of
a workspace's ranking figures that hold, and a conversation's mean of recall@10 and hit@1. Copy a weight into
custodian/recall/search/weights.py only if the sets that were held out gain too.
"""

import argparse
import os
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import cache, partial
from pathlib import Path
from statistics import mean

from bench import locomo
from bench.harness import COMMAND, Case, table
from bench.preload import preload
from bench.workspaces import SETTINGS, Workspace
from custodian.config.home import Home
from custodian.domain.query import Hit, Query
from custodian.inference.protocols import Reranker
from custodian.recall.search.operations import search_with
from custodian.recall.search.searcher import Searcher
from custodian.recall.search.weights import WEIGHTS, Weights
from custodian.runtime.process import Runtime

STEPS = (0.7, 1.4)
LEAST_GAIN = 0.005  # A smaller gain is about one question, and more likely chance.
RANKING_FIGURES = ("answer first", "answer in context", "current before stale")

Scorer = Callable[[Weights], float]


class _Remembering:
    """A reranker that reads each pair once, since most of a search's time is its reading."""

    def __init__(self, reranker: Reranker) -> None:
        self._logit = cache(lambda query, text: reranker.score(query, [text])[0])

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        return [self._logit(query, text) for text in texts]


class _Memory:
    def __init__(self, home: Path) -> None:
        self._runtime = runtime = Runtime(Home(home))
        reranker = _Remembering(runtime.models.reranker)
        self._searcher = Searcher(runtime.models.embedder, reranker, runtime.settings, runtime.cache)

    def hits(self, query: Query, weights: Weights) -> list[Hit]:
        with self._runtime.reading() as reader:
            return search_with(replace(self._searcher, weights=weights), reader, query).hits


def _workspace_score(workspace: Workspace, memory: _Memory, weights: Weights) -> float:
    results = workspace.results(lambda text, at: memory.hits(Query(text=text, asked_at=at), weights))
    return mean(float(held) for figure, held, _ in results if figure in RANKING_FIGURES)


def _conversation_score(cases: Sequence[Case], memory: _Memory, weights: Weights) -> float:
    def score(case: Case) -> float:
        found = [hit.submission_id for hit in memory.hits(Query(text=case.question, **case.options), weights)]
        return (len(case.evidence.intersection(found)) / len(case.evidence) + (found[0] in case.evidence)) / 2

    return mean(map(score, cases))


def _conversations(file: Path, home: Path) -> dict[str, Scorer]:
    items, cases = locomo.read(file)
    if not home.exists():
        subprocess.run([COMMAND, "--home", str(home), "init"], check=True, capture_output=True)
        preload(home, items)
    memory, scopes = _Memory(home), dict.fromkeys(case.options["scope"] for case in cases)
    return {
        scope: partial(_conversation_score, [case for case in cases if case.options["scope"] == scope], memory)
        for scope in scopes
    }


def fit(scorers: Sequence[Scorer], names: Sequence[str]) -> Weights:
    """Climb from today's weights, one at a time, until no step gains."""
    objective = cache(lambda weights: mean(scorer(weights) for scorer in scorers))
    best, before = WEIGHTS, None
    while best != before:
        before = best
        for name in names:
            tried = max(
                (replace(best, **{name: round(getattr(best, name) * step, 2)}) for step in STEPS), key=objective
            )
            best = tried if objective(tried) >= objective(best) + LEAST_GAIN else best
    return best


def main() -> None:
    names = [field.name for field in fields(Weights)]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--homes", type=Path, required=True, help="the homes are built here, unless they are there")
    parser.add_argument("--workspaces", nargs="+", type=Path, default=[])
    parser.add_argument("--locomo", type=Path)
    parser.add_argument("--weights", nargs="+", choices=names, default=names, metavar="NAME")
    parser.add_argument("--hold-out", nargs="+", default=[], metavar="NAME", help="a workspace, or conversation-N")
    args = parser.parse_args()
    os.environ.update(SETTINGS)
    sets = _conversations(args.locomo, args.homes / "locomo") if args.locomo else {}
    for workspace in map(Workspace.read, args.workspaces):
        sets[workspace.folder.name] = partial(_workspace_score, workspace, _Memory(workspace.home_in(args.homes)))
    if not set(args.hold_out) < sets.keys():
        parser.error(f"hold out only some of the sets that were given: {', '.join(sets) or 'none'}")
    fitted = fit([scorer for name, scorer in sets.items() if name not in args.hold_out], args.weights)
    table(
        ("weight", "today", "fitted"), [(name, getattr(WEIGHTS, name), getattr(fitted, name)) for name in args.weights]
    )
    rows = [(name, name in args.hold_out, scorer(WEIGHTS), scorer(fitted)) for name, scorer in sets.items()]
    table(("questions", "held out", "today", "fitted"), rows)


if __name__ == "__main__":
    main()
