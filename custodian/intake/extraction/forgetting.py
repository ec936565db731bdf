"""Finds the record that the owner means when they say "forget X"."""

import re
from collections.abc import Collection

from custodian.domain.record import Basis, Record, Status
from custodian.domain.speech import ASSISTANT, USER
from custodian.inference.models import as_model_error
from custodian.runtime.process import Runtime
from custodian.store import capture
from custodian.store.echoes import SAME_EXCHANGE
from custodian.store.index.neighbours import nearest
from custodian.store.reader import Reader
from custodian.text.private import off_the_record
from custodian.text.words import keywords

# The least cosine at which a record is offered to the owner, and at which it is retracted as the owner's own wish.
LIKELY, CERTAIN = 0.45, 0.7
# The nearest record must be this far ahead of the next to be certain.
AHEAD = 0.1

_REQUEST = re.compile(
    r"(?i)\b(?:please|can you|could you|forget|delete|remove|erase|drop|wipe|scratch|(?:from|in) (?:your )?memory"
    r"|what i (?:just )?(?:said|told you)|i (?:said|told you)|about|just|earlier|everything|that)\b"
)


def meant(runtime: Runtime, turn: Record, request: str, scopes: Collection[str]) -> list[tuple[Record, Basis]]:
    """Return the records that a request to forget means.

    One that is only a guess has the basis `inferred`, and so waits for the owner.
    """
    if off_the_record(request) == "previous":
        with runtime.reading() as reader:
            exchange = filter(None, (capture.turn_before(reader, turn, speaker) for speaker in (USER, ASSISTANT)))
            return [(record, Basis.STATED) for record in (*capture.drawn_before(reader, turn), *exchange)]
    subject = " ".join(_REQUEST.sub(" ", request).split()).strip(".,!? ")
    if not any(word.isalnum() for word in keywords(subject)):
        with runtime.reading() as reader:
            return [(record, Basis.INFERRED) for record in capture.drawn_before(reader, turn)]
    with as_model_error("embedder"):
        vector = runtime.models.embedder.embed_query(subject)
    with runtime.reading() as reader:
        found = (
            nearest(reader, runtime.cache, scope, [subject], [vector], 2, [status])[0]
            for scope in scopes
            for status in (Status.ACTIVE, Status.ARCHIVED)
        )
        cosines = {n: cosine for row in found for n, cosine in row if cosine >= LIKELY}
        earlier = [record for record in reader.by_numbers(cosines).values() if _could_be_meant(record, turn, reader)]
    if not earlier:
        return []
    best, *others = sorted(earlier, key=lambda record: -cosines[record.n])
    # The agent has done it already, and the next nearest record is not meant.
    if best.status is Status.ARCHIVED:
        return []
    is_certain = cosines[best.n] >= max([CERTAIN, *(cosines[other.n] + AHEAD for other in others)])
    return [(best, Basis.STATED if is_certain else Basis.INFERRED)]


def _could_be_meant(record: Record, turn: Record, reader: Reader) -> bool:
    withdrawn = reader.retracted_at(record) or reader.forgotten_at(record)
    was_served = record.status is Status.ACTIVE or bool(withdrawn and withdrawn >= turn.provenance.at - SAME_EXCHANGE)
    return was_served and record.provenance.at <= turn.provenance.at
