"""The real command, with a clock that the soak run can move: the file clock-shift in the home holds the seconds."""

from datetime import datetime, timedelta

from custodian import cli, clock
from custodian.config.home import Home

SHIFT = "clock-shift"


def main() -> None:
    true_now, shift = clock.now, Home().path / SHIFT

    def now() -> datetime:
        return true_now() + timedelta(seconds=float(shift.read_text()))

    clock.now = now
    cli.main()


if __name__ == "__main__":
    main()
