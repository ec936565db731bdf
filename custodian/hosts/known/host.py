"""What the rest of the code needs to know about a host. Each host's file fills in what differs."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from custodian.hosts.capture.steps import Entry, Step, chat_steps

if TYPE_CHECKING:
    from custodian.hosts.connect.edits import Edit
    from custodian.hosts.connect.wiring import Wiring

Json = dict[str, Any]

START, SUBAGENT_START, PROMPT, TOOL = "SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse"
STOP, COMPACT, END = "Stop", "PreCompact", "SessionEnd"


class Conversation(NamedTuple):
    """The conversation that an MCP call comes from, as far as the host tells."""

    session: str | None = None
    automated: bool = False


class Installed(NamedTuple):
    """What a host's own files say that it will run."""

    prompt_hook: list[str] | None
    # It has a command and its args, or a url and its headers.
    server: Json | None = None


class Host:
    """How a host talks to its hooks."""

    # Beyond this many characters, the host puts a preview and a file's path in the prompt instead of the text.
    context_limit: int | None = None
    # This says whether an injected note stays in the conversation, and the hook hears when that is compacted.
    keeps_notes = True

    def steps(self, entry: Entry) -> list[Step] | None:
        """Return what happened in an entry of the transcript, or None unless the entry's type is known."""
        return chat_steps(entry)

    def received(self, event: str, payload: Json) -> Json:
        """Return the host's payload in the documented form."""
        return payload

    def reply(self, event: str, reply: Json) -> Json:
        """Return the documented reply in the host's form."""
        return reply

    def can_ask(self) -> bool:
        """Return whether the guard can have the user asked in this run. If not, it stops the tool."""
        return True

    def is_unattended(self, payload: Entry) -> bool | None:
        """Return whether a script started this run. None where only the transcript can tell."""
        return payload["automated"] is True if "automated" in payload else None

    def run_of(self, meta: Entry) -> Conversation:
        """Return the conversation, from an MCP call's `_meta` or from the environment in which the host started the
        server.
        """
        return Conversation()


class Connectable(Host, ABC):
    """A host whose settings `connect` can edit."""

    name: str
    program: str
    # These are the variable that moves its folder, and where that lies otherwise.
    folder_variable: str
    usual_folder: str
    # This is what the owner does after connecting.
    next_step: str
    uses_mcp = True
    # This says whether other people can talk to it, through a messenger.
    has_guests = False

    @property
    def folder(self) -> Path:
        return Path(os.environ.get(self.folder_variable) or Path.home() / self.usual_folder).expanduser().absolute()

    @abstractmethod
    def edits(self, wiring: "Wiring") -> "list[Edit]": ...

    @abstractmethod
    def installed(self) -> Installed: ...

    @abstractmethod
    def history(self) -> list[Path]:
        """Return where it may keep memory files and past conversations that `custodian import` reads."""

    def wrote(self, entry: Entry) -> bool:
        """Return whether this entry shows a file to be one of its transcripts."""
        return False

    def session_of(self, path: Path, entries: Sequence[Entry]) -> tuple[str, str]:
        """Return the id of a transcript's session, and the folder that it worked in. Either may be empty."""
        return "", ""

    def obstacle(self) -> str | None:
        """Return why the host would skip hooks that are installed, and the way out."""
        return None

    def finish(self, wiring: "Wiring", *, undo: bool) -> None:
        """Do what is left once the edits are made."""
        return
