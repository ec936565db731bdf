"""One file's way from the inbox to its receipt."""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from custodian import clock
from custodian.domain.decision import Outcome, Seen
from custodian.domain.receipt import Receipt, Result
from custodian.domain.submission import MalformedError
from custodian.files import write_atomically
from custodian.intake.admit import Entry, admit, as_kept
from custodian.intake.inbox.folder import REFUSED, Claim, Inbox, open_for_writing
from custodian.intake.inbox.parse import MAX_FILE_BYTES, IncompleteError, Item, parse, text_of
from custodian.runtime.process import Runtime
from custodian.text.secrets.masking import mask

# Where the system cannot tell whether a .jsonl file is still open, it must lie unchanged for this long.
QUIET_SECONDS = 2.0
# An unlucky kill is no fault of the file. Only this many deaths in a row at one item, with nothing else in hand, are.
MOST_STRIKES = 5
_READING = -1
_FATAL = "it made the daemon fail again and again. Send it in another form, and report this as a bug."


class Delivery:
    def __init__(
        self, runtime: Runtime, inbox: Inbox, name: str, status: os.stat_result, claim: Claim | None = None
    ) -> None:
        self._runtime = runtime
        self.inbox, self.name, self.claim = inbox, name, claim
        self.written = min(status.st_mtime, time.time())
        self.results: list[Result] = []
        # A suspect was in hand during a crash or a failure, and is taken alone until it is cleared.
        self.suspect = claim is not None
        self.deferred = False
        # A later file of the same name has its receipt already.
        self.overtaken = False
        self.gone = False
        self.retry_at = 0.0
        self.retries = 0
        self.uid = status.st_uid
        self._status = status
        self._items: list[Item] | None = None
        self._whole_file = False
        self._unreadable = False
        self._cut_off = False
        self._unfinished = False
        self._settling = False
        self._careful_until = 0

    @property
    def remaining(self) -> int:
        return len(self._items or ()) - len(self.results)

    @property
    def due_soon(self) -> bool:
        """It waits for a moment, not for its writer."""
        return self._settling or not self._unfinished

    def open(self) -> bool:
        """Claim and parse the file if its writer has finished. False if it must wait, or is gone."""
        self._unfinished = False
        self._unfinished = self._items is None and not self._open()
        return not self._unfinished

    def _open(self) -> bool:
        if not self._ready():
            return False
        if self.claim is None:
            self.claim = self.inbox.claim(self.name)
            self.gone = self.claim is None
            # The file that was claimed may be a newer one than the file that was looked at.
            if self.gone or not self._ready():
                return False
            (self.inbox.receipts / self.name).unlink(missing_ok=True)
        assert self.claim
        try:
            self._items = self._read(self.claim)
        except IncompleteError:
            self._cut_off = True
            if self.claim.put_back():
                self.claim = None
        return self._items is not None

    def entries(self, count: int, size: int) -> list[Entry]:
        """The next entries: at most `count`, and no more once they hold `size` characters."""
        assert self.claim and self._items is not None
        start, fatal = len(self.results), False
        if self.suspect:
            at, strikes = self.claim.strikes()
            if strikes > 1 and at == start >= self._careful_until:
                self._careful_until = max(self._careful_until, at + count)
            fatal = at == start and strikes >= MOST_STRIKES
            # The items before the strikes were decided in an earlier run, and only need looking up.
            count = min(count, at - start) if at > start else 1 if start < self._careful_until else count
            self._strike(start)
        entries = []
        for index in range(start, min(start + count, len(self._items))):
            entries.append(self._entry(index, Item(fault=_FATAL) if fatal else self._items[index]))
            size -= len(submission.text) if (submission := entries[-1].submission) else 0
            if size <= 0:
                break
        return entries

    def pardon(self, *, everything: bool = False) -> None:
        """Drop the strikes at a point that has now been passed."""
        if self.claim and self.suspect:
            at, _ = self.claim.strikes()
            # A strike at an item that this run has not got past yet stands.
            if everything or at < len(self.results):
                self.claim.set_strikes(at, 0)

    def fail(self, *, blameless: bool) -> None:
        """Make it a suspect. In an outage, free its memory too: its decisions so far are found again in the log."""
        if blameless:
            with suppress(OSError):
                self.pardon(everything=True)
            self._items, self.results = None, []
        self.suspect = True

    def finish(self) -> None:
        """Keep what was rejected, write the receipt, and only then remove the file."""
        assert self.claim and self._items is not None
        pairs = zip(self._items, self.results, strict=True)
        if rejected := [(item, result) for item, result in pairs if result.outcome == Outcome.REJECTED]:
            self._keep(self.claim, rejected)
        if not self.overtaken:
            receipt = Receipt(file=self._shown_name, results=self.results)
            write_atomically(self.inbox.receipts / self.name, receipt.model_dump_json() + "\n")
        if self._unreadable:
            self.claim.set_aside()
        self.claim.release()

    @property
    def _shown_name(self) -> str:
        return mask(self.name.encode(errors="replace").decode())

    def _ready(self) -> bool:
        path = self.claim.path if self.claim else self.inbox.folder / self.name
        try:
            status = path.lstat()
        except FileNotFoundError:
            self.gone = True
            return False
        if (status.st_size, status.st_mtime_ns) != (self._status.st_size, self._status.st_mtime_ns):
            self.written, self._cut_off, self.retries = min(status.st_mtime, time.time()), False, 0
        self._status = status
        if not stat.S_ISREG(status.st_mode) or self.inbox.channel == "http":
            return True
        if self._cut_off and not self._abandoned():
            return False
        writing = open_for_writing(path)
        self._settling = writing is None and self._in_lines() and time.time() - self.written < QUIET_SECONDS
        return not writing and not self._settling

    def _abandoned(self) -> bool:
        return time.time() - self.written >= self._runtime.settings.incomplete_file_seconds

    def _in_lines(self) -> bool:
        return not self.name.lower().endswith(".json")

    def _read(self, claim: Claim) -> list[Item]:
        if not stat.S_ISREG(self._status.st_mode):
            return self._refuse("it is a link, a pipe or a device, and those are never opened. Send a regular file.")
        if self._status.st_size > MAX_FILE_BYTES:
            return self._refuse("it is over the limit of 32 MiB. Split it into smaller files.")
        if self.suspect:
            at, strikes = claim.strikes()
            if at == _READING and strikes >= MOST_STRIKES:
                return self._refuse(_FATAL)
            self._strike(_READING)
        try:
            data = claim.read(MAX_FILE_BYTES)
            items = parse(data, lines=self._in_lines(), finished=self._abandoned())
        except PermissionError:
            return self._refuse("the daemon may not read it. Give the inbox's group permission to read your files.")
        except MalformedError as error:
            if isinstance(error, IncompleteError) and not self._abandoned():
                self.pardon()
                raise
            self._whole_file = True
            items = [Item(raw=text_of(data, "backslashreplace"), fault=str(error))]
        self.pardon()
        return items

    def _refuse(self, fault: str) -> list[Item]:
        self._whole_file = self._unreadable = True
        return [Item(fault=f"{fault} It is now in {self.inbox.folder.name}/{REFUSED}/.")]

    def _strike(self, item: int) -> None:
        """Count the attempt before making it: a crash leaves no chance to count afterwards."""
        assert self.claim
        at, strikes = self.claim.strikes()
        # On a full disk nothing can be counted, and the attempt may be the one that shows that there is room again.
        with suppress(OSError):
            if not strikes or at <= item:
                self.claim.set_strikes(item, strikes + 1 if at == item else 1)

    def _entry(self, index: int, item: Item) -> Entry:
        assert self.claim
        name = self._shown_name
        seen = Seen(channel=self.inbox.channel, sender=self.claim.sender(self._status), at=clock.now(), file=name)
        place = name if self._whole_file else f"{name}, item {index + 1}"
        return admit(item, self._runtime.settings.zone, seen, place=place, delivery=f"{self.claim.token}:{index}")

    def _keep(self, claim: Claim, rejected: list[tuple[Item, Result]]) -> None:
        content = "" if self._unreadable else "".join(f"{as_kept(item)}\n" for item, _ in rejected)
        reasons = "".join(f"{result.reason} [{result.decision_id}]\n" for _, result in rejected)
        path = self._runtime.home.rejected / self.name
        # Room for the token and the reason's suffix within a name's 255 bytes.
        path = path.with_name(path.name[-50:]) if len(os.fsencode(path.name)) > 200 else path
        if _why(path).exists() and _why(path).read_text("utf-8") != reasons:
            path = path.with_stem(f"{path.stem}.{claim.token}")
        if content:
            write_atomically(path, content)
        write_atomically(_why(path), reasons)


def _why(kept: Path) -> Path:
    return kept.with_name(f"{kept.name}.why.txt")
