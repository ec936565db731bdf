"""The driver's errors in words for the owner."""

from collections.abc import Iterator
from contextlib import contextmanager

from custodian.domain.errors import StoreError
from custodian.store.database import DatabaseError

# These are SQLITE_CORRUPT and SQLITE_NOTADB.
_DAMAGED = (11, 26)


def explain(error: Exception) -> str:
    """Put a failure of the driver into words, with the way out."""
    if getattr(error, "sqlite_errorcode", None) in _DAMAGED:
        return (
            f"The database is damaged: {error}. "
            "Stop the daemon, and run `custodian backup restore`, which keeps what it replaces."
        )
    return f"The database failed: {error}. `custodian health` says more."


@contextmanager
def explaining_failures() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise StoreError(explain(error)) from error
