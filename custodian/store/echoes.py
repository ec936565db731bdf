"""Forgotten means forgotten: the turns that said or repeated a withdrawn record go out of search with it."""

import json
import re
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from custodian.domain.record import DEFAULT_SCOPE, VERBATIM, Kind, Record
from custodian.domain.speech import ASSISTANT
from custodian.store.conditions import JUDGED
from custodian.store.database import AMONG
from custodian.store.index import search_index
from custodian.store.reader import Reader
from custodian.text.dates.times import utc_text
from custodian.text.owner import OWNER_NOUNS
from custodian.text.words import keywords, words

# An echo has the record's value, and at least this share of its words.
_SHARE = 0.5
# A value in more passages than this points at none of them.
_MOST_PASSAGES = 500
_LONGEST_RECORD = 1000
# An agent retracts a record in the middle of an exchange, which is captured, and by some hosts dated, at its end.
SAME_EXCHANGE = timedelta(hours=1)
_ASKS_TO_FORGET = re.compile(r"(?i)\b(?:forget|delete|remove|erase|retract)\b")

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
_WITHDRAWN_SINCE = f"""
    SELECT r.n, r.text FROM decisions d INDEXED BY decisions_by_outcome CROSS JOIN records r ON r.id = d.record_id
    WHERE d.outcome IN ('forgotten', 'retracted', 'approved') AND d.at >= ? AND r.scope IN (?, '{DEFAULT_SCOPE}')
        AND status = 'archived' AND NOT purged AND completed_at IS NULL AND {JUDGED}
    ORDER BY d.n DESC LIMIT 100
"""


class _Signs(NamedTuple):
    """The words by which an echo of a record is known."""

    value: str
    keywords: list[str]

    def are_enough_in(self, passage: set[str]) -> bool:
        return len(passage.intersection(self.keywords)) >= max(_SHARE * len(self.keywords), 2)


def note(writer: Reader, record: Record) -> None:
    """Call it as a record is withdrawn, while its text is still there."""
    if record.kind in VERBATIM:
        return
    sources = said_in(writer, record)
    replies = [n for (n,) in writer.db.conn.execute(_REPLIES, [json.dumps(sources)])]
    found = {*sources, *replies, *_repeating(writer, record)} - {record.n}
    writer.db.conn.executemany("INSERT OR IGNORE INTO echoes VALUES (?, ?)", [(record.n, n) for n in found])


def note_arrival(writer: Reader, turn: Record, passages: Sequence[str]) -> None:
    """Call it as a turn or an experience is stored. What the owner says after a withdrawal is news, and no echo."""
    is_the_owners_news = turn.kind is Kind.TURN and ASSISTANT not in turn.tags and not _ASKS_TO_FORGET.search(turn.text)
    since = turn.provenance.at - (timedelta() if is_the_owners_news else SAME_EXCHANGE)
    if not (withdrawn := writer.db.conn.execute(_WITHDRAWN_SINCE, [utc_text(since), turn.scope]).fetchall()):
        return
    said = [set(words(passage)) for passage in passages]
    for n, text in withdrawn:
        if (signs := _signs(text)) and any(signs.value in one and signs.are_enough_in(one) for one in said):
            writer.db.conn.execute("INSERT OR IGNORE INTO echoes VALUES (?, ?)", [n, turn.n])


def said_in(reader: Reader, record: Record) -> list[int]:
    """The numbers of the turns that are known to be its source."""
    return [n for (n,) in reader.db.conn.execute(_SOURCES, {"id": record.id})]


def note_earlier(writer: Reader) -> None:
    """For what was withdrawn before format 2."""
    for record in writer.select(_WITHDRAWN):
        note(writer, record)


def _repeating(reader: Reader, record: Record) -> list[int]:
    if not (signs := _signs(record.text)):
        return []
    passages = search_index.passages_with(reader, signs.value, _MOST_PASSAGES + 1).tolist()
    sql = f"""
        SELECT r.n, substr(text, start + 1, end - start) FROM passages p JOIN records r ON r.n = record_n
        WHERE p.n {AMONG} AND kind IN ('turn', 'experience') AND ? IN (scope, '{DEFAULT_SCOPE}')
    """
    found = reader.db.conn.execute(sql, [json.dumps(passages), record.scope]) if len(passages) <= _MOST_PASSAGES else ()
    return [n for n, text in found if signs.are_enough_in(set(words(text)))]


def _signs(text: str) -> _Signs | None:
    said = [word for word in keywords(text) if word not in OWNER_NOUNS] if len(text) <= _LONGEST_RECORD else []
    return _Signs(_value(text, said), said) if len(said) >= 2 else None


def _value(text: str, said: list[str]) -> str:
    """What a statement tells is mostly its last number or name, and else its last word."""
    marked = [word for word in text.split()[1:] if word != word.lower() or any(map(str.isdigit, word))]
    return next((word for word in reversed(keywords(" ".join(marked))) if word in said), said[-1])
