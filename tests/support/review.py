"""Memory with something to review."""

from custodian.domain.judging.findings import PairScores

OLD, NEW = "Staging Postgres listens on port 5432.", "Staging Postgres listens on port 5433."
MARKUP = '<script>document.title="owned"</script><img src=x onerror=alert(1)>'


def updates(certainty):
    return PairScores(duplicate=0, updates=certainty, extends=0, new=1 - certainty)


def pair(memory, verdict, old=OLD, new=NEW, **fields):
    """Store two statements that the judge relates in this way, and return their results."""
    memory.judge.tell(old, new, verdict)
    return memory.submit(old, days_ago=2, **fields), memory.submit(new, days_ago=1, **fields)


def queue(memory, **options):
    return memory.act("review.queue", **options)["items"]


def answer(memory, item_id, given, **options):
    return memory.act("review.answer", ids=[item_id], answer=given, **options)


def retrieve(memory, *record_ids):
    """As if an agent had been given these records."""
    memory.runtime.tally.used(record_ids)
    with memory.runtime.writing() as writer:
        memory.runtime.tally.flush(writer)
