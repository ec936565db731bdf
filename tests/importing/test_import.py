import json
import os
import sqlite3
from contextlib import closing, nullcontext

import pytest
from typer.testing import CliRunner

from custodian import clock
from custodian.cli import calls, transfer
from custodian.client.local import Local
from custodian.config.home import Home
from custodian.config.settings import Settings, load_settings
from custodian.domain.errors import CustodianError
from custodian.domain.judging.overtaking import Said
from custodian.intake.note_folders import Follower
from custodian.intake.statements.queue import catch_up
from custodian.runtime.process import Runtime
from custodian.store import statements
from custodian.store.lock import LockedError
from tests.support.fakes import fake_models
from tests.support.memory import Memory
from tests.support.transcripts import Host, said

TABLE = """id,fact,created,author,status,superseded_by
1,Staging listens on port 5432.,2024-01-05,ana,superseded,2
2,Staging listens on port 5433.,2024-02-05,bo,superseded,3
3,Staging listens on port 5434.,2024-03-05,cy,active,
4,The office is in Leeds.,2023-01-01,ana,archived,
"""


@pytest.fixture
def run(memory, monkeypatch):
    """The command, in this process, on the test's memory."""
    monkeypatch.setattr(Local, "_runtime", memory.runtime)
    monkeypatch.setattr(calls, "runtime", lambda: memory.runtime)
    return lambda *words: CliRunner().invoke(transfer.app, list(map(str, words)), catch_exceptions=False).stdout


@pytest.fixture
def bring(run, tmp_path):
    def bring(name, content=None, *options):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return json.loads(run("import", tmp_path / name, "--json", *options))

    return bring


def test_a_table_keeps_its_dates_authors_status_and_pointers(memory, bring):
    entries = bring("old.csv", TABLE)["entries"]
    assert memory.active() == ["Staging listens on port 5434."]
    history = memory.read("records.history", id=entries[0]["record_id"])
    assert [(r["provenance"]["agent"], r["occurred_at"][:7], r["status"]) for r in history] == [
        ("ana", "2024-01", "superseded"),
        ("bo", "2024-02", "superseded"),
        ("cy", "2024-03", "active"),
    ]
    assert memory.record(entries[3]["record_id"]).status == "archived"
    assert memory.problems() == []


def test_an_import_adds_no_doubles_is_undone_whole_and_can_be_made_again(memory, bring):
    assert bring("old.csv", TABLE, "--dry-run")["outcomes"] == {"new": 4} and memory.read("records.log") == []
    batch = bring("old.csv")["batch"]
    assert bring("copy.csv", TABLE)["outcomes"] == {"already there": 4}
    memory.act("undo.undo_batch", batch=batch)
    assert memory.active() == []
    bring("old.csv")
    assert memory.active() == ["Staging listens on port 5434."] and memory.problems() == []


def test_a_row_that_has_since_been_replaced_is_retired_by_the_next_import(memory, bring):
    bring("t.csv", "id,text,replaces\n1,Ana lives in Porto.,\n")
    bring("t.csv", "id,text,replaces\n1,Ana lives in Porto.,\n2,Ana lives in Graz.,1.0\n")
    assert memory.active() == ["Ana lives in Graz."] and memory.problems() == []


def test_a_pointer_that_names_no_row_is_reported(bring):
    (note,) = bring("t.csv", "id,text,replaces\n1,The port is 80.,7\n", "--dry-run")["left_out"]
    assert "No entry has the id 7" in note["reason"]


def test_pointers_in_a_circle_end_as_history(memory, bring):
    bring("t.csv", "id,text,replaced_by\n1,The port is 1.,2\n2,The port is 2.,1\n3,The port is 3.,3\n")
    assert memory.active() == [] and memory.problems() == []


@pytest.mark.parametrize(
    "content",
    [
        "Old facts\n\n Text ;Created At\n;\nThe café opens at 8, not 9.;01.02.2024\n".encode("utf-16"),
        b'sep=,\r\ntext,date\r\n"The caf\xc3\xa9 opens at 8, not 9.",1 Feb 2024\r\n',
    ],
)
def test_a_table_is_read_as_spreadsheets_save_it(bring, content):
    (entry,) = bring("t.csv", content, "--dry-run")["entries"]
    assert (entry["text"], entry["at"][:10]) == ("The café opens at 8, not 9.", "2024-02-01")


