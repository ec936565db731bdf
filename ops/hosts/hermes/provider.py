"""Custodian as Hermes's memory provider. `custodian connect hermes` copies this file into Hermes's plugins.

It runs Custodian's hook as a process, so Hermes's own environment needs no package, and no failure reaches Hermes.
"""

import json
import logging
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from agent.memory_provider import MemoryProvider

CONNECTION = Path(__file__).with_name("connection.json")
# Hermes gives prefetch 8 seconds. The hook ends itself before the other limit.
PREFETCH_SECONDS, SECONDS = 7, 15
NOT_A_CONVERSATION = ("cron", "subagent", "flush")
RECORD_ID = re.compile(r"\s*\[(r_[0-9a-f]+)\]\s*$")
# The options with which a script gives Hermes one prompt.
ONE_SHOT = ("-z", "--oneshot", "-q", "--query")
DIRECT_CHATS = (None, "", "dm", "private", "direct")
# The plugin beside this one knows a guest's request by these words.
FOR_GUESTS = "The owner's shared memory is not available in this chat."
SEPARATOR = "\n§\n"
MOST_MESSAGES = 400

log = logging.getLogger(__name__)


def _tool(name, description, required, **properties):
    described = {key: {"type": "string", **value} for key, value in properties.items()}
    parameters = {"type": "object", "properties": described, "required": [required]}
    return {"name": f"custodian_{name}", "description": description, "parameters": parameters}


READING = [
    _tool("search", "Search the memory that all the user's agents share. Returns dated notes.", "query", query={}),
    _tool(
        "check",
        "Ask whether the user's rules permit an action, before publishing, sending, spending, deploying or deleting.",
        "action",
        action={},
    ),
]
WRITING = [
    _tool(
        "remember",
        "Store one lasting, self-contained statement in the shared memory, or correct a record. Returns the decision.",
        "text",
        text={},
        kind={"enum": ["fact", "profile", "experience", "rule", "task", "event"]},
        basis={"enum": ["stated", "implied", "inferred"], "description": "stated: the user said so"},
        replaces={"description": "The id (r_...) of the record that this corrects."},
    ),
    _tool("retract", "Withdraw a record that is not true and has no replacement.", "id", id={}),
]


def _who_speaks(context):
    user, key = context.get("user_id"), str(context.get("gateway_session_key") or "")
    group = context.get("chat_type") not in DIRECT_CHATS
    # Hermes names a shared thread's first speaker only. A session of one person has that person in its key.
    shared = group and key and not key.endswith((f":{user}", f":{context.get('user_id_alt')}"))
    return {"group": group, "speaker": f"{context.get('platform')}:{user}" if user and not shared else None}


def _working_folder():
    try:
        from agent.runtime_cwd import resolve_agent_cwd
    except ImportError:
        return str(Path.cwd())
    return str(resolve_agent_cwd())


