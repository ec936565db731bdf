import json
import shutil
import socket
import subprocess

import httpx
import jsonschema
import pytest

from custodian import Client, CustodianError
from custodian.domain.errors import UnreachableError
from custodian.intake.extraction import extractor
from custodian.servers import http
from custodian.servers.http.caller import READS
from tests.support.agents import blocking, mcp_over_http, served, taking_in

pytestmark = pytest.mark.slow

PORT = "Staging Postgres listens on port 5433."


@pytest.fixture
def caller(url, tokens):
    def make(agent="laptop", *scopes, token=None, **options):
        headers = {"Authorization": f"Bearer {token or tokens.add(agent, scopes, **options)}"}
        return httpx.Client(base_url=url, headers=headers, trust_env=False)

    return make


def test_http_is_off_by_default_and_then_on_loopback(memory):
    assert (memory.runtime.settings.http_port, memory.runtime.settings.http_host) == (0, "127.0.0.1")


def test_every_documented_path_needs_a_token_and_revoking_ends_it(caller, tokens, memory):
    laptop, stranger = caller(), caller(token="guess")
    paths = stranger.get("/openapi.json").json()["paths"] | {"/mcp": {"post": {}}}
    requests = [(method, path) for path in paths for method in paths[path]]
    assert {stranger.request(*request).status_code for request in requests} == {401}
    assert laptop.get("/v1/health").json()["ok"]
    assert memory.files_holding(laptop.headers["Authorization"][-40:]) == []
    tokens.revoke("laptop")
    assert {laptop.request(*request).status_code for request in requests} == {401}


@pytest.mark.parametrize("name", ["", "../up", "a/b", ".hidden", "x.tmp", "owner", "Custodian", "a" * 65])
def test_an_agent_name_that_is_no_safe_folder_gets_no_token(tokens, name):
    with pytest.raises(CustodianError, match="cannot name an agent"):
        tokens.add(name)


def test_the_token_fixes_the_agent_and_the_receipt_is_its_alone(caller, memory):
    laptop = caller()
    queued = laptop.post("/v1/submit", json={"text": PORT, "Provenance": {" AGENT": "planner", "machine": "mac"}})
    assert (queued.status_code, queued.json()["queued"]) == (202, True)
    receipt = f"/v1/receipts/{queued.json()['file']}"
    assert laptop.get(receipt).status_code == 202
    memory.drain()
    shown = memory.read("records.show", id=laptop.get(receipt).json()["results"][0]["record_id"])
    assert (shown["provenance"]["agent"], shown["provenance"]["machine"]) == ("laptop", "mac")
    assert (shown["decisions"][0]["seen"]["channel"], shown["decisions"][0]["seen"]["sender"]) == ("http", "laptop")
    assert caller("other").get(receipt).status_code == 404


def test_scopes_hold_on_every_read(caller, memory, url, tokens):
    secret = "Mara Lindqvist takes insulin daily."
    hidden = memory.submit(secret, scope="health", about=["Mara Lindqvist"], kind="profile")
    memory.submit("Mara Lindqvist takes insulin weekly.", scope="health", replaces=hidden.record_id)
    memory.submit("Never publish the insulin diary.", scope="health", kind="rule")
    memory.submit("Mara Lindqvist leads the billing team.", scope="work")
    pages = ("user", "memory", "people", "journal", "agenda", "insights", "wiki/Mara Lindqvist")
    calls = {
        "search.search": [{"query": {"text": "Mara Lindqvist", "all": True, "scope": s}} for s in (None, "health")],
        "context.context": [{"query": q, "scope": s} for q in (None, "Mara Lindqvist") for s in (None, "health")],
        "context.entries": [{"page": "user"}, {"page": "memory"}],
        "context.scope_of": [{"name": hidden.submission_id, "agent": "planner"}],
        "repositories.scope": [{"checkout": {"name": "work", "machine": "desk", "path": "/work", "inode": 1}}],
        "authority.check": [{"action": "publish the diary", "scope": s} for s in (None, "health")],
        "records.show": [{"id": hidden.decision_id}],
        "records.history": [{"id": hidden.record_id}],
        "records.listing": [{"all": True}, {"scope": "health"}],
        "records.log": [{}],
        "records.waiting": [{}],
        "records.questions": [{}],
        "entities.listing": [{"scope": "health"}, {"all": True}],
        "entities.show": [{"name": "Mara Lindqvist", "scope": s, "all": True} for s in (None, "health")],
        "views.page": [{"name": name, "scope": s} for name in pages for s in (None, "health")],
    }
    assert set(calls) == set(READS)

    def everything(client):
        replies = [client.post(f"/v1/read/{name}", json=body) for name in calls for body in calls[name]]
        assert [(reply.url.path, reply.text) for reply in replies if reply.status_code not in (200, 400, 404)] == []
        return "".join(reply.text for reply in replies)

    # For the trusted token a name in two scopes is ambiguous, which is a 400.
    assert "insulin" in everything(caller("trusted"))
    confined = everything(caller("clerk", "work"))
    assert "billing" in confined and "insulin" not in confined and "health" not in confined
    with blocking(mcp_over_http(url, tokens.add("reader", ["work"], read_only=True))) as session:
        assert "remember" not in session.tools() and session.attempt("remember", text=PORT).is_error
        seen = json.dumps(session.call("search", query="Mara Lindqvist")) + session.resource("custodian://views/people")
    assert "billing" in seen and "insulin" not in seen


