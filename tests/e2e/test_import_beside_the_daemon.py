import pytest

from tests.support.processes import Command, wait_for
from tests.support.transcripts import Host, said

pytestmark = pytest.mark.slow


def test_a_running_daemon_takes_an_import_in_and_its_export_moves_to_a_new_home(command, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "facts.csv").write_text("id,text,replaces\n1,The port is 5432.,\n2,The port is 5433.,1\n")
    Host(tmp_path / "old").write(said("user", "I am a nurse."))
    with command.daemon():
        assert command.json("import", str(tmp_path / "old"))["outcomes"] == {"historical": 1, "stored": 2}
        wait_for(lambda: "I am a nurse." in command.run("list", "--kind", "profile"))
        (tmp_path / "all.jsonl").write_text(command.run("export"))
    moved = Command(tmp_path / "new")
    moved.run("import", str(tmp_path / "all.jsonl"))
    assert moved.json("list", "--all") == command.json("list", "--all")
    moved.run("verify")
