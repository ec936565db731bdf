"""Nightly reflection: what intake could not see, and what time has changed. Each file is one step."""

from custodian.upkeep.reflection.steps import last_finished, reflect

__all__ = ["last_finished", "reflect"]