def test_a_token_writes_only_where_it_may(caller, memory):
    hidden = memory.submit("The safe is behind the map.", scope="home")
    clerk = caller("clerk", "work")
    assert caller("reader", read_only=True).post("/v1/submit", json={"text": PORT}).status_code == 403
    assert clerk.post("/v1/submit", json=[{"text": PORT}, {"text": PORT, "SCOPE": "home"}]).status_code == 403
    with taking_in(memory.runtime):
        items = [{"text": PORT}, {"op": "retract", "target": hidden.record_id}]
        stored, retraction = clerk.post("/v1/submit?wait=30", json=items).json()["results"]
    assert memory.record(stored["record_id"]).scope == "work"
    assert retraction["outcome"] == "rejected" and "home" not in retraction["reason"]
    assert len(memory.active()) == 2


def test_what_is_drawn_from_a_tokens_turn_stays_in_its_scopes_however_the_turn_arrived(caller, memory):
    clerk, said = caller("clerk", "work"), {"tags": ["captured", "user"], "token_scopes": ["default"]}
    with taking_in(memory.runtime):
        clerk.post("/v1/submit?wait=30", json={"text": "I am a nurse.", "kind": "turn", "id": "first", **said})
        clerk.post("/v1/submit?wait=30", json={"text": "Hello.", "kind": "turn", "id": "second"})
        clerk.post("/v1/submit?wait=30", json={"text": "I live in Graz.", "replaces": "second", **said})
    assert extractor.extract_all(memory.runtime, memory.drain) == 2
    memory.drain()
    assert {record["scope"] for record in memory.read("records.listing")} == {"work"}


def test_a_correction_finds_the_scope_of_its_record_and_keeps_its_kind(url, tokens, memory):
    old = memory.submit("The build failed for lack of disk.", scope="shop", kind="experience")
    with taking_in(memory.runtime):
        client = Client(url=url, token=tokens.add("laptop"))
        result = client.submit("The build failed for lack of memory.", replaces=old.record_id, wait=True)
    new = memory.record(result.record_id)
    assert (result.outcome, new.scope, new.kind) == ("replaced", "shop", "experience")


def test_bad_requests_are_explained_and_store_nothing(caller, memory):
    laptop = caller()
    for path, body, cause in [
        ("/v1/submit", b"{not json", "not JSON"),
        ("/v1/submit", b"[]", "between 1"),
        ("/v1/submit", b"[3]", "Item 1"),
        ("/v1/submit", json.dumps([{"text": PORT}, {"txt": "x"}]), "Did you mean text"),
        ("/v1/submit?wait=nan", b"{}", "seconds"),
        ("/v1/search", b"{}", "text"),
        ("/v1/context", b"[]", "object"),
        ("/v1/check", b'{"action": 3}', "action"),
    ]:
        reply = laptop.post(path, content=body)
        assert reply.status_code == 400 and cause in reply.json()["error"], reply.text
    assert "openapi.json" in laptop.get("/v1/search").json()["error"]
    assert list(memory.home.spool.rglob("*.json")) == []


def test_size_and_rate_limits_hold_for_each_token(caller, memory):
    settings = memory.runtime.settings
    settings.http_request_bytes, settings.http_requests_per_minute = 2000, 3
    laptop = caller()
    assert laptop.post("/v1/submit", content=iter([b" " * 1500] * 2)).status_code == 413
    replies = [laptop.get("/v1/health") for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert int(replies[-1].headers["Retry-After"]) > 0
    assert caller("other").get("/v1/health").status_code == 200


def test_replies_match_the_openapi_document(caller, memory):
    memory.submit(PORT)
    laptop = caller()
    document = laptop.get("/openapi.json").json()
    for path, body in [("submit", {"text": PORT}), ("search", {"text": "Postgres"}), ("context", {})]:
        reply, operation = laptop.post(f"/v1/{path}", json=body), document["paths"][f"/v1/{path}"]["post"]
        for value, part in [
            (body, operation["requestBody"]),
            (reply.json(), operation["responses"][str(reply.status_code)]),
        ]:
            jsonschema.validate(value, part["content"]["application/json"]["schema"] | document)


def test_a_port_in_use_is_a_fault_and_no_crash(memory):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        memory.runtime.settings.http_port = taken.getsockname()[1]
        with http.serving(memory.runtime):
            assert "Nothing can listen" in memory.runtime.faults["HTTP"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_mcp_over_http_stamps_each_call_with_its_own_token(url, tokens, memory, mode):
    one, two = (blocking(mcp_over_http(url, tokens.add(name), mode=mode)) for name in ("one", "two"))
    with taking_in(memory.runtime), one as first, two as second:
        stored = first.call("remember", text="Staging Postgres listens on port 5432.", scope="shop")
        second.call("correct", id=stored["record_id"], text=PORT)
        versions = first.call("history", id=stored["record_id"])["notes"]
    assert [version["provenance"]["agent"] for version in versions] == ["one", "two"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_https_is_served_and_its_certificate_is_checked(memory, tokens, tmp_path, monkeypatch):
    settings = memory.runtime.settings
    settings.http_certificate, settings.http_key = str(tmp_path / "chain.pem"), str(tmp_path / "key.pem")
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-out", "chain.pem", "-keyout", "key.pem"], cwd=tmp_path, check=True)
    with served(memory.runtime) as url:
        client = Client(url=url.replace("http", "https"), token=tokens.add("laptop"))
        with pytest.raises(UnreachableError, match="CERTIFICATE_VERIFY_FAILED"):
            client.search("anything")
        monkeypatch.setenv("SSL_CERT_FILE", settings.http_certificate)
        assert client.search("anything") == []
