"""The home and the settings."""

import subprocess
import sys

import pytest

from custodian.config.home import Home
from custodian.domain.errors import CustodianError

OFFSETS = """
from datetime import datetime
from custodian.config.settings import Settings
print(*(f"{datetime(2026, month, 15, tzinfo=Settings().zone):%z}" for month in (1, 7)))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("zone", "offsets"),
    [("UTC0", "+0000 +0000"), ("GMT+2", "-0200 -0200"), ("CET-1CEST,M3.5.0,M10.5.0/3", "+0100 +0200")],
)
def test_a_rule_in_tz_is_followed_as_the_system_follows_it(command, zone, offsets):
    command.env["TZ"] = zone
    assert subprocess.check_output([sys.executable, "-c", OFFSETS], env=command.env, text=True).strip() == offsets


def test_a_home_under_an_unknown_user_gets_a_plain_error():
    with pytest.raises(CustodianError, match="no user"):
        Home("~no-such-user/memory")
