"""Writes the one-file client: the modules that the hooks run anyway, in an archive that Python can execute."""

import ast
import importlib.util
import io
import marshal
import zipfile
from collections.abc import Iterator
from pathlib import Path

from custodian.files import shipped
from custodian.hosts.known import NAMES, module_of

_ENTRY = "custodian.hosts.portable"
_ROOT = Path(__file__).parents[2]
# Only a machine with the home needs these. They are imported late, on paths that the one-file client never takes.
_LEFT_OUT = ("custodian.client.local", "custodian.domain.receipt")
_MAIN = f"""import sys

if sys.version_info < (3, 11):
    sys.stderr.write("Custodian's client needs Python 3.11 or later.\\n")
    sys.exit(0 if sys.argv[1:2] == ["hook"] else 1)

from {_ENTRY} import main

main()
"""
# These are the flags of bytecode that is not compared with its source (PEP 552).
_UNCHECKED = (1).to_bytes(4, "little")
# `connect` copies these into the hosts.
_PLUGINS = ("hosts/hook.mjs", "hosts/hermes/*.py", "hosts/opencode/*", "hosts/openclaw/*")


def bundle() -> bytes:
    content = io.BytesIO()
    content.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:

        def add(name: str, source: bytes | str) -> None:
            archive.writestr(zipfile.ZipInfo(name), source, zipfile.ZIP_DEFLATED)

        add("__main__.py", _MAIN)
        for path in sorted(path for pattern in _PLUGINS for path in shipped("ops").glob(pattern)):
            add(f"ops/{path.relative_to(shipped('ops')).as_posix()}", path.read_bytes())
        for path in sorted(_needed()):
            name, source = path.relative_to(_ROOT).as_posix(), path.read_bytes()
            add(name, source)
            add(f"{name}c", _compiled(name, source))
    return content.getvalue()


def _compiled(name: str, source: bytes) -> bytes:
    """Python caches nothing for an archive, so each hook would compile it anew. Another version ignores these."""
    code = compile(source, name, "exec", dont_inherit=True)
    return importlib.util.MAGIC_NUMBER + _UNCHECKED + importlib.util.source_hash(source) + marshal.dumps(code)


def _needed() -> set[Path]:
    found: set[Path] = set()
    waiting = [_ENTRY, *map(module_of, NAMES)]
    while waiting:
        name = waiting.pop()
        place = _ROOT.joinpath(*name.split("."))
        path = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
        if name and name not in _LEFT_OUT and path.is_file() and path not in found:
            found.add(path)
            waiting += [name.rpartition(".")[0], *_imports(ast.parse(path.read_bytes()))]
    return found


def _imports(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.ImportFrom) and node.module and node.module.split(".")[0] == "custodian":
        yield node.module
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child)
