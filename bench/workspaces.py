"""Search on memory files that real agents wrote: is the answer first, in the context, and ahead of what is stale?

python -m bench.workspaces FOLDER... [--homes DIR] [--misses]

A workspace is a folder with `memory/` (imported), perhaps `wiki/` (followed as truth), and `labels.json`:
{"as_of": DAY, "questions": [{"ask": TEXT, "type": NAME, "expect": [WORDS, ...], "stale": [WORDS, ...]}, ...]}.
Any one of `expect` answers; `a&&b` needs both. A question with an empty `expect` has no answer in the files.
"""

import argparse
import html
import json
import math
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time
from pathlib import Path

from bench.harness import COMMAND, Json, table
from custodian import Client
from custodian.domain.query import Hit

FIRST, CONTEXT = 600, 2000  # These count characters of notes: about one hit, and what a prompt can usually spare.
SETTINGS = {"CUSTODIAN_TIMEZONE": "UTC", "CUSTODIAN_APPROVAL": "none"}
_MARKUP = str.maketrans("", "", "*`_\\[]")


@dataclass(frozen=True)
class Workspace:
    folder: Path
    asked_at: datetime  # This is the evening of the last log.
    questions: list[Json]

    @classmethod
    def read(cls, folder: Path) -> "Workspace":
        labels = json.loads((folder / "labels.json").read_bytes())
        return cls(
            folder, datetime.combine(datetime.fromisoformat(labels["as_of"]), time(23), UTC), labels["questions"]
        )

    def home_in(self, homes: Path) -> Path:
        """Return the workspace's home, which is built unless it is there.

        Every file gets the same time on disk, as after a copy.
        """
        home, files = homes / self.folder.name, homes / f"{self.folder.name}-files"
        if home.exists():
            return home
        shutil.copytree(self.folder, files, copy_function=shutil.copyfile, dirs_exist_ok=True)
        for path in (files, *files.rglob("*")):
            path.chmod(0o700 if path.is_dir() else 0o600)
            os.utime(path, (self.asked_at.timestamp(),) * 2)
        wiki = [["import", str(files / "wiki"), "--notes", "truth"]] if (files / "wiki").is_dir() else []
        for words in (["init"], ["import", str(files / "memory")], *wiki, ["job", "run", "reflect"]):
            subprocess.run([COMMAND, "--home", str(home), *words], check=True, stdout=subprocess.DEVNULL)
        return home

    def results(self, search: Callable[[str, datetime], Sequence[Hit]]) -> Iterator[tuple[str, bool, str]]:
        """Return for each question each figure that it counts for, whether that held, and the question."""
        for question in self.questions:
            for figure, held in _figures(question, search(question["ask"], self.asked_at)).items():
                yield figure, held, question["ask"]


def _figures(question: Json, hits: Sequence[Hit]) -> dict[str, bool]:
    strong = [hit.tier == "strong" for hit in hits]
    if not question["expect"]:
        return {"no strong hit without an answer": not any(strong)}
    notes = _comparable(" ".join(hit.note for hit in hits))
    needed = _read_until(question["expect"], notes)
    figures = {"answer first": needed <= FIRST, "answer in context": needed <= CONTEXT}
    figures[f"answer in context: {question['type']}"] = needed <= CONTEXT
    if needed <= FIRST:
        figures["strong hit with an answer first"] = any(strong[:3])
    if question.get("stale"):
        figures["current before stale"] = needed <= min(CONTEXT, _read_until(question["stale"], notes))
    return figures


def _read_until(answers: Sequence[str], notes: str) -> float:
    """Return how many characters must be read to have seen one of the answers in full."""

    def end(words: str) -> float:
        before, found, _ = notes.partition(_comparable(words))
        return len(before + found) if found else math.inf

    return min(max(map(end, answer.split("&&"))) for answer in answers)


def _comparable(text: str) -> str:
    return " ".join(html.unescape(text).translate(_MARKUP).lower().split())


def _asking(client: Client) -> Callable[[str, datetime], Sequence[Hit]]:
    return lambda text, at: client.search(text, asked_at=at)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--homes", type=Path, help="keep the homes here, and use those that are there")
    parser.add_argument("--misses", action="store_true", help="print each question that failed")
    args = parser.parse_args()
    os.environ.update(SETTINGS)
    held_by_figure: dict[str, list[bool]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for workspace in map(Workspace.read, args.folders):
            client = Client(workspace.home_in(args.homes or Path(scratch)))
            for figure, held, question in workspace.results(_asking(client)):
                held_by_figure[figure].append(held)
                if args.misses and not held:
                    print(f"{workspace.folder.name}, {figure}: {question}")
    rows = [
        (name, f"{sum(held)} of {len(held)}", f"{sum(held) / len(held):.0%}") for name, held in held_by_figure.items()
    ]
    table(("figure", "questions", "share"), sorted(rows))


if __name__ == "__main__":
    main()
