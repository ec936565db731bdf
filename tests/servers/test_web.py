import html
import re
from functools import partial

import pytest
from starlette.testclient import TestClient

from custodian.operations import dispatch
from custodian.servers.web.app import application
from custodian.servers.web.login import Login
from custodian.servers.web.visit import Site
from tests.support.memory import submission
from tests.support.review import MARKUP, NEW, OLD, moves, pair

pytestmark = pytest.mark.slow


class Browser(TestClient):
    """Calls the application in this process. No socket is opened."""

    def log_in(self, key, next="/"):
        return self.post("/login", data={"key": key, "next": next}, follow_redirects=False)

    def submit(self, path, **fields):
        token = re.search(r'name="token" value="(\w+)"', self.get("/add").text)[1]
        return self.post(path, data={"token": token, **fields})


@pytest.fixture
def stranger(memory):
    runtime = memory.runtime
    site = Site(runtime, read=partial(dispatch.read, runtime), act=partial(dispatch.act, runtime))
    return Browser(application(site), base_url="http://127.0.0.1")


@pytest.fixture
def owner(stranger, memory):
    assert stranger.log_in(Login(memory.home).key).status_code == 303
    return stranger


def test_no_route_but_the_login_and_its_assets_answers_a_stranger(stranger, memory):
    record_id = memory.submit(OLD).record_id
    answering = set()
    for route in stranger.app.routes:
        method = "POST" if "POST" in route.methods else "GET"
        reply = stranger.request(method, route.path.replace("{id}", record_id), data={"a": "b"}, follow_redirects=False)
        if reply.status_code != 401 and not reply.headers.get("location", "").startswith("/login"):
            answering.add(route.path)
    assert answering == {"/login", "/style.css", "/keys.js", "/drafts.js", "/icon.svg"}


def test_a_session_ends_with_time_or_a_new_key(owner, memory, travel):
    assert (memory.home.path / "ui.key").stat().st_mode & 0o777 == 0o600
    travel(days=31)
    assert owner.get("/log").url.path == "/login"
    owner.log_in(Login(memory.home).key)
    assert owner.get("/log").url.path == "/log"
    Login(memory.home).renew()
    assert owner.get("/log").url.path == "/login"


@pytest.mark.parametrize(
    ("wanted", "reached"), [("/review/d_1", "/review/d_1"), ("//other.test", "/"), ("/\\other.test", "/")]
)
def test_login_returns_only_to_a_page_of_its_own(stranger, memory, wanted, reached):
    assert stranger.log_in(Login(memory.home).key, wanted).headers["location"] == reached


def test_a_change_needs_the_forms_token_its_own_origin_and_its_own_host(owner, memory):
    assert owner.post("/add", data={"text": OLD, "token": "guess"}).status_code == 403
    owner.headers["origin"] = "http://127.0.0.1:9"
    assert owner.submit("/add", text=OLD).status_code == 403
    assert owner.get("/log", headers={"host": "other.test"}).status_code == 400
    assert memory.active() == []
    memory.runtime.settings.ui_url = "https://other.test"
    assert owner.get("/login", headers={"host": "other.test"}).status_code == 200


def test_every_linked_page_loads_and_keeps_markup_as_text(owner, memory):
    filing = {"agent": MARKUP, "folder": MARKUP, "tags": [MARKUP], "about": [MARKUP, "Mara Lind"], "scope": MARKUP}
    pair(memory, "conflict", old=f"{OLD} </textarea>{MARKUP}", new=f"{NEW} {MARKUP}", **filing)
    memory.submit(f"Never run {MARKUP}.", kind="rule")
    memory.submit("Mara Lind works at Tidewater Labs.")
    seen, waiting = set(), {"/review", "/search?q=Postgres+script"}
    while waiting:
        seen.add(address := waiting.pop())
        reply = owner.get(address)
        assert reply.status_code == 200, address
        assert "<script>" not in reply.text and "<img src=x" not in reply.text, address
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        waiting |= {link.replace("&amp;", "&") for link in re.findall(r'href="(/[^"]*)"', reply.text)} - seen
    assert {"entities", "journal", "purge", "clear", "health", "log"} <= {re.split("[/?]", page)[1] for page in seen}


