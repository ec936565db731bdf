"""How the time to mask secrets grows with the text: `python -m bench.masking`."""

import base64
import random
import time
from pathlib import Path

from custodian.text.secrets.masking import mask

SMALL = 1 << 17
GROWTH = 4
# Each is repeated to fill the text, so that a rule starts over and over and never finds its end.
AWKWARD = [
    *("password is ", 'password="', "password for a ", "token ", "key ", "pin 1 ", "://a:", "sk-", "eyJaaaaaaaaaa."),
    *("-----BEGIN PRIVATE " + "KEY-----", "curl ", "echo a | ", "\\u0041", "\\", " "),
    *("user,password\na,b\n", "user,password\n", 'name="token" ', "admin / ", "a:5432:", "a/b", "a", "token", "pw="),
]


def seconds(unit: str, size: int) -> float:
    text = (unit * (size // len(unit) + 1))[:size]
    began = time.process_time()
    mask(text)
    return time.process_time() - began


def main() -> None:
    pairs = sorted((Path(__file__).parents[1] / "training" / "pairs").glob("*.txt"))
    prose = "\n".join(path.read_text("utf-8") for path in pairs)
    blob = base64.b64encode(random.Random(0).randbytes(SMALL * GROWTH)).decode()
    print(f"{'text':<32}{'CPU s per MiB':>14}{f'time for {GROWTH} times the text':>28}")
    for name, unit in (("ordinary statements", prose), ("base64", blob), *((repr(unit), unit) for unit in AWKWARD)):
        small, large = seconds(unit, SMALL), seconds(unit, SMALL * GROWTH)
        print(f"{name:<32}{large * (1 << 20) / (SMALL * GROWTH):>14.2f}{large / small:>27.1f}x")
    statements = [line[2:] for line in prose.splitlines() if line and not line.startswith("#")]
    print(f"{sum(mask(text) != text for text in statements)} of {len(statements)} statements without secrets changed")


if __name__ == "__main__":
    main()
