"""`custodian hook EVENT`. It runs at every prompt, so while the daemon is up it imports the standard library only."""

import os
import signal
import sys
from contextlib import suppress

# This is sooner than the timeouts that `connect` gives the host, so that the user sees no error.
DEADLINE_SECONDS = 8


class OverdueError(BaseException):
    """This is not an Exception, so that nothing on the way up takes it for its own failure and carries on."""


def run_hook(words: list[str]) -> None:
    """Whatever happens it returns, so the exit code is 0: a host takes 2 for an order to block."""
    try:
        _set_deadline(DEADLINE_SECONDS)
        from custodian.hosts.hooks.events import respond

        respond(words)
    except SystemExit:
        pass
    except BaseException as error:
        with suppress(OSError):
            print(f"custodian hook: {str(error) or type(error).__name__}", file=sys.stderr)
    finally:
        _set_deadline(0)
        try:
            sys.stdout.flush()
        except OSError:
            # The host has gone. Python would try again on its way out, and exit with 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _set_deadline(seconds: int) -> None:
    def give_up(*_: object) -> None:
        raise OverdueError(f"gave up after {DEADLINE_SECONDS} seconds. `custodian health` says more.")

    if hasattr(signal, "SIGALRM"):
        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(seconds)
