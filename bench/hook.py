"""What a hook costs its host, process start included, and what the prompt hook injects, and how soon MCP answers.

python -m bench.hook [--records 5000] [--runs 40]
"""

import argparse
import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path
from statistics import mean

from bench import corpus, harness
from bench.harness import COMMAND, Json

# The limits for what is injected were set on questions.jsonl. These cases were written afterwards.
CASES = [json.loads(line) for line in Path(__file__).with_name("prompts.jsonl").read_text("utf-8").splitlines()]
PROMPT = "UserPromptSubmit"
_HEADER = ("hook", "median ms", "95th percentile", "CPU ms, hook", "CPU ms, daemon")
BEFORE = "Thanks, the last change looks right. I had a long day, so keep the explanation brief."
AFTER = "When you are done, list the files that you touched."
FORMS: dict[str, Callable[[Json], str]] = {
    "an instruction": lambda case: case["prompt"],
    "an instruction among three other sentences": lambda case: f"{BEFORE} {case['prompt']} {AFTER}",
    "an unrelated instruction": lambda case: case["unrelated"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=40)
    options = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    with harness.scratch_home() as home:
        local = {**os.environ, "CUSTODIAN_HOME": str(home), "XDG_STATE_HOME": str(home.parent / "state")}
        # The code is compiled first, as it is in an installed package.
        local.pop("PYTHONDONTWRITEBYTECODE", None)
        client = str(home.parent / "custodian.pyz")
        token = _run([COMMAND, "token", "add", "laptop"], local).strip()
        _run([COMMAND, "token", "client", client], local)
        remote = {**local, "CUSTODIAN_URL": f"http://127.0.0.1:{port}", "CUSTODIAN_TOKEN": token}
        with harness.daemon(home, http_port=port) as running:
            now = datetime.now().astimezone()
            facts = running.feed([harness.submission(case["fact"], now) for case in CASES])
            # They are sent as documents, which are not judged. The hook's time depends on how many there are, not on
            # their kind.
            running.feed([item | {"kind": "document"} for item, _ in corpus.items(options.records, seed=1)])
            _relevance(running, [fact["record_id"] for fact in facts])
            timer = Timer(options.runs, running.process.pid)
            rows = [("Python starting, for comparison", *timer.time([sys.executable, "-c", ""], local))]
            rows += timer.events("daemon up", [COMMAND], local)
            rows += timer.events("one-file client, loopback", [sys.executable, client], remote)
            greeted = Timer(options.runs).greeting([COMMAND, "mcp"], local)
        harness.table(_HEADER, [*rows, ("mcp: greeting and list of tools", *greeted)])
        down = Timer(max(options.runs // 4, 1)).time([COMMAND, "hook", PROMPT], local, FORMS["an instruction"])
    harness.table(_HEADER, [("a prompt; daemon down", *down)])


def _relevance(running: harness.Daemon, record_ids: list[str]) -> None:
    rows = []
    for name, form in FORMS.items():
        given = [running.client.context(form(case)) for case in CASES]
        found = [record_id in text for record_id, text in zip(record_ids, given, strict=True)]
        others = [text.count("\n- ") - hit for text, hit in zip(given, found, strict=True)]
        rows.append((name, len(CASES), sum(found), float(mean(others))))
    harness.table(("prompt", "cases", "the case's fact is injected", "other notes per prompt"), rows)


@dataclass(frozen=True)
class Timer:
    """CPU time stays comparable on a busy machine. The daemon's includes taking in what the hook captured."""

    runs: int
    daemon: int | None = None

    def events(self, where: str, program: list[str], env: dict[str, str]) -> list[tuple[object, ...]]:
        events = [
            ("SessionStart", "SessionStart", None),
            ("a prompt", PROMPT, FORMS["an instruction"]),
            ("a prompt of four sentences", PROMPT, FORMS["an instruction among three other sentences"]),
            ("PreToolUse", "PreToolUse", None),
            ("Stop", "Stop", None),
        ]
        return [(f"{name}; {where}", *self.time([*program, "hook", event], env, form)) for name, event, form in events]

    def time(self, words: list[str], env: dict[str, str], form: Callable[[Json], str] | None = None) -> list[int]:
        def payload(case: Json) -> str:
            # Each run is a new conversation, since a note is given only once in one.
            said = (
                {"prompt": form(case)} if form else {"last_assistant_message": case["fact"]} if "Stop" in words else {}
            )
            return json.dumps(
                {"session_id": case["prompt"], "tool_name": "Bash", "tool_input": {"command": "git push"}, **said}
            )

        return self._measure(words, env, payload)

    def greeting(self, words: list[str], env: dict[str, str]) -> list[int]:
        """Time the server from the start of its process to its end, which comes as soon as it has answered."""
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        messages = [{"id": 1, "method": "initialize", "params": hello}, {"id": 2, "method": "tools/list"}]
        sent = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
        if "search_conversations" not in _run(words, env, sent):
            sys.exit("The MCP server did not list its tools.")
        return self._measure(words, env, lambda _: sent)

    def _measure(self, words: list[str], env: dict[str, str], payload: Callable[[Json], str]) -> list[int]:
        _run(words, env, payload(CASES[-1]))
        before = self._cpu_seconds()
        times = harness.milliseconds(lambda sent: _run(words, env, sent), map(payload, islice(cycle(CASES), self.runs)))
        used = [1000 * (now - then) / self.runs for now, then in zip(self._cpu_seconds(), before, strict=True)]
        return [round(figure) for figure in (*times, *used)]

    def _cpu_seconds(self) -> tuple[float, float]:
        """Return the CPU time of the hooks that have ended, and of the daemon. This works only on Linux."""
        ticks = Path(f"/proc/{self.daemon}/stat").read_text().rpartition(")")[2].split()[11:13] if self.daemon else []
        own = os.times()
        return own.children_user + own.children_system, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def _run(words: list[str], env: dict[str, str], stdin: str = "") -> str:
    done = subprocess.run(words, env=env, input=stdin, capture_output=True, text=True, check=True)
    # A hook that fails exits with 0 too, and sooner.
    if "hook" in words and done.stderr:
        sys.exit(done.stderr)
    return done.stdout


if __name__ == "__main__":
    main()
