"""Installs the hosts at pinned versions, each in a folder of its own. No copy that is on the machine is used."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(os.environ.get("AGENT_HOSTS_FOLDER") or Path.home() / ".cache" / "custodian-test-hosts")
_CPU = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine())
# The package, its version, and the program inside the installation.
PINNED = {
    "claude-code": (
        "@anthropic-ai/claude-code",
        "2.1.358",
        f"node_modules/@anthropic-ai/claude-code-linux-{_CPU}/claude",
    ),
    "codex": ("@openai/codex", "0.177.3", "node_modules/.bin/codex"),
    "hermes": ("hermes-agent", "0.19.0", "bin/hermes"),
    "gemini": ("@google/gemini-cli", "0.72.0", "node_modules/.bin/gemini"),
    "opencode": ("opencode-ai", "1.19.5", f"node_modules/opencode-linux-{_CPU}/bin/opencode"),
    "openclaw": ("openclaw", "2026.9.6", "node_modules/.bin/openclaw"),
}
_NODE_VERSION = "24.16.0"
_OWN_NODE = FOLDER / f"node-{_NODE_VERSION}"


def program(host):
    return _place(host) / PINNED[host][2]


def node_folder():
    return _OWN_NODE / "bin" if _OWN_NODE.exists() else Path(shutil.which("node") or "/usr/bin/node").parent


def install(host):
    package, version, _ = PINNED[host]
    place = _place(host)
    if (place / "installed").exists():
        return
    print(f"Installing {package} {version} in {place}", flush=True)
    place.mkdir(parents=True, exist_ok=True)
    if host == "hermes":
        _run(sys.executable, "-m", "venv", place)
        _run(place / "bin" / "pip", "install", f"{package}=={version}")
    else:
        _run("npm", "install", "--prefix", place, "--ignore-scripts", "--no-audit", f"{package}@{version}", cwd=place)
    if host == "openclaw":
        _provide_node()
        script = "scripts/postinstall-bundled-plugins.mjs"
        scratch = {"HOME": str(place), "PATH": str(node_folder())}
        _run("unshare", "--net", "--map-root-user", node_folder() / "node", script,
             cwd=place / "node_modules" / "openclaw", env=scratch, executable=shutil.which("unshare"))  # fmt: skip
    (place / "installed").touch()


def _provide_node():
    """OpenClaw needs a newer Node.js than most systems have."""
    version = _run(node_folder() / "node", "--version").strip("v\n")
    if tuple(map(int, version.split("."))) >= tuple(map(int, _NODE_VERSION.split("."))):
        return
    if not shutil.which("micromamba"):
        sys.exit(f"OpenClaw needs Node.js {_NODE_VERSION} or later. Put that on PATH, or install micromamba.")
    _run("micromamba", "create", "--yes", "--prefix", _OWN_NODE, "--channel", "conda-forge", f"nodejs={_NODE_VERSION}")


def _place(host):
    return FOLDER / f"{host}-{PINNED[host][1]}"


def _run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout
