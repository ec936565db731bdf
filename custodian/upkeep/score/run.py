"""Asks the questions through the one search, and finds out why each miss was missed."""

import re
from collections.abc import Callable, Iterator, Sequence

from custodian import clock
from custodian.domain.errors import CustodianError
from custodian.domain.query import Hit, Query
from custodian.domain.record import Record, Status
from custodian.recall.search.searcher import SHORTLIST
from custodian.recall.search.searching import search
from custodian.runtime.access import Call
from custodian.runtime.process import Runtime
from custodian.store import scores
from custodian.store.reader import Reader
from custodian.upkeep.score import questions
from custodian.upkeep.score.generating import LONGEST_STATEMENT, opening, question_from
from custodian.upkeep.score.questions import Question
from custodian.upkeep.score.results import ANSWERS, Answer, Origin, tally, trend

RECORD_ID = re.compile(r"r_[0-9a-f]{6,}")
# Some statements are too short to make a question of.
_SAMPLE_MARGIN = 2


def score(runtime: Runtime) -> str:
    """Ask every question, store how it went, and say so in one line."""
    answers = []
    for answer in _answers(runtime):
        if runtime.stopping.is_set():
            raise CustodianError("The self-score was stopped. `custodian job run score` starts it again.")
        answers.append(answer)
    with runtime.writing() as writer:
        before = trend(writer, limit=1)
        scores.add(writer, clock.now(), ANSWERS.dump_json(answers, exclude_defaults=True).decode())
    parts = []
    labels: dict[Origin, str] = {"owner": "Your questions", "generated": "Generated questions"}
    for origin, label in labels.items():
        now, then = tally(answers, origin), getattr(before[0], origin) if before else None
        was = f" (before: {then.found} of {then.asked})" if then and then.asked else ""
        parts.append(f"{label}: {f'{now.found} of {now.asked} answered{was}' if now.asked else 'none yet'}.")
    if any(answer.cause for answer in answers):
        parts.append("`custodian question results` explains each miss.")
    return " ".join(parts)


def ask(runtime: Runtime, reader: Reader, question: Question) -> Answer:
    """One of the owner's questions."""
    named = filter(None, (reader.find(name) for name in question.expect if RECORD_ID.fullmatch(name)))
    heads = [reader.head(record) for record in named]
    ids = {head.id for head in heads}
    phrases = [_phrase(words) for words in question.expect if not RECORD_ID.fullmatch(words)]

    def holds(text: str) -> bool:
        return any(phrase.search(text) for phrase in phrases)

    hits = _search(runtime, reader, question.ask, question.scope)
    answer = _placed(runtime, hits, lambda hit: bool(ids & {hit.id, *hit.cites}) or holds(hit.text), "owner")
    if not answer:
        holders = [name for name, text in scores.texts(reader, question.scope) if holds(text)] if phrases else []
        answer = _unretrieved([*heads, *reader.by_ids(holders).values()], "owner")
    return answer.model_copy(update={"question": question.ask})


def _answers(runtime: Runtime) -> Iterator[Answer]:
    for question in questions.load(runtime.home):
        with runtime.reading() as reader:
            yield ask(runtime, reader, question)
    wanted = runtime.settings.score_generated
    with runtime.reading() as reader:
        sample = scores.sample(reader, clock.now(), LONGEST_STATEMENT, _SAMPLE_MARGIN * wanted)
    for record in [record for record in sample if opening(record.text)][:wanted]:
        with runtime.reading() as reader:
            yield _ask_about(runtime, reader, reader.get(record.id))


def _ask_about(runtime: Runtime, reader: Reader, record: Record) -> Answer:
    """Any record that begins in the same way answers such a question just as well."""
    start = opening(record.text) or record.text
    hits = _search(runtime, reader, question_from(record.text) or "", record.scope)
    answer = _placed(runtime, hits, lambda hit: hit.id == record.id or hit.text.startswith(f"{start} "), "generated")
    return (answer or _unretrieved([record], "generated")).model_copy(update={"record_id": record.id})


def _search(runtime: Runtime, reader: Reader, text: str, scope: str | None) -> list[Hit]:
    """No agent asks, so nothing counts as used, and a score cannot keep a record from fading."""
    results = search(Call(runtime, reader), Query(text=text, k=SHORTLIST, scope=scope))
    if results.degraded:
        raise CustodianError(f"Search is degraded, so a score would mean nothing. {results.degraded[0]}")
    return results.hits


def _placed(runtime: Runtime, hits: Sequence[Hit], answers: Callable[[Hit], bool], origin: Origin) -> Answer | None:
    if not (rank := next((place for place, hit in enumerate(hits, 1) if answers(hit)), None)):
        return None
    depth = runtime.settings.score_depth
    if rank <= depth:
        return Answer(origin=origin, rank=rank, record_id=hits[rank - 1].id)
    above = [hit.id for hit in hits[:depth]]
    return Answer(origin=origin, rank=rank, record_id=hits[rank - 1].id, cause="outranked", outranked_by=above)


def _unretrieved(holders: Sequence[Record], origin: Origin) -> Answer:
    """An answer that memory holds only as history counts as never stored, and says what became of it."""
    if current := [record for record in holders if record.is_current(clock.now())]:
        return Answer(origin=origin, cause="not retrieved", record_id=current[0].id)
    if not holders:
        return Answer(origin=origin, cause="never stored")
    last = max(holders, key=lambda record: record.n)
    status = "expired" if last.status is Status.ACTIVE else last.status.value
    return Answer(origin=origin, cause="never stored", record_id=last.id, status=status)


def _phrase(words: str) -> re.Pattern[str]:
    """Whole words, so that 543 is not found in 5433. Scripts without spaces have no such edges."""
    edge, spelled = "[0-9A-Za-zÀ-ɏ]", r"\s+".join(map(re.escape, words.split()))
    return re.compile(f"(?<!{edge}){spelled}(?!{edge})", re.IGNORECASE)
