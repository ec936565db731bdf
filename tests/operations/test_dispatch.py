"""What any caller of a read may rely on."""

import pytest

from custodian.domain.errors import CustodianError, NotFoundError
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


def test_an_id_of_the_wrong_sort_is_explained(memory):
    result = memory.submit("The wiki is served from the host alder.")
    with pytest.raises(NotFoundError, match=f"custodian show {result.record_id}"):
        memory.act("undo.undo", ids=[result.record_id])
    with pytest.raises(NotFoundError, match=f"custodian show {result.decision_id}"):
        memory.act("edit.forget", ids=[result.decision_id])
