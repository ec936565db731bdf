"""Asks the questions through the one search, and keeps how each fared."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from custodian import clock
from custodian.domain.errors import CustodianError
from custodian.domain.query import Hit, Query
from custodian.domain.record import Record
from custodian.recall.search.operations import search
from custodian.recall.search.searcher import SHORTLIST
from custodian.runtime.access import Call
from custodian.runtime.process import Runtime
from custodian.store import rated, scores
from custodian.store.index import filters
from custodian.store.reader import Reader
from custodian.upkeep.score import questions
from custodian.upkeep.score.changes import change_of
from custodian.upkeep.score.generating import LONGEST_STATEMENT, opening, question_from
from custodian.upkeep.score.grading import Expectation, Wanted, grade
from custodian.upkeep.score.questions import FixedQuestion
from custodian.upkeep.score.results import ANSWERS, LABELS, QuestionResult, tally, trend

RECORD_ID = re.compile(r"r_[0-9a-f]{6,}")
MOST_RATED = 100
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
    for origin, label in LABELS.items():
        now, then = tally(answers, origin), getattr(before[0], origin) if before else None
        was = f" (before: {then.found} of {then.asked})" if then and then.asked else ""
        if now.asked or origin in ("owner", "generated"):
            parts.append(
                f"{label.capitalize()}: {f'{now.found} of {now.asked} answered{was}' if now.asked else 'none yet'}."
            )
    if any(answer.cause for answer in answers):
        parts.append("`custodian question results` explains each miss.")
    return " ".join(parts)


def ask(runtime: Runtime, reader: Reader, question: FixedQuestion) -> QuestionResult:
    """Ask and grade one of the owner's questions."""
    groups = filter(None, [question.expect, *([one] for one in question.require)])
    wanted = [_named(reader, names, current=True) for names in groups]
    expectation = Expectation("owner", wanted, _named(reader, question.forbid, current=False), question.scope)
    return _graded(runtime, reader, question.ask, expectation).model_copy(update={"question": question.ask})


def _named(reader: Reader, names: Sequence[str], current: bool) -> Wanted:
    """Sort names into records and phrases. With `current`, a record's id stands for the record's current version."""
    records = filter(None, (reader.find(name) for name in names if RECORD_ID.fullmatch(name)))
    phrases = [words for words in names if not RECORD_ID.fullmatch(words)]
    return Wanted([reader.head(record) if current else record for record in records], phrases)


def _answers(runtime: Runtime) -> Iterator[QuestionResult]:
    """Ask every question, each in a read of its own, so that no read is long."""
    count = runtime.settings.score_generated
    for question in questions.load(runtime.home):
        with runtime.reading() as reader:
            yield ask(runtime, reader, question)
    with runtime.reading() as reader:
        ratings, changed = rated.latest(reader, MOST_RATED), scores.changed(reader, _SAMPLE_MARGIN * count)
        sample = scores.sample(reader, clock.now(), LONGEST_STATEMENT, _SAMPLE_MARGIN * count)
    yield from filter(None, (_ask_again(runtime, rating) for rating in ratings))
    yield from islice(filter(None, (_ask_what_holds_now(runtime, record) for record in changed)), count)
    yield from (_ask_about(runtime, record) for record in [one for one in sample if opening(one.text)][:count])


def _ask_again(runtime: Runtime, rating: rated.Rated) -> QuestionResult | None:
    """Ask a rated question again.

    A helpful record must be found again. One that is still doubted must be neither first nor strong.
    """
    with runtime.reading() as reader:
        record = reader.get(rating.record_id)
        if rating.is_helpful:
            expectation = Expectation("rated", [Wanted([reader.head(record)])], scope=rating.scope)
        elif filters.feedback(reader, [record.id]).get(record.id, {}).keys() & {"wrong", "stale"}:
            expectation = Expectation("rated", [], Wanted([record]), rating.scope)
        else:
            return None
        return _graded(runtime, reader, rating.question, expectation).model_copy(update={"source": str(rating.n)})


def _ask_what_holds_now(runtime: Runtime, old: Record) -> QuestionResult | None:
    with runtime.reading() as reader:
        if not (change := change_of(reader, reader.get(old.id), clock.now())):
            return None
        expectation = Expectation("changed", [Wanted([change.current])], Wanted(phrases=[change.stale]), old.scope)
        return _graded(runtime, reader, change.question, expectation).model_copy(update={"source": old.id})


def _ask_about(runtime: Runtime, sampled: Record) -> QuestionResult:
    """Ask a question that is made from a record's beginning.

    Any record that begins in the same way answers it just as well.
    """
    with runtime.reading() as reader:
        record = reader.get(sampled.id)
        wanted = Wanted([record], list(filter(None, [opening(record.text)])))
        answer = _graded(
            runtime, reader, question_from(record.text) or "", Expectation("generated", [wanted], scope=record.scope)
        )
    return answer.model_copy(update={"record_id": record.id})


def _graded(runtime: Runtime, reader: Reader, text: str, expectation: Expectation) -> QuestionResult:
    return grade(reader, _search(runtime, reader, text, expectation.scope), expectation, runtime.settings.score_depth)


def _search(runtime: Runtime, reader: Reader, text: str, scope: str | None) -> list[Hit]:
    """Search as no agent, so that nothing counts as used and a score cannot keep a record from fading."""
    results = search(Call(runtime, reader), Query(text=text, k=SHORTLIST, scope=scope))
    if results.degraded:
        raise CustodianError(f"Search is degraded, so a score would mean nothing. {results.degraded[0]}")
    return results.hits