@pytest.mark.parametrize(
    ("content", "place", "way_out"),
    [
        ("text,date\nThe shop opened.,01/02/2024\n", "line 2", "--dates"),
        ("text,status\nThe shop opened.,maybe\n", "line 2", "--map status="),
        ("text\nThe shop, opened.\nThe shop; closed.\nA\tb|c\n,x;y\tz|w\n", "line", "quotes"),
        ("a,b\n1,2\n", "t.csv", "--map text="),
        ('text,date\n"The shop opened.,2024-01-01\nIt closed.,2024-01-02\n', "t.csv", "quote"),
        (b"text\ncaf\xe9 one\n", "t.csv", "--encoding"),
    ],
)
def test_what_cannot_be_read_is_named_with_the_way_out(bring, content, place, way_out):
    fault = bring("t.csv", content, "--dry-run")["faults"][0]
    assert place in fault["place"] and way_out in fault["reason"]


def test_an_sqlite_table_is_read_through_a_mapping(memory, bring, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as db, db:
        db.execute('CREATE TABLE "my facts" (claim, t)')
        db.execute("""INSERT INTO "my facts" VALUES ('Backups run at 02:00.', 1700000000)""")
    (entry,) = bring("old.db", None, "--map", "text=claim,at=t")["entries"]
    assert memory.record(entry["record_id"]).occurred_at.year == 2023


@pytest.mark.parametrize(
    ("kept", "days_later", "tag"),
    [
        ("- The gate is red\n- The shed is blue\n", 1, "dated"),
        ("- The gate is red\n- The shed is blue\n", -1, "undated"),
        ("", 1, "undated"),
    ],
    ids=["an edit", "an older copy", "another file of that name"],
)
def test_a_line_that_was_edited_since_the_last_import_has_a_date(
    memory, bring, tmp_path, travel, kept, days_later, tag
):
    bring("MEMORY.md", "- The gate is red\n- The shed is blue\n- CI: Jenkins\n")
    (tmp_path / "MEMORY.md").write_text(kept + "- CI: Woodpecker\n")
    os.utime(tmp_path / "MEMORY.md", (clock.now().timestamp() + days_later * 86400,) * 2)
    travel(days=2)

    tags = memory.record(bring("MEMORY.md")["entries"][-1]["record_id"]).tags
    assert {"dated", "undated"} & set(tags) == {tag}


@pytest.mark.parametrize(("host", "marked"), [("orca", ["Ubuntu 22.04"]), ("krill", [])])
def test_an_edited_line_keeps_the_mark_on_its_other_item_and_a_look_alike_gets_none(
    memory, bring, tmp_path, travel, host, marked
):
    line, upgrade = (
        "Servers: orca: lots of memory, two fast disks, Ubuntu 22.04, 2x A100",
        "Upgraded orca to Ubuntu 24.04.",
    )
    file = "# Memory\n## Servers\n- The rack is in the cellar\n- {}\n"
    memory.runtime.settings.approval = "none"
    memory.judge.tell(line, upgrade, "conflict")
    memory.judge.tell("Ubuntu 22.04", upgrade, "updates")
    memory.runtime.models.statement_judge.tell(upgrade, "22.04", "updates")
    bring("MEMORY.md", file.format(line.removeprefix("Servers: ")))
    travel(days=1)
    successor = memory.submit(upgrade)
    (tmp_path / "MEMORY.md").write_text(
        file.format(line.removeprefix("Servers: ").replace("2x", "4x").replace("orca", host))
    )
    os.utime(tmp_path / "MEMORY.md", (clock.now().timestamp() + 3600,) * 2)
    travel(days=1)

    edited = memory.record(bring("MEMORY.md")["entries"][-1]["record_id"])

    assert [mark.text for mark in edited.marks] == marked
    assert not (marked and memory.record(successor.record_id).marks)
    assert memory.problems() == []


def test_an_import_hands_over_to_a_daemon_that_starts_while_it_reads(memory, bring, monkeypatch):
    def lose_the_lock(advance):
        memory.drain()
        monkeypatch.setattr(Local, "daemon_runs", lambda self: True)
        monkeypatch.setattr(Local, "acting", lambda self, role: nullcontext())
        raise LockedError("The lock is held by the daemon.")

    monkeypatch.setattr(transfer, "_drain", lose_the_lock)

    assert bring("MEMORY.md", "- The gate is red\n")["outcomes"] == {"stored": 1}


def test_the_types_that_a_graph_declares_become_those_of_its_entities(memory, bring):
    declared = {"Lantern": "Server", "Norvik": "organization"}
    bring("memory.json", "\n".join(json.dumps({"name": name, "entityType": sort}) for name, sort in declared.items()))

    found = {entity["name"]: entity["subtype"] for entity in memory.read("entities.listing")}
    assert (found["Lantern"], found["Norvik"]) == ("machine", "organisation")


def test_the_mcp_servers_graph_and_mem0s_list_are_recognised(bring):
    graph = [
        {"type": "entity", "name": "Ana_Reis", "entityType": "person", "observations": ["Speaks Czech"]},
        {"type": "relation", "from": "Ana_Reis", "to": "Norvik", "relationType": "works_at"},
    ]
    entries = bring("memory.json", "\n".join(map(json.dumps, graph)), "--dry-run")["entries"]
    assert [e["text"] for e in entries] == [
        "Ana Reis is a person.",
        "Ana Reis: Speaks Czech",
        "Ana Reis works at Norvik.",
    ]
    mem0 = {
        "results": [{"id": "a", "memory": "Likes tea", "user_id": "ana", "created_at": "2025-01-02T03:04:05-08:00"}]
    }
    (entry,) = bring("mem0.json", json.dumps(mem0, indent=2), "--dry-run")["entries"]
    assert (entry["text"], entry["agent"], entry["at"]) == ("ana: Likes tea", "mem0", "2025-01-02T03:04:05-08:00")


def test_mem0s_users_stay_apart(bring):
    memories = [{"memory": "Is vegetarian", "user_id": user} for user in ("ana", "bo", "default_user")]
    memories += [{"memory": "Bo likes tea", "user_id": "bo"}, {"memory": "Has a boat", "user_id": "bo"}]

    texts = [entry["text"] for entry in bring("mem0.json", json.dumps(memories), "--dry-run")["entries"]]

    assert texts == ["ana: Is vegetarian", "bo: Is vegetarian", "Is vegetarian", "Bo likes tea", "bo: Has a boat"]


def test_a_transcript_doubles_no_captured_turn_and_is_undone_with_its_facts(memory, bring, tmp_path):
    host = Host(tmp_path)
    host.write(said("user", "Hello there"))
    memory.feed(*host.hook())
    host.write(said("user", "I am a nurse."))
    report = bring(host.path.name)
    assert report["outcomes"] == {"already there": 1, "stored": 1}
    assert memory.active().count("I am a nurse.") == 2
    memory.act("undo.undo_batch", batch=report["batch"])
    assert memory.active() == ["Hello there"]


def test_a_transcript_of_a_project_without_capture_stays_out(bring, tmp_path):
    project = tmp_path / "private"
    project.mkdir()
    (project / ".custodian.toml").write_text("capture = false\n")

    report = bring("s.jsonl", json.dumps(said("user", "I am a nurse.", cwd=str(project))) + "\n")

    assert report["entries"] == [] and "capture = false" in report["left_out"][0]["reason"]


def test_what_custodian_wrote_into_hermes_files_does_not_come_back(memory, bring):
    memory.submit("Staging listens on port 5433.")
    (ours,) = memory.read("context.entries", page="memory")["entries"]

    report = bring("MEMORY.md", f"The printer is on floor 2.\n§\n{ours}")

    assert [entry["text"] for entry in report["entries"]] == ["The printer is on floor 2."]


@pytest.mark.parametrize("option", [["--scope", "work"], ["--agent", "ana"], ["--encoding", "cp1252"]])
def test_an_option_that_a_note_folder_would_ignore_is_refused(memory, run, tmp_path, option):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault" / "Fees.md").write_text("The client pays 900 euros a day.")

    with pytest.raises(CustodianError, match=option[0]):
        run("import", tmp_path / "vault", "--notes", "truth", *option)

    assert memory.active() == []


def test_an_export_takes_the_place_of_no_folder_pipe_link_or_database(memory, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    (tmp_path / "link").symlink_to("real.jsonl")

    for path in (".", "pipe", memory.home.database):
        with pytest.raises(CustodianError, match="Name"):
            run("export", path)
    run("export", "link")

    assert (tmp_path / "link").is_symlink() and "custodian-export" in (tmp_path / "real.jsonl").read_text()
    assert "custodian-export" in run("export", "-") and not (tmp_path / "-").exists()


def test_entries_of_one_memory_file_do_not_replace_each_other(memory, bring):
    memory.judge.tell("API: port 80 is open", "API: port 443 is open", "updates")
    assert bring("MEMORY.md", "## API\n- port 80 is open\n- port 443 is open\n")["outcomes"] == {"stored": 2}


@pytest.fixture
def exported(memory, run, tmp_path):
    old = memory.submit("Staging listens on port 5432.", id="port", days_ago=3).record_id
    memory.submit("Staging listens on port 5433.", replaces=old, agent="ops", tags=["café"])
    memory.submit("Staging listens on port 5433.", agent="qa")
    memory.submit("Ana lives in Graz.", replaces=memory.submit("Ana lives in Porto.", kind="profile").record_id)
    memory.act("approvals.approve", ids=[memory.submit("Never deploy on Fridays.", kind="rule").record_id])
    memory.act("purge.purge", ids=[memory.submit("The safe is behind the painting.").record_id])
    run("export", tmp_path / "all.jsonl")
    return tmp_path / "all.jsonl"


@pytest.fixture
def empty(tmp_path):
    runtime = Runtime(Home(tmp_path / "other"), Settings(timezone="UTC"), fake_models())
    with runtime.as_writer("a test"):
        yield Memory(runtime)


def test_an_export_gives_an_empty_home_the_same_memory(memory, exported, empty):
    assert "painting" not in exported.read_text()
    assert empty.act("transfer.restore", path=exported)[0] == "restored"
    for name, arguments in (("listing", {"all": True}), ("log", {}), ("waiting", {}), ("verify", {})):
        assert empty.read(f"records.{name}", **arguments) == memory.read(f"records.{name}", **arguments)
    assert empty.found("staging port")[0] == "Staging listens on port 5433."
    assert empty.submit("Staging listens on port 5432.", id="port").replay
    assert empty.submit("Staging listens on port 5433.").outcome == "duplicate"
    assert empty.act("transfer.restore", path=exported)[0] == "already there"


@pytest.mark.parametrize("harm", [lambda text: text.replace("5433", "9999"), lambda text: text[: len(text) // 2]])
def test_an_altered_or_cut_export_imports_nothing(exported, empty, harm):
    exported.write_text(harm(exported.read_text()))
    with pytest.raises(CustodianError, match="Export it again"):
        empty.act("transfer.restore", path=exported)
    assert empty.read("records.log") == []


def test_an_export_joins_a_memory_that_is_not_empty(exported, empty, monkeypatch):
    empty.submit("The printer is on floor 2.")
    monkeypatch.setenv("CUSTODIAN_HOME", str(empty.home.path))
    monkeypatch.setattr(Local, "_runtime", empty.runtime)
    monkeypatch.setattr(calls, "runtime", lambda: empty.runtime)
    CliRunner().invoke(transfer.app, ["import", str(exported)], catch_exceptions=False)
    assert len(empty.active()) == 4 and "Staging listens on port 5432." not in empty.active()


@pytest.fixture
def vault(memory, bring, tmp_path):
    (tmp_path / "vault" / ".trash").mkdir(parents=True)
    (tmp_path / "vault" / ".trash" / "old.md").write_text("Thrown away.")
    bring("vault/People.md", "## Ana\nAna lives in Porto.\n## Bo\nBo likes tea.\n", "--dry-run")
    bring("vault", None, "--notes", "truth")
    return tmp_path / "vault"


def test_a_note_folder_follows_edits_and_removals_and_is_never_written_to(memory, vault):
    note, follower = vault / "People.md", Follower(memory.runtime)
    before, first = note.read_text(), memory.active()
    assert first == ["People > Ana\nAna lives in Porto.", "People > Bo\nBo likes tea."]
    assert load_settings(memory.home).note_folders == {str(vault): "truth"}
    assert not follower.look()
    note.write_text("## Ana\nAna lives in Graz.\n")
    assert follower.look() == {"replaced": 1, "retracted": 1}
    note.write_text(before)
    os.utime(note, (1e9, 1e9))
    follower.look()
    assert memory.active() == first
    note.unlink()
    follower.look()
    assert memory.active() == [] and list(vault.iterdir()) == [vault / ".trash"] and memory.problems() == []


def test_a_passage_that_the_owner_forgot_stays_out(memory, vault):
    memory.act("edit.forget", ids=[memory.read("records.listing")[0]["id"]])
    assert not Follower(memory.runtime).look()


def test_a_missing_note_folder_is_a_fault_until_the_owner_gives_it_up(memory, vault, bring):
    vault.rename(vault.with_name("elsewhere"))
    with pytest.raises(CustodianError, match="--notes off"):
        Follower(memory.runtime).look()
    assert len(memory.active()) == 2
    bring("vault", None, "--notes", "off")
    assert memory.active() == []


def test_a_setting_can_be_appended_after_a_note_folder_was_added(memory, vault):
    memory.home.config.write_text(memory.home.config.read_text() + "http_port = 8765\n")

    assert load_settings(memory.home).http_port == 8765


@pytest.mark.parametrize("relation", ["updates", "duplicate"])
@pytest.mark.parametrize(
    "content",
    [
        [{"name": "Kiln", "entityType": "", "observations": ["adheres to good style", "follows simple style"]}],
        [
            {"memory": "Kiln: adheres to good style", "hash": "a", "created_at": "2025-01-02"},
            {"memory": "Kiln: follows simple style", "hash": "b", "created_at": "2025-03-04"},
        ],
    ],
)
def test_the_entries_of_another_memorys_file_all_stay(memory, bring, content, relation):
    memory.judge.tell("Kiln: adheres to good style", "Kiln: follows simple style", relation)
    bring("other.json", json.dumps(content))
    assert memory.active() == ["Kiln: adheres to good style", "Kiln: follows simple style"]


def test_an_empty_path_is_not_the_current_folder(run):
    with pytest.raises(CustodianError, match="path is empty"):
        run("import", "")


def test_a_setting_under_a_policy_is_no_rule_and_a_remark_under_tasks_is_no_task(bring):
    text = "## Model policy\n- Default model: Falcon 3.\n- Never use it for mail.\n## Tasks\n- Checked the board\n"
    entries = bring("MEMORY.md", text + "- Renew the lease\n## Style\n- Always use tabs.\n")["entries"]
    assert [entry["kind"] for entry in entries] == ["fact", "rule", "fact", "task", "rule"]


def test_two_notes_that_say_the_same_stay_two(memory, bring):
    for name in ("Bo.md", "Cy.md"):
        bring(name, "Is allergic to penicillin.")
    assert memory.active() == ["Bo: Is allergic to penicillin.", "Cy: Is allergic to penicillin."]


def test_a_table_with_a_password_column_stays_masked_and_still(memory, vault):
    (vault / "Net.md").write_text("The router is in the hall.\n\n| Site | Password |\n|-|-|\n| nas | Xk39vv!qLp2 |\n")
    assert Follower(memory.runtime).look() == {"stored": 1}
    assert not Follower(memory.runtime).look()
    assert memory.active()[-1].endswith("Password: [secret]")


def test_only_an_edit_that_the_daemon_sees_dates_a_note_and_only_the_lines_that_it_wrote(memory, vault):
    def dated():
        with memory.runtime.reading() as reader:
            record = reader.records()[0]
            return [Said(record, part).is_dated for part in statements.of(reader, [record])[record.id]]

    follower = Follower(memory.runtime)
    follower.look()
    assert dated() == [False]
    (vault / "People.md").write_text("## Ana\nAna lives in Porto.\n## Bo\nBo likes tea.\n\nBo works at Norvik.\n")
    follower.look()
    catch_up(memory.runtime)
    assert dated() == [False, True]


def test_no_reading_takes_a_declared_rule_or_a_ban_out_of_the_rules(memory, bring):
    memory.runtime.models.reading.tell("main", "state")
    declared = bring("tests.md", "---\ntype: feedback\ndescription: x\n---\nRebase on main first.")["entries"]
    banned = bring("MEMORY.md", "- Never force-push to main.")["entries"]
    assert [entry["kind"] for entry in (*declared, *banned)] == ["rule", "rule"]


def test_an_index_line_is_left_out_only_if_its_file_is_there(bring, tmp_path):
    (tmp_path / "shoes.md").write_text("Size 41.")
    entries = bring("MEMORY.md", "- [Shoes](shoes.md) — shoe size\n- [Hats](hats.md) — size 57\n", "--dry-run")[
        "entries"
    ]
    assert [entry["text"] for entry in entries] == ["[Hats](hats.md) — size 57"]


def test_an_index_line_that_sums_its_file_up_stays_unless_that_is_a_rule(bring, tmp_path):
    (tmp_path / "heron.md").write_text("Runs on alder.")
    (tmp_path / "tests.md").write_text("---\ndescription: tests\ntype: feedback\n---\nUse a real database.")
    index = "- [Heron](heron.md) — live, and waits for its audit\n- [Tests](tests.md) — always use a real database\n"
    entries = bring("MEMORY.md", index, "--dry-run")["entries"]
    assert [entry["text"] for entry in entries] == ["[Heron](heron.md) — live, and waits for its audit"]
