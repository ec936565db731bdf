"""A statement: a span of a record that can be true or false alone. And the mark that says it no longer holds."""

from dataclasses import dataclass

from custodian.domain.reading import InContext, Reading


@dataclass(frozen=True)
class Statement:
    """Derived from a record's text, like a passage. Offsets count characters of that text."""

    start: int
    end: int
    text: str
    context: str
    reading: Reading

    @property
    def in_context(self) -> InContext:
        return InContext(self.text, self.context)
