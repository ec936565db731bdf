"""A Markdown file as the blocks that its author would call one entry, each with the headings above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# About what a prompt can spare for one passage. A single block that is longer stays whole, up to the second size.
_PASSAGE_CHARACTERS = 1500
_LONGEST_BLOCK = 100_000
# A heading of up to this many words is only a label.
_LABEL_WORDS = 3

# Without "reference", a line such as `[docs]: https://…` stays text; without "html_block", so does what is in tags.
_PARSER = MarkdownIt("commonmark").enable("table").disable(["reference", "html_block", "inline"])
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?P<fields>[\w-]+:.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_COMMENT = re.compile(r"(?ms)^[ \t]*<!--.*?-->")
_SEPARATOR = re.compile(r"(?m)^[ \t]*§[ \t]*$")
_OTHER_BULLET = re.compile(r"(?m)^([ \t]*)[•◦▪–][ \t]+")
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])(?:\s+|$)")
_STARTS_LINE = re.compile(r"\s*(?:[-*+>|]|\d+[.)])\s|\s*(?:\*\*)?[A-Z][\w ]{0,24}:(?:\*\*)?\s")
_BOLD_LINE = re.compile(r"\*\*([^*\n]{1,60}?):?\*\*:?")


@dataclass(frozen=True)
class Block:
    """`lead` is the sentence that introduces the list which this is an item of."""

    text: str
    line: int
    headings: tuple[str, ...] = ()
    lead: str = ""
    is_item: bool = False


def front_matter(text: str) -> dict[str, str]:
    """The flat fields of the YAML at the top of a file."""
    found = _FRONT_MATTER.match(_tidy(text))
    pairs = re.findall(r"(?m)^\s*([\w-]+):[ \t]*(\S.*)$", found["fields"]) if found else []
    return {name.lower(): value.strip().strip("\"'") for name, value in pairs}


def blocks(text: str) -> list[Block]:
    """Paragraphs, top-level list items with all that is under them, table rows, or entries between § lines."""
    text = _COMMENT.sub(_blanked, _FRONT_MATTER.sub(_blanked, _tidy(text)))
    if not _SEPARATOR.search(text):
        return list(_Outline(_OTHER_BULLET.sub(r"\1- ", text)).blocks())
    found, line = [], 1
    for entry in _SEPARATOR.split(text):
        found += [Block(entry.strip(), line, is_item=True)] if entry.strip() else []
        line += entry.count("\n")
    return found


def passages(text: str, title: str) -> list[str]:
    """A note's sections, long ones in parts. The first line of each names the note and the headings."""
    found = []
    for headings, section in groupby(blocks(text), key=lambda block: block.headings):
        parts, lead = [""], ""
        for block in section:
            lines = [block.lead] * (block.lead not in ("", lead)) + [f"- {block.text}" if block.is_item else block.text]
            lead, whole = block.lead, "\n".join(lines)
            for start in range(0, len(whole), _LONGEST_BLOCK):
                piece = whole[start : start + _LONGEST_BLOCK]
                if parts[-1] and len(parts[-1]) + len(piece) > _PASSAGE_CHARACTERS:
                    parts.append("")
                parts[-1] += f"\n{piece}"
        found += [" > ".join(dict.fromkeys([title, *headings])) + part for part in parts]
    return found


class _Outline:
    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        nodes = SyntaxTreeNode(_PARSER.parse(text)).children
        # Rules and empty bullets say nothing.
        self._nodes = [node for node in nodes if self._source(node).strip("-*+_ \t\n")]
        self._headings: dict[int, str] = {}

    def blocks(self) -> Iterator[Block]:
        # A paragraph is held back until it is clear whether what follows belongs to it.
        held: Block | None = None
        for node, following in zip(self._nodes, [*self._nodes[1:], None], strict=False):
            if node.type in ("fence", "code_block") and held:
                held = replace(held, text=f"{held.text}\n{self._source(node).rstrip()}")
                continue
            leads = held and held.text.endswith(":") and node.type in ("bullet_list", "ordered_list", "table")
            if held and not leads:
                yield held
            lead, held = held.text if held and leads else "", None
            if node.type == "paragraph" and (bold := _BOLD_LINE.fullmatch(self._source(node).strip())):
                self._enter(7, bold[1])  # A bold line stands for a heading below all others.
            elif node.type == "heading":
                if _stands_alone(node, following):
                    self._enter(int(node.tag[1]), "")
                    yield self._block(node, " ".join(node.children[0].content.split()))
                self._enter(int(node.tag[1]), node.children[0].content)
            elif node.type in ("bullet_list", "ordered_list", "table"):
                yield from (replace(block, lead=lead, is_item=True) for block in self._items(node) if block.text)
            else:
                source = self._source(node)
                held = self._block(node, source.strip() if node.type in ("fence", "code_block") else _unwrapped(source))
        if held:
            yield held

    def _enter(self, level: int, heading: str) -> None:
        self._headings = {n: name for n, name in self._headings.items() if n < level}
        self._headings[level] = " ".join(heading.split())

    def _items(self, node: SyntaxTreeNode) -> Iterator[Block]:
        if node.type != "table":
            for item in node.children:
                yield self._block(item, _unwrapped(_MARKER.sub("", self._source(item), count=1)))
            return
        head, *rows = (row for part in node.children for row in part.children)
        for row in rows:
            cells = zip(_cells(head), _cells(row), strict=False)
            yield self._block(row, "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell))

    def _block(self, node: SyntaxTreeNode, text: str) -> Block:
        return Block(text, (node.map or (0, 0))[0] + 1, tuple(filter(None, self._headings.values())))

    def _source(self, node: SyntaxTreeNode) -> str:
        return "\n".join(self._lines[slice(*(node.map or (0, 0)))])


def _stands_alone(heading: SyntaxTreeNode, following: SyntaxTreeNode | None) -> bool:
    """Whether a heading is itself the entry: it says something, and nothing stands under it."""
    is_empty = following is None or (following.type == "heading" and following.tag <= heading.tag)
    return is_empty and len(heading.children[0].content.split()) > _LABEL_WORDS


def _cells(row: SyntaxTreeNode) -> list[str]:
    return [cell.children[0].content.strip() for cell in row.children]


def _unwrapped(source: str) -> str:
    """Wrapped lines joined. Nested items, labelled lines and code keep their own."""
    joined, in_code, after_break = "", False, True
    for line in source.strip().split("\n"):
        fence = line.lstrip().startswith(("```", "~~~"))
        if in_code or fence or after_break or _STARTS_LINE.match(line):
            joined += f"\n{line.rstrip()}" if line.strip() or in_code else ""
        elif line.strip():
            joined += f" {line.strip()}"
        in_code ^= fence
        after_break = fence or not line.strip()
    return joined.strip()


def _tidy(text: str) -> str:
    return (
        text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ").replace("\0", "\ufffd")
    )


def _blanked(found: re.Match[str]) -> str:
    """Keeps the line numbers of what follows."""
    return "\n" * found[0].count("\n")
