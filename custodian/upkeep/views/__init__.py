"""The read-only Markdown files under views/."""

from custodian.upkeep.views.updater import keeping_current, rebuild

__all__ = ["keeping_current", "rebuild"]
