"""Files as other programs really write them."""

import json
from datetime import UTC

import pytest

from custodian.importing.formats import detect
from custodian.importing.source import Options

MEMORY = {"id": "a", "memory": "Likes tea", "user_id": "ana", "created_at": "2025-01-02T03:04:05Z"}
IN_CAMEL_CASE = {"id": "a", "memory": "Likes tea", "userId": "ana", "createdAt": "2025-01-02T03:04:05Z"}


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (tmp_path / name).write_bytes(data)
        return detect.read(tmp_path / name, Options(UTC, "desk"))

    return read


@pytest.mark.parametrize(
    "content",
    [[MEMORY], [IN_CAMEL_CASE], {"records": [MEMORY]}, {"results": [MEMORY], "next": None, "count": 1},
     {"results": {"results": [MEMORY], "relations": []}}],
)  # fmt: skip
def test_each_shape_of_mem0s_json_keeps_the_user_and_the_date(read, content):
    (found,) = read("mem0.json", content)
    assert (found.fields["text"], found.fields["provenance"]["at"]) == ("ana: Likes tea", MEMORY["created_at"])


@pytest.mark.parametrize("end", ["target", "destination"])
def test_mem0s_relations_come_in_beside_its_memories(read, end):
    relation = {"source": "ana", "relationship": "WORKS_AT", end: "norvik_labs"}
    found = read("mem0.json", {"results": [MEMORY], "relations": [relation]})
    assert [entry.fields["text"] for entry in found] == ["ana: Likes tea", "ana works at norvik labs."]


def test_a_missing_next_page_is_named_and_the_rest_comes_in(read):
    missing, found = read("mem0.json", {"results": [MEMORY], "next": "?page=2"})
    assert "next page" in missing.fault and found.fields["text"] == "ana: Likes tea"


def test_an_observation_gets_its_subject_though_another_word_contains_it(read):
    found = read("memory.json", {"name": "Al", "entityType": "", "observations": ["Is allergic to nuts"]})
    assert [entry.fields["text"] for entry in found] == ["Al: Is allergic to nuts"]


def test_excels_unicode_text_is_a_table(read):
    found = read("t.txt", "Text\tAuthor\r\nThe café opens at 8.\tana\r\nThe gate sticks.\tbo\r\n".encode("utf-16"))
    assert [(entry.fields["text"], entry.fields["provenance"]["agent"]) for entry in found] == [
        ("The café opens at 8.", "ana"),
        ("The gate sticks.", "bo"),
    ]


def test_a_note_indented_with_tabs_is_no_table(read):
    assert not any(entry.fault for entry in read("n.txt", b"Garden\n\t- water the figs\n\t- oil the gate\n"))


@pytest.mark.parametrize("ending", ["", "\n", "\r\n"])
@pytest.mark.parametrize("row", ['"Ana said ""go""\n"', '"Ana said\n""go"""'])
def test_a_last_cell_may_hold_quotes_and_line_breaks(read, row, ending):
    found = read("t.csv", f"text\n{row}\n{row}{ending}".encode())
    assert [entry.fields["text"].split() for entry in found] == [["Ana", "said", '"go"']] * 2


def test_one_odd_object_keeps_no_other_entry_out(read):
    found, odd = read("mem0.json", {"results": [MEMORY, {"id": "b", "user_id": "ana"}]})
    assert (found.fields["text"], odd.place[-6:], bool(odd.fault)) == ("ana: Likes tea", "item 2", True)


@pytest.mark.parametrize("pointer", ["10", "10.0", "1E+01", "1.0E+01"])
def test_a_pointer_is_read_however_a_spreadsheet_writes_its_number(read, pointer):
    (found,) = read("t.csv", f"text,replaces\nThe gate sticks.,{pointer}\n".encode())
    assert found.replaces.endswith(": 10")
