"""The manual against the product: its examples run, its commands and flags exist, and its links lead somewhere."""

import re
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.memory import submission
from tests.support.processes import ROOT
from tests.support.release import feed
from tests.support.surface import commands

PAGES = [ROOT / "README.md", ROOT / "inbox/README.md", ROOT / "training/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# These never end, need root, a stopped daemon, a real model or a refit, or hold an id that stands for the reader's own.
# Other tests run them; here only their words are checked.
NOT_RUN = re.compile(
    r"custodian (run|ui|exam|review$|backup restore)|--system|--test|--roll-back|\bID\b|r_\w{14}|import-\d|/new/"
)


def examples(page):
    blocks = (body for language, body in BLOCK.findall(page.read_text()) if language in ("sh", "console"))
    lines = (line.removeprefix("$ ").partition(" #")[0].strip(" &") for body in blocks for line in body.splitlines())
    return [line for line in lines if line.startswith("custodian ")]


def by_name(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(scope="module")
def known():
    return dict(commands())


@by_name(PAGES)
def test_every_command_and_flag_that_is_named_exists(page, known):
    for line in [*examples(page), *re.findall(r"`(custodian [^`]+)`", BLOCK.sub("", page.read_text()))]:
        words = re.sub(r"--home \S+", "", line).split()[1:]
        path = next(tuple(words[:length]) for length in (2, 1, 0) if tuple(words[:length]) in known)
        flags = {flag for parameter in known[path].params for flag in (*parameter.opts, *parameter.secondary_opts)} | {
            "--help"
        }
        assert path or words[0] in flags, line
        unquoted = re.sub(r'"[^"]*"', "", " ".join(words))
        assert path == ("hook",) or set(re.findall(r"(?<= )--?[a-z][\w-]*", unquoted)) <= flags, line


def anchors(page):
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@by_name(PAGES)
def test_every_link_leads_to_a_file_and_its_heading(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))

    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_every_page_that_the_code_names_exists():
    sources = [*ROOT.glob("custodian/**/*.py"), *ROOT.glob("ops/systemd/*")]
    named = {page for source in sources for page in re.findall(r"\bdocs/[\w-]+\.md", source.read_text())}

    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


@pytest.fixture
def reader(command, tmp_path, monkeypatch):
    """What the examples take for granted: a few records, an old database, and some notes."""
    people = (["Runa Eklund"], ["Runa"], ["Bob"], ["Robert Lindqvist"])
    feed(command, "people.json", *(submission(f"{about[0]} keeps bees.", about=about) for about in people))
    for name in (".hermes/memories/MEMORY.md", "vault/Wiki/Atlas.md", "vault/Journal/May.md"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("The atlas is kept on the top shelf.\n")
    with closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.execute(
            "CREATE TABLE facts AS SELECT 1 id, 'The hall seats eighty.' claim, '2026-01-05' created, "
            "'clerk' author, NULL successor"
        )
    monkeypatch.chdir(tmp_path)
    command.env |= {"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path / ".config")}
    with command.daemon():
        yield command


@pytest.mark.slow
@by_name([page for page in PAGES if page.exists() and any(not NOT_RUN.search(line) for line in examples(page))])
def test_the_examples_run(page, reader, tmp_path):
    for line in examples(page):
        if not NOT_RUN.search(line):
            words = [word.replace("~", str(tmp_path)) for word in shlex.split(line)[1:]]
            done = reader.call(*words, *(["--yes"] if words[0] == "connect" else []))
            refused = words[0] == "check" and done.stdout and not done.stderr
            assert done.returncode == 0 or refused, f"{line}\n{done.stdout}{done.stderr}"


@pytest.mark.slow
def test_the_python_examples_run(reader):
    programs = [body for page in PAGES for language, body in BLOCK.findall(page.read_text()) if language == "python"]

    assert programs
    for program in programs:
        subprocess.run([sys.executable, "-c", program], env=reader.env, check=True, capture_output=True)