def test_the_owner_adds_corrects_pins_forgets_restores_and_purges(owner, memory):
    first = owner.submit("/add", text=OLD, kind="fact", scope="", folder="").url.path
    page = owner.submit(first, do="correct", text=NEW).url.path
    record_id = page.rpartition("/")[2]
    assert memory.active() == [NEW]
    assert owner.submit(first, do="correct", text=OLD).status_code == 409
    owner.submit(page, do="pin")
    assert memory.record(record_id).pinned
    assert "The owner archived" in owner.submit(page, do="forget").text and memory.active() == []
    owner.submit(page, do="restore")
    assert "cannot be undone" in owner.get(f"/purge/{record_id}").text and memory.active() == [NEW]
    owner.submit(f"/purge/{record_id}")
    assert memory.files_holding("port 5433") == [] and "was erased" in owner.get(page).text


def test_clearing_needs_the_name_spares_later_arrivals_and_can_be_undone(owner, memory):
    memory.feed(submission(OLD), submission(NEW, scope="lab"))
    through = re.search(r'name="through" value="(\d+)"', owner.get("/clear?scope=lab").text)[1]
    memory.submit("The lab freezer holds 40 racks.", scope="lab")
    assert owner.submit("/clear", scope="lab", through=through, confirm="").status_code == 409
    batch = owner.submit("/clear", scope="lab", through=through, confirm="lab").url.params["batch"]
    assert memory.active() == [OLD, "The lab freezer holds 40 racks."]
    owner.submit("/undo", batch=batch)
    assert NEW in memory.active() and memory.problems() == []


def test_a_link_to_a_settled_approval_asks_no_other_question(owner, memory):
    _, waiting = pair(memory, "updates", kind="profile")
    memory.submit("Never deploy on Fridays.", kind="rule")
    assert "Make this change?" in owner.get(f"/review/{waiting.decision_id}").text
    memory.act("approvals.approve", ids=[waiting.decision_id])
    page = owner.get(f"/review/{waiting.decision_id}").text
    assert "This one is settled" in page and 'name="answer"' not in page


def test_lists_are_paged_and_filtered(owner, memory):
    memory.feed(*(submission(f"Turn {n}.", kind="turn") for n in range(51)), submission("Thanks!", agent="chat"))
    first = owner.get("/records?kind=turn").text
    second = owner.get(re.search(r'href="([^"]*before[^"]*)"', first)[1].replace("&amp;", "&")).text
    assert "Turn 1." in first and "Turn 0." not in first and "Turn 0." in second and "Turn 1." not in second
    for filtered in ("/log?outcome=skipped", "/log?agent=chat"):
        assert "Thanks!" in (page := owner.get(filtered).text) and "Turn" not in page
    assert "No decision matches" in owner.get("/log?until=2001-01-01").text


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/records/r_none", 404), ("/nowhere", 404), ("/entities/none", 404), ("/log?done=none", 404),
        ("/records?kind=song", 400), (f"/log?before={10**30}", 400), ("/journal?day=0001-01-01", 400),
        ("/search?q=a&kind=song", 400),
    ],
)  # fmt: skip
def test_a_bad_address_gets_an_explanation(owner, address, status):
    reply = owner.get(address)
    assert (reply.status_code, "That did not work" in reply.text) == (status, True)


def test_the_purge_page_offers_other_versions_and_the_backups(owner, memory):
    old = memory.submit(OLD).record_id
    new = memory.submit(NEW, replaces=old).record_id
    memory.act("upkeep.run_job", job="backup")
    assert f'name="also-{old}"' in owner.get(f"/purge/{new}").text

    owner.submit(f"/purge/{new}", backups="on", **{f"also-{old}": "on"})
    assert memory.files_holding("listens on port") == []


def form_of(page, marker):
    """The fields that a browser would send for the form that has this attribute, untouched."""
    form = page[page.index(marker) :].partition("</form>")[0]
    found = re.findall(r'<input[^>]* name="(\w+)" value="([^"]*)"', form)
    found += re.findall(r'<textarea name="(\w+)"[^>]*>(.*?)</textarea>', form, re.DOTALL)
    found += re.findall(r'<select name="(\w+)">.*?value="(\w*)" selected', form, re.DOTALL)
    return {name: html.unescape(value).replace("\n", "\r\n") for name, value in found}


