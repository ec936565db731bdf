"""Transcripts as Claude Code writes them, and a hook that reads them."""

import json
from pathlib import Path

from custodian.hosts.capture.collect import capture
from custodian.hosts.project import local_scope


def said(role, content, at="2026-03-04T09:00:00Z", **more):
    return {"type": role, "sessionId": "s1", "timestamp": at, "message": {"role": role, "content": content}, **more}


def tool(output="ok", failed=False):
    """A call and its result."""
    result = {"type": "tool_result", "content": output, "is_error": failed}
    return [said("assistant", [{"type": "tool_use", "name": "Bash", "input": {}}]), said("user", [result])]


class Host:
    def __init__(self, folder: Path, session="s1", name="claude-code"):
        self.name = name
        self.folder, self.session, self.path = folder, session, folder / f"{session}.jsonl"

    def write(self, *entries):
        with self.path.open("a") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in entries)

    def hook(self, event="Stop", commit=True, **more):
        payload = {"session_id": self.session, "transcript_path": str(self.path), "cwd": str(self.folder), **more}
        names = {"host": self.name, "agent": self.name, "machine": "desk"}
        found = capture(
            event, payload, **names, scope=lambda: local_scope(payload["cwd"]), state_folder=self.folder / "state"
        )
        if commit:
            found.commit()
        return found

    def texts(self, *event, **more):
        return [submission["text"] for submission in self.hook(*event, **more)]
