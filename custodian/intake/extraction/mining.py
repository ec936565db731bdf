"""Takes captured turns to facts, in the daemon and off the hook's time. The facts go in by the inbox."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import tzinfo
from typing import Any

from custodian import clock
from custodian.domain.errors import ModelError
from custodian.domain.record import DEFAULT_SCOPE, Kind, Record
from custodian.inference.models import Models
from custodian.intake.extraction import by_llm
from custodian.intake.extraction.by_rules import Fact, facts_in, is_an_order, may_last, standalone
from custodian.intake.extraction.sentences import statements
from custodian.runtime.background import repeating
from custodian.runtime.process import Runtime
from custodian.store import capture
from custodian.transport.drop import drop

_LOOK_SECONDS = 1.0
_TURNS_AT_ONCE = 200
# An LLM is asked on a cue, else after this many turns, or when the session has ended or gone quiet.
_TURNS_PER_QUESTION = 5
_QUIET_SECONDS = 120
_RETRY_SECONDS = 60
_CUE = re.compile(r"(?i)\b(?:remember|I am|I['’]m|I like|I hate|always|never)\b")


def extracting(runtime: Runtime) -> AbstractContextManager[None]:
    """The daemon's part."""
    if not runtime.settings.capture:
        return nullcontext()
    return repeating(runtime, "Drawing facts from conversations", _LOOK_SECONDS, Miner(runtime).mine)


def extract_all(runtime: Runtime) -> int:
    """Mine every waiting turn now, as the writer. Returns how many facts were put in the inbox."""
    return Miner(runtime).mine(everything=True) if runtime.settings.capture else 0


def by_rules(turns: Sequence[Record], zone: tzinfo) -> list[tuple[Record, Fact]]:
    return [
        (turn, fact)
        for turn in turns
        for sentence in statements(turn.text)
        for fact in facts_in(sentence, turn.provenance.at.astimezone(zone).date())
    ]


def by_model(turns: Sequence[Record], zone: tzinfo, models: Models) -> list[tuple[Record, Fact]]:
    """What the LLM finds in the statements that the rules made nothing of."""
    left = [(turn, statement) for turn in turns for statement in _left_over(turn, zone)]
    found = by_llm.ask([statement for _, statement in left], models.llm, models.judge) if models.llm else []
    return [(left[n][0], fact) for n, fact in found]


class Miner:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        # Every turn up to this record number is mined, so an idle look reads no row.
        self._done = 0
        # Turns that the rules have seen, and that wait for the LLM.
        self._ruled: set[int] = set()
        self._outage: tuple[float, ModelError] | None = None

    def mine(self, everything: bool = False) -> int:
        count, after, waiting = 0, self._done, list[Record]()
        while not self._runtime.stopping.is_set():
            with self._runtime.reading() as reader:
                turns, last = capture.unmined_turns(reader, after, _TURNS_AT_ONCE), reader.last_record()
            if not turns:
                self._done = min((turn.n - 1 for turn in waiting), default=last)
                break
            count += self._submit(by_rules([t for t in turns if t.n not in self._ruled], self._runtime.settings.zone))
            self._ruled.update(turn.n for turn in turns)
            waiting += turns
            after = turns[-1].n
        for window in self._due(waiting, everything):
            if self._runtime.stopping.is_set():
                break
            count += self._submit(self._ask(window))
            with self._runtime.writing() as writer:
                capture.mark_mined(writer, window)
            self._ruled -= {turn.n for turn in window}
        return count

    def _due(self, waiting: list[Record], everything: bool) -> Iterator[list[Record]]:
        if not self._runtime.models.llm:
            yield from [waiting] if waiting else []
            return
        sessions: dict[tuple[str, str], list[Record]] = {}
        for turn in waiting:
            sessions.setdefault((turn.provenance.agent, turn.provenance.session), []).append(turn)
        for turns in sessions.values():
            with self._runtime.reading() as reader:
                ended = everything or capture.has_ended(reader, turns[-1])
            ended = ended or (clock.now() - turns[-1].recorded_at).total_seconds() > _QUIET_SECONDS
            for start in range(0, len(turns), _TURNS_PER_QUESTION):
                window = turns[start : start + _TURNS_PER_QUESTION]
                if ended or len(window) == _TURNS_PER_QUESTION or any(_CUE.search(turn.text) for turn in window):
                    yield window

    def _ask(self, window: list[Record]) -> list[tuple[Record, Fact]]:
        """An LLM that is down is left alone for a while. Its fault stands meanwhile, and the turns wait."""
        if not self._runtime.models.llm:
            return []
        if self._outage and clock.now().timestamp() < self._outage[0]:
            raise ModelError(str(self._outage[1]))
        try:
            return by_model(window, self._runtime.settings.zone, self._runtime.models)
        except ModelError as error:
            self._outage = (clock.now().timestamp() + _RETRY_SECONDS, error)
            raise

    def _submit(self, found: list[tuple[Record, Fact]]) -> int:
        submissions = []
        with self._runtime.reading() as reader:
            for turn, fact in found:
                # The turn may have been purged or undone while the LLM was reading it.
                if (now := reader.get(turn.id)).purged or now.status is not turn.status:
                    continue
                taken_in = reader.earlier(turn.provenance.agent, turn.submission_id)
                # The same id after a crash makes it a replay. The batch lets an import be undone with its facts.
                origin = {
                    "id": f"drawn-{reader.digest(turn.id + fact.text)}",
                    "batch": taken_in and taken_in.decision.batch,
                }
                submissions.append({**_submission(turn, fact), **origin})
        if submissions:
            drop(self._runtime.home.inbox, submissions, "extraction")
        return len(submissions)


def _left_over(turn: Record, zone: tzinfo) -> Iterator[by_llm.Statement]:
    today, before = turn.provenance.at.astimezone(zone).date(), ""
    for sentence in statements(turn.text):
        text = f"{standalone(sentence.text, today)}."
        # "She" is understood from the sentence before.
        named = re.sub(r"(?i)^(?:s?he|they)\b", "Someone", sentence.text) if before else sentence.text
        if not facts_in(sentence, today) and may_last(named) and not is_an_order(sentence.text):
            yield by_llm.Statement(text, before if named != sentence.text else "")
        before = text


def _submission(turn: Record, fact: Fact) -> dict[str, Any]:
    # A token that may not write the default scope must not reach it through its turns.
    everywhere = fact.kind is Kind.PROFILE and "confined" not in turn.tags
    return {
        "text": fact.text,
        "kind": fact.kind,
        "basis": fact.basis,
        "scope": DEFAULT_SCOPE if everywhere else turn.scope,
        "tags": ["extracted"],
        "sources": [turn.id],
        "provenance": turn.provenance.model_dump(mode="json"),
    }