@pytest.mark.parametrize("page", ["records", "review"])
def test_a_form_offers_dates_and_terms_and_changes_only_what_was_edited(owner, memory, page):
    fields = {"effect": "require", "governs": ["deploy", "release"], "requires": ["Run the tests"]}
    old = memory.record(
        memory.submit("Tset first.", kind="rule", expires_at="2999-01-01T10:00:45Z", **fields).record_id
    )
    form = form_of(owner.get(f"/{page}/{old.id}").text, "data-draft")
    assert (form["effect"], form["expires_at"]) == ("require", "2999-01-01T10:00")

    edited = form | {"text": "Test first.", "review_at": "2998-05-01T08:00"}
    owner.post("/review" if page == "review" else f"/records/{old.id}", data=edited)

    new = memory.record(memory.record(old.id).superseded_by)
    assert (new.text, new.review_at.year, new.approved) == ("Test first.", 2998, page == "review")
    assert all(getattr(new, name) == getattr(old, name) for name in (*fields, "expires_at", "occurred_at"))


def test_logging_out_ends_that_session_and_the_whole_link_logs_in(owner, memory):
    cookies = dict(owner.cookies)
    owner.submit("/logout")
    owner.cookies.update(cookies)
    assert owner.get("/log").url.path == "/login"

    owner.cookies.clear()
    owner.log_in(f" {Login(memory.home).link('https://desk.example')}\n")
    assert owner.get("/log").url.path == "/log"


def test_the_badge_leaves_out_what_was_put_off_and_the_review_still_links_to_it(owner, memory):
    *_, vienna = moves(memory)
    assert 'approval">1<' in owner.get("/log").text

    page = owner.submit("/review", id=vienna.decision_id, answer="skip").text

    assert 'class="badge"' not in page and f'href="/review/{vienna.decision_id}"' in page


def test_the_health_page_gives_its_verdict_at_once_and_says_how_to_mend_a_damaged_database(owner, memory):
    memory.submit(OLD)
    assert "Custodian needs you: daemon" in owner.get("/health").text
    with memory.runtime.writing() as writer:
        writer.db.execute("DROP TABLE answers")
        writer.db.execute("DROP TABLE mentions")

    page = owner.get("/health").text

    assert "custodian backup restore" in page and "Remove that cause" not in page
    assert "The health page says" in owner.get("/review").text


def test_the_log_is_searched_by_text_and_filtered_by_any_sender(owner, memory):
    memory.feed(submission(OLD), submission("The disk is 100% full of logs."), submission("Thanks!", agent="chat"))

    assert 'value="chat"' in owner.get("/log").text
    for asked, found in (("postgres", OLD), ("thanks", "Thanks!"), ("%25", "100% full")):
        page = owner.get(f"/log?q={asked}").text
        assert found in page and page.count('class="decision"') == 1


def test_an_undo_that_is_blocked_shows_what_blocks_it_and_offers_to_undo_that_too(owner, memory):
    first = memory.submit(OLD, id="a")
    later = [memory.submit(text, replaces="a") for text in (NEW, "Staging Postgres listens on port 6000.")]

    page = owner.submit("/undo", decision=first.decision_id).text
    assert "Nothing was undone" in page and all(f'href="/log/{result.decision_id}"' in page for result in later)
    owner.submit("/undo", decision=re.findall(r'name="decision" value="(\w+)"', page))
    assert (memory.active(), memory.problems()) == ([], [])


def test_a_marked_statement_is_struck_out_and_leads_to_its_successor_and_its_undo(owner, memory):
    memory.runtime.models.statement_judge.tell("5432", "5433", "updates")
    old = memory.submit(f"The cluster is small. {OLD}", days_ago=3)
    new = memory.submit(NEW, kind="event")

    assert f"<s>{OLD}</s>" in owner.get("/records").text
    page = owner.get(f"/records/{old.record_id}").text
    assert f"<s>{OLD}</s>" in page and f'href="/records/{new.record_id}"' in page
    owner.submit("/undo", decision=re.search(r'href="/log/(\w+)">Why, or undo', page)[1])
    assert memory.record(old.record_id).marks == []
