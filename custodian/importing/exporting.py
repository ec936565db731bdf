"""Writing an export, to a stream or in place of a file."""

import json
from collections.abc import Iterator
from pathlib import Path

from custodian.domain.errors import CustodianError
from custodian.files import replacing
from custodian.owner.export_file import is_export
from custodian.owner.transfer import export
from custodian.runtime.process import Runtime


def as_text(runtime: Runtime, as_list: bool = False) -> Iterator[str]:
    """Yield the export in pieces: one object a line, or all of them as one JSON list."""
    opening, between, closing = ("[", ", ", "]\n") if as_list else ("", "\n", "\n")
    with runtime.reading() as reader:
        for n, line in enumerate(export(reader)):
            yield (between if n else opening) + json.dumps(line)
    yield closing


def to_file(runtime: Runtime, path: Path) -> None:
    try:
        with replacing(_replaceable(path, runtime.home.path), mode=0o600) as file:
            file.writelines(piece.encode() for piece in as_text(runtime))
    except OSError as error:
        raise CustodianError(f"{path} cannot be written: {error.strerror}. Name another place.") from error


def _replaceable(path: Path, home: Path) -> Path:
    """Return the file that an export may take the place of. A link stays a link."""
    target = path.resolve()
    if path.exists() and not path.is_file():
        raise CustodianError(f"{path} is not a plain file. Name one, or leave it out for standard output.")
    if path.exists() and target.is_relative_to(home.resolve()) and not is_export(target):
        raise CustodianError(f"{path} is part of the home, and would be lost. Name another place.")
    return target
