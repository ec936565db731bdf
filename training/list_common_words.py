"""Write the list of ordinary English words by which names are told from words: `python -m training.list_common_words`.

A word is ordinary if the vocabulary of google-bert/bert-base-cased (Apache-2.0) holds it whole and in lower case.
"""

import textwrap
from pathlib import Path

from huggingface_hub import hf_hub_download

TARGET = Path(__file__).parent.parent / "custodian" / "text" / "names" / "common_words.txt"
# Shorter entries are mostly fragments and foreign particles.
MIN_LENGTH = 3


def main() -> None:
    entries = Path(hf_hub_download("google-bert/bert-base-cased", "vocab.txt")).read_text("utf-8").split()
    words = sorted(w for w in entries if w.isascii() and w.isalpha() and w.islower() and len(w) >= MIN_LENGTH)
    TARGET.write_text(textwrap.fill(" ".join(words), 120) + "\n", "utf-8")
    print(f"{len(words)} words written to {TARGET}")


if __name__ == "__main__":
    main()
