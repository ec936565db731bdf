"""Read the labelled pairs in training/pairs/, and split them into a part to learn from and a part to measure on."""

import zlib
from dataclasses import dataclass
from pathlib import Path

PAIRS = Path(__file__).parent / "pairs"
# These are in the order of PairScores: duplicate, updates, extends, new, partial.
LABELS = "DUENP"
HELD_OUT_ONE_IN = 8
# The other languages have few pairs, so a larger share is needed to measure them.
OTHER_LANGUAGE_ONE_IN = 4


@dataclass(frozen=True)
class Pair:
    """`labels` has one letter, or several where only a derived pair's wrong answers are known.

    Groups with the same `dossier` state separate facts about one subject.
    """

    old: str
    new: str
    labels: str
    topic: str
    dossier: str = ""

    @property
    def held_out(self) -> bool:
        """The same for a whole group or dossier, and unchanged as the corpus grows."""
        one_in = OTHER_LANGUAGE_ONE_IN if self.topic.startswith("language-") else HELD_OUT_ONE_IN
        return zlib.crc32((self.dossier or self.old).encode()) % one_in == 0


def read_pairs(folder: Path = PAIRS) -> list[Pair]:
    pairs = []
    for path in sorted(folder.glob("*.txt")):
        old = dossier = ""
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            mark, _, text = line.strip().partition(" ")
            if mark == "@":
                dossier = text
            elif mark == "=":
                old = text
            elif old and text and mark in set(LABELS):
                pairs.append(Pair(old, text, mark, path.stem, dossier))
            elif mark not in ("", "#"):
                raise ValueError(f"{path.name}, line {number}: start it with '@', '=' or one of {LABELS}, and a space.")
    return pairs
