"""Imported by the process from which daemons are forked, so that each begins with the real models in memory.

Importing and loading take most of a start's time and touch nothing in the home, so a kill there would show nothing.
"""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from unittest.mock import patch

from custodian.config.settings import Settings
from custodian.inference.models import Models
from custodian.intake.door import classifier

_IMPORTED_ON_USE = (
    "cli.app cli.running daemon upkeep.reflection upkeep.score upkeep.report.weekly upkeep.health.morning"
)

os.environ["TOKENIZERS_PARALLELISM"] = "false"
for name in _IMPORTED_ON_USE.split():
    import_module(f"custodian.{name}")
_models = Models.configured(Settings(device="cpu"))
# Threads do not survive a fork, so the models' pools must start theirs after it.
with patch.object(ThreadPoolExecutor, "map", lambda _, work, items: map(work, items)):
    _models.load()
    classifier.load(_models.embedder.name)
assert threading.active_count() == 1
Models.configured = lambda _: _models
