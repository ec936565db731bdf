"""The archive holds some Markdown files, and the home that release 0.1.0 made of them with stand-in models."""

import tarfile
from pathlib import Path

import pytest

from tests.support.processes import Command


@pytest.mark.slow
def test_files_that_the_first_release_imported_add_no_doubles_and_only_what_it_lost(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "data/imported_by_0_1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    command = Command(tmp_path / "home", timezone="UTC")
    before = {record["id"] for record in command.json("list")}

    entries = command.json("import", str(tmp_path / "files"))["entries"]

    added = [record["text"] for record in command.json("list") if record["id"] not in before]
    assert added == ["Cy: Is allergic to penicillin."]
    assert [entry["text"] for entry in entries if entry["outcome"] != "already there"] == added
