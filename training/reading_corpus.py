"""Read the stories and chats in training/reading/, whose README gives the format."""

import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from custodian.domain.reading import InContext

FOLDER = Path(__file__).parent / "reading"
# These are in the order of the reading model's roles, flags and name types.
ROLE_LETTERS, FLAG_LETTERS, TYPE_LETTERS = "SHTRKN", "opbxqyzg", "pjmtagl"
HELD_OUT_ONE_IN = 12
NAME = re.compile(rf"\{{([^{{}}|]+)\|([{TYPE_LETTERS}])\}}")
_LABELLED = re.compile(rf"([{ROLE_LETTERS}])([0-3])([{FLAG_LETTERS}]*)((?: [\w.\-]+=\S+)*) \| (.+)")
_RELATION = re.compile(
    r"(.+?) (runs_on|uses|depends_on|part_of|works_on|owns|works_at|reports_to|lives_in|related_to|replaces) (.+)"
)


@dataclass(frozen=True)
class Line:
    """`text` and `headings` still hold their marked names. `message` numbers the owner's messages in a chat."""

    role: str
    importance: int
    flags: str
    slots: dict[str, str]
    text: str
    relations: tuple[tuple[str, str, str], ...]
    headings: tuple[str, ...] = ()
    day: str = ""
    message: int = 0
    assistant_said: str = ""


@dataclass
class Document:
    """A story or a chat."""

    style: str
    spoken: bool
    lines: list[Line] = field(default_factory=list)

    @property
    def held_out(self) -> bool:
        """The same for all documents of one style, and unchanged as the corpus grows."""
        return zlib.crc32(self.style.encode()) % HELD_OUT_ONE_IN == 0


@dataclass(frozen=True)
class Example:
    """The names in `statement` are still marked. A borrowed line has no `line`: only its possible roles are known."""

    statement: InContext
    roles: str
    line: Line | None = None


def read_documents(folder: Path = FOLDER) -> list[Document]:
    return [document for path in sorted(folder.glob("*/*.txt")) for document in _read_file(path)]


def unmarked(text: str) -> str:
    return NAME.sub(r"\1", text)


def _read_file(path: Path) -> list[Document]:
    documents: list[Document] = []
    headings: tuple[str, ...] = ()
    day, message, reply, assistant_said = "", 0, "", ""
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        if line.startswith(("@story ", "@chat ")):
            documents.append(Document(line.split()[-1], spoken=line.startswith("@chat ")))
            headings, day, reply, assistant_said = (), "", "", ""
        elif line.startswith("@day "):
            headings, day = (), line.split()[1]
        elif line.startswith(">"):
            headings = tuple(part.strip() for part in line[1:].split(" > ") if part.strip())
        elif line.startswith("A | "):
            reply = line.removeprefix("A | ")
        elif line == "U":
            message, assistant_said, reply = message + 1, reply, ""
        elif documents and (found := _LABELLED.fullmatch(line)):
            text, relations = _split_relations(found[5])
            slots = dict(slot.split("=", 1) for slot in found[4].split())
            labels = (found[1], int(found[2]), found[3], slots)
            documents[-1].lines.append(Line(*labels, text, relations, headings, day, message, assistant_said))
        elif line.strip():
            raise ValueError(f"{path.name}, line {number}: it does not follow training/reading/README.md.")
    return documents


def _split_relations(rest: str) -> tuple[str, tuple[tuple[str, str, str], ...]]:
    """A `||` that no relation follows is part of the text, as in a shell command."""
    text, _, after = rest.rpartition(" || ")
    found = [_RELATION.fullmatch(unmarked(part).strip()) for part in after.split(";")]
    relations = tuple((match[1], match[2], match[3]) for match in found if match)
    return (text, relations) if text and relations else (rest, ())
