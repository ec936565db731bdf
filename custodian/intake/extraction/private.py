"""Keeps out of memory what the owner asked not to have remembered, where no hook has done so already."""

from collections.abc import Sequence

from custodian.domain.record import Kind, Record
from custodian.domain.speech import ASSISTANT, CAPTURED, USER, WITHHELD
from custodian.intake.extraction.hearing import hear
from custodian.runtime.process import Runtime
from custodian.store import capture
from custodian.text.private import off_the_record, strip_private

# What is withheld is gone for good, so the model has to be sure.
PRIVATE = 0.85
PLACEHOLDER = "[Left out, as the owner asked.]"


def what_may_stay(runtime: Runtime, records: Sequence[Record]) -> dict[str, str]:
    """Return the text to store in place of each new record that holds something private, by the record's id.

    After a request the whole message goes, because the request may refer to what stands before it. So does the
    assistant's reply, which often repeats it.
    """
    captured = [record for record in records if CAPTURED in record.tags and record.kind in (Kind.TURN, Kind.EXPERIENCE)]
    owners = [record for record in captured if USER in record.tags or record.kind is Kind.EXPERIENCE]
    heard = hear(runtime.models, [(record.text, "") for record in owners])
    withheld: dict[str, str] = {}
    for record, message in zip(owners, heard, strict=True):
        # A bare "Don't remember that" gives nothing away. It is kept, and extraction retracts the turn before it.
        if (reach := off_the_record(record.text)) == "previous":
            continue
        if reach or any(s.is_theirs and s.reading.private >= PRIVATE for s in message):
            withheld[record.id] = PLACEHOLDER
        elif (rest := strip_private(record.text)) != record.text:
            withheld[record.id] = rest or PLACEHOLDER
    is_private: dict[tuple[str, str], bool] = {}
    with runtime.reading() as reader:
        for record in captured:
            session = (record.provenance.agent, record.provenance.session)
            if USER in record.tags:
                is_private[session] = record.id in withheld
            elif session not in is_private:
                prompt = capture.turn_before(reader, record, USER)
                is_private[session] = bool(prompt and WITHHELD in prompt.tags)
            if ASSISTANT in record.tags and is_private[session]:
                withheld[record.id] = PLACEHOLDER
    return withheld
