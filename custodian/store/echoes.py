"""Forgotten means forgotten: the turns that said or repeated a withdrawn record go out of search with it."""

import json

from custodian.domain.record import DEFAULT_SCOPE, VERBATIM, Kind, Record
from custodian.store.database import AMONG
from custodian.store.index import search_index
from custodian.store.reader import Reader
from custodian.text.owner import OWNER_NOUNS
from custodian.text.words import keywords, words

# An echo has the record's value, and at least this share of its words.
_SHARE = 0.5
# A value in more passages than this points at none of them.
_MOST_PASSAGES = 500
_LONGEST_RECORD = 1000

# The turns in which a record or an earlier version of it was said: those it was drawn from, and those of its repeats.
_SOURCES = f"""
    WITH RECURSIVE versions (id) AS (
        VALUES (:id) UNION SELECT parent FROM records JOIN versions USING (id) WHERE parent IS NOT NULL
        UNION SELECT source FROM links JOIN versions ON target = id WHERE type = 'duplicates' AND active
    ) SELECT n FROM links JOIN records ON id = target WHERE source IN versions AND type = 'source' AND kind = 'turn'
    UNION SELECT turn.n FROM mentions JOIN decisions d ON d.id = decision_id JOIN notes ON decision_n = d.n,
        json_each(body, '$.submission.sources') named CROSS JOIN records turn
        ON turn.id = named.value OR turn.agent = d.agent AND turn.submission_id = named.value
    WHERE mentions.record_id IN versions AND mentions.type = 'duplicate' AND active
        AND +turn.kind = 'turn' AND d.scope IN (+turn.scope, '{DEFAULT_SCOPE}')
"""
# The assistant's turns between one of the owner's and the next.
_REPLIES = f"""
    SELECT reply.n FROM records said JOIN records reply INDEXED BY turns_by_session
        ON reply.kind = 'turn' AND reply.agent = said.agent AND reply.session = said.session AND reply.n > said.n
    WHERE said.n {AMONG} AND instr(reply.tags, '"assistant"') AND reply.n < coalesce((
        SELECT min(n) FROM records next INDEXED BY turns_by_session WHERE next.kind = 'turn' AND next.agent = said.agent
            AND next.session = said.session AND next.n > said.n AND NOT instr(next.tags, '"assistant"')
    ), reply.n + 1)
"""
# Archived by the owner or at an agent's word, and not by a job, an undo or the end of a task.
_WITHDRAWN = """status = 'archived' AND NOT purged AND completed_at IS NULL AND n NOT IN (SELECT record_n FROM echoes)
    AND EXISTS (
        SELECT 1 FROM touches t JOIN decisions d ON d.n = t.decision_n
        WHERE t.record_id = records.id AND d.outcome IN ('forgotten', 'retracted', 'approved')
            AND d.record_id = records.id
    )"""


def note(writer: Reader, record: Record) -> None:
    """Call it as a record is withdrawn, while its text is still there."""
    if record.kind in VERBATIM or record.kind is Kind.TASK:
        return
    sources = said_in(writer, record)
    replies = [n for (n,) in writer.db.conn.execute(_REPLIES, [json.dumps(sources)])]
    found = {*sources, *replies, *_repeating(writer, record)} - {record.n}
    writer.db.conn.executemany("INSERT OR IGNORE INTO echoes VALUES (?, ?)", [(record.n, n) for n in found])


def said_in(reader: Reader, record: Record) -> list[int]:
    """The numbers of the turns that are known to be its source."""
    return [n for (n,) in reader.db.conn.execute(_SOURCES, {"id": record.id})]


def note_earlier(writer: Reader) -> None:
    """For what was withdrawn before format 2."""
    for record in writer.select(_WITHDRAWN):
        note(writer, record)


def _repeating(reader: Reader, record: Record) -> list[int]:
    said = [word for word in keywords(record.text) if word not in OWNER_NOUNS]
    if len(said) < 2 or len(record.text) > _LONGEST_RECORD:
        return []
    passages = search_index.passages_with(reader, _value(record.text, said), _MOST_PASSAGES + 1).tolist()
    sql = f"""
        SELECT r.n, substr(text, start + 1, end - start) FROM passages p JOIN records r ON r.n = record_n
        WHERE p.n {AMONG} AND kind IN ('turn', 'experience') AND ? IN (scope, '{DEFAULT_SCOPE}')
    """
    found = reader.db.conn.execute(sql, [json.dumps(passages), record.scope]) if len(passages) <= _MOST_PASSAGES else ()
    return [n for n, text in found if len(set(said) & set(words(text))) >= max(_SHARE * len(said), 2)]


def _value(text: str, said: list[str]) -> str:
    """What a statement tells is mostly its last number or name, and else its last word."""
    marked = [word for word in text.split()[1:] if word != word.lower() or any(map(str.isdigit, word))]
    return next((word for word in reversed(keywords(" ".join(marked))) if word in said), said[-1])
