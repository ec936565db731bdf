"""The simple commands in a shell script, found by tree-sitter's grammar of bash."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
_WRITING = frozenset({">", ">>", ">|", "&>", "&>>", ">&", "<>"})
_NO_FILE = re.compile(r"\d+-?|-|/dev/(?:null|stdout|stderr|tty|fd/\d+)")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
# A substitution is read as a command of its own. Within a word, its beginning is enough to tell what it names.
_SUBSTITUTION_BYTES = 200
# In a here-document the parser's cost for a line is its length times its dollar signs. This much takes 0.1 s.
_MOST_PARSING_WORK = 50_000_000


@dataclass
class Command:
    """`words` are without their quotes. `given` is a here-document or here-string, and `writes` are redirections."""

    words: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    given: str | None = None
    is_piped_into: bool = False


def commands_in(script: str) -> list[Command]:
    """Return the commands in the order in which they are written, however deeply nested.

    What does not parse is also split roughly.
    """
    if sum(len(line) * line.count("$") for line in script.split("\n")) > _MOST_PARSING_WORK:
        return list(_roughly(script))
    source = script.encode(errors="replace")
    root = Parser(_BASH).parse(source).root_node
    found = list(_commands(root, source))
    if root.has_error:
        found += _roughly(_without_documents(root, source))
    return found


def _nodes(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


def _commands(root: Node, source: bytes) -> Iterator[Command]:
    redirects: dict[int, list[Node]] = defaultdict(list)
    for node in _nodes(root):
        if node.type == "redirected_statement":
            if last := _last_command(node):
                redirects[last.id] += node.children_by_field_name("redirect")
            else:
                yield _command(node.children_by_field_name("redirect"), source)
        elif node.type == "command":
            command = _command([*node.named_children, *redirects.pop(node.id, ())], source)
            before = source[max(node.start_byte - 80, 0) : node.start_byte].rstrip(b" \t\n\\").removesuffix(b"&")
            command.is_piped_into = before.endswith(b"|") and not before.endswith(b"||")
            yield command
        elif node.type == "heredoc_redirect":
            yield from _in_backticks(node, source)
        elif node.type in ("test_command", "declaration_command", "unset_command"):
            yield Command(["test" if node.type == "test_command" else "export"])


def _last_command(statement: Node) -> Node | None:
    """The grammar hangs a redirection on a whole pipeline or list, where the shell gives it to the last command."""
    node = statement.child_by_field_name("body")
    while node and node.type in ("pipeline", "list", "negated_command") and node.named_children:
        node = node.named_children[-1]
    return node if node and node.type == "command" else None


def _command(parts: list[Node], source: bytes) -> Command:
    command = Command()
    for part in parts:
        if part.type == "file_redirect":
            # The grammar takes the arguments that follow a redirection for further destinations.
            target, *arguments = [_word(node, source) for node in part.children_by_field_name("destination")] or ["-"]
            command.words += arguments
            if any(child.type in _WRITING for child in part.children) and not _NO_FILE.fullmatch(target):
                command.writes.append(target)
        elif part.type == "heredoc_redirect":
            rest = _command(
                [*part.children_by_field_name("argument"), *part.children_by_field_name("redirect")], source
            )
            command.words += rest.words
            command.writes += rest.writes
            command.given = "".join(_text(node, source) for node in part.children if node.type == "heredoc_body")
        elif part.type == "herestring_redirect":
            command.given = " ".join(_word(node, source) for node in part.named_children)
        else:
            command.words.append(_word(part, source))
    return command


def _word(node: Node, source: bytes) -> str:
    if node.type in ("command_name", "concatenation"):
        return "".join(_word(child, source) for child in node.children)
    if node.type in _SUBSTITUTIONS:
        return _text(node, source, _SUBSTITUTION_BYTES)
    if node.type == "raw_string":
        return _text(node, source)[1:-1]
    if node.type == "ansi_c_string":
        return _text(node, source)[2:-1].replace("\\n", "\n")
    if node.type == "string":
        return re.sub(r'\\(["$`\\])', r"\1", _shortened(node, source)[1:].removesuffix('"'))
    return re.sub(r"\\(.)", r"\1", _shortened(node, source))


def _shortened(node: Node, source: bytes) -> str:
    """Return a node's text with only the beginning of each substitution, so that nested ones are not copied over and
    over.
    """
    pieces, position = [], node.start_byte
    for child in node.named_children:
        if child.type in _SUBSTITUTIONS and child.end_byte - child.start_byte > _SUBSTITUTION_BYTES:
            pieces.append(source[position : child.start_byte + _SUBSTITUTION_BYTES])
            position = child.end_byte
    return b"".join([*pieces, source[position : node.end_byte]]).decode(errors="replace")


def _text(node: Node, source: bytes, most: int | None = None) -> str:
    end = node.end_byte if most is None else min(node.end_byte, node.start_byte + most)
    return source[node.start_byte : end].decode(errors="replace")


def _in_backticks(document: Node, source: bytes) -> Iterator[Command]:
    """The shell runs these unless the document's delimiter is quoted. The grammar does not see them."""
    parts = {child.type: child for child in document.children}
    if {"heredoc_start", "heredoc_body"} <= parts.keys() and not set(_text(parts["heredoc_start"], source)) & {
        *"'\"\\"
    }:
        for code in re.findall(r"(?<!\\)`([^`]+)`", _text(parts["heredoc_body"], source)):
            yield from commands_in(code)


def _without_documents(root: Node, source: bytes) -> str:
    kept, position = [], 0
    for node in _nodes(root):
        if node.type == "heredoc_body" and node.start_byte >= position and node.next_sibling:
            kept.append(source[position : node.start_byte])
            position = node.end_byte
    return b"".join([*kept, source[position:]]).decode(errors="replace")


def _roughly(script: str) -> Iterator[Command]:
    """Split a script without regard to quotes and keywords, which may find too many commands, but never too few."""
    for piece in re.split(r"[;&|(){}`\n]+|\b(?:if|then|elif|else|do|while|until)\s", script.replace("\\\n", " ")):
        text, *targets = re.split(r"\d?>+", re.sub(r"""['"]""", "", piece))
        writes = [words[0] for words in map(str.split, targets) if words and not _NO_FILE.fullmatch(words[0])]
        if (text.split() or writes) and not text.lstrip().startswith("#"):
            yield Command(text.split(), writes)
