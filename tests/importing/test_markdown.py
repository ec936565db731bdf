import os
import random
import re
import subprocess
from datetime import UTC

import pytest

from custodian.importing.formats import detect
from custodian.importing.source import Options
from custodian.text.markdown import blocks, passages


@pytest.fixture
def read(tmp_path):
    def read(name, text):
        (tmp_path / name).write_text(text)
        return [found.fields for found in detect.read(tmp_path / name, Options(UTC, "desk")) if not found.left_out]

    return read


def test_headings_give_context_and_kind(read):
    entries = read(
        "MEMORY.md",
        "# Memory\nThis file is kept by the agent.\n## People\n### Ana\n- Lives in\n  Porto\n  - since 2020\n"
        "## Rules\n- Sign commits\n## Todo\n- [ ] Renew the lease\n- [x] Pay rent\n"
        "## Build\nRun it with:\n```\n# not a heading\nmake\n```\n\n| Host | Port |\n|-|-|\n| db | 5433 |\n",
    )
    assert [(entry["kind"], entry["text"]) for entry in entries] == [
        ("fact", "People / Ana: Lives in Porto\n  - since 2020"),
        ("rule", "Sign commits"),
        ("task", "Renew the lease"),
        ("event", "Done: Pay rent"),
        ("fact", "Build: Run it with:\n```\n# not a heading\nmake\n```"),
        ("fact", "Build: Host: db; Port: 5433"),
    ]


def test_entries_between_section_signs_stay_whole(read):
    entries = read("USER.md", "Likes tea.\n\n- green\n§\nSee § 12 of the lease.\n")
    assert [(e["kind"], e["text"]) for e in entries] == [
        ("profile", "Likes tea.\n\n- green"),
        ("profile", "See § 12 of the lease."),
    ]


def test_a_daily_log_gives_events_with_their_dates(read):
    entries = read("2026-03-04.md", "# Wednesday, 2026-03-04\n- 09:30 Moved the database\n## 5 March 2026\n- Met Kim\n")
    assert [(e["kind"], e["text"], f"{e['occurred_at']:%d %H:%M}") for e in entries] == [
        ("event", "09:30 Moved the database", "04 09:30"),
        ("event", "Met Kim", "05 00:00"),
    ]


def test_an_item_keeps_the_sentence_that_introduces_its_list(read):
    (entry,) = read("CLAUDE.md", "Never commit:\n\n- build output\n")
    assert (entry["kind"], entry["text"]) == ("rule", "Never commit: build output")


@pytest.mark.parametrize("seed", range(40))
def test_no_word_of_a_note_is_lost_whatever_its_markup(seed):
    chance = random.Random(seed)
    shapes = [
        "- {}", "  - {}", "* {}", "1. {}", "{}", "{}:", "  {}", "    {}", "> {}", "```\n{}\n```", "", "", "***",
        "\n## Topic\n", "<div>{}</div>", "[{}]: https://example.com", "• {}", "\n-", "# {} is said here", "\t{}",
        "\n| a | b |\n|-|-|\n| {} | 1 |\n",
    ]  # fmt: skip
    text = "\n".join(chance.choice(shapes).format(f"word{n}") for n in range(30))
    kept = " ".join(passage.text for passage in passages(text, "Note"))
    assert set(re.findall(r"word\d+", kept)) == set(re.findall(r"word\d+", text))
    assert blocks("\ufeff" + text.replace("\n", "\r\n")) == blocks(text)


def dates(entries):
    return [f"{entry['occurred_at']:%m-%d %H:%M%z}" if "dated" in entry["tags"] else None for entry in entries]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("Heron.md", "---\ncreated: 2025-01-01\nupdated: 2026-03-01\n---\nIt is live.", "03-01 00:00+0000"),
        ("Heron.md", "---\ndate created: 2026-01-02T09:30\n---\nIt is live.", "01-02 09:30+0000"),
        ("2026-02-03-plans.md", "It is live.", "02-03 00:00+0000"),
        ("20260203.md", "It is live.", "02-03 00:00+0000"),
        ("MEMORY.md", "It is live.\n\n*Last updated: 5 March 2026*", "03-05 00:00+0000"),
        ("MEMORY.md", "It is live.\n\n__Last updated:__ _2026-03-05_", "03-05 00:00+0000"),
        ("MEMORY.md", "## Status (updated 2026-02-06)\nIt is live.", "02-06 00:00+0000"),
        ("MEMORY.md", "## The move (2026-01-12 to 2026-01-19)\nIt is live.", "01-19 00:00+0000"),
        ("MEMORY.md", "## Trip (2099-02-06)\nIt is booked.", None),
        ("MEMORY.md", "## 04:16 UTC\nIt is live.", None),
        ("2026-02-03.md", "## Session 2 (06:40-08:30 CET)\nIt is live.", "02-03 06:40+0100"),
        ("2026-02-03.md", "## 3:05 pm\nIt is live.", "02-03 15:05+0000"),
        ("2026-02-03.md", "## 04:05 IST\nIt is live.", "02-03 04:05+0000"),
        ("2026-02-03.md", "## Mix it 1:30 at UTC+05:30\nIt is live.", "02-03 00:00+0000"),
    ],
)
def test_an_entry_has_the_date_that_its_file_gives_it(read, name, text, expected):
    assert dates(read(name, text)) == [expected]


