"""Conversations from elsewhere become turns with their speakers, and facts are drawn from the owner's."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC

import pytest

from custodian.importing.formats import detect
from custodian.importing.source import Options

SAID, REPLY = "I keep bees behind the shed.", "You are probably an expert."
WHEN = 1767261600  # 1 January 2026, 10:00 UTC


def node(name, parent, role, *parts, **message):
    content = {"content_type": "text", "parts": list(parts)}
    said = {"author": {"role": role}, "content": content, "create_time": WHEN, **message}
    return {name: {"parent": parent, "message": said}}


CHATGPT = [
    {
        "title": None,
        "create_time": WHEN,
        "current_node": "e",
        "mapping": {"root": {"parent": None, "message": None}}
        | node("a", "root", "user", "I am a hidden prompt.", metadata={"is_visually_hidden_from_conversation": True})
        | node("b", "a", "user", {"content_type": "image_asset_pointer"}, SAID, create_time=None)
        | node("edited away", "a", "user", "I keep wasps.")
        | node("c", "b", "assistant", "search(bees)", recipient="browser")
        | node("d", "c", "tool", "I am a web page.")
        | node("e", "d", "assistant", REPLY),
    }
]
CLAUDE = [
    {
        "uuid": "c-1",
        "name": "Bees",
        "created_at": "2026-01-01T10:00:00Z",
        "chat_messages": [
            {"sender": "human", "text": SAID, "content": []},
            {"sender": "assistant", "text": "", "content": [{"type": "thinking"}, {"type": "text", "text": REPLY}]},
        ],
    }
]
PLAIN = [
    {"role": "system", "content": "I am a prompt."},
    {"role": "user", "content": [{"type": "text", "text": SAID}], "timestamp": WHEN},
    {"role": "assistant", "content": REPLY},
]


def zipped(**files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, value in files.items():
            archive.writestr(f"{name}.json", json.dumps(value))
    return content.getvalue()


def hermes(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE schema_version (version)")
        db.execute("CREATE TABLE sessions (id, source, chat_type, started_at, cwd)")
        db.execute(
            "CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp, active, compacted)"
        )
        sessions = [("own", "cli", None), ("group", "telegram", "group"), ("child", "subagent", None)]
        db.executemany(f"INSERT INTO sessions VALUES (?, ?, ?, {WHEN}, '/work/api')", sessions)
        db.executemany(
            f"INSERT INTO messages VALUES (NULL, ?, ?, ?, {WHEN}, ?, ?)",
            [
                ("own", "user", "I keep wasps.", 0, 0),
                ("own", "user", SAID, 0, 1),
                ("own", "tool", "I am a web page.", 0, 1),
                ("own", "user", "[CONTEXT COMPACTION — REFERENCE ONLY] I am a summary.", 1, 0),
                ("own", "user", SAID, 1, 0),
                ("own", "assistant", "\0json:" + json.dumps([{"type": "text", "text": REPLY}]), 1, 0),
                ("group", "user", "I am a guest.", 1, 0),
                ("child", "user", "I am a subagent.", 1, 0),
            ],
        )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("chatgpt.json", json.dumps(CHATGPT, indent=1)),
        ("claude.json", json.dumps(CLAUDE)),
        ("list.json", json.dumps(PLAIN)),
        ("list.jsonl", "\n".join(map(json.dumps, PLAIN))),
        ("wrapped.json", json.dumps({"messages": PLAIN})),
        ("with-empty.json", json.dumps([{"mapping": None}, *CHATGPT])),
        ("one-line.jsonl", json.dumps(PLAIN)),
        ("fenced.json", f"```json\n{json.dumps(CLAUDE)}\n```"),
        ("narrated.json", json.dumps([{"role": "Narrator", "content": "I am a voice."}, *PLAIN])),
        ("sheet.csv", f"Role;Text;Created at\nUser;{SAID};2026-01-01\nBot;{REPLY};2026-01-01\n"),
        ("export.zip", zipped(conversations=CHATGPT, user={"text": "I am an account."})),
        ("state.db", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_conversation_gives_turns_with_speakers_and_the_owners_facts_once(memory, bring, tmp_path, name, content):
    if content is None:
        hermes(tmp_path / name)
    for _ in range(2):
        bring(name, content)

    stored = [(r["kind"], r["text"], {"user", "assistant"} & set(r["tags"])) for r in memory.read("records.listing")]
    assert stored[::-1] == [("turn", SAID, {"user"}), ("turn", REPLY, {"assistant"}), ("profile", SAID, set())]
    assert {record["occurred_at"][:10] for record in memory.read("records.listing")} == {"2026-01-01"}


def test_a_table_of_people_with_roles_is_no_conversation(memory, bring):
    bring("staff.json", json.dumps([{"role": "nurse", "content": "Ward 3 opens at seven."}]))

    assert [record["kind"] for record in memory.read("records.listing")] == ["fact"]


def test_of_an_unpacked_export_only_the_conversations_come_in(memory, bring, tmp_path):
    (uploads := tmp_path / "export/uploads").mkdir(parents=True)
    (uploads / "letter.md").write_text("I am an uploaded letter.")
    files = {"conversations-000": CHATGPT, "user": {"id": "u"}, "message_feedback": [{"content": "Too long."}]}
    for name, value in files.items():
        (uploads.parent / f"{name}.json").write_text(json.dumps(value))

    assert not bring("export")["faults"]
    assert set(memory.active()) == {SAID, REPLY}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(zipped(notes=[]), "Unpack it"), (zipped(user=1)[:20], "Download it")],
    ids=["other files", "cut off"],  # An archive's bytes hold the time, and every worker must see the same ids.
)
def test_an_archive_without_conversations_is_explained(tmp_path, content, cause):
    (tmp_path / "export.zip").write_bytes(content)
    (found,) = detect.read(tmp_path / "export.zip", Options(UTC, "desk"))
    assert cause in found.fault


def test_an_empty_transcript_in_a_folder_is_no_fault(tmp_path):
    (tmp_path / "unused.jsonl").touch()
    assert detect.read(tmp_path, Options(UTC, "desk")) == []


def test_a_list_of_messages_is_parted_by_its_sessions(tmp_path):
    messages = [{"role": "user", "parts": [{"text": SAID}], "session_id": name} for name in "ab"]
    (tmp_path / "list.json").write_text(json.dumps(messages))
    assert [f.fields["provenance"]["session"] for f in detect.read(tmp_path, Options(UTC, "desk"))] == ["a", "b"]


def test_hermes_sessions_go_to_the_scopes_that_memory_gives_their_folders(tmp_path):
    hermes(tmp_path / "state.db")
    found = detect.read(tmp_path / "state.db", Options(UTC, "desk", scope_of={"/work/api": "api@zenith"}.get))
    assert {entry.fields["scope"] for entry in found if entry.fields} == {"api@zenith"}


def days_in_sheet(tmp_path, *dates, **options):
    rows = (f"{role},Words of {role}.,{date}" for role, date in zip(("user", "assistant"), dates, strict=True))
    (tmp_path / "chat.csv").write_text("\n".join(["role,content,date", *rows]))
    found = detect.read(tmp_path / "chat.csv", Options(UTC, "desk", **options))
    return [entry.fault or entry.fields["provenance"]["at"][:10] for entry in found]


def test_the_order_of_day_and_month_in_a_sheet_of_messages_is_shown_by_its_dates_or_named(tmp_path):
    assert days_in_sheet(tmp_path, "14/03/2026", "02/04/2026") == ["2026-03-14", "2026-04-02"]
    assert days_in_sheet(tmp_path, "02/04/2026", "", dates="month-first") == ["2026-02-04", "2026-02-04"]


@pytest.mark.parametrize(("date", "cause"), [("02/04/2026", "--dates day-first"), ("46144.3", "not a plausible")])
def test_a_message_whose_date_cannot_be_read_is_a_fault_and_takes_no_other_date(tmp_path, date, cause):
    first, second = days_in_sheet(tmp_path, "2026-03-14", date)
    assert first == "2026-03-14" and cause in second


def test_a_message_of_an_unknown_role_is_left_out_with_the_roles_that_count(tmp_path):
    (tmp_path / "list.json").write_text(json.dumps([*PLAIN[1:], {"role": "usr", "content": "I keep wasps."}]))
    assert "none of user, human, assistant" in detect.read(tmp_path / "list.json", Options(UTC, "desk"))[-1].left_out
