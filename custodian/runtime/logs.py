"""Logs go to stderr, with secrets masked and terminal escapes made harmless."""

import logging
import sys
from typing import Any

import structlog

from custodian.text.controls import strip_controls
from custodian.text.secrets.masking import mask


def configure(level: int = logging.INFO) -> None:
    renderer = structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)

    def render(logger: Any, name: str, event: Any) -> str:
        return strip_controls(mask(renderer(logger, name, event)))

    structlog.configure(
        processors=[structlog.processors.add_log_level, structlog.processors.TimeStamper(fmt="iso"), render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        # The stream is looked up on each use, since a progress bar or a test may have replaced it.
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )
