"""Counts the attempts at a file that was in hand during a crash, so that one fatal item cannot block the inbox."""

from contextlib import suppress

from custodian.intake.inbox.folder import Claim

# An unlucky kill is no fault of the file. An item is blamed only after this many crashes in a row, with nothing else in
# hand.
MOST_ATTEMPTS = 5
# This stands for an item's index while the file is being parsed.
READING = -1


class Attempts:
    """The count of attempts at one claimed file.

    It lies on disk beside the file, and is raised before each attempt, since a crash leaves no time afterwards.
    """

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._one_at_a_time_until = 0

    def made_at(self, index: int) -> int:
        at, count = self._claim.attempts()
        return count if at == index else 0

    def exhausted(self, index: int) -> bool:
        return self.made_at(index) >= MOST_ATTEMPTS

    def safe_count(self, start: int, wanted: int) -> int:
        """Return how many items from `start` on may be tried together.

        A slice that failed twice is tried item by item.
        """
        at, count = self._claim.attempts()
        if at > start:
            # These were decided in an earlier run, and only need looking up.
            return min(wanted, at - start)
        if count > 1 and at == start >= self._one_at_a_time_until:
            self._one_at_a_time_until = at + wanted
        return 1 if start < self._one_at_a_time_until else wanted

    def count(self, index: int) -> None:
        at, count = self._claim.attempts()
        # On a full disk nothing can be counted, and the attempt may be the one that shows that there is room again.
        with suppress(OSError):
            if not count or at <= index:
                self._claim.set_attempts(index, count + 1 if at == index else 1)

    def clear(self, before: int | None = None) -> None:
        """Forget the attempts at an item before this index, or at any item."""
        at, _ = self._claim.attempts()
        if before is None or at < before:
            self._claim.set_attempts(at, 0)
