import subprocess

import pytest

from custodian.hosts.project import is_private_project, local_scope, repository_of
from custodian.servers.http.tokens import TokenFile
from tests.support.agents import hook, injected, served
from tests.support.transcripts import Host, said

ACME, ZENITH = "git@git.example.invalid:acme/api.git", "https://code.example.invalid/zenith/api.git"


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", "-C", folder, *identity, *words], check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path):
    def make(path, origin=None):
        (folder := tmp_path / path).mkdir(parents=True)
        git(folder, "init")
        git(folder, "commit", "--allow-empty", "-m", "Begin")
        if origin:
            git(folder, "remote", "add", "origin", origin)
        return folder

    return make


def say(folder, prompt):
    return hook("UserPromptSubmit", session_id=str(folder), cwd=str(folder), prompt=prompt)


def scopes(memory):
    memory.drain()
    return {turn["text"]: turn["scope"] for turn in memory.read("records.listing", kinds=["turn"])}


def test_the_first_repository_of_a_name_keeps_its_scope_and_the_second_is_told_of_its_own(daemon, repository):
    daemon.submit("The orders database listens on port 5544.", scope="api")
    first, second = repository("a/api", ACME), repository("z/api", ZENITH)
    replies = [
        say(folder, f"The orders database listens on which port? {n}")
        for n, folder in enumerate([first, second, second])
    ]
    assert ["5544" in injected(reply) for reply in replies] == [True, False, False]
    assert ["api@zenith" in reply.get("systemMessage", "") for reply in replies] == [False, True, False]
    assert sorted(scopes(daemon).values()) == ["api", "api@zenith", "api@zenith"]


def test_repositories_without_a_remote_get_two_scopes_even_with_no_daemon(memory, repository):
    say(repository("work/shop"), "One.")
    say(repository("home2/shop"), "Two.")
    assert scopes(memory) == {"One.": "shop", "Two.": "shop@home2"}


@pytest.mark.slow
def test_another_device_gives_each_repository_the_same_scope_also_during_an_outage(
    memory, repository, monkeypatch, tmp_path
):
    say(repository("desk/a/api", ACME), "Desk, Acme.")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "laptop"))
    monkeypatch.setenv("CUSTODIAN_TOKEN", TokenFile(memory.home).add("laptop"))
    with served(memory.runtime) as url:
        monkeypatch.setenv("CUSTODIAN_URL", url)
        say(repository("laptop/z/api", ZENITH), "Laptop, Zenith.")
        say(repository("laptop/mine", "https://me:secret@Git.Example.invalid/acme/api/"), "Laptop, Acme.")
    say(repository("laptop/again", ZENITH), "Offline, Zenith.")
    with served(memory.runtime):
        hook("SessionStart")
    assert scopes(memory) == {
        "Desk, Acme.": "api", "Laptop, Acme.": "api", "Laptop, Zenith.": "api@zenith", "Offline, Zenith.": "api@zenith",
    }  # fmt: skip
    assert "secret" not in memory.home.repositories.read_text()


@pytest.mark.parametrize(
    "url",
    ["git@host.invalid:acme/api.git", "ssh://git@host.invalid:2222/acme/api", "https://u:p@host.invalid/Acme/api.git/"],
)
def test_an_origin_is_the_same_however_it_is_reached(repository, url):
    assert repository_of(repository("clone", url)).origin == "host.invalid/acme/api"


def test_a_worktree_follows_its_repositorys_uncommitted_settings(daemon, repository, tmp_path):
    main, tree = repository("clients/secret"), tmp_path / "elsewhere/tree"
    git(main, "worktree", "add", tree)
    (main / ".custodian.toml").write_text('scope = "client-z"')
    say(tree, "Kept.")
    for place in (main, main.parent):
        (main / ".custodian.toml").unlink()
        (place / ".custodian.toml").write_text("capture = false")
        say(tree, f"Not kept, by {place.name}.")
    assert scopes(daemon) == {"Kept.": "client-z"}


@pytest.mark.parametrize(
    ("content", "scope", "private"),
    [
        (b'scope = "c#-app"  # ours', "c#-app", False),
        (b'scope = "bob\'s site"\n"capture" = false', "bob's site", True),
        (b"\xef\xbb\xbfscope = 'a'\r\ncapture = \"off\"\r\n", "a", True),
        ('scope = "é"\ncapture = false'.encode("utf-16"), "é", True),
        (b"[custodian]\ncapture = false", "default", True),
        (b'Scope = "a"\nCapture = false', "a", True),
        (b"# capture = false", "default", False),
    ],
)
def test_a_project_file_is_read_as_toml(tmp_path, content, scope, private):
    (tmp_path / ".custodian.toml").write_bytes(content)
    assert (local_scope(tmp_path), is_private_project(tmp_path)) == (scope, private)


@pytest.mark.parametrize("content", ["capture = off", 'capture = "sometimes"', "scope = client-a"])
def test_a_project_file_that_is_not_understood_is_named_and_nothing_is_captured(daemon, tmp_path, content):
    (tmp_path / ".custodian.toml").write_text(content)
    replies = hook("SessionStart", cwd=str(tmp_path)), say(tmp_path, "Hello.")
    told = "".join(reply.get("systemMessage", "") for reply in replies)
    assert ".custodian.toml" in told and scopes(daemon) == {}


@pytest.mark.slow
def test_imported_conversations_go_to_the_scopes_that_the_hooks_use(command, repository, tmp_path):
    (folder := tmp_path / "projects").mkdir()
    for name, origin in (("a", ACME), ("z", ZENITH)):
        Host(folder, name).write(
            said("user", f"Sweep {name}.", sessionId=name, cwd=str(repository(f"{name}/api", origin)))
        )
    (folder / "agent-1.meta.json").write_text('{"agentType":"general-purpose","description":"Survey"}')
    command.run("import", str(folder))
    turns = command.json("list", "--kind", "turn")
    assert {turn["text"]: turn["scope"] for turn in turns} == {"Sweep a.": "api", "Sweep z.": "api@zenith"}


def test_a_device_that_can_keep_no_state_still_recalls_in_a_repository(daemon, repository, tmp_path, monkeypatch):
    daemon.submit("The orders database listens on port 5544.", scope="api")
    (tmp_path / "a file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "a file"))
    assert "5544" in injected(say(repository("a/api", ACME), "orders database port"))
