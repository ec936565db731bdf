"""Errors whose message is written for the owner: the place, the cause and the way out."""


class CustodianError(Exception):
    """The base of every error that Custodian raises on purpose."""


class NotFoundError(CustodianError):
    """No record, decision or entity has that id, as far as the caller may see."""


class RefusedError(CustodianError):
    """The request was understood, and is not allowed or no longer possible."""


class ModelError(CustodianError):
    """A model could not be loaded or gave no usable answer. This is never a reason to reject a submission."""


class StoreError(CustodianError):
    """The database is missing, too new, or was built with another embedder."""


class UnreachableError(CustodianError):
    """No daemon answers at that socket or address."""


class OlderFormatError(StoreError):
    """The writer has to migrate the database before it can be read."""