@pytest.mark.parametrize(
    ("headings", "expected"),
    [
        (["Start", "04:16 UTC", "Later", "Session 2 (06:40-08:30 UTC)"], ["00:00", "04:16", "04:16", "06:40"]),
        (["09:00", "23:30", "00:20"], ["09:00", "23:30", "23:30"]),
        (["23:00", "00:20", "21:00"], ["00:00", "00:20", "21:00"]),
        (["Session 2 (14:00)", "Session 1 (09:00)"], ["14:00", "09:00"]),
    ],
)
def test_time_headings_keep_a_days_entries_in_order_also_across_midnight(read, headings, expected):
    log = "".join(f"## {heading}\n- Did step {n}\n" for n, heading in enumerate(headings))
    assert [f"{entry['occurred_at']:%H:%M}" for entry in read("2026-02-03.md", log)] == expected


def test_git_dates_each_line_but_not_by_a_first_commit_or_before_it_is_committed(read, tmp_path):
    def commit(text, day):
        (tmp_path / "MEMORY.md").write_text(text)
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_AUTHOR_DATE": f"2026-03-{day}T10:00:07Z"}
        for words in ("init", "add .", "-c user.name=a -c user.email=a@example.org commit -m x"):
            subprocess.run(["git", *words.split()], cwd=tmp_path, env=env, check=True, capture_output=True)

    commit("- One\n", "01")
    commit("- One\n- Two\n", "05")
    commit("- One\n- Two\n- Three\n", "09")

    entries = read("MEMORY.md", "- New\n- One\n- Two\n- Three\n")

    assert dates(entries) == [None, None, "03-05 10:00+0000", "03-09 10:00+0000"]


def test_files_are_sent_in_the_order_of_their_dates(tmp_path):
    names = ["MEMORY.md", "z/2026-01-02.md", "z/2026-01-02-evening.md", "a/2026-01-03.md"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"Written in {name}")
    found = detect.read(tmp_path, Options(UTC, "desk"))
    assert [entry.fields["text"].split()[-1] for entry in found] == names


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("label", ["**How to apply:**", "How to apply:"])
def test_a_rule_stays_with_its_reason(read, gap, label):
    header = "---\nname: Real database\ndescription: tests: no mocks\nmetadata:\n  type: feedback\n---\n"
    parts = ["Use a real database.", "**Why:** a mock hid a bug.", label, "- in CI\n- locally"]
    (entry,) = read("feedback_tests.md", header + gap.join(parts))
    assert (entry["kind"], entry["text"].replace("*", "").split()) == ("rule", " ".join(parts).replace("*", "").split())


def test_a_note_keeps_its_title_and_its_properties(read):
    entries = read("Bo.md", "---\naliases:\n  - Bobo\n  - 'B, junior'\nhome town: [[Graz]]\n---\nIs allergic to nuts.")
    assert [entry["text"] for entry in entries] == [
        "Bo: aliases: Bobo, B, junior",
        "Bo: home town: [[Graz]]",
        "Bo: Is allergic to nuts.",
    ]


def test_what_obsidian_does_not_show_as_text_is_left_out():
    note = (
        "---\naliases: [Dally]\ncssclasses: wide\nphone: 555-0142\n---\nSeen %%a remark%% here ![[plan.png]]\n\n"
        "%%\n## Draft\nhidden\n%%\n```dataview\nLIST\n```\n- [-] dropped\n- [ ] open\n\n"
        "![photo](data:image/png;base64,QUJD) `a %%b%% c`\n```\n%%time\n![[kept]] %%\n```\n"
    )
    assert [passage.text for passage in passages(note, "Odalys")] == [
        "Odalys > Properties\n- aliases: Dally\n- phone: 555-0142",
        "Odalys\nSeen  here\n- [ ] open\n`a %%b%% c`\n```\n%%time\n![[kept]] %%\n```",
    ]
    assert passages("---\nexcalidraw-plugin: parsed\n---\n# Text Elements\nbox ^a1", "Sketch") == []


def test_keys_under_a_bullet_keep_their_lines_and_wrapped_prose_is_joined(read):
    (entry,) = read("MEMORY.md", "- commit: 4f2a\n  next_step: open\n  the PR\n  **Risk**: low\n")
    assert entry["text"] == "commit: 4f2a\n  next_step: open the PR\n  **Risk**: low"
