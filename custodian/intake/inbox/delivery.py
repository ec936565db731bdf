"""One file's way from the inbox to its receipt."""

import os
import stat
import time
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from custodian import clock
from custodian.domain.decision import Outcome, Seen
from custodian.domain.receipt import Receipt, Result
from custodian.domain.submission import MalformedError
from custodian.files import write_atomically
from custodian.intake.admit import Entry, admit, as_kept
from custodian.intake.inbox.attempts import READING, Attempts
from custodian.intake.inbox.folder import REFUSED, Claim, Inbox, open_for_writing
from custodian.intake.inbox.pace import Pace
from custodian.intake.inbox.parse import MAX_FILE_BYTES, IncompleteError, Item, parse, text_of
from custodian.runtime.process import Runtime
from custodian.text.secrets.masking import mask

# Where the system cannot tell whether a .jsonl file is still open, it must lie unchanged for this long.
QUIET_SECONDS = 2.0
_FATAL = "it made the daemon fail again and again. Send it in another form, and report this as a bug."


class State(Enum):
    ARRIVED = auto()  # It has not been read, or its items were dropped to free memory.
    BEING_WRITTEN = auto()  # A process has it open for writing.
    SETTLING = auto()  # It changed a moment ago, and the system cannot tell whether it is still open.
    CUT_OFF = auto()  # It ends in the middle of an item, and waits for the rest.
    DECIDING = auto()  # It is claimed and parsed, and its items go into batches.
    DEFERRED = auto()  # Its next item names a record that may be in another file.
    GONE = auto()  # Its sender took it back.


class _Content(Enum):
    ITEMS = auto()
    MALFORMED = auto()  # The whole file is one rejected item.
    UNREADABLE = auto()  # The whole file is rejected and cannot be masked and copied, so the file itself is set aside.


