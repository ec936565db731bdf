"""Extraction on whole model-labelled conversations: python -m bench.capture [--only SET] [--list]

It uses the LLM that CUSTODIAN_LLM_MODEL names, if any. A fact that matches no label counts as junk.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from custodian.config.settings import Settings
from custodian.inference.models import Models
from custodian.intake.extraction import by_llm
from custodian.intake.extraction.extractor import unsure_of
from custodian.intake.extraction.facts import facts_in
from custodian.intake.extraction.hearing import hear


@dataclass
class Conversation:
    group: str
    turns: list[tuple[str, str]] = field(default_factory=list)
    labels: list[list[str]] = field(default_factory=list)

    def messages(self) -> list[tuple[str, str]]:
        """Return what the owner typed, each with the assistant's turn before it."""
        found, before = [], ""
        for speaker, text in self.turns:
            if speaker == "U:":
                found.append((text, before))
            before = text if speaker == "A:" else ""
        return found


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
        elif mark in ("U:", "A:"):
            found[-1].turns.append((mark, text))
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
        heard = hear(models, conversation.messages())
        found = {"reading model": [fact for message in heard for fact in facts_in(message)]}
        if models.llm:
            reworded = by_llm.ask([one for message in heard for one in unsure_of(message)], models.llm, models.judge)
            found["with the LLM"] = found["reading model"] + [fact for _, fact in reworded]
        for n, (method, facts) in enumerate(found.items(), 1):
            counts = score([fact.text for fact in facts], conversation.labels, options.list and n == len(found))
            totals.setdefault(f"{conversation.group}, {method}", Counter()).update(counts)
    models.close()
    for name, c in totals.items():
        print(f"{name}: caught {c['caught']} of {c['labels']} facts; {c['junk']} of {c['facts']} produced are junk")


if __name__ == "__main__":
    main()
