"""What any caller of a read may rely on."""

import pytest

from custodian.config.home import Home
from custodian.domain.errors import CustodianError
from custodian.operations import dispatch


def test_a_rejection_is_logged_in_the_scope_that_it_claimed(memory):
    assert memory.submit("The merger closes in May.", scope="secret", kind="rumour").outcome == "rejected"

    def seen_from(scope):
        return [decision["outcome"] for decision in dispatch.read(memory.runtime, "records.log", {}, scopes=[scope])]

    assert (seen_from("default"), seen_from("secret")) == ([], ["rejected"])


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("records.listing", {"limit": 10**30}),
        ("records.log", {"since": "0001-01-01T00:00:00+14:00"}),
        ("records.show", {"id": "\ud83d"}),
    ],
)
def test_an_absurd_argument_gets_a_plain_error(memory, name, arguments):
    with pytest.raises(CustodianError):
        dispatch.read(memory.runtime, name, arguments)


def test_a_home_under_an_unknown_user_gets_a_plain_error():
    with pytest.raises(CustodianError, match="no user"):
        Home("~no-such-user/memory")
