"""The pages in headless Chromium, served by a real daemon or by `custodian ui` alone."""

import json
import shutil
import socket
import subprocess

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from custodian.config.settings import Settings
from custodian.runtime.process import Runtime
from custodian.runtime.status import last_status
from custodian.servers.http.tokens import TokenFile
from custodian.servers.web import address_file
from custodian.transport import local_socket
from tests.support.fake_cli import configured
from tests.support.memory import Memory, submission
from tests.support.processes import Command, wait_for
from tests.support.review import BERLIN, MARKUP, MOVES, NEW, OLD, VIENNA, moves, pair
from tests.support.tls import tls_proxy

pytestmark = pytest.mark.slow

DENTISTS = "The user's dentist is Dr. Okafor.", f"The user's dentist is Dr. Haldane. {MARKUP}"
# What a finger on the main button would reach, 350 ms after the page appeared. The clock of the page's animations is
# set by hand, so that a slow machine cannot pass or fail this.
SECOND_TAP = """addEventListener("load", () => {
    for (const animation of document.getAnimations()) animation.currentTime = 350;
    const button = document.querySelector("button[value=agree]");
    button.scrollIntoView();
    const {x, y} = button.getBoundingClientRect();
    window.secondTap = document.elementFromPoint(x + 20, y + 20).closest("button") ? "hit" : "missed";
})"""
# Only a machine that has hung takes this long.
PATIENCE_MS = 60_000


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        page = browser.new_page(ignore_https_errors=True, has_touch=True)
        page.set_default_timeout(PATIENCE_MS)
        yield page
        browser.close()


@pytest.fixture
def waiting(home):
    """The id of a change that waits, in a home that also holds a replacement and two rules."""
    runtime = Runtime(home, models=configured(Settings()))
    with runtime.as_writer("a test"):
        memory = Memory(runtime)
        pair(memory, "updates")
        memory.submit("Never deploy on Fridays.", kind="rule")
        memory.submit("Always ask before paying.", kind="rule")
        return pair(memory, "updates", *DENTISTS, kind="profile")[1].decision_id


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_the_owner_logs_in_approves_overturns_and_searches(home, waiting, page):
    command = Command(home.path, ui=True, ui_port=0, review_size=5)
    agents_token = TokenFile(home).add("planner")
    requested, dialogs = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("dialog", dialogs.append)
    with command.daemon():
        wait_for(address_file(home).exists)
        served = command.json("ui")
        assert httpx.get(f"{served['url']}/log", headers={"Authorization": f"Bearer {agents_token}"}).status_code == 401

        page.goto(f"{served['url']}/review/{waiting}")
        page.get_by_label("Key").fill(agents_token)
        press(page, "Enter")
        expect(page.get_by_role("alert")).to_contain_text("not the owner's key")
        page.get_by_label("Key").fill(served["key"])
        press(page, "Enter")
        expect(page.locator(".statement")).to_have_text(list(DENTISTS))
        press(page, "a")

        expect(page.locator("h1")).to_contain_text("follow this rule")
        page.keyboard.press("x")
        press(page, "a")
        expect(page.locator(".item del")).to_have_text("5432")
        press(page, "o")
        expect(page.locator("h1")).to_have_text("That is all for this week")
        press(page, "u")
        expect(page.locator(".item ins")).to_have_text("5433")
        press(page, "o")

        press(page, "/")
        page.get_by_label("Question").fill("dentist")
        press(page, "Enter")
        expect(page.locator(".hits a.text").first).to_have_text(DENTISTS[1])
        expect(page.locator(".hits details").first).to_contain_text("keywords")
        assert page.locator("main script, main img").count() == 0 and page.title() == "Search · Custodian"

        records = command.json("list")
        assert {OLD, NEW, DENTISTS[1]} <= {record["text"] for record in records}
        assert [record["approved"] for record in records if record["kind"] == "rule"] == [True, True]
    assert not dialogs and all(url.startswith(served["url"]) for url in requested)
    assert not address_file(home).exists()


