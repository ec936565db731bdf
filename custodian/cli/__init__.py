"""The `custodian` command. Each group of commands has a file, imported only when one of its commands runs."""

import io
import os
import sys

# The groups stand in the order of --help. Each module has a Typer `app` with these commands.
GROUPS = {
    "running": ("Running", ["init", "run"]),
    "submit": ("In and out", ["submit"]),
    "transfer": ("In and out", ["import", "export"]),
    "search": ("Reading", ["search", "ask"]),
    "reading": ("Reading", ["list", "show", "history", "log"]),
    "entities": ("Reading", ["entities"]),
    "agents": ("Agents", ["context", "check", "connect", "mcp", "hook", "token"]),
    "review": ("The owner's", ["review", "ui"]),
    "approvals": ("The owner's", ["waiting", "approve", "decline"]),
    "owner": ("The owner's", ["undo", "forget", "restore"]),
    "purge": ("The owner's", ["purge"]),
    "upkeep": ("Upkeep", ["health", "job", "backup", "service"]),
    "questions": ("Upkeep", ["question"]),
    "integrity": ("Upkeep", ["verify", "reindex"]),
    "exam": ("Upkeep", ["exam"]),
}


def main() -> None:
    _use_unicode()
    words = _take_home(sys.argv[1:])
    if words[:1] == ["hook"] and "--help" not in words:
        # A hook bypasses Typer, which starts too slowly, and whose exit code 2 would erase the user's prompt.
        from custodian.hosts.hooks import run_hook

        run_hook(words[1:])
        return
    if words[:1] == ["mcp"]:
        # The MCP server bypasses Typer too, because a host waits only a moment for its first answer.
        from custodian.servers.mcp import stdio

        if stdio.run(words[1:]):
            return
    from custodian.cli.app import run

    run(words)


def _use_unicode() -> None:
    """In an ASCII locale, start again in Python's UTF-8 mode, which also covers arguments and the names of files."""
    if sys.getfilesystemencoding() == "ascii" and not sys.flags.utf8_mode:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Any other locale keeps its encoding, and a character that it lacks is printed as an escape.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _take_home(words: list[str]) -> list[str]:
    """Move --home, wherever it stands, into the environment, where child processes find it too."""
    rest: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            return [*rest, word, *remaining]
        if word.partition("=")[0] == "--home" and (path := word.partition("=")[2] or next(remaining, "")):
            os.environ["CUSTODIAN_HOME"] = path
            os.environ.pop("CUSTODIAN_URL", None)
        else:
            rest.append(word)
    return rest
