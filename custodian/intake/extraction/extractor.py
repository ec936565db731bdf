"""Takes captured turns to facts, in the daemon and off the hook's time. The facts go in by the inbox."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from custodian import clock
from custodian.domain.decision import Logged
from custodian.domain.errors import ModelError
from custodian.domain.reading import Role
from custodian.domain.record import DEFAULT_SCOPE, Record
from custodian.domain.speech import ASSISTANT, EXTRACTED, OWN_WORDS
from custodian.intake.extraction import by_llm, forgetting
from custodian.intake.extraction.facts import Fact, Sentence, facts_in
from custodian.intake.extraction.hearing import hear
from custodian.runtime.background import repeating
from custodian.runtime.process import Runtime
from custodian.store import capture
from custodian.store.reader import Reader
from custodian.transport.drop import await_receipt, drop

_LOOK_SECONDS = 1.0
_TURNS_AT_ONCE = 64
# An LLM is asked on a cue, else after this many turns, or when the session has ended or gone quiet.
_TURNS_PER_QUESTION = 5
_QUIET_SECONDS = 120
_RETRY_SECONDS = 60
# A sentence that is this likely to hold nothing lasting is not put to the LLM.
_PASSING = 0.9
_CUE = re.compile(r"(?i)\b(?:remember|I am|I['’]m|I like|I hate|always|never)\b")


def extracting(runtime: Runtime) -> AbstractContextManager[None]:
    """Extract facts in the background while the block lasts. The daemon enters this."""
    if not runtime.settings.capture:
        return nullcontext()
    return repeating(runtime, "Drawing facts from conversations", _LOOK_SECONDS, Extractor(runtime).extract)


def extract_all(runtime: Runtime, drain: Callable[[], object]) -> int:
    """Extract facts from every waiting turn now, as the writer. Returns how many facts were put in the inbox."""
    return Extractor(runtime, drain).extract(everything=True) if runtime.settings.capture else 0


def unsure_of(message: Sequence[Sentence]) -> Iterator[by_llm.UnsureSentence]:
    """Yield the owner's own sentences that might last, and that were not kept as they stand."""
    kept = " ".join(fact.text for fact in facts_in(message))
    for n, sentence in enumerate(message):
        if (
            sentence.may_be_kept
            and sentence.text[-40:] not in kept
            and sentence.reading.chance(Role.NOTHING) < _PASSING
        ):
            before = message[n - 1].text if n and message[n - 1].may_be_kept else ""
            yield by_llm.UnsureSentence(sentence.text, before)