class Delivery:
    def __init__(
        self, runtime: Runtime, inbox: Inbox, name: str, status: os.stat_result, claim: Claim | None = None
    ) -> None:
        """`claim` is given for a file that an earlier run left unfinished."""
        self._runtime = runtime
        self.inbox, self.name, self.claim = inbox, name, claim
        self.state = State.ARRIVED
        self.written = min(status.st_mtime, time.time())
        # Tools such as rsync keep a file's old time of modification, but not its time of change.
        self.arrived = min(status.st_ctime, time.time())
        self.uid = status.st_uid
        self.results: list[Result] = []
        self.retry_at = 0.0
        self._retries = 0
        self._status = status
        self._items: list[Item] = []
        self._upcoming: dict[int, Entry] = {}
        self._content = _Content.ITEMS
        self._attempts = Attempts(claim) if claim else None

    @property
    def remaining(self) -> int:
        return len(self._items) - len(self.results)

    @property
    def is_suspect(self) -> bool:
        """Whether the file was in hand during a crash or a failure.

        If so, it gets batches of its own, and they are counted.
        """
        return self._attempts is not None

    @property
    def has_failed_twice(self) -> bool:
        return self._attempts is not None and self._attempts.made_at(len(self.results)) > 1

    @property
    def waits_for_its_writer(self) -> bool:
        return self.state in (State.BEING_WRITTEN, State.CUT_OFF)

    def open(self) -> bool:
        """Claim and parse the file if its writer has finished. If not, `state` says why."""
        if self.state in (State.DECIDING, State.DEFERRED):
            return True
        self.state = self._obstacle() or self._take_claim() or self._parse()
        return self.state is State.DECIDING

    def next_slice(self, count: int, room: float, pace: Pace) -> list[Entry]:
        """Return the next entries: at most `count`, and no more once they fill `room` of a batch.

        An oversized one comes alone.
        """
        start = len(self.results)
        if self._attempts:
            if self._attempts.exhausted(start) and self.remaining:
                return [self._entry(start, Item(fault=_FATAL))]
            count = self._attempts.safe_count(start, count)
            self._attempts.count(start)
        entries: list[Entry] = []
        for index in range(start, min(start + count, len(self._items))):
            entry = self._upcoming.pop(index, None) or self._entry(index, self._items[index])
            if pace.is_oversized(entry):
                return entries or [entry]
            entries.append(entry)
            if (room := room - pace.weigh(entry)) <= 0:
                break
        return entries

    def upcoming(self, in_hand: int, count: int, pace: Pace) -> list[Entry]:
        """Return at most `count` entries that follow those in hand, and open the file for it if need be.

        A suspect file has none. One that cannot be opened meets the same trouble in its own turn.
        """
        if self._attempts or (self.results and self.results[-1].replay):
            return []
        with suppress(Exception):
            self.open()
        start = len(self.results) + in_hand
        indexes = range(start, min(start + count, len(self._items)))
        self._upcoming = {n: self._upcoming.get(n) or self._entry(n, self._items[n]) for n in indexes}
        return [entry for entry in self._upcoming.values() if not pace.is_oversized(entry)]

    def advance(self, results: list[Result], *, deferred: bool) -> None:
        self.results += results
        self.state = State.DEFERRED if deferred else State.DECIDING
        if self._attempts:
            self._attempts.clear(before=None if deferred else len(self.results))

    def clear_attempts(self) -> None:
        """Forget the attempt in hand, which ended or is given up through no fault of the file."""
        if self._attempts:
            with suppress(OSError):
                self._attempts.clear()

    def fail(self, *, outage: bool) -> None:
        """Make it a suspect. In an outage, free its memory too: its decisions so far are found again in the log."""
        self._upcoming = {}
        if outage:
            self.clear_attempts()
            self.state, self._items, self.results = State.ARRIVED, [], []
        if self.claim and not self._attempts:
            self._attempts = Attempts(self.claim)

    def postpone(self, first: float, longest: float) -> None:
        """Set the time of the next try. Each wait is twice as long as the one before."""
        self.retry_at = time.monotonic() + min(first * 2.0 ** min(self._retries, 16), longest)
        self._retries += 1

    def finish(self, *, with_receipt: bool) -> None:
        """Keep what was rejected, write the receipt, and only then remove the file."""
        assert self.claim
        pairs = zip(self._items, self.results, strict=True)
        if rejected := [(item, result) for item, result in pairs if result.outcome == Outcome.REJECTED]:
            self._keep(self.claim, rejected)
        if with_receipt:
            receipt = Receipt(file=self._shown_name, results=self.results)
            write_atomically(self.inbox.receipts / self.name, receipt.model_dump_json() + "\n")
        if self._content is _Content.UNREADABLE:
            self.claim.set_aside()
        self.claim.release()

    @property
    def _shown_name(self) -> str:
        return mask(self.name.encode(errors="replace").decode())

    def _obstacle(self) -> State | None:
        """Return the state that keeps the file from being read now, if there is one."""
        path = self.claim.path if self.claim else self.inbox.folder / self.name
        try:
            status = path.lstat()
        except FileNotFoundError:
            return State.GONE
        if (status.st_size, status.st_mtime_ns) != (self._status.st_size, self._status.st_mtime_ns):
            self.state, self.written, self._retries = State.ARRIVED, min(status.st_mtime, time.time()), 0
        self._status = status
        if not stat.S_ISREG(status.st_mode) or self.inbox.channel == "http":
            return None
        if self.state is State.CUT_OFF and not self._abandoned():
            return State.CUT_OFF
        if writing := open_for_writing(path):
            return State.BEING_WRITTEN
        unsure = writing is None and self._in_lines() and time.time() - self.written < QUIET_SECONDS
        return State.SETTLING if unsure else None

    def _take_claim(self) -> State | None:
        if self.claim:
            return None
        self.claim = self.inbox.claim(self.name)
        # The file that was claimed may be a newer one than the file that was looked at.
        if obstacle := self._obstacle() if self.claim else State.GONE:
            return obstacle
        (self.inbox.receipts / self.name).unlink(missing_ok=True)
        return None

    def _parse(self) -> State:
        assert self.claim
        try:
            self._content, self._items = self._read(self.claim)
        except IncompleteError:
            self._clear_attempts_at_reading()
            if self.claim.put_back():
                self.claim = self._attempts = None
            return State.CUT_OFF
        if self._content is not _Content.UNREADABLE:
            self._clear_attempts_at_reading()
        return State.DECIDING

    def _read(self, claim: Claim) -> tuple[_Content, list[Item]]:
        if not stat.S_ISREG(self._status.st_mode):
            return self._refuse("it is a link, a pipe or a device, and those are never opened. Send a regular file.")
        if self._status.st_size > MAX_FILE_BYTES:
            return self._refuse("it is over the limit of 32 MiB. Split it into smaller files.")
        if self._attempts:
            if self._attempts.exhausted(READING):
                return self._refuse(_FATAL)
            self._attempts.count(READING)
        try:
            data = claim.read(MAX_FILE_BYTES)
            return _Content.ITEMS, parse(data, lines=self._in_lines(), finished=self._abandoned())
        except PermissionError:
            return self._refuse("the daemon may not read it. Give the inbox's group permission to read your files.")
        except MalformedError as error:
            if isinstance(error, IncompleteError) and not self._abandoned():
                raise
            return _Content.MALFORMED, [Item(raw=text_of(data, "backslashreplace"), fault=str(error))]

    def _refuse(self, fault: str) -> tuple[_Content, list[Item]]:
        return _Content.UNREADABLE, [Item(fault=f"{fault} It is now in {self.inbox.folder.name}/{REFUSED}/.")]

    def _clear_attempts_at_reading(self) -> None:
        if self._attempts:
            self._attempts.clear(before=0)

    def _abandoned(self) -> bool:
        return time.time() - self.written >= self._runtime.settings.incomplete_file_seconds

    def _in_lines(self) -> bool:
        return not self.name.lower().endswith(".json")

    def _entry(self, index: int, item: Item) -> Entry:
        assert self.claim
        name = self._shown_name
        seen = Seen(channel=self.inbox.channel, sender=self.claim.sender(self._status), at=clock.now(), file=name)
        place = f"{name}, item {index + 1}" if self._content is _Content.ITEMS else name
        return admit(item, self._runtime.settings.zone, seen, place=place, delivery=f"{self.claim.token}:{index}")

    def _keep(self, claim: Claim, rejected: list[tuple[Item, Result]]) -> None:
        readable = self._content is not _Content.UNREADABLE
        content = "".join(f"{as_kept(item)}\n" for item, _ in rejected if readable)
        reasons = "".join(f"{result.reason} [{result.decision_id}]\n" for _, result in rejected)
        path = self._runtime.home.rejected / self.name
        # This leaves room for the token and the reason's suffix within a name's 255 bytes.
        path = path.with_name(path.name[-50:]) if len(os.fsencode(path.name)) > 200 else path
        if _why(path).exists() and _why(path).read_text("utf-8") != reasons:
            path = path.with_stem(f"{path.stem}.{claim.token}")
        if content:
            write_atomically(path, content)
        write_atomically(_why(path), reasons)


def _why(kept: Path) -> Path:
    return kept.with_name(f"{kept.name}.why.txt")
