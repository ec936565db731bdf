"""Writes tests/compatibility/VERSION/, once, for a release: python -m tests.support.release"""

import json
import shutil
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.support.memory import submission
from tests.support.processes import ROOT, Command
from tests.support.surface import json_fields, surface

# Their output on the stored home must stay as it is, but for new fields.
STABLE = (("list", "--all"), ("log",), ("waiting",), ("entities",), ("token", "list"))
# Of these, the fields must stay.
SHAPED = (
    ("search", "staging port"), ("context", "staging port"), ("check", "deploy the portfolio"), ("verify",),
    ("health",), ("job", "list"), ("backup", "list"), ("review",), ("question", "list"), ("question", "results"),
    ("entities", "show", "Henrike"), ("submit", "The hall has a piano."), ("run", "--once"), ("reindex",), ("init",),
)  # fmt: skip


def printed_fields(command):
    record = command.json("list")[-1]["id"]
    asked = [(words, words) for words in (*STABLE, *SHAPED)] + [
        ((name,), (name, record)) for name in ("show", "history")
    ]
    for label, words in asked:
        fields = json_fields(json.loads(command.call(*words, "--json").stdout), f"json {' '.join(label)}: ")
        # Which sorts of item a review holds depends on the day, and with them what is nested in an item.
        yield from (field for field in fields if label != ("review",) or field.count(".") <= 2)


def feed(command, name, *items):
    (command.home.inbox / name).write_text(json.dumps(items))
    command.run("run", "--once")
    return json.loads((command.home.receipts / name).read_text())["results"]


def write_home(command):
    """A little of everything that a home can hold."""
    command.run("init")
    for example in sorted((ROOT / "inbox/examples").iterdir()):
        shutil.copy(example, command.home.inbox)
        command.run("run", "--once")
    rule = command.json("waiting")["rules"][0]["id"]
    results = feed(
        command,
        "more.json",
        submission("The spare key is under the blue pot.", id="key"),
        submission("The shed's padlock sticks in wet weather.", id="shed"),
        submission("Renew the domain.", kind="task", id="task", due_at="2027-01-15"),
        submission("user: 备用钥匙放在厨房的抽屉里。", kind="turn", scope="home"),
        submission("The boiler is serviced each autumn. " * 80, kind="document"),
        submission(op="complete", target="task"),
        submission(op="confirm", target="shed"),
        submission(op="feedback", target="shed", verdict="helpful"),
        submission("The gate code changes monthly.", expires_at="2026-01-01"),
    )
    # A statement that is overtaken, and a task that a later statement closes.
    feed(
        command,
        "log.json",
        submission("The gateway runs version 4.1. Its logs are kept for 30 days.", kind="event", days_ago=9),
        submission("Order a second kettle.", kind="task", days_ago=9),
        submission("Upgraded the gateway to version 4.3.", kind="event", days_ago=2),
        submission("Ordered a second kettle.", kind="event", days_ago=2),
    )
    command.run("approve", rule)
    command.run("purge", results[0]["record_id"])
    command.run("undo", command.json("forget", results[1]["record_id"])[0]["id"])
    command.run("question", "add", "Which port does staging use?", "--expect", "5433")
    command.run("token", "add", "laptop")
    for job in ("canary", "reflect", "score", "backup"):
        command.run("job", "run", job)


def main():
    folder = ROOT / "tests/compatibility" / version("custodian-memory")
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        command = Command(Path(scratch) / "home", real=True)
        write_home(command)
        shown = {" ".join(words): command.json(*words) for words in STABLE}
        (folder / "shown.json").write_text(json.dumps(shown, indent=1, ensure_ascii=False) + "\n")
        with tarfile.open(folder / "home.tar.xz", "w:xz") as archive:
            archive.add(command.home.path, "home", filter=lambda entry: None if "/run" in entry.name else entry)
        (folder / "printed.txt").write_text("".join(f"{line}\n" for line in sorted(set(printed_fields(command)))))
    (folder / "surface.txt").write_text("".join(f"{line}\n" for line in sorted(surface())))


if __name__ == "__main__":
    main()
