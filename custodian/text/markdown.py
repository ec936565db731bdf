"""A Markdown file as the blocks that its author would call one entry, each with the headings above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from custodian.text.front_matter import FRONT_MATTER, PROPERTIES, properties

# About what a prompt can spare for one passage. A single block that is longer stays whole, up to the second size.
_PASSAGE_CHARACTERS = 1500
_LONGEST_BLOCK = 100_000
# A heading of up to this many words is only a label.
_LABEL_WORDS = 3

# Without "reference", a line such as `[docs]: https://…` stays text; without "html_block", so does what is in tags.
# A label that makes what follows a part of the entry before it.
REASON_LABEL = r"(?:Why|Reason|Rationale|(?:How|When) to [Aa]pply)"

_PARSER = MarkdownIt("commonmark").enable("table").disable(["reference", "html_block", "inline"])
# Code is matched only so that nothing inside it is taken for markup.
_CODE_OR_UNREAD = re.compile(
    r"(?ms)^[ \t>]*(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>[\w-]*)[^`\n]*$.*?(?:^[ \t>]*(?P=fence)[ \t]*$|\Z)"
    r"|(?P<code>`(?!\$?= )[^`\n]+`)|`\$?= [^`\n]+`"
    r"|^[ \t]*<!--.*?-->|(?<!\S)%%(?:[^%]|%(?!%))*%%(?!\w)|!\[\[[^\[\]\n]*\]\]"
)
# Blocks that Obsidian and its plug-ins replace with a query's result or a picture.
_NOT_TEXT = ("dataview", "dataviewjs", "tasks", "query", "base", "compressed-json", "excalidraw")
_DATA = r"data:[\w.+-]+/[\w.+-]+(?:;[\w=-]+)*;base64,[A-Za-z0-9+/=%_-]*"
_DATA_URI = re.compile(rf"!?\[(?P<caption>[^\[\]\n]*)\]\(<?{_DATA}[^()\n]*\)|<img [^<>]*?{_DATA}[^<>]*>|{_DATA}")
_CANCELLED = re.compile(r"\[-\] ")
# Properties that steer a program, or that date or name the note, which is known without them.
_HOUSEKEEPING = re.compile(
    r"cssclass(?:es)?|publish|permalink|layout|slug|draft|u?u?id|banner.*|icon|title"
    r"|(?:date|last)?[ _-]?(?:created|modified|updated)(?:[ _-]?(?:at|on))?|date|lastmod"
)
_SEPARATOR = re.compile(r"(?m)^[ \t]*§[ \t]*$")
_OTHER_BULLET = re.compile(r"(?m)^([ \t]*)[•◦▪–][ \t]+")
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])(?:\s+|$)")
# A bullet, a label such as "**Next step:**", or a key such as "next_step:".
_STARTS_LINE = re.compile(
    r"\s*(?:[-*+>|]|\d+[.)])\s|\s*[*`]{0,2}(?:[A-Z][\w ]{0,24}|[a-z][\w.-]{0,40})[*`]{0,2}:(?:\*\*)?(?:\s|$)"
)
_BOLD_LINE = re.compile(r"\*\*([^*\n]{1,60}?):?\*\*:?")


@dataclass(frozen=True)
class Block:
    """`lead` is the sentence that introduces the list which this is an item of."""

    text: str
    line: int
    last_line: int
    headings: tuple[str, ...] = ()
    lead: str = ""
    is_item: bool = False


@dataclass(frozen=True)
class Passage:
    """A section of a note, or a part of a long one. Its first line names the note and the headings."""

    text: str
    blocks: tuple[Block, ...]


def blocks(text: str) -> list[Block]:
    """The entries that a reader of the note sees: no comments, embeds, queries, drawings or cancelled tasks."""
    text = tidy(text)
    if is_drawing(text):
        return []
    text = _CODE_OR_UNREAD.sub(_if_read, _DATA_URI.sub(_caption, FRONT_MATTER.sub(blanked, text)))
    return [block for block in outline(text) if not _CANCELLED.match(block.text)]


def outline(text: str) -> list[Block]:
    """Paragraphs, top-level list items with all that is under them, table rows, or entries between § lines."""
    if not _SEPARATOR.search(text):
        return list(_Outline(_OTHER_BULLET.sub(r"\1- ", text)).blocks())
    found, line = [], 1
    for entry in _SEPARATOR.split(text):
        first = line + entry.count("\n", 0, len(entry) - len(entry.lstrip()))
        if words := entry.strip():
            found.append(Block(words, first, first + words.count("\n"), is_item=True))
        line += entry.count("\n")
    return found


def is_drawing(text: str) -> bool:
    return "excalidraw-plugin" in properties(text)


def property_blocks(text: str) -> list[Block]:
    """The properties that say something about the note's subject, each as `name: value, value`."""
    text = tidy(text)
    if not (header := FRONT_MATTER.match(text)) or is_drawing(text):
        return []
    lines = (f"{name}: {', '.join(values)}" for name, values in properties(text).items() if _is_content(name))
    last_line = header[0].rstrip().count("\n") + 1
    return [Block(_DATA_URI.sub(_caption, line), 1, last_line, (PROPERTIES,), is_item=True) for line in lines]


def passages(text: str, title: str) -> list[Passage]:
    """A note's properties and its sections, long ones in parts."""
    found = []
    for headings, section in groupby([*property_blocks(text), *blocks(text)], key=lambda block: block.headings):
        first_line = " > ".join(dict.fromkeys([title, *headings]))
        found += [Passage(first_line + part.text, part.blocks) for part in _parts(section)]
    return found


def _parts(section: Iterator[Block]) -> Iterator[Passage]:
    part, lead = Passage("", ()), ""
    for block in section:
        lines = [block.lead] * (block.lead not in ("", lead)) + [f"- {block.text}" if block.is_item else block.text]
        lead, whole = block.lead, "\n".join(lines)
        for start in range(0, len(whole), _LONGEST_BLOCK):
            piece = whole[start : start + _LONGEST_BLOCK]
            if part.text and len(part.text) + len(piece) > _PASSAGE_CHARACTERS:
                yield part
                part = Passage("", ())
            part = Passage(f"{part.text}\n{piece}", (*part.blocks, block))
    if part.text:
        yield part


def _is_content(name: str) -> bool:
    return not _HOUSEKEEPING.fullmatch(name)


def _if_read(found: re.Match[str]) -> str:
    is_code = found["code"] or (found["fence"] and found["language"].lower() not in _NOT_TEXT)
    return found[0] if is_code else blanked(found)


def _caption(picture: re.Match[str]) -> str:
    """A caption of one word is a file's name or a placeholder."""
    caption = picture["caption"] or ""
    return (caption if " " in caption else "") + blanked(picture)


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
                held = replace(held, text=f"{held.text}\n{self._source(node).rstrip()}", last_line=_lines(node)[1])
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
        first, last = _lines(node)
        return Block(text, first + 1, last, tuple(filter(None, self._headings.values())))

    def _source(self, node: SyntaxTreeNode) -> str:
        return "\n".join(self._lines[slice(*_lines(node))])


def _lines(node: SyntaxTreeNode) -> tuple[int, int]:
    return node.map or (0, 0)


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


def tidy(text: str) -> str:
    """With plain line ends and spaces, however the file was saved."""
    return (
        text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ").replace("\0", "\ufffd")
    )


def blanked(found: re.Match[str]) -> str:
    """Keeps the line numbers of what follows."""
    return "\n" * found[0].count("\n")
