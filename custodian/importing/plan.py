"""From the entries found in files to what an import will do: checked, named, and sorted into current and outdated."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from typing import Any

from custodian.domain.record import DATED, UNDATED, Kind, same_text_key
from custodian.domain.submission import MalformedError, Submission, read_submission
from custodian.importing.source import Found, Guess
from custodian.text.secrets.masking import mask


@dataclass
class Planned:
    """An entry that is ready to be sent.

    `fields` has an id. `outdated` entries become history, under their `successor` if they have one.
    """

    place: str
    fields: dict[str, Any]
    outdated: bool = False
    successor: "Planned | None" = None
    known: bool = False
    record_id: str | None = None
    outcome: str = "new"
    reason: str = ""
    former_ids: tuple[tuple[str, ...], ...] = ()
    guess: Guess | None = None
    imported_at: datetime | None = None


@dataclass
class Plan:
    entries: list[Planned] = field(default_factory=list)
    left_out: list[Found] = field(default_factory=list)
    faults: list[Found] = field(default_factory=list)


def plan(found: Sequence[Found], zone: tzinfo) -> Plan:
    made, by_id, by_key = Plan(), dict[tuple[str, str], Planned](), dict[str, Planned]()
    pairs: list[tuple[Found, Planned]] = []
    for entry in found:
        if entry.fault or entry.left_out:
            (made.faults if entry.fault else made.left_out).append(entry)
            continue
        try:
            submission = read_submission(entry.fields, zone)
        except MalformedError as error:
            made.faults.append(replace(entry, fault=str(error)))
            continue
        name = submission.id or _id_of(submission, entry)
        fields = {**submission.model_dump(mode="json", exclude_unset=True), "id": name}
        planned = Planned(entry.place, fields, entry.outdated or bool(entry.replaced_by), guess=entry.guess)
        if by_id.setdefault((submission.provenance.agent, name), planned) is not planned:
            made.left_out.append(replace(entry, left_out="It repeats an earlier entry."))
        elif entry.key and by_key.setdefault(entry.key, planned) is not planned:
            made.faults.append(replace(entry, fault=f"Its id is also that of {by_key[entry.key].place}. Change one."))
        else:
            pairs.append((entry, planned))
    for entry, planned in pairs:
        for pointer in (entry.replaces, entry.replaced_by):
            if pointer and pointer not in by_key:
                why = f"No entry has the id {pointer.rpartition(': ')[2]}. The entry itself is imported."
                made.left_out.append(Found(f"{entry.place}, its pointer", left_out=why))
        planned.successor = by_key.get(entry.replaced_by or "", planned.successor)
        if (old := by_key.get(entry.replaces or "")) and old is not planned:
            old.outdated, old.successor = True, planned
    _share_out_former_ids(pairs)
    made.entries = [planned for _, planned in pairs]
    return made


def _share_out_former_ids(pairs: Sequence[tuple[Found, Planned]]) -> None:
    """Give former ids only to the first entry that claims them.

    Release 0.1 took the same words in two notes for one entry and kept the first, so the others have yet to be
    imported.
    """
    first: dict[tuple[tuple[str, ...], ...], str] = {}
    for entry, planned in pairs:
        if entry.former_ids and first.setdefault(entry.former_ids, planned.fields["text"]) == planned.fields["text"]:
            planned.former_ids = entry.former_ids


def date_edits(entries: Sequence[Planned]) -> None:
    """Believe a file's time on disk for its new entries, if most of it was imported before that time.

    They were written since, and so may overtake what the file said then.
    """
    by_file = defaultdict(list)
    for entry in entries:
        by_file[entry.place.rpartition(", ")[0]].append(entry)
    for of_a_file in by_file.values():
        imported = [entry.imported_at for entry in of_a_file if entry.imported_at]
        last = max(imported) if 2 * len(imported) >= len(of_a_file) else None
        for fields in (entry.fields for entry in of_a_file if not entry.known):
            if last and UNDATED in fields.get("tags", ()) and datetime.fromisoformat(fields["provenance"]["at"]) > last:
                fields["tags"] = [DATED if tag == UNDATED else tag for tag in fields["tags"]]


def successors_first(entries: Sequence[Planned]) -> list[Planned]:
    """Return the outdated entries, each after the one that replaced it. Pointers that go round in a circle are cut."""
    ordered: dict[int, Planned] = {}
    for entry in entries:
        chain: dict[int, Planned] = {}
        link: Planned | None = entry
        while link and link.outdated and id(link) not in ordered:
            chain[id(link)] = link
            if id(link.successor) in chain:
                link.successor = None
            link = link.successor
        ordered.update(reversed(chain.items()))
    return list(ordered.values())


def import_id(text: str, sort: str, scope: str, day: str, key: str = "") -> str:
    """Return an id that is the same for the same entry wherever its file lies.

    `text` is masked, so that no id confirms a secret.
    """
    content = [same_text_key(text), sort, scope, day, key]
    return f"import-{hashlib.sha256(json.dumps(content).encode()).hexdigest()[:24]}"


def _id_of(submission: Submission, entry: Found) -> str:
    # The same words on another day are another event. A file's own time does not count: it moves with every edit.
    dated = submission.kind is Kind.EVENT and submission.occurred_at is not None
    day, key = submission.occurred.date().isoformat() * dated, (entry.key or "").rpartition(": ")[2]
    return import_id(mask(submission.text), submission.kind, submission.scope, day, key)
