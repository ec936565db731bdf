"""Recall of evidence turns on LongMemEval (Wu et al. 2025), by question type.

python -m bench.longmemeval longmemeval_s.json [--limit N] [--diagnose] [--answer [--sample N]]

In the official file each question has its own haystack, which becomes a scope. A .jsonl file with only
`evidence_sessions` has no haystacks, so all of its turns are pooled; such scores compare with no published ones.

`--answer` also answers each question as `custodian ask` does, with the LLM that CUSTODIAN_LLM_MODEL names, and sorts
each miss by its cause. An answer is right if it has most words of the expected one. That is stricter on wording than
the LLM judge of the published scores, so it compares with none of them either.
"""

import argparse
import json
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bench.harness import Case, Daemon, Json, daemon, score, scratch_home, stored_ids, submission, table
from custodian.config.home import Home
from custodian.config.settings import load_settings
from custodian.domain.query import Results
from custodian.inference.llm.base import open_llm
from custodian.inference.protocols import Llm
from custodian.recall.answering import reply
from custodian.text.stems import stem
from custodian.text.words import keywords

LEAST_SHARE = 0.6  # This is a share of the expected answer's words.
OUTCOMES = ("right", "never stored", "not retrieved", "answered wrongly")


def read(path: Path, limit: int | None = None) -> tuple[list[Json], list[Case], list[Case]]:
    """Return the submissions, the questions with evidence, and those that cannot be answered."""
    text = path.read_text("utf-8")
    entries = [json.loads(line) for line in text.split("\n") if line] if path.suffix == ".jsonl" else json.loads(text)
    items, cases, unanswerable = [], [], []
    for number, entry in enumerate(entries[:limit]):
        scope = f"haystack-{number}" if "haystack_sessions" in entry else "pooled"
        turns = list(_turns(entry, f"q{number}", scope))
        items += [item for item, _ in turns]
        options = {"scope": scope, "asked_at": entry["question_date"] and _time(entry["question_date"]).isoformat()}
        evidence = frozenset(item["id"] for item, has_answer in turns if has_answer)
        case = Case(entry["question"], evidence, (entry["question_type"],), options, str(entry["answer"]))
        if entry["question_id"].endswith("_abs"):
            unanswerable.append(replace(case, evidence=frozenset()))
        elif evidence:
            cases.append(case)
    return items, cases, unanswerable


def _turns(entry: Json, name: str, scope: str) -> Iterator[tuple[Json, bool]]:
    if "haystack_sessions" in entry:
        sessions = list(zip(entry["haystack_dates"], entry["haystack_sessions"], strict=True))
    else:
        sessions = [(session["date"], session["turns"]) for session in entry["evidence_sessions"]]
    for number, (date, turns) in enumerate(sessions):
        for place, turn in enumerate(turns):
            at, session = _time(date) + timedelta(seconds=place), f"{name}-s{number}"
            fields = {"id": f"{session}-t{place}", "kind": "turn", "scope": scope}
            yield submission(f"{turn['role']}: {turn['content']}", at, session, **fields), bool(turn.get("has_answer"))


def _time(text: str) -> datetime:
    return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)


def outcome(running: Daemon, case: Case, stored: set[str], llm: Llm) -> str:
    """Return the first stage at which the answer was lost.

    A question with no evidence is answered rightly by not knowing.
    """
    hits = running.client.search(case.question, **case.options)
    today = datetime.fromisoformat(case.options["asked_at"] or datetime.now(UTC).isoformat()).date()
    answered = reply(case.question, Results(hits=hits), llm, today)
    if answered.degraded:
        print(answered.degraded[0], file=sys.stderr)
    if not case.evidence:
        return "answered wrongly" if answered.known else "right"
    expected, given = ({stem(word) for word in keywords(text)} for text in (case.answer, answered.answer or ""))
    if len(expected & given) >= LEAST_SHARE * len(expected):
        return "right"
    if not case.evidence <= stored:
        return "never stored"
    return "answered wrongly" if case.evidence <= {hit.submission_id for hit in hits} else "not retrieved"


def answer(running: Daemon, cases: Sequence[Case], stored: set[str], llm: Llm) -> None:
    counts: dict[str, Counter[str]] = {"all": Counter()}
    for case in cases:
        result = outcome(running, case, stored, llm)
        for group in ("all", *(case.groups if case.evidence else ["unanswerable"])):
            counts.setdefault(group, Counter())[result] += 1
    table((llm.name, *OUTCOMES), [(group, *(got[name] for name in OUTCOMES)) for group, got in sorted(counts.items())])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--limit", type=int, help="only the first N questions")
    parser.add_argument("--diagnose", action="store_true", help="sort each miss by its cause")
    parser.add_argument("--answer", action="store_true", help="also answer with the LLM, and sort each miss")
    parser.add_argument("--sample", type=int, help="answer only N questions, drawn at random")
    args = parser.parse_args()
    items, cases, unanswerable = read(args.file, args.limit)
    with scratch_home() as home, daemon(home, llm_model="", llm_url="") as running:
        llm = open_llm(load_settings(Home(home))) if args.answer else None
        if args.answer and not llm:
            parser.error("--answer needs an LLM: set CUSTODIAN_LLM_MODEL, and CUSTODIAN_LLM_URL for a server")
        stored = stored_ids(running.feed(items))
        print(f"{len(stored)} of {len(items)} turns stored\n")
        for fast in (True, False):
            score(running, cases, stored, fast, args.diagnose)
            answers = [running.client.search(case.question, fast=fast, **case.options) for case in unanswerable]
            strong = sum(any(hit.tier == "strong" for hit in hits) for hits in answers)
            table(("unanswerable questions", "with a strong hit"), [(len(unanswerable), strong)])
        if llm:
            asked = [*cases, *unanswerable]
            with closing(llm):
                answer(running, random.Random(0).sample(asked, min(args.sample or len(asked), len(asked))), stored, llm)


if __name__ == "__main__":
    main()
