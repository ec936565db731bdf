"""Chooses the few items that are worth the owner's ten minutes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain, islice

from custodian import clock
from custodian.config.settings import Settings
from custodian.domain.decision import Logged
from custodian.review import lapsed
from custodian.review.items import WAITING, Answer, Queue, ReviewItem, Topic
from custodian.review.questions import TOPIC_OF, Questions
from custodian.review.showing import Showing
from custodian.review.waiting import Waiting
from custodian.store.queries import review
from custodian.store.queries.reflection import due_for_review
from custodian.store.reader import Reader

# Answers count toward the week's share, and a skip lasts, for a little under a week: a weekly habit finds a full queue.
ANSWERS_COUNT_FOR = timedelta(days=5)
# Older judgements have stood long enough.
LOOK_BACK = timedelta(days=30)
# One item in this many is a random check: four of 25.
RANDOM_ONE_IN = 6
# Each topic gets this many places before value fills the rest, so that a flood of one kind hides no other.
SEATS = 2
# This is what an answer is worth. For a judgement this is multiplied by its doubt, which is full at this certainty or
# below.
_WORTH = {
    Topic.CONFLICT: 0.9,
    Topic.COMPLAINT: 0.8,
    Topic.REPLACEMENT: 0.7,
    Topic.MARK: 0.6,
    Topic.MERGE: 0.5,
    Topic.TASKS: 0.4,
    Topic.DUE: 0.3,
    Topic.SKIP: 0.1,
}
_FULL_DOUBT = 0.8
# The door gives no certainty. A skipped text this long might well have held something.
_DOUBTFUL_LENGTH = 200


def select(reader: Reader, settings: Settings, more: bool = False) -> Queue:
    """Return what is left of this week's review or, with `more`, a whole further one."""
    now, size = clock.now(), settings.review_size
    lately = review.answers(reader, since=now - ANSWERS_COUNT_FOR)
    skipped = _skipped(lately)
    counted = [] if more else lately
    room = max(size - len(counted), 0)

    show = Showing(reader, settings)
    checks = min(room, max(size // RANDOM_ONE_IN - sum(given.random for given in counted), 0))
    drawn = _judgements(show, review.drawn_at_random(reader, TOPIC_OF, now - LOOK_BACK, size + len(skipped)))
    random = [item.model_copy(update={"random": True}) for item in islice(_open(drawn, skipped), checks)]

    passed_over = skipped | {item.id for item in random}
    waiting = Waiting(show)
    sources = (*waiting.sources(), *_sources(show, now, size + len(passed_over) + 1))
    pool = _each_once(chain.from_iterable(islice(_open(source, passed_over), size + 1) for source in sources))
    chosen = _choose(pool, room - len(random), size, Counter(given.topic for given in counted if not given.random))
    put_off = [item for name in sorted(skipped) if (item := waiting.find(name)) and item.id == name]
    return Queue(items=[*chosen, *random], answered=len(lately), more=len(pool) > len(chosen), skipped=put_off)


def find(reader: Reader, settings: Settings, item_id: str, *, without_later: bool = False) -> ReviewItem | None:
    """Return the item with this id as it stands now, whether or not this week's queue holds it.

    The id of any proposal finds its whole sequence or, `without_later`, the part of it that ends there.
    """
    show = Showing(reader, settings)
    return Waiting(show).find(item_id, without_later) or lapsed.find(show, item_id) or Questions(show).find(item_id)


def waiting_count(reader: Reader, settings: Settings) -> int:
    """Return how many items wait for approval, without those that the owner has put off."""
    skipped = _skipped(review.answers(reader, since=clock.now() - ANSWERS_COUNT_FOR))
    return Waiting(Showing(reader, settings)).count(skipped)


def _skipped(answers: Iterable[review.Answered]) -> set[str]:
    return {given.item for given in answers if given.answer == Answer.SKIP}


def _sources(show: Showing, now: datetime, limit: int) -> Iterator[Iterable[ReviewItem | None]]:
    reader, settings, ask = show.reader, show.settings, Questions(show)
    conflicts = review.conflicts(reader, limit)
    show.fetch(name for conflict in conflicts for name in (conflict.source, conflict.target))
    yield map(ask.conflict, conflicts)
    yield map(ask.complaint, review.complaints(reader, limit))
    for topic in (Topic.REPLACEMENT, Topic.MARK, Topic.MERGE, Topic.SKIP):
        outcomes = [outcome for outcome, of in TOPIC_OF.items() if of is topic]
        # Twice as many are read, since later decisions will have settled some.
        yield _judgements(show, review.least_certain(reader, outcomes, now - LOOK_BACK, 2 * limit))
    yield [lapsed.item(show)]
    yield map(ask.due, due_for_review(reader, settings.monthly_decay, settings.review_below, now, limit))


def _judgements(show: Showing, decisions: list[Logged]) -> Iterator[ReviewItem | None]:
    show.fetch(name for d in decisions for name in (d.record_id, *(compared.record_id for compared in d.candidates)))
    return map(Questions(show).judgement, decisions)


def _open(items: Iterable[ReviewItem | None], passed_over: set[str]) -> Iterator[ReviewItem]:
    return (item for item in items if item and item.id not in passed_over)


def _each_once(items: Iterable[ReviewItem]) -> list[ReviewItem]:
    """Ask once about a text that is skipped daily, and drop a due item if another item shows the same record."""
    kept: dict[object, ReviewItem] = {}
    asked_about: set[str] = set()
    for item in items:
        if item.topic is not Topic.DUE or item.id not in asked_about:
            kept.setdefault((item.subject.scope, item.subject.text) if item.topic is Topic.SKIP else item.id, item)
            asked_about |= {statement.id for _, statement in item.sides}
    return list(kept.values())


def _choose(pool: list[ReviewItem], room: int, size: int, answered: Counter[str]) -> list[ReviewItem]:
    """Every topic gets its seats, then up to half of the review, and only then more.

    Places that this week's answers have used stay used, or the first topic would take each one that came free.
    """
    ranked, taken, turn = sorted(pool, key=_value, reverse=True), answered.copy(), {}
    for item in ranked:
        taken[item.topic] += 1
        turn[item.id] = (taken[item.topic] > SEATS, taken[item.topic] > size // 2)
    chosen = sorted(ranked, key=lambda item: turn[item.id])[:room]
    chosen = chosen or [item for item in ranked if item.topic in WAITING][:size]
    order = list(Topic)
    return sorted(sorted(chosen, key=_value, reverse=True), key=lambda item: order.index(item.topic))


def _value(item: ReviewItem) -> tuple[bool, bool, float, int]:
    """What waits comes first, then whatever agents retrieve, then the rest."""
    return item.topic in WAITING, item.uses > 0, _WORTH.get(item.topic, 1) * min(_doubt(item), 1), item.uses


def _doubt(item: ReviewItem) -> float:
    if item.topic is Topic.SKIP:
        return len(item.subject.text) / _DOUBTFUL_LENGTH
    if item.topic in (Topic.REPLACEMENT, Topic.MARK, Topic.MERGE):
        return (1 - (item.certainty or 0)) / (1 - _FULL_DOUBT)
    return 1
