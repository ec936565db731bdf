"""Notices a model that runs inside a write transaction, where it would hold up every other writer."""

import threading
import traceback
from contextlib import contextmanager

from custodian.inference.models import Models
from custodian.store.writer import Writer

WORK = ("embed", "embed_query", "score", "compare", "entails", "read", "ask")

breaches = []
_thread = threading.local()


def watch():
    """From now on, in this process, note each call of a model by a thread that has a transaction open."""
    transaction = Writer.transaction

    @contextmanager
    def counted(writer):
        _thread.depth = getattr(_thread, "depth", 0) + 1
        try:
            with transaction(writer):
                yield
        finally:
            _thread.depth -= 1

    def assign(models, name, model):
        for method in WORK:
            if hasattr(type(model), method):
                setattr(model, method, _watched(model, method))
        object.__setattr__(models, name, model)

    Writer.transaction, Models.__setattr__ = counted, assign


def _watched(model, method):
    def call(*arguments, **options):
        if getattr(_thread, "depth", 0):
            breaches.append(f"{type(model).__name__}.{method}\n{''.join(traceback.format_stack(limit=8))}")
        return getattr(type(model), method)(model, *arguments, **options)

    return call
