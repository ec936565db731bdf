import random
import re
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
    assert set(re.findall(r"word\d+", " ".join(passages(text, "Note")))) == set(re.findall(r"word\d+", text))
    assert blocks("\ufeff" + text.replace("\n", "\r\n")) == blocks(text)
