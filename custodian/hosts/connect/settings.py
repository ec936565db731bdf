"""Our entries in a host's JSON settings. All else in the file stays."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from custodian.domain.errors import CustodianError
from custodian.hosts.connect.edits import Edit, read
from custodian.hosts.connect.wiring import NEVER_BLOCK
from custodian.hosts.known.host import PROMPT

Json = dict[str, Any]
Modifier = Callable[[Json], None]
# These are the names that lead to a setting, from the top of the file.
Keys = Sequence[str]

_OUR_COMMAND = r"\bhook \w+ --host (?:claude-code|codex|gemini) --agent "


def edit(path: Path, add: Modifier, remove: Modifier, *, holds_token: bool = False) -> Edit:
    return Edit(path, partial(_changed, change=add), partial(_changed, change=remove), holds_token=holds_token)


def entry(path: Path, keys: Keys, value: Json, *, holds_token: bool = False) -> Edit:
    """Return the edit that makes one setting."""
    add, remove = partial(put, keys=keys, value=value), partial(put, keys=keys, value=None)
    return edit(path, add, remove, holds_token=holds_token)


def load(path: Path) -> Json:
    from custodian.hosts.connect import json_text

    try:
        return json_text.parse(read(path))
    except ValueError as error:
        raise CustodianError(f"{path} cannot be read: {error}. Nothing was changed.") from error


def get(settings: Json, keys: Keys) -> Any:
    found: Any = settings
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found


def put(settings: Json, keys: Keys, value: Any) -> None:
    """Set one value. None takes the setting out, and with it the sections that this leaves empty."""
    if value is None and get(settings, keys) is None:
        return
    first, *rest = keys
    if rest:
        put(_section(settings, first), rest, value)
    else:
        settings[first] = value
    if value is None and not settings[first]:
        del settings[first]


def include(settings: Json, keys: Keys, item: str) -> None:
    listed = get(settings, keys) or []
    if not isinstance(listed, list):
        raise ValueError(f"{'.'.join(keys)} is not a list")
    put(settings, keys, listed if item in listed else [*listed, item])


def exclude(settings: Json, keys: Keys, item: str) -> None:
    if isinstance(listed := get(settings, keys), list) and item in listed:
        put(settings, keys, [other for other in listed if other != item] or None)


def set_hooks(settings: Json, ours: Mapping[str, Json]) -> None:
    """Make `ours`, a group for each event, our only hooks."""
    if not ours and not hook_commands(settings):
        return
    events = _section(settings, "hooks")
    for event in dict.fromkeys([*hook_commands(settings), *ours]):
        groups = events.get(event, [])
        if not isinstance(groups, list):
            raise ValueError(f"hooks.{event} is not a list")
        if event in ours and [group for group in groups if _less_ours(group) != group] == [ours[event]]:
            continue
        kept = [group for group in map(_less_ours, groups) if group is not None]
        put(settings, ("hooks", event), kept + ([ours[event]] if event in ours else []) or None)


def our_hooks(settings: Json) -> Iterator[tuple[str, Json, Json, tuple[int, int]]]:
    """Yield each of our hooks with its event, its group, and the positions of both."""
    events = settings.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            yield from ((event, group, hook, (number, n)) for n, hook in enumerate(_hooks(group)) if _is_ours(hook))


def hook_commands(settings: Json) -> dict[str, str]:
    """Return our command for each event."""
    return {event: hook["command"] for event, _, hook, _ in our_hooks(settings)}


def prompt_hook(settings: Json, event: str = PROMPT) -> list[str] | None:
    command = hook_commands(settings).get(event)
    return shlex.split(command.removesuffix(NEVER_BLOCK)) if command else None


def plugin_hook(connection: Json) -> list[str] | None:
    """Return the command that a plugin runs for a prompt."""
    return [*connection["program"], "hook", PROMPT, *connection["options"]] if connection else None


def _changed(text: str, change: Modifier) -> str:
    from custodian.hosts.connect import json_text

    settings = json_text.parse(text)
    before = json.dumps(settings)
    change(settings)
    return text if json.dumps(settings) == before else json_text.rewritten(text, settings)


def _section(settings: Json, name: str) -> Json:
    section = settings.setdefault(name, {})
    if not isinstance(section, dict):
        raise ValueError(f"{name} is not an object")
    return section


def _hooks(group: Any) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and bool(re.search(_OUR_COMMAND, str(hook.get("command"))))


def _less_ours(group: Any) -> Any:
    theirs = [hook for hook in _hooks(group) if not _is_ours(hook)]
    if len(theirs) == len(_hooks(group)):
        return group
    return {**group, "hooks": theirs} if theirs else None
