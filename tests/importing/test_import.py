import json
import os
import sqlite3
from contextlib import closing, nullcontext

import pytest

from custodian import clock
from custodian.cli import transfer
from custodian.client.local import Local
from custodian.domain.errors import CustodianError
from custodian.store.lock import LockedError
from tests.support.transcripts import Host, said

TABLE = """id,fact,created,author,status,superseded_by
1,Staging listens on port 5432.,2024-01-05,ana,superseded,2
2,Staging listens on port 5433.,2024-02-05,bo,superseded,3
3,Staging listens on port 5434.,2024-03-05,cy,active,
4,The office is in Leeds.,2023-01-01,ana,archived,
"""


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


def test_entries_of_one_memory_file_do_not_replace_each_other(memory, bring):
    memory.judge.tell("API: port 80 is open", "API: port 443 is open", "updates")
    assert bring("MEMORY.md", "## API\n- port 80 is open\n- port 443 is open\n")["outcomes"] == {"stored": 2}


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