class Extractor:
    def __init__(self, runtime: Runtime, drain: Callable[[], object] | None = None) -> None:
        """`drain` takes the inbox in, where no daemon does."""
        self._runtime, self._drain = runtime, drain
        self._sent = ""
        # Every turn up to this record number is done, so an idle look reads no row.
        self._done = 0
        # The turns that have been read, and that wait for the LLM.
        self._heard: dict[int, list[Sentence]] = {}
        self._outage: tuple[float, ModelError] | None = None

    def extract(self, everything: bool = False) -> int:
        """Extract from the turns that wait, and return how many submissions were put in the inbox."""
        count, after, waiting = 0, self._done, list[Record]()
        while not self._runtime.stopping.is_set():
            with self._runtime.reading() as reader:
                turns, last = capture.turns_to_extract(reader, after, _TURNS_AT_ONCE), reader.last_record()
            if not turns:
                self._done = min((turn.n - 1 for turn in waiting), default=last)
                break
            count += self._read([turn for turn in turns if turn.n not in self._heard])
            waiting += turns
            after = turns[-1].n
        for window in self._due([turn for turn in waiting if turn.n in self._heard], everything):
            if self._runtime.stopping.is_set():
                break
            count += self._submit(self._ask(window)) + self._forget(window)
            with self._runtime.writing() as writer:
                capture.mark_extracted(writer, window)
            for turn in window:
                del self._heard[turn.n]
        return count

    def _read(self, turns: list[Record]) -> int:
        with self._runtime.reading() as reader:
            before = [capture.turn_before(reader, turn, ASSISTANT) for turn in turns]
        messages = [(turn.text, reply.text if reply else "") for turn, reply in zip(turns, before, strict=True)]
        heard = dict(zip((turn.n for turn in turns), hear(self._runtime.models, messages), strict=True))
        count = self._submit([(turn, fact) for turn in turns for fact in facts_in(heard[turn.n])])
        self._heard |= heard
        return count

    def _forget(self, turns: list[Record]) -> int:
        """Retract what the owner asked to have forgotten, once all that was said before it has been taken in."""
        requests = [(turn, s.text) for turn in turns for s in self._heard[turn.n] if s.asks_to_forget]
        if requests:
            self._await_intake()
        retractions = []
        for turn, request in requests:
            with self._runtime.reading() as reader:
                scopes = _scopes_of(turn, _taken_in(reader, turn))
            for record, basis in forgetting.meant(self._runtime, turn, request, scopes):
                retractions.append(
                    (turn, {"op": "retract", "target": record.id, "scope": record.scope, "basis": basis})
                )
        return self._send(retractions)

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
        """Ask the LLM for the facts in these turns.

        An LLM that is down is left alone for a while. Its fault stands meanwhile, and the turns wait.
        """
        if not (llm := self._runtime.models.llm):
            return []
        if self._outage and clock.now().timestamp() < self._outage[0]:
            raise ModelError(str(self._outage[1]))
        try:
            unsure = [(turn, statement) for turn in window for statement in unsure_of(self._heard[turn.n])]
            found = by_llm.ask([statement for _, statement in unsure], llm, self._runtime.models.judge)
        except ModelError as error:
            self._outage = (clock.now().timestamp() + _RETRY_SECONDS, error)
            raise
        return [(unsure[n][0], fact) for n, fact in found]

    def _submit(self, found: list[tuple[Record, Fact]]) -> int:
        with self._runtime.reading() as reader:
            drawn = [(turn, _submission(turn, fact, _scopes_of(turn, _taken_in(reader, turn)))) for turn, fact in found]
        return self._send(drawn)

    def _send(self, drawn: list[tuple[Record, dict[str, Any]]]) -> int:
        submissions = []
        with self._runtime.reading() as reader:
            for turn, fields in drawn:
                # The turn may have been purged or undone while a model was reading it.
                if (now := reader.get(turn.id)).purged or now.status is not turn.status:
                    continue
                taken_in = _taken_in(reader, turn)
                # The same id after a crash makes it a replay. The batch lets an import be undone with its facts.
                name = f"drawn-{reader.digest(turn.id + (fields.get('text') or fields['target']))}"
                stamp = turn.provenance.model_dump(mode="json")
                submissions.append({**fields, "id": name, "batch": taken_in and taken_in.batch, "provenance": stamp})
        if submissions:
            self._sent = drop(self._runtime.home.inbox, submissions, "extraction")
        return len(submissions)

    def _await_intake(self) -> None:
        if self._drain:
            self._drain()
        elif self._sent:
            await_receipt(
                self._runtime.home.receipts / self._sent, _RETRY_SECONDS, lambda: not self._runtime.stopping.is_set()
            )


def _scopes_of(turn: Record, taken_in: Logged | None) -> list[str]:
    """Return the scopes that a turn's facts may go to: its own and, if its sender may write there, the default one."""
    # Format 1 noted a token's limits as a tag. A note that was erased cannot show that there were none.
    seen = taken_in and taken_in.seen
    is_free = seen and (seen.scopes is None or DEFAULT_SCOPE in seen.scopes) and "confined" not in turn.tags
    return list(dict.fromkeys([turn.scope, DEFAULT_SCOPE if is_free else turn.scope]))


def _submission(turn: Record, fact: Fact, scopes: Sequence[str]) -> dict[str, Any]:
    return {
        "text": fact.text,
        "kind": fact.kind,
        "basis": fact.basis,
        "scope": scopes[-1] if fact.personal else turn.scope,
        "tags": [EXTRACTED, *[OWN_WORDS] * fact.own_words],
        "sources": [turn.id],
    }


def _taken_in(reader: Reader, turn: Record) -> Logged | None:
    earlier = reader.earlier(turn.provenance.agent, turn.submission_id)
    return earlier.decision if earlier else None
