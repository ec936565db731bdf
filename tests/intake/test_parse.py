"""Inbox files and their fields, in the forms that agents and people write."""

import json
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from custodian.domain.submission import MAX_TEXT_BYTES, MalformedError, read_submission
from custodian.intake.inbox.parse import IncompleteError, parse
from custodian.text.dates.times import parse_time

STAMP = {"agent": "planner", "machine": "desk", "session": "s-1", "at": "2026-12-01T09:30:00+01:00"}
ITEM = {"text": "Zoë's café opens at 9.", "provenance": STAMP}
LINE = json.dumps(ITEM, ensure_ascii=False)
PRETTY = json.dumps(ITEM, ensure_ascii=False, indent=2)
BERLIN = ZoneInfo("Europe/Berlin")

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize(
    "data",
    [
        *(LINE.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        PRETTY.replace("\n", "\r\n").encode(),
        f"\n\n{LINE}\n \n".encode(),
        f"[{LINE}]".encode(),
        f"```json\n{PRETTY}\n```\n".encode(),
        f"```json\n{LINE}```".encode(),
        f"```json {LINE} ```\n".encode(),
        f"Here is the note:\r\n\r\n```\r\n{LINE}\r\n```\r\nAnything else?".encode(),
    ],
)
def test_every_common_form_gives_the_same_item(data, lines):
    assert [item.fields for item in parse(data, lines=lines)] == [ITEM]


def test_json_outside_a_fence_is_not_dropped():
    assert len(parse(f"{LINE}\n```\n{LINE}\n```\n".encode(), lines=True)) == 2


def test_a_line_in_a_legacy_encoding_is_rejected_alone():
    before, bad, after = parse(b"\n".join([LINE.encode(), LINE.encode("cp1252"), LINE.encode()]), lines=True)

    assert before.fields == after.fields == ITEM
    assert "line 2 is not valid UTF-8" in bad.fault
    assert "caf\\xe9" in bad.raw


def test_a_broken_line_does_not_swallow_the_next():
    items = parse(f"{LINE[:20]}\n{LINE}\n".encode(), lines=True)

    assert "line 1" in items[0].fault
    assert items[1].fields == ITEM


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (LINE.encode("cp1252"), "Save the file as UTF-8"),
        (b'{"text": "a",\n}', "line [12], column .*comma"),
        (b"// a note\n{}", "no comments"),
        (b"{'text': 'a'}", "double quotes"),
        (b"[" * 100_000 + b"]" * 100_000, "nested more than 32"),
    ],
)
def test_an_unreadable_file_gets_a_reason_that_names_the_cause(data, cause):
    with pytest.raises(MalformedError, match=cause) as caught:
        parse(data, lines=False)
    assert not isinstance(caught.value, IncompleteError)


@pytest.mark.parametrize(
    ("text", "cause"), [('{"text": "a", "text": "b"}', "text is given twice"), ('{"a":' * 33 + "1" + "}" * 33, "32")]
)
def test_an_ambiguous_or_deep_item_is_rejected_alone(text, cause):
    bad, good = parse(f"[{text}, {LINE}]".encode(), lines=False)

    assert cause in bad.fault
    assert good.fields == ITEM


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize("data", [LINE.encode(), PRETTY.encode(), LINE.encode("utf-16"), f"[{LINE},\n{LINE}]".encode()])
def test_no_beginning_of_a_file_is_taken_for_a_whole_or_a_broken_one(data, lines):
    for length in range(len(data)):
        with pytest.raises(IncompleteError):
            parse(data[:length], lines=lines)


@seeded
@given(st.binary(max_size=60) | st.text('{}[]",:`\n\\ a1', max_size=40).map(str.encode), st.booleans())
def test_any_bytes_give_items_or_a_reason(data, lines):
    try:
        outcome = all(item.fault or item.raw is None for item in parse(data, lines=lines, finished=True))
    except MalformedError as error:
        outcome = str(error)
    assert outcome


@seeded
@given(
    st.lists(st.text(), min_size=1, max_size=4), st.sampled_from(["utf-8", "utf-16"]), st.sampled_from(["\n", "\r\n"])
)
def test_any_text_survives_a_jsonl_file(texts, encoding, newline):
    data = newline.join(json.dumps({"text": text}, ensure_ascii=False) for text in texts).encode(encoding)

    assert [item.fields["text"] for item in parse(data, lines=True)] == texts


@pytest.mark.parametrize(
    "written",
    [
        "2026-12-14T09:30:00+01:00",
        "2026-12-14T08:30:00Z",
        "2026-12-14 09:30",
        "2026/12/14 09:30:00",
        "14.12.2026 09:30",
        "14/12/2026 09:30",
        "12/14/2026 9:30 AM",
        "Dec 14, 2026 9:30am",
        "14th December 2026 at 09:30 CET",
        "Mon, 14 Dec 2026 08:30:00 GMT",
        "Mon Dec 14 2026 09:30:00 GMT+0100 (Central European Standard Time)",
        "20261214T093000",
        1797237000,
        "1797237000",
        1797237000000,
        1797237000.0,
    ],
)
def test_common_spellings_give_the_same_moment(written):
    assert parse_time(written, BERLIN).timestamp() == 1797237000


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("01/02/2026", "ambiguous"),
        ("14 Dec", "lacks the year"),
        ("2026-12-14 09:30 IST", "IST"),
        ("yesterday", "not a date"),
        ("2026-02-30", "not a date"),
        (2026, "not a plausible epoch"),
        (True, "not a date"),
        ("0001-01-01", "out of range"),
    ],
)
def test_a_doubtful_time_is_never_guessed(written, cause):
    with pytest.raises(ValueError, match=cause):
        parse_time(written)


def test_case_nulls_and_blanks_change_nothing():
    loose = {**ITEM, "Kind": " RULE", "effect": "Deny", "tags": "ops", "scope": None, "due_at": "", "about": [None, ""]}

    assert read_submission(loose) == read_submission({**ITEM, "kind": "rule", "effect": "deny", "tags": ["ops"]})


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"provenance": {**STAMP, "machine": None}}, "provenance.machine is missing. Add the name of the machine"),
        ({"provenance": {**STAMP, "automatd": True}}, "provenance.automatd is not a field. Did you mean automated?"),
        ({"provenance": "planner"}, "provenance must be an object"),
        ({"replace": None}, "replace is not a field. Did you mean replaces?"),
        ({"text": " "}, "text is missing"),
        ({"text": "a" * (MAX_TEXT_BYTES + 1)}, "1 MiB"),
        ({"text": "caf\udce9"}, "not valid UTF-8"),
        ({"kind": "note"}, "kind: it should be 'fact'"),
        ({"op": "approve", "target": "r_1"}, "op: it should be"),
        ({"op": "retract"}, "needs a target"),
        ({"target": "r_1"}, "use replaces"),
        ({"op": "feedback", "target": "r_1"}, "needs a verdict"),
        ({"id": "r_1"}, "may not start with r_"),
        ({"effect": "deny"}, "only with kind rule"),
        ({"approved": True}, "approved is not a field"),
        ({"importance": 7}, "importance: it should be less than or equal to 1"),
    ],
)
def test_a_malformed_field_gets_its_place_cause_and_way_out(fields, reason):
    with pytest.raises(MalformedError) as caught:
        read_submission({**ITEM, **fields})
    assert reason in str(caught.value)


def test_a_fence_inside_a_text_is_part_of_the_text():
    text = "To deploy, run:\n```\nmake deploy\n```\nNever against production."

    assert parse(f'{{"text": "{text}"}}'.encode(), lines=False)[0].fields == {"text": text}
