"""How each host is pointed at the scripted model and run without a terminal."""

import json
import secrets
import socket
import subprocess
import sys
from contextlib import contextmanager

from tests.hosts.real import install
from tests.hosts.real.model import Call
from tests.support.processes import ROOT

KEY = "dummy-key"
_SECONDS = 300


class Driver:
    name: str
    # What the tool that searches memory is called in a request.
    search_tool: str
    # The file that holds its settings.
    settings: str

    def __init__(self, user, project, model):
        """`user` is the scratch HOME, and `project` the repository in which the host works."""
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "Hosts run only under `make test-hosts`."
        self.user, self.project, self.model = user, project, model
        (user / "tmp").mkdir(parents=True, exist_ok=True)
        self.environment = {
            "HOME": str(user),
            "PATH": f"{install.node_folder()}:/usr/bin:/bin",
            "TMPDIR": str(user / "tmp"),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
        }
        self.environment |= self.set_up()

    def say(self, prompt, *steps, resume=False, options=(), heard=None):
        """Run one prompt, which the model answers with the steps. Returns the requests that the model got.

        `heard` is what reaches the model, if not the prompt's own words.
        """
        heard = heard or prompt.partition(" <private>")[0]
        self.model.script(heard, *steps)
        done = self.run(install.program(self.name), *self.words(prompt, resume), *options)
        assert done.returncode == 0 and self.model.requests(heard), done.stdout + done.stderr
        return self.model.requests(heard)

    @contextmanager
    def attended(self):
        """Prompts count as typed by the owner, although the host runs without a terminal."""
        self.environment["CUSTODIAN_AUTOMATED"] = "false"
        try:
            yield
        finally:
            del self.environment["CUSTODIAN_AUTOMATED"]

    def offers_tools(self, request):
        return self.search_tool in json.dumps(json.loads(request)["tools"])

    def custodian(self, *words):
        return self.run(sys.executable, "-m", "custodian", *words, cwd=ROOT)

    def run(self, *words, cwd=None):
        place = {"cwd": cwd or self.project, "env": self.environment, "stdin": subprocess.DEVNULL}
        return subprocess.run(words, **place, capture_output=True, text=True, timeout=_SECONDS)

    def write(self, name, content):
        path = self.user / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def trust(self):
        """Do what the owner does in the host after connecting."""


class ClaudeCode(Driver):
    name, search_tool = "claude-code", "mcp__custodian__search"
    settings = ".claude/settings.json"

    def set_up(self):
        self.write(self.settings, {"permissions": {"allow": ["Bash"]}})
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        return {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": KEY, **dict.fromkeys(quiet, "1")}

    def words(self, prompt, resume):
        return ["-p", prompt, "--permission-mode", "manual", *["--continue"] * resume]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def search(self, query):
        return Call(self.search_tool, {"query": query})

    def delegate(self, task):
        return Call("Agent", {"description": "Survey", "prompt": task, "subagent_type": "general-purpose"})


class Codex(Driver):
    name, search_tool = "codex", "mcp__custodian"
    settings = ".codex/config.toml"

    def set_up(self):
        self.write(
            self.settings,
            f"""model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"

[model_providers.mock]
name = "mock"
base_url = "{self.model.url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[analytics]
enabled = false

[features]
daemon_auto_start = false
daemon_updates = false
plugins = false
apps = false
""",
        )
        return {"MOCK_KEY": KEY}

    def words(self, prompt, resume):
        return ["exec", *["resume", "--last"] * resume, prompt]

    def shell(self, command):
        return Call("exec_command", {"cmd": command})

    def search(self, query):
        return Call("search", {"query": query}, self.search_tool)

    def delegate(self, task):
        return Call("spawn_agent", {"message": task}, "multi_agent_v1")

    def trust(self):
        """Save the hashes that Codex itself reports for the hooks, as its /hooks dialog does."""
        with (self.user / self.settings).open("a") as config:
            for hook in self.hooks():
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def hooks(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([install.program(self.name), "app-server"], env=self.environment, **pipes) as server:
            asked = [("initialize", {"clientInfo": {"name": "test", "version": "1"}}), ("hooks/list", {})]
            for number, (method, params) in enumerate(asked):
                print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
                reply = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == number)
        return reply["result"]["data"][0]["hooks"]


class Hermes(Driver):
    name, search_tool = "hermes", "custodian_search"
    settings = ".hermes/config.yaml"

    def set_up(self):
        self.write(
            self.settings,
            f"""model:
  default: mock-model
  provider: custom
  base_url: {self.model.url}/v1
  api_key: {KEY}
  context_length: 200000
security:
  tirith_enabled: false
  allow_lazy_installs: false
""",
        )
        return {}

    def words(self, prompt, resume):
        return ["-z", prompt]

    def shell(self, command):
        return Call("terminal", {"command": command})

    def search(self, query):
        return Call(self.search_tool, {"query": query})


class Gemini(Driver):
    name, search_tool = "gemini", "mcp_custodian_search"
    settings = ".gemini/settings.json"

    def set_up(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"allowed": ["run_shell_command"]},
        }
        self.write(self.settings, settings)
        return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_CLI_NO_RELAUNCH": "true"}

    def words(self, prompt, resume):
        return ["-m", "gemini-2.5-flash", "-p", prompt, *["--resume", "latest"] * resume]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def search(self, query):
        return Call(self.search_tool, {"query": query})


class OpenCode(Driver):
    name, search_tool = "opencode", "custodian_search"
    settings = ".config/opencode/opencode.json"

    def set_up(self):
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock-model": {}}}
        settings = {"$schema": "https://opencode.ai/config.json", "model": "mock/mock-model", "share": "disabled"}
        self.write(self.settings, {**settings, "provider": {"mock": provider}})
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
        return {"npm_config_offline": "true", **{f"OPENCODE_DISABLE_{name}": "1" for name in off}}

    def words(self, prompt, resume):
        return ["run", *["--continue"] * resume, prompt]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def search(self, query):
        return Call(self.search_tool, {"query": query})

    def delegate(self, task):
        return Call("task", {"description": "Survey", "prompt": task, "subagent_type": "general"})


class OpenClaw(Driver):
    name, search_tool = "openclaw", "custodian__search"
    settings = ".openclaw/openclaw.json"

    def set_up(self):
        model = {"id": "mock-model", "name": "mock", "contextWindow": 200000, "maxTokens": 4096}
        provider = {"baseUrl": f"{self.model.url}/v1", "apiKey": KEY, "api": "openai-completions", "models": [model]}
        defaults = {"model": {"primary": "mock/mock-model"}, "workspace": str(self.project), "skipBootstrap": True}
        settings = {"models": {"providers": {"mock": provider}}, "agents": {"defaults": defaults}}
        self.write(self.settings, {"update": {"checkOnStart": False}, **settings})
        return {"OPENCLAW_NO_AUTO_UPDATE": "1", "OPENCLAW_DISABLE_BONJOUR": "1"}

    def words(self, prompt, resume):
        return ["agent", "--local", "--session-key", f"agent:main:{secrets.token_hex(4)}", "-m", prompt]

    def offers_tools(self, request):
        """OpenClaw puts all but its core tools behind a search, and the briefing is followed by their names."""
        return self.search_tool in request

    def shell(self, command):
        return Call("exec", {"command": command})

    def search(self, query):
        return Call("tool_call", {"id": self.search_tool, "args": {"query": query}})


DRIVERS = {driver.name: driver for driver in (ClaudeCode, Codex, Hermes, Gemini, OpenCode, OpenClaw)}
