"""The name under which the Markdown importer still imports this."""

from custodian.hosts.hooks.hermes_files import OUR_ENTRY

__all__ = ["OUR_ENTRY"]