def test_with_no_daemon_the_printed_link_logs_in_and_an_edit_outlasts_a_new_key(home, waiting, page):
    command = Command(home.path)
    words = [*command.words, "ui", "--port", "0", "--json"]
    with subprocess.Popen(words, env=command.env, stdout=subprocess.PIPE) as process:
        try:
            page.set_viewport_size({"width": 360, "height": 740})
            page.goto(json.loads(process.stdout.readline())["login"])
            page.wait_for_url("**/review")
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            page.keyboard.press("e")
            expect(page.locator("textarea[name=text]")).to_be_focused()
            page.locator("textarea[name=text]").fill("The user's dentist is Dr. Sousa.")
            expect(page.get_by_role("button", name="Approve")).to_be_disabled()

            link = command.json("ui", "--new-key")["login"]
            press(page, "Control+Enter")
            expect(page.get_by_role("alert")).to_contain_text("login had ended")
            page.goto(link.partition("#")[0])
            page.goto(link)
            expect(page.locator("textarea[name=text]")).to_have_value("The user's dentist is Dr. Sousa.")
            with page.expect_navigation():
                page.get_by_role("button", name="Save").click()
            expect(page.locator(".draft")).to_be_hidden()
            expect(page.get_by_role("status").first).to_contain_text("You answered")
        finally:
            process.terminate()
    assert [record["text"] for record in command.json("list", "--kind", "profile")] == [
        "The user's dentist is Dr. Sousa."
    ]
    assert waiting not in [item["id"] for item in command.json("review")]


def test_a_chain_of_changes_ends_on_the_newest_from_a_phone_through_a_tls_proxy(home, page, tmp_path):
    runtime = Runtime(home, models=configured(Settings()))
    with runtime.as_writer("a test"):
        chains = {
            scope: moves(Memory(runtime), scope=scope) for scope in ("singly", "reverse", "stale", "tap", "unseen")
        }

    def visit(scope, step=1):
        page.goto(f"{proxy.url}/review/{chains[scope][step].decision_id}")

    def tap(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name).first.tap()

    def inbox(text, scope):
        (home.inbox / "later.json").write_text(
            json.dumps(submission(text, scope=scope, replaces=chains[scope][0].record_id))
        )
        wait_for((home.receipts / "later.json").exists)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tls_proxy(port, tmp_path) as proxy:
        command = Command(home.path, ui=True, ui_port=port, ui_url=proxy.url)
        with command.daemon():
            wait_for(address_file(home).exists)
            page.set_viewport_size({"width": 360, "height": 740})
            page.goto(command.json("ui")["login"])
            page.wait_for_url(f"{proxy.url}/review")
            assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
            expect(page.locator(".badge")).to_have_text("5")

            visit("singly")
            expect(page.locator(".statement")).to_have_text(MOVES)
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            tap("This one is true now")
            expect(page.get_by_role("status").first).to_contain_text("You answered")
            tap("Take back")
            for step in (1, 2):
                local_socket.call(home.owner_socket, "approvals.approve", {"ids": [chains["singly"][step].record_id]})
                page.reload()
                expect(page.locator(".statement")).to_have_text(MOVES[step:])
            tap("Approve")

            local_socket.call(home.owner_socket, "approvals.approve", {"ids": [chains["reverse"][3].record_id]})
            visit("reverse", 2)
            expect(page.locator("h1")).to_contain_text("said later")
            tap("The current one")

            visit("stale")
            inbox("The owner lives in Zurich.", "stale")
            tap("Approve all")
            expect(page.get_by_role("alert")).to_contain_text("was not applied")
            expect(page.locator(".statement")).to_have_text([*MOVES, "The owner lives in Zurich."])
            tap("Approve all")

            # The second tap comes as soon as the next item is there, in the place of its own button.
            visit("tap")
            page.add_init_script(SECOND_TAP)
            tap("Approve all")
            assert page.evaluate("window.secondTap") == "missed"
            expect(page.locator(".badge")).to_have_text("1")

            served = {record["scope"]: record["text"] for record in command.json("list")}
    assert served == dict.fromkeys(chains, VIENNA) | {"stale": "The owner lives in Zurich.", "unseen": BERLIN}


def test_a_port_that_is_taken_is_a_fault_and_not_the_daemons_end(home, waiting):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = Command(home.path, ui=True, ui_port=taken.getsockname()[1])
        with command.daemon():
            assert "Change ui_port" in wait_for(lambda: last_status(home).faults)[0]
            taken.close()
            wait_for(address_file(home).exists)
