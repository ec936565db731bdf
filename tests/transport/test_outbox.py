"""Submissions on their way to another machine, through outages and refusals."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from custodian import Client, CustodianError
from custodian.domain.errors import UnreachableError
from custodian.transport.device import state_folder
from custodian.transport.http import Server
from tests.support.agents import free_port, served, taking_in
from tests.support.memory import submission

pytestmark = pytest.mark.slow

PORT = "Staging Postgres listens on port 5433."


def test_an_outage_keeps_submissions_masked_and_in_order_under_a_new_token(memory, tokens):
    memory.runtime.settings.http_port = free_port()
    key = "ghp" + "_" + "a1B2" * 9
    client = Client(url=f"http://127.0.0.1:{memory.runtime.settings.http_port}", token=tokens.add("laptop"))
    first = client.submit(f"The deploy bot for staging signs in with {key}.", wait=True)
    client.submit("The deploy bot for staging signs in with a certificate.", replaces=first.submission_id)
    waiting = [path.read_text() for path in state_folder("outbox").rglob("*.json")]
    assert first.outcome == "queued" and len(waiting) == 2 and key not in "".join(waiting)
    with pytest.raises(UnreachableError):
        client.search("deploy bot")
    with served(memory.runtime) as url:
        Client(url=url, token=tokens.add("laptop", replace=True)).search("deploy bot")
    memory.drain()
    assert [decision["outcome"] for decision in memory.read("records.log")] == ["stored", "replaced"]
    assert list(state_folder("outbox").rglob("*.json")) == []


def test_a_submission_whose_answer_was_lost_is_decided_once(url, tokens, memory, monkeypatch):
    client, request = Client(url=url, token=tokens.add("laptop")), Server.request

    def lose_the_answer(*arguments, **options):
        request(*arguments, **options)
        raise UnreachableError("The connection broke.")

    with monkeypatch.context() as patch:
        patch.setattr(Server, "request", lose_the_answer)
        client.submit("Said once, word for word.", kind="turn")
    client.search("anything")
    assert len(list(memory.home.spool.rglob("*.json"))) == 2
    memory.drain()
    assert len(memory.read("records.log")) == 1


def test_a_queued_submission_that_is_refused_is_kept_and_holds_up_no_other(memory, tokens, capsys):
    memory.runtime.settings.http_port = free_port()
    client = Client(url=f"http://127.0.0.1:{memory.runtime.settings.http_port}", token=tokens.add("clerk", ["work"]))
    client.submit("The safe is behind the map.", scope="home")
    client.submit(PORT)
    with served(memory.runtime):
        client.search("anything")
        with pytest.raises(CustodianError, match="not to home"):
            client.submit("The key is under the mat.", scope="home")
    memory.drain()
    assert memory.active() == [PORT]
    assert [path.parent.name for path in state_folder("outbox").rglob("*.json")] == ["refused"]
    assert "refused" in capsys.readouterr().err


def test_a_batch_too_large_for_one_request_gets_one_receipt(url, tokens, memory):
    memory.runtime.settings.http_request_bytes = 600_000
    items = [submission(f"Chapter {n}. " + "x" * 200_000, kind="document") for n in range(4)]
    with taking_in(memory.runtime):
        results = Client(url=url, token=tokens.add("laptop")).submit_many(items, wait=True)
    assert [memory.record(result.record_id).text[8] for result in results] == list("0123")


def test_a_long_outage_drains_within_the_rate_limit(memory, tokens):
    settings = memory.runtime.settings
    settings.http_port, settings.http_requests_per_minute = free_port(), 3
    client = Client(url=f"http://127.0.0.1:{settings.http_port}", token=tokens.add("laptop"))
    said = [f"Turn number {n}." for n in range(20)]
    for text in said:
        client.submit(text, kind="turn")
    with served(memory.runtime):
        client.search("anything")
    memory.drain()
    assert memory.active() == said


def test_senders_that_share_an_outbox_each_get_their_own_first_answer(url, tokens, memory):
    client = Client(url=url, token=tokens.add("laptop"))
    with taking_in(memory.runtime), ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda n: client.submit(f"Turn {n}.", kind="turn", wait=True), range(24)))
    assert {(result.outcome, result.replay) for result in results} == {("stored", False)}
