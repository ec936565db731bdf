"""Extraction on whole model-labelled conversations: python -m bench.capture [--only SET] [--list]

It uses the LLM that CUSTODIAN_LLM_MODEL names, if any. A fact that matches no label counts as junk.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from custodian.config.settings import Settings
from custodian.domain.record import Record
from custodian.domain.submission import read_submission
from custodian.hosts.capture.transcript import Session
from custodian.inference.models import Models
from custodian.intake.extraction.mining import by_model, by_rules

HELD_ON = datetime(2026, 3, 4, 12, tzinfo=UTC)


@dataclass
class Conversation:
    group: str
    entries: list[dict[str, Any]] = field(default_factory=list)
    labels: list[list[str]] = field(default_factory=list)

    def owners_turns(self) -> list[Record]:
        session = Session("bench", "bench", "bench", "default", at=HELD_ON.isoformat())
        turns = (turn for n, entry in enumerate(self.entries) for turn in session.take(entry, n))
        return [read_submission(turn).to_record(HELD_ON) for turn in turns if "user" in turn["tags"]]


def conversations() -> list[Conversation]:
    found: list[Conversation] = []
    for line in Path(__file__).with_name("capture_transcripts.txt").read_text("utf-8").splitlines():
        mark, _, text = line.replace("\\n", "\n").partition(" ")
        if mark == "==":
            group = text
        elif mark == "--":
            found.append(Conversation(group))
        elif mark == "+":
            found[-1].labels.append(text.lower().split(", "))
        elif mark in ("U:", "A:", "T:"):
            role = "assistant" if mark == "A:" else "user"
            content = [{"type": "tool_result", "content": text}] if mark == "T:" else text
            found[-1].entries.append({"type": role, "message": {"role": role, "content": content}})
    return found


def score(facts: list[str], labels: list[list[str]], listing: bool) -> Counter[str]:
    def states(fact: str, label: list[str]) -> bool:
        return all(words in fact.lower() for words in label)

    junk = [fact for fact in facts if not any(states(fact, label) for label in labels)]
    missed = [label for label in labels if not any(states(fact, label) for fact in facts)]
    if listing:
        for line in [*(f"{'junk' if f in junk else 'kept'}: {f}" for f in facts), *(f"missed: {m}" for m in missed)]:
            print(line, flush=True)
    return Counter(labels=len(labels), caught=len(labels) - len(missed), facts=len(facts), junk=len(junk))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["tuned on", "held aside"])
    parser.add_argument("--list", action="store_true", help="print every fact and every miss")
    options = parser.parse_args()
    models = Models.configured(Settings())
    totals: dict[str, Counter[str]] = {}
    for conversation in conversations():
        if options.only not in (None, conversation.group):
            continue
        turns = conversation.owners_turns()
        found = {"rules": by_rules(turns, UTC)}
        if models.llm:
            found["rules and LLM"] = found["rules"] + by_model(turns, UTC, models)
        for n, (method, facts) in enumerate(found.items(), 1):
            counts = score([fact.text for _, fact in facts], conversation.labels, options.list and n == len(found))
            totals.setdefault(f"{conversation.group}, {method}", Counter()).update(counts)
    models.close()
    for name, c in totals.items():
        print(f"{name}: caught {c['caught']} of {c['labels']} facts; {c['junk']} of {c['facts']} produced are junk")


if __name__ == "__main__":
    main()
