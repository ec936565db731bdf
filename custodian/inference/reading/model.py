"""The reading model. It has no trained adapter yet, so it is equally unsure of every role."""

from collections.abc import Sequence

from custodian.domain.reading import InContext, Reading, Role


class EncoderReadingModel:
    version = "untrained"

    def __init__(self, device: str = "auto") -> None:
        self._device = device

    def read(self, statements: Sequence[InContext]) -> list[Reading]:
        return [Reading(dict.fromkeys(Role, 1 / len(Role))) for _ in statements]
