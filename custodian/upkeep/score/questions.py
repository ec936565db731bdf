"""The owner's fixed questions, in a file that they edit."""

from pathlib import Path
from typing import Annotated, Any, Self

import tomlkit
from pydantic import ConfigDict, StringConstraints, ValidationError, field_validator, model_validator
from tomlkit.exceptions import TOMLKitError

from custodian.config.home import Home
from custodian.domain.errors import CustodianError, NotFoundError
from custodian.domain.record import Value
from custodian.files import write_atomically
from custodian.text.decode import decode

_INTRODUCTION = """\
# Questions that search must be able to answer. The weekly self-score asks each of them.
# `expect` lists what counts as an answer: words that a hit must contain, or a record's id, which stands for the
# record's current version. Any one of them is enough. `require` lists several that must all be found, and `forbid`
# stale ones that must not be served as current. Both are optional, and so is `scope`.
"""

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class FixedQuestion(Value):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    ask: Words
    expect: list[Words] = []
    scope: str | None = None
    require: list[Words] = []
    forbid: list[Words] = []

    @field_validator("expect", "require", "forbid", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return value if isinstance(value, list) else [value]

    @model_validator(mode="after")
    def _has_an_answer(self) -> Self:
        if not (self.expect or self.require):
            raise ValueError("expect is missing")
        return self


def path_of(home: Home) -> Path:
    return home.path / "questions.toml"


def load(home: Home) -> list[FixedQuestion]:
    return _questions(home, _document(home))


def add(home: Home, fields: dict[str, Any]) -> FixedQuestion:
    """Add a question to the file. One that is there already gets the new expectation."""
    question = _checked(fields, "The question")
    document = _document(home)
    asked = [(known.ask, known.scope) for known in _questions(home, document)]
    tables = document.setdefault("question", tomlkit.aot())
    written = question.model_dump(exclude_defaults=True)
    if (question.ask, question.scope) in asked:
        table = tables[asked.index((question.ask, question.scope))]
        table.update(written)
        for name in table.keys() - written.keys():
            del table[name]
    else:
        tables.append(written)
    write_atomically(path_of(home), tomlkit.dumps(document))
    return question


def remove(home: Home, number: int) -> FixedQuestion:
    document = _document(home)
    questions = _questions(home, document)
    if not 1 <= number <= len(questions):
        raise NotFoundError(f"There is no question {number}. `custodian question list` numbers them.")
    tables: Any = document["question"]
    del tables[number - 1]
    write_atomically(path_of(home), tomlkit.dumps(document))
    return questions[number - 1]


def _document(home: Home) -> tomlkit.TOMLDocument:
    path = path_of(home)
    try:
        return tomlkit.parse(decode(path.read_bytes()).replace("\r\n", "\n") if path.exists() else _INTRODUCTION)
    except (TOMLKitError, UnicodeDecodeError) as error:
        raise CustodianError(f"{path} is not valid TOML in UTF-8: {error}. Correct the file.") from error


def _questions(home: Home, document: tomlkit.TOMLDocument) -> list[FixedQuestion]:
    written = document.unwrap()
    tables = written.pop("question", [])
    if written or not isinstance(tables, list):
        raise CustodianError(f"{path_of(home)} may hold only [[question]] tables, each with ask and expect.")
    return [_checked(table, f"{path_of(home)}, question {number}") for number, table in enumerate(tables, 1)]


def _checked(fields: object, place: str) -> FixedQuestion:
    try:
        return FixedQuestion.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ": ".join(filter(None, [place, ".".join(map(str, fault["loc"]))]))
        raise CustodianError(f"{where}: {fault['msg']}. Give ask, and expect or require.") from error
