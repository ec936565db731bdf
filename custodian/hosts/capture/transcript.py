"""The names under which the importers still import these."""

from custodian.hosts.capture.steps import entry_of
from custodian.hosts.project import local_scope as scope_of

__all__ = ["entry_of", "scope_of"]
