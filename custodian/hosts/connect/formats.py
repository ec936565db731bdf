"""Our entries in a host's JSON, TOML and YAML. All else in a file stays, comments included."""

import json
import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

Json = dict[str, Any]

NAME = "custodian"
_OUR_COMMAND = re.compile(r"\bhook \w+ --host (?:claude-code|codex) --agent ")
# A table of ours, with its sub-tables, up to the next line that starts a table or a comment.
_OUR_TABLE = re.compile(rf'^\n?\[mcp_servers\."?{NAME}"?(?:\.[^\]\n]+)?\].*\n?(?:[^\[#\s].*\n?|[ \t\]].*\n?)*', re.M)
_MEMORY_BLOCK = re.compile(r"^memory:[ \t]*(?:#.*|\r)?(?:\n|\Z)(?P<body>(?:[ \t#\r].*\n?|\n)*)", re.M)
_OUR_PROVIDER = re.compile(
    rf"^(?P<indent>[ \t]+)provider: {NAME}(?:  # was: (?P<was>[^\r\n]*))?(?P<end>\r?\n|\Z)", re.M
)


def edit_json(text: str, change: Callable[[Json], None]) -> str:
    settings = json.loads(text.removeprefix("\ufeff").strip() or "{}")
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    before = json.dumps(settings)
    change(settings)
    if json.dumps(settings) == before:
        return text
    indent = re.search(r"^[ \t]+(?=\")", text, re.M)
    return json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"


def set_hooks(settings: Json, ours: Mapping[str, Json]) -> None:
    """Make `ours`, a group for each event, our only hooks."""
    if not ours and not hook_commands(settings):
        return
    events = _section(settings, "hooks")
    for event in dict.fromkeys([*events, *ours]):
        groups = events.get(event, [])
        if not isinstance(groups, list):
            raise ValueError(f"hooks.{event} is not a list")
        if event in ours and [group for group in groups if _our_hooks(group)] == [ours[event]]:
            continue
        kept = [group for group in map(_less_ours, groups) if group is not None]
        events[event] = kept + ([ours[event]] if event in ours else [])
        if groups and not events[event]:
            del events[event]
    if not events:
        del settings["hooks"]


def hook_commands(settings: Json) -> dict[str, str]:
    """Our command for each event."""
    events = _section(dict(settings), "hooks")
    listed = {event: groups for event, groups in events.items() if isinstance(groups, list)}
    return {event: hook["command"] for event in listed for group in listed[event] for hook in _our_hooks(group)}


def set_server(settings: Json, server: Json | None) -> None:
    if server:
        _section(settings, "mcpServers")[NAME] = server
    elif "mcpServers" in settings:
        _section(settings, "mcpServers").pop(NAME, None)


def with_toml_server(text: str, server: Json | None) -> str:
    settings = tomllib.loads(text)
    servers = _section(settings, "mcp_servers")
    if servers.get(NAME) == server:
        return text
    edited = _OUR_TABLE.sub("", text)
    servers.pop(NAME, None)
    if server:
        servers[NAME] = server
        lines = "".join(f"{key} = {_toml(value)}\n" for key, value in server.items())
        edited += ("\n" if edited.endswith("\n") else "\n\n" if edited else "") + f"[mcp_servers.{NAME}]\n{lines}"
    # The standard library writes no TOML, so the text was edited. Reading it back proves that nothing else moved.
    try:
        as_meant = {"mcp_servers": {}} | tomllib.loads(edited) == settings
    except ValueError:
        as_meant = False
    if not as_meant:
        raise ValueError("write its mcp_servers as one [mcp_servers.NAME] table each")
    return edited


def with_provider(text: str) -> str:
    """Hermes's config.yaml with memory.provider set. The provider before is noted on the line, for undoing."""
    if not (block := _MEMORY_BLOCK.search(text)):
        if re.search(r"""^["']?memory["']?\s*:|\A\s*\{""", text, re.M):
            raise ValueError("write memory: on a line of its own, with its settings indented below it")
        return text + ("\n" if text and not text.endswith("\n") else "") + f"memory:\n  provider: {NAME}\n"
    body = block["body"]
    indent = found[1] if (found := re.search(r"^([ \t]+)[^#\s]", body, re.M)) else "  "
    if not (line := re.search(rf"^{indent}provider:[ \t]*([^\r\n]*)", body, re.M)):
        body = f"{indent}provider: {NAME}\n{body}"
    elif line[1].partition("#")[0].strip(" \"'") != NAME:
        body = f"{body[: line.start()]}{indent}provider: {NAME}  # was: {line[1]}{body[line.end() :]}"
    return text[: block.start("body")].removesuffix("\n") + "\n" + body + text[block.end("body") :]


def without_provider(text: str) -> str:
    def restored(line: re.Match[str]) -> str:
        return "" if line["was"] is None else f"{line['indent']}provider: {line['was']}{line['end']}"

    if not (block := _MEMORY_BLOCK.search(text)):
        return text
    body = _OUR_PROVIDER.sub(restored, block["body"])
    emptied = body != block["body"] and not re.search(r"^[ \t]+[^#\s]", body, re.M)
    return text[: block.start() if emptied else block.start("body")] + body + text[block.end() :]


def memory_setting(text: str, name: str) -> str | None:
    """A plain value from the memory block of Hermes's config.yaml."""
    block = _MEMORY_BLOCK.search(text)
    found = re.search(rf"^[ \t]+{name}:[ \t]*[\"']?([\w-]+)", block["body"], re.M) if block else None
    return found[1] if found else None


def _section(settings: Json, name: str) -> Json:
    section = settings.setdefault(name, {})
    if not isinstance(section, dict):
        raise ValueError(f"{name} is not an object")
    return section


def _our_hooks(group: Any) -> list[Json]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    listed = hooks if isinstance(hooks, list) else []
    return [hook for hook in listed if isinstance(hook, dict) and _OUR_COMMAND.search(str(hook.get("command")))]


def _less_ours(group: Any) -> Any:
    if not (ours := _our_hooks(group)):
        return group
    theirs = [hook for hook in group["hooks"] if hook not in ours]
    return {**group, "hooks": theirs} if theirs else None


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(part)}" for key, part in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
