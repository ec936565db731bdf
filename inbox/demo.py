"""Runs the real daemon on a scratch home, drops the examples, prints each decision and asks a question."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

QUESTION = "Which port does staging Postgres use?"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder) / "home"
        custodian = [sys.executable, "-m", "custodian", "--home", str(home)]
        subprocess.run([*custodian, "init", "--json"], check=True, stdout=subprocess.DEVNULL)
        print("Starting the daemon. The first start downloads 1.2 GB of models.", flush=True)
        with (Path(folder) / "daemon.log").open("w+") as log:
            daemon = subprocess.Popen([*custodian, "run"], stderr=log)
            try:
                for example in sorted(Path(__file__).with_name("examples").iterdir()):
                    drop(example, home, daemon, Path(log.name))
                print(f"\n$ custodian search '{QUESTION}' -k 1", flush=True)
                subprocess.run([*custodian, "search", QUESTION, "-k", "1"], check=True)
                print("\n$ custodian waiting", flush=True)
                subprocess.run([*custodian, "waiting"], check=True)
            finally:
                daemon.terminate()
                daemon.wait()


def drop(example: Path, home: Path, daemon: subprocess.Popen[bytes], log: Path) -> None:
    draft = shutil.copyfile(example, home / "inbox" / ".draft.tmp")
    draft.rename(draft.with_name(example.name))
    receipt = home / "receipts" / example.name
    while not receipt.exists():
        if daemon.poll() is not None or "[error" in log.read_text():
            sys.exit(log.read_text())
        time.sleep(0.05)
    content = example.read_text()
    items = json.loads(f"[{','.join(content.splitlines())}]" if example.suffix == ".jsonl" else content)
    results = json.loads(receipt.read_text())["results"]
    print(f"\n{example.name}")
    for item, result in zip(items if isinstance(items, list) else [items], results, strict=True):
        print(f"  {item['provenance']['agent']}: {item['text']}\n    {result['outcome']}: {result['reason']}")


if __name__ == "__main__":
    main()
