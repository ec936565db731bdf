"""The settings that a user has in each host before Custodian is connected."""

import json

from custodian.hosts.known import connectable

KEY = "sk-ant-" + "api03-" + "a1B2" * 12
THEIR_HOOKS = json.dumps(
    {"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
)
THEIRS = {
    ".claude/settings.json": THEIR_HOOKS,
    ".claude.json": json.dumps({"mcpServers": {"mail": {"command": "mail", "env": {"KEY": KEY}}}}, indent="\t"),
    ".codex/hooks.json": THEIR_HOOKS,
    ".codex/config.toml": '# mine\nmodel = "o9"\n\n[mcp_servers.mail]\ncommand = "mail"',
    ".hermes/config.yaml": "model: big # mine\nmemory:\n    provider: 'honcho'\n    user_char_limit: 400\ntools: []\n",
    ".gemini/settings.json": '{\n  // mine\n  "ui": {"theme": "dark"} /* and this */\n}\n',
    ".config/opencode/opencode.jsonc": '{\n  // mine\n  "model": "big",\n}\n',
    ".openclaw/openclaw.json": "{\n  // mine\n  plugins: { allow: ['voice'], },\n}\n",
}


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {str(path.relative_to(folder)): path.read_text() for path in found}


def trust_codex(user):
    """As Codex saves it. `make test-hosts` holds these hashes to the ones that Codex itself reports."""
    with (user / ".codex/config.toml").open("a") as config:
        for key, expected in connectable("codex")._hashes().items():
            config.write(f'\n[hooks.state."{key}"]\ntrusted_hash = "{expected}"\n')
