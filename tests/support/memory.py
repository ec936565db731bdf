"""A real home and database, driven in this process."""

import json
from datetime import timedelta
from itertools import count

from custodian import clock
from custodian.domain.receipt import Receipt
from custodian.intake.inbox.queue import IntakeQueue
from custodian.intake.statements import queue
from custodian.operations import dispatch


def submission(text="", *, agent="planner", at=None, days_ago=0, automated=False, **fields):
    at = at or clock.now() - timedelta(days=days_ago)
    stamp = {"agent": agent, "machine": "desk", "session": "s-1", "at": at if isinstance(at, str) else at.isoformat()}
    return {"text": text, "provenance": {**stamp, "automated": automated}, **fields}


class Memory:
    """Wraps a runtime that is the writer."""

    def __init__(self, runtime):
        self.runtime = runtime
        self.home = runtime.home
        self.judge = runtime.models.judge
        self._files = count()

    def drain(self):
        IntakeQueue(self.runtime).drain()
        queue.catch_up(self.runtime)

    def receipt(self, name):
        return Receipt.model_validate_json((self.home.receipts / name).read_bytes()).results

    def drop(self, name, content):
        """Write one inbox file, drain, and return its results."""
        path = self.home.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.drain()
        return self.receipt(name)

    def feed(self, *submissions):
        return self.drop(f"batch-{next(self._files)}.json", json.dumps(submissions))

    def submit(self, text="", **fields):
        return self.feed(submission(text, **fields))[0]

    def read(self, name, /, **arguments):
        return dispatch.read(self.runtime, name, arguments)

    def act(self, name, /, **arguments):
        return dispatch.act(self.runtime, name, arguments)

    def run(self, invocation):
        """Stands in for the CLI's `read` and `act`."""
        return invocation.via(lambda name, arguments: dispatch.act(self.runtime, name, arguments))

    def record(self, record_id):
        with self.runtime.reading() as reader:
            return reader.get(record_id)

    def active(self):
        """The texts of the active records, oldest first."""
        return [record["text"] for record in reversed(self.read("records.listing"))]

    def found(self, text, **options):
        return [hit["text"] for hit in self.read("search.search", query={"text": text, **options})["hits"]]

    def problems(self):
        return self.read("records.verify")

    def files_holding(self, text):
        """Every file of the home that has these bytes anywhere."""
        return [path for path in self.home.path.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
