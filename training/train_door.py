"""Train the door and print its errors on held-out lines: `python -m training.train_door`."""

import argparse
import random
import tempfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from custodian.inference.door_model import ADAPTER
from custodian.inference.downloads import MINILM, source_of
from custodian.intake.door import classifier
from training.door_adapter import train_adapter
from training.reading_corpus import read_documents, unmarked

HERE = Path(__file__).parent
KEEP = 0
# The figures come from a door that was trained without this share of the lines. The shipped one sees them all.
HELD_OUT = 0.25
# Statements borrowed from the judge's corpus: enough to show the range of facts without drowning the look-alikes.
BORROWED = 4000
BORROWED_PER_EPOCH = 0.25
# Short lines of logs and notes from the reading corpus. Without them, whatever is terse looks like a tool's output.
LOG_LINES, LOG_LINE_WORDS = 4000, 14
# So many lines of junk, and as many log lines, are seen again behind a time or a bullet, which says nothing of either.
STAMPED = 600
STAMPS = ("- ", "* ", "{time} ", "{time} - ", "- {time} ", "[{time}] ", "{day}: ", "- {day} ", "[{day} {time}] ")
# Texts made by joining two lines: junk with junk is junk, and junk with a keeper is a keeper.
JOINED = 700
MEANING_INVERSE_PENALTY = 3.0
WORDS_INVERSE_PENALTY = 30.0


@dataclass(frozen=True)
class Example:
    """`held_out` says of each line that it is made of whether that line is held out."""

    text: str
    label: int
    source: str
    held_out: frozenset[bool]


