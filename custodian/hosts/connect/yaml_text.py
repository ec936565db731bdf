"""Our entries in Hermes's config.yaml. The standard library reads no YAML, so only plain block style is understood."""

import re

from custodian.hosts.connect.wiring import NAME

_OUR_PROVIDER = rf"(?m)^(?P<indent>[ \t]+)provider: {NAME}(?:  # was: (?P<was>[^\r\n]*))?(?P<end>\r?\n|\Z)"


def memory_setting(text: str, name: str) -> str | None:
    """Return a plain value from the memory block."""
    block = _block(text, "memory")
    found = re.search(rf"^[ \t]+{name}:[ \t]*[\"']?([\w-]+)", block["body"], re.M) if block else None
    return found[1] if found else None


def with_provider(text: str) -> str:
    """Return the text with memory.provider set.

    The earlier provider is noted on the line, so that this can be undone.
    """
    body, indent = _body(text, "memory")
    if not (line := re.search(rf"^{indent}provider:[ \t]*([^\r\n]*)", body, re.M)):
        body = f"{indent}provider: {NAME}\n{body}"
    elif line[1].partition("#")[0].strip(" \"'") != NAME:
        body = f"{body[: line.start()]}{indent}provider: {NAME}  # was: {line[1]}{body[line.end() :]}"
    return _with_body(text, "memory", body)


def without_provider(text: str) -> str:
    def restored(line: re.Match[str]) -> str:
        return "" if line["was"] is None else f"{line['indent']}provider: {line['was']}{line['end']}"

    block = _block(text, "memory")
    return _with_body(text, "memory", re.sub(_OUR_PROVIDER, restored, block["body"])) if block else text


def items(text: str, section: str, key: str) -> list[str]:
    """Return the names in a list, whether it stands in brackets or has a line for each."""
    found = _block(text, section) and _list(*_body(text, section), key)
    return re.findall(r"\w[\w./@-]*", re.sub("#.*", "", f"{found['inline'] or ''} {found['lines']}")) if found else []


def with_item(text: str, section: str, key: str, item: str) -> str:
    if item in items(text, section, key):
        return text
    body, indent = _body(text, section)
    if not (found := _list(body, indent, key)):
        if re.search(rf"^{indent}[\"']?{key}\b", body, re.M):
            raise ValueError(f"write {section}.{key} as a list, with one name a line")
        return _with_body(text, section, f"{indent}{key}:\n{indent}  - {item}\n{body}")
    if found["inline"] is not None:
        place, new = found.start("inline"), f"{item}, " if found["inline"].strip() else item
    else:
        dash = re.search(r"^[ \t]+-", found["lines"], re.M)
        place, new = found.start("lines"), f"{dash[0] if dash else f'{indent}  -'} {item}\n"
        new = new if body[:place].endswith("\n") else f"\n{new}"
    return _with_body(text, section, body[:place] + new + body[place:])


def without_item(text: str, section: str, key: str, item: str) -> str:
    if item not in (listed := items(text, section, key)):
        return text
    body, indent = _body(text, section)
    found = _list(body, indent, key)
    assert found
    name = rf"[\"']?{re.escape(item)}[\"']?(?![\w-])"
    if found["inline"] is not None:
        left = re.sub(rf"{name}, ?|,? ?{name}", "", found[0], count=1)
    else:
        left = re.sub(rf"(?m)^[ \t]+- *{name}.*\n?", "", found[0]) if listed != [item] else ""
    return _with_body(text, section, body[: found.start()] + left + body[found.end() :])


def _block(text: str, name: str) -> re.Match[str] | None:
    heading = rf"(?:^|(?<=\ufeff)){name}:(?P<empty>[ \t]*\{{\}})?[ \t]*(?:#.*|\r)?(?:\n|\Z)"
    return re.search(rf"{heading}(?P<body>(?:[ \t#\r].*\n?|\n)*)", text, re.M)


def _body(text: str, name: str) -> tuple[str, str]:
    """Return the lines under a top-level key, and their indent."""
    if not (block := _block(text, name)) and re.search(rf"""^["']?{name}["']?\s*:|\A\s*\{{""", text, re.M):
        raise ValueError(f"write {name}: on a line of its own, with its settings indented below it")
    body = block["body"] if block else ""
    if re.search(r"\r(?!\n)", text):
        raise ValueError("a line ends in a carriage return alone. Save the file with Unix or Windows line ends")
    if re.search(r"(?m)^ *\t[ \t]*[^#\s]", body):
        raise ValueError(f"a line under {name}: is indented with a tab, which YAML forbids. Use spaces")
    return body, found[1] if (found := re.search(r"^([ \t]+)[^#\s]", body, re.M)) else "  "


def _with_body(text: str, name: str, body: str) -> str:
    """A block that this leaves without settings goes too."""
    if not (block := _block(text, name)):
        return text + ("\n" if text and not text.endswith("\n") else "") + f"{name}:\n{body}"
    if body == block["body"]:
        return text
    heading = f"{name}:" if block["empty"] else text[block.start() : block.start("body")].removesuffix("\n")
    has_settings = re.search(r"^[ \t]+[^#\s]", body, re.M)
    return text[: block.start()] + (f"{heading}\n" if has_settings else "") + body + text[block.end() :]


def _list(body: str, indent: str, key: str) -> re.Match[str] | None:
    heading = rf"^{indent}{key}:[ \t]*(?:\[(?P<inline>[^\]\n]*)\])?[ \t]*(?:#.*|\r)?(?:\n|\Z)"
    return re.search(rf"{heading}(?P<lines>(?:(?:[ \t]*(?:#.*|\r)?\n)*{indent}[ \t]*-.*\n?)*)", body, re.M)
