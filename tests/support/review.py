"""Memory with something to review."""

from custodian.domain.judging.findings import PairScores

OLD, NEW = "Staging Postgres listens on port 5432.", "Staging Postgres listens on port 5433."
MOVES = [f"The owner lives in {city}." for city in ("Berlin", "Paris", "Madrid", "Vienna")]
BERLIN, PARIS, MADRID, VIENNA = MOVES
MARKUP = '<script>document.title="owned"</script><img src=x onerror=alert(1)>'


def updates(certainty):
    return PairScores(duplicate=0, updates=certainty, extends=0, new=1 - certainty)


def pair(memory, verdict, old=OLD, new=NEW, **fields):
    """Store two statements that the judge relates in this way, and return their results."""
    memory.judge.tell(old, new, verdict)
    return memory.submit(old, days_ago=2, **fields), memory.submit(new, days_ago=1, **fields)


def moves(memory, **fields):
    """Berlin is current, and three later moves wait. Returns the four results."""
    first = memory.submit(BERLIN, kind="profile", days_ago=9, **fields)
    later = enumerate(MOVES[1:])
    return [first, *(memory.submit(text, replaces=first.record_id, days_ago=5 - n, **fields) for n, text in later)]


def ref(item):
    """Names an item as it was shown."""
    return f"{item['id']}@{item['version']}"


def queue(memory, **options):
    return memory.act("review.queue", **options)["items"]


def answer(memory, item_id, given, **options):
    return memory.act("review.answer", ids=[item_id], answer=given, **options)


def retrieve(memory, *record_ids):
    """As if an agent had been given these records."""
    memory.runtime.tally.used(record_ids)
    with memory.runtime.writing() as writer:
        memory.runtime.tally.flush(writer)