def read_lines(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8").splitlines() if line and not line.startswith("#")]


def read_sort(name: str) -> list[str]:
    """The lines of NAME.txt, and of every NAME.TOPIC.txt."""
    return [line for path in sorted((HERE / "door").glob(f"{name}.*txt")) for line in read_lines(path)]


def read_examples(rng: random.Random) -> list[Example]:
    def example(text: str, label: int, source: str) -> Example:
        return Example(text, label, source, frozenset({rng.random() < HELD_OUT}))

    junk = [
        example(text, label, "junk")
        for label, sort in enumerate(classifier.REASONS, start=1)
        for text in read_sort(f"skip_{sort}")
    ]
    keepers = [example(text, KEEP, "look-alikes") for text in read_sort("keep_lookalikes")]
    joined = []
    for _ in range(JOINED):
        for other in (rng.choice(junk), rng.choice(keepers)):
            parts = rng.sample([rng.choice(junk), other], 2)
            text = " ".join(part.text if part.text[-1] in ".!?" else f"{part.text}." for part in parts)
            source = "junk joined to a keeper" if other.label == KEEP else "junk joined to junk"
            joined.append(Example(text, other.label, source, parts[0].held_out | parts[1].held_out))
    statements = {line[2:] for path in (HERE / "pairs").rglob("*.txt") for line in read_lines(path) if line[0] != "@"}
    borrowed = [example(text.replace(" :: ", ": "), KEEP, "statements") for text in some_of(statements, BORROWED)]
    logs = [example(text, KEEP, "log lines") for text in some_of(log_lines(), LOG_LINES)]
    again = [stamped(line, rng) for lines in (junk, logs) for line in rng.sample(lines, STAMPED)]
    return junk + keepers + joined + borrowed + logs + again


def some_of(texts: set[str], count: int) -> list[str]:
    """Choose by hash, so that a new file changes only a little of the choice."""
    return sorted(texts, key=lambda text: (zlib.crc32(text.encode()), text))[:count]


def log_lines() -> set[str]:
    """Return the short lines of the reading corpus's stories that someone might want again."""
    stories = [story for story in read_documents() if not story.spoken and not story.held_out]
    lines = {unmarked(line.text) for story in stories for line in story.lines if line.role != "N" and line.importance}
    return {line for line in lines if len(line.split()) <= LOG_LINE_WORDS}


def stamped(line: Example, rng: random.Random) -> Example:
    day, time = (
        f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        f"{rng.randrange(24):02}:{rng.randrange(60):02}",
    )
    return replace(line, text=rng.choice(STAMPS).format(day=day, time=time) + line.text)


def embed(texts: list[str]) -> np.ndarray:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(source_of(MINILM.name)).encode(texts, normalize_embeddings=True, show_progress_bar=True)


def word_features(examples: list[Example]) -> sparse.csr_matrix:
    words = sparse.lil_matrix((len(examples), classifier.BUCKETS), dtype=np.float32)
    for row, example in enumerate(examples):
        buckets, weight = classifier.features(example.text)
        words[row, buckets] = weight
    return words.tocsr()


def fit(examples: list[Example], vectors: np.ndarray, adapter: Path) -> classifier.Door:
    words, labels = word_features(examples), np.array([example.label for example in examples])
    kernel = classifier.nearness(vectors, vectors) + (words @ words.T).toarray()
    machine = SVC(kernel="precomputed", C=MEANING_INVERSE_PENALTY).fit(kernel, labels != KEEP)
    support, weights = machine.support_, machine.dual_coef_[0]
    regression = LogisticRegression(C=WORDS_INVERSE_PENALTY, max_iter=300).fit(words, labels)
    shares = [BORROWED_PER_EPOCH if example.source == "statements" else 1 for example in examples]
    train_adapter([example.text for example in examples], labels != KEEP, shares, adapter)
    return classifier.Door(
        classifier.MeaningModel(words[support].T @ weights, vectors[support], weights, machine.intercept_),
        classifier.WordModel(regression.coef_.T, regression.intercept_),
        frozenset(word for example in examples if example.label != KEEP for word in classifier.words_of(example.text)),
        adapter=adapter,
    )


def measure(examples: list[Example], vectors: np.ndarray, show_errors: bool, scratch: Path) -> None:
    rows = [row for row, example in enumerate(examples) if example.held_out == {False}]
    trained = fit([examples[row] for row in rows], vectors[rows], scratch / ADAPTER.name)
    skipped: dict[str, list[list[bool]]] = {}
    for example, vector in zip(examples, vectors, strict=True):
        if example.held_out == {True}:
            ways = ((vector, False), (vector, True), (None, False))
            skips = [bool(trained.reason_to_skip(example.text, v, automated=automated)) for v, automated in ways]
            skipped.setdefault(example.source, []).append(skips)
            if show_errors and skips[0] == (example.label == KEEP):
                print(f"wrong, {example.source}: {example.text}")
    print(f"{'skipped':<26}{'lines':>6}{'default':>12}{'automated':>12}{'words only':>12}")
    for source, results in sorted(skipped.items()):
        print(f"{source:<26}{len(results):>6}" + "".join(f"{share:>12.1%}" for share in np.mean(results, axis=0)))


def save(trained: classifier.Door) -> None:
    models = {"by_meaning": vars(trained.by_meaning), "by_words": vars(trained.by_words)}
    arrays = {f"{model}.{name}": array.astype(np.float16) for model in models for name, array in models[model].items()}
    # These unit vectors are most of the file. A byte for each number keeps their directions, which is all they have.
    examples = trained.by_meaning.examples
    arrays["by_meaning.examples"] = np.rint(127 * examples / np.abs(examples).max(1, keepdims=True)).astype(np.int8)
    np.savez_compressed(
        Path(classifier.__file__).with_name(classifier.WEIGHTS), familiar=sorted(trained.familiar), **arrays
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="print each held-out line that it got wrong")
    parser.add_argument("--unmeasured", action="store_true", help="halve the time by measuring nothing")
    options = parser.parse_args()
    examples = read_examples(random.Random(0))
    vectors = embed([example.text for example in examples])
    if not options.unmeasured:
        with tempfile.TemporaryDirectory() as scratch:
            measure(examples, vectors, options.errors, Path(scratch))
    save(fit(examples, vectors, ADAPTER))


if __name__ == "__main__":
    main()
