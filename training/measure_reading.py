"""Print how well a reading model does on the held-out stories and chats."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np

from custodian.domain.reading import Reading
from custodian.inference.protocols import ReadingModel
from custodian.inference.reading import layout
from training.reading_corpus import FLAG_LETTERS, NAME, ROLE_LETTERS, TYPE_LETTERS, Document, Line, unmarked
from training.reading_examples import as_written


def measure(model: ReadingModel, documents: Sequence[Document]) -> None:
    for title, spoken in (("written", False), ("spoken", True)):
        examples = as_written([document for document in documents if document.spoken == spoken])
        lines = [example.line for example in examples if example.line]
        marked = [example.statement for example in examples]
        readings = model.read([replace(s, text=unmarked(s.text), context=unmarked(s.context)) for s in marked])
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for line, reading in zip(lines, readings, strict=True):
            for name, (wanted, found) in _answers(line, reading).items():
                counts[name].update(wanted=len(wanted), found=len(found), right=len(wanted & found))
        right = sum(counts[role]["right"] for role in layout.ROLES) / len(lines)
        agreement = np.corrcoef([line.importance for line in lines], [reading.importance for reading in readings])[0, 1]
        print(f"{title}: {len(lines)} lines, role right in {right:.1%}, correlation of importance {agreement:.2f}")
        print(f"{'':16} labelled precision recall")
        for name, count in counts.items():
            if count["wanted"]:
                precision, recall = count["right"] / max(count["found"], 1), count["right"] / count["wanted"]
                print(f"{name:16} {count['wanted']:8} {precision:9.0%} {recall:6.0%}")


def _answers(line: Line, reading: Reading) -> dict[str, tuple[Set[object], Set[object]]]:
    """Return the labelled answers and the model's own, for each thing that it tells."""

    def yes(holds: bool) -> Set[object]:
        return {True} if holds else set()

    roles = zip(ROLE_LETTERS, layout.ROLES, strict=True)
    flags = zip(FLAG_LETTERS, layout.FLAGS, strict=True)
    names = {(name, layout.NAME_TYPES[TYPE_LETTERS.index(letter)]) for name, letter in NAME.findall(line.text)}
    found = {(name.text, name.type) for name in reading.names if name.text in line.text}
    return {
        **{role: (yes(line.role == letter), yes(reading.role is role)) for letter, role in roles},
        **{flag: (yes(letter in line.flags), yes(getattr(reading, flag) >= 0.5)) for letter, flag in flags},
        "names": ({name for name, _ in names}, {name for name, _ in found}),
        "names with type": (names, found),
        "relations": (set(line.relations), {(each.subject, each.type, each.object) for each in reading.relations}),
    }
