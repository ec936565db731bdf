"""Callers who connect and then say nothing, or too little, cost the others nothing."""

import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest

from custodian.operations import dispatch
from custodian.servers import connections, sockets
from custodian.servers.http import gate
from custodian.servers.http.tokens import TokenFile
from custodian.transport import local_socket
from tests.support.agents import served
from tests.support.processes import wait_for

LIMIT = 8


@pytest.fixture(autouse=True)
def few_connections(monkeypatch):
    monkeypatch.setattr(connections, "MOST_CONNECTIONS", LIMIT)
    monkeypatch.setattr(connections, "_CROWDED_IDLE_SECONDS", 0.1)


@pytest.fixture
def url(memory):
    with served(memory.runtime) as address:
        yield address


@pytest.fixture
def headers(memory):
    return {"Authorization": f"Bearer {TokenFile(memory.home).add('laptop')}"}


def to_port(memory):
    return socket.create_connection(("127.0.0.1", memory.runtime.settings.http_port))


def to_socket(memory):
    connection = socket.socket(socket.AF_UNIX)
    with local_socket.address(memory.home.read_socket) as address:
        connection.connect(address)
    return connection


def is_ended(connection):
    with suppress(BlockingIOError):
        try:
            return connection.recv(1, socket.MSG_DONTWAIT) == b""
        except ConnectionResetError:
            return True
    return False


@pytest.mark.parametrize("said", ["", "GET /v1/hea", "POST /v1/submit HTTP/1.1\r\n{}Content-Length: 99\r\n\r\n[ "])
def test_silent_callers_make_way_for_one_with_a_request(memory, url, headers, said):
    with ExitStack() as stack:
        silent = [stack.enter_context(to_port(memory)) for _ in range(5 * LIMIT)]
        for connection in silent:
            connection.sendall(said.format(f"Host: x\r\nAuthorization: {headers['Authorization']}\r\n").encode())

        assert httpx.get(f"{url}/v1/token", headers=headers, timeout=60).status_code == 200
        assert sum(not is_ended(connection) for connection in silent) <= LIMIT


def test_silent_callers_make_way_on_the_local_socket(memory):
    with sockets.serving(memory.runtime), ExitStack() as stack:
        silent = [stack.enter_context(to_socket(memory)) for _ in range(5 * LIMIT)]

        assert local_socket.call(memory.home.read_socket, "records.listing") == []
        assert sum(not is_ended(connection) for connection in silent) <= LIMIT


@pytest.mark.parametrize("connect", [to_port, to_socket])
def test_a_caller_who_never_finishes_a_request_is_timed_out(memory, url, monkeypatch, connect):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0.2)
    with sockets.serving(memory.runtime), connect(memory) as connection:
        connection.sendall(b"GET /")
        wait_for(lambda: is_ended(connection), seconds=20)


def test_slow_answers_are_not_cut_off_and_callers_beyond_the_limit_wait_their_turn(memory, url, headers, monkeypatch):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 1.0)
    monkeypatch.setattr(connections, "_CROWDED_IDLE_SECONDS", 1.0)
    monkeypatch.setattr(connections, "MOST_CONNECTIONS", 2)
    monkeypatch.setattr(dispatch, "read", lambda *_, **__: time.sleep(1.2) or "late")
    with sockets.serving(memory.runtime), ThreadPoolExecutor(6) as pool, httpx.Client(headers=headers) as client:
        local = [pool.submit(local_socket.call, memory.home.read_socket, "records.listing") for _ in range(3)]
        remote = [pool.submit(client.post, f"{url}/v1/check", json={"action": "ls"}, timeout=60) for _ in range(2)]

        assert [answer.result() for answer in local] == ["late"] * 3
        assert [answer.result().json() for answer in remote] == ["late"] * 2


def test_one_token_cannot_take_every_connection(memory, url, headers, monkeypatch):
    monkeypatch.setattr(gate, "MOST_AT_ONCE", 1)
    other = {"Authorization": f"Bearer {TokenFile(memory.home).add('phone')}"}
    with ThreadPoolExecutor(1) as pool:
        fact = {"text": "The hall has a piano."}
        waiting = pool.submit(httpx.post, f"{url}/v1/submit?wait=60", json=fact, headers=headers, timeout=90)
        wait_for(lambda: any(name.endswith(".json") for *_, names in os.walk(memory.home.spool) for name in names))

        assert httpx.get(f"{url}/v1/token", headers=headers).status_code == 429
        assert httpx.get(f"{url}/v1/token", headers=other).status_code == 200
        memory.drain()
        assert waiting.result().status_code == 200