class CustodianProvider(MemoryProvider):
    def __init__(self):
        self._session, self._home, self._briefing, self._who = "", "", "", {}
        self._scheduled = self._guest = False
        # Every entry that Hermes's files have held. When it removes one, it tells only a few of its words.
        self._entries = set()
        # One worker, so that turns arrive in order and Hermes never waits for them.
        self._later = ThreadPoolExecutor(max_workers=1, thread_name_prefix="custodian")

    @property
    def name(self):
        return "custodian"

    def is_available(self):
        return CONNECTION.exists() and Path(self._connection()["program"][0]).exists()

    def initialize(self, session_id, **context):
        self._home = str(context.get("hermes_home") or Path(__file__).parents[2])
        self._scheduled = context.get("agent_context") in NOT_A_CONVERSATION
        one_shot = any(word.partition("=")[0] in ONE_SHOT for word in sys.argv[1:])
        self._who = {"cwd": _working_folder(), "automated": self._scheduled or one_shot, **_who_speaks(context)}
        self._begin(session_id)

    def on_session_switch(self, new_session_id, **_):
        self._begin(new_session_id)

    def system_prompt_block(self, **_):
        return FOR_GUESTS if self._guest else self._briefing

    def prefetch(self, query, **context):
        self._entries |= self._in_files()
        reply = self._hook(
            "UserPromptSubmit", context.get("session_id") or self._session, PREFETCH_SECONDS, prompt=query
        )
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def sync_turn(self, user_content, assistant_content, **context):
        messages = [{"role": "user", "content": user_content}, {"role": "assistant", "content": assistant_content}]
        history = list(context.get("messages") or ())[-MOST_MESSAGES:]
        self._send_later("Stop", context.get("session_id"), messages=messages, history=history)

    def on_session_end(self, messages=None, **_):
        self._send_later("SessionEnd", messages=list(messages or ()))
        self._later.submit(self._fill_files)

    def on_memory_write(self, action, target, content, metadata=None, **_):
        """What Hermes writes in its own files, the other agents learn too."""
        held = self._in_files()
        if action == "remove":
            words = (metadata or {}).get("old_text") or content
            for entry in [entry for entry in self._entries - held if words and words in entry]:
                self._entries.discard(entry)
                self._send_later("HermesTool", tool="removed", arguments={"entry": entry})
        elif content:
            self._entries |= held | {content.strip()}
            # Hermes may have edited one of our entries. Judging finds the record that the new words replace.
            arguments = {"text": RECORD_ID.sub("", content), "kind": "profile" if target == "user" else "fact"}
            self._send_later("HermesTool", tool="remember", arguments=arguments, unasked=True)

    def get_tool_schemas(self):
        return [] if self._guest else READING + WRITING if self._writes() else READING

    def handle_tool_call(self, tool_name, args, **_):
        if tool_name not in [tool["name"] for tool in self.get_tool_schemas()]:
            return json.dumps({"error": FOR_GUESTS if self._guest else f"There is no tool {tool_name}."})
        reply = self._hook("HermesTool", self._session, tool=tool_name.removeprefix("custodian_"), arguments=args)
        if not reply or "systemMessage" in reply:
            reply = {"error": reply.get("systemMessage", "Custodian did not answer. Hermes's log says why.")}
        return json.dumps(reply, ensure_ascii=False)

    def shutdown(self):
        self._later.submit(lambda: None).result()

    def _begin(self, session_id):
        self._session = session_id
        self._entries |= self._in_files()
        reply = self._hook("SessionStart", session_id, PREFETCH_SECONDS)
        # In a group, a hook that gave no answer has vouched for nobody.
        self._guest = bool(reply.get("guest") or (self._who.get("group") and not reply.get("owner")))
        self._briefing = reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        self._later.submit(self._fill_files)

    def _fill_files(self):
        self._hook("HermesFiles", self._session, hermes_home=self._home)
        self._entries |= self._in_files()

    def _in_files(self):
        files = (Path(self._home, "memories", name) for name in ("MEMORY.md", "USER.md"))
        texts = (path.read_text("utf-8", "replace") for path in files if path.is_file())
        return {entry.strip() for text in texts for entry in text.split(SEPARATOR)}

    def _send_later(self, event, session_id=None, **payload):
        if self._writes() and not self._scheduled:
            self._later.submit(self._hook, event, session_id or self._session, **payload)

    def _hook(self, event, session_id, seconds=SECONDS, **payload):
        if self._guest and event != "SessionStart":
            return {}
        try:
            connection = self._connection()
            words = [*connection["program"], "hook", event, *connection["options"]]
            sent = json.dumps({"session_id": session_id, **self._who, **payload}, default=str)
            words += ["--read-only"] if self._scheduled else []
            done = subprocess.run(words, input=sent, capture_output=True, text=True, timeout=seconds, check=False)
            if done.stderr.strip():
                log.warning("%s", done.stderr.strip())
            return json.loads(done.stdout or "{}")
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            log.warning("Custodian's %s failed: %s", event, error)
            return {}

    def _writes(self):
        return "--read-only" not in self._connection()["options"]

    def _connection(self):
        return json.loads(CONNECTION.read_bytes())


def register(ctx):
    ctx.register_memory_provider(CustodianProvider())
