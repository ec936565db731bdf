"""Who looked what up. Counted in memory and written in batches, outside the decision log."""

import threading
from collections import Counter, deque
from collections.abc import Iterable
from datetime import timedelta

from custodian import clock
from custodian.store import rated
from custodian.store.writer import Writer
from custodian.text.dates.times import utc_text

# This many questions are remembered for this long, in case the agent rates one of their hits.
MOST_QUESTIONS, TIME_TO_RATE = 200, timedelta(minutes=30)


class LookupCounter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._uses: Counter[str] = Counter()
        self._actions: Counter[tuple[str, str, str]] = Counter()
        self._questions: deque[rated.Asked] = deque(maxlen=MOST_QUESTIONS)

    def __bool__(self) -> bool:
        return bool(self._uses or self._actions or self._questions)

    def used(self, record_ids: Iterable[str]) -> None:
        """Count that an agent was given these records."""
        with self._lock:
            self._uses.update(record_ids)

    def asked(self, question: rated.Asked) -> None:
        with self._lock:
            self._questions.append(question)

    def acted(self, agent: str, machine: str, action: str) -> None:
        """Count an agent's action: `lookup` for any read, or `hook` for a hook's heartbeat."""
        with self._lock:
            self._actions[agent, machine, action] += 1

    def flush(self, writer: Writer) -> None:
        with self._lock:
            uses, self._uses = self._uses, Counter()
            actions, self._actions = self._actions, Counter()
            questions = list(self._questions)
            while self._questions and self._questions[0].at < clock.now() - TIME_TO_RATE:
                self._questions.popleft()
        rated.keep(writer, questions)
        at = utc_text(clock.now())
        add = "ON CONFLICT DO UPDATE SET count = count + excluded.count, at = excluded.at"
        writer.db.conn.executemany(f"INSERT INTO usage VALUES (?, ?, ?) {add}", [(*use, at) for use in uses.items()])
        writer.db.conn.executemany(
            f"INSERT INTO activity VALUES (?, ?, ?, ?, ?, ?) {add}",
            [(at[:10], *who, count, at) for who, count in actions.items()],
        )
