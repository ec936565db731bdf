"""The owner's notes declare entities, lead their pages and answer questions about them."""

import pytest

from custodian.domain.changes import Overtake
from custodian.domain.decision import Decision
from custodian.domain.record import Overtaking
from custodian.intake.note_folders import Follower
from custodian.upkeep.views.updater import rebuild

HERON = """---
aliases: [Wader]
type: project
---
# Heron

Phase: live
Host: [[Alder]]
Version: 4.5

See [[Marsh Survey]] and [[how to deploy]].
"""


@pytest.fixture
def write(memory, tmp_path):
    def write(name, text, mark="truth"):
        path = tmp_path / mark / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        memory.runtime.settings.note_folders[str(tmp_path / mark)] = mark
        Follower(memory.runtime).look()
        memory.drain()

    return write


def relations(memory, name):
    return {(r["subject"], r["type"], r["object"]) for r in memory.read("entities.show", name=name)["relations"]}


def first_hit(memory, question):
    return memory.read("search.search", query={"text": question})["hits"][0]


def overtake(memory, old_words, new_text):
    (old,) = (record for record in memory.read("records.listing") if old_words in record["text"])
    new, start = memory.record(memory.submit(new_text).record_id), old["text"].index(old_words)
    spans = {"start": start, "end": start + len(old_words), "by_end": len(new_text)}
    change = Overtake(overtaking=Overtaking(record_id=old["id"], by=new.id, since=new.recorded_at, **spans))
    return memory.runtime.commit(Decision(outcome="overtaken", reason=".", actor="t", method="t", changes=[change]))[0]


def test_a_note_declares_its_title_aliases_type_and_relations(memory, write):
    memory.submit("the wader dashboard is slow on phones")
    write("Heron.md", HERON)
    shown = memory.read("entities.show", name="Wader")
    assert (shown["name"], shown["type"], shown["aliases"]) == ("Heron", "project", ["Wader"])
    assert any("dashboard" in record["text"] for record in shown["stated_in"])
    assert relations(memory, "Heron") == {("Heron", "runs_on", "Alder"), ("Heron", "links_to", "Marsh Survey")}


def test_a_title_that_is_an_everyday_word_or_a_phrase_is_no_entity(memory, write):
    for name in ("Summary.md", "how to prune.md", "2026-03-02.md", "meeting_notes.md"):
        write(name, f"nothing of note in this one, number {len(name)}.")
    assert memory.read("entities.listing") == []


def test_a_numbered_row_of_an_imported_table_is_about_its_first_name(memory):
    filing = {"tags": ["curated"], "folder": "Services", "about": ["Heron", "Alder"]}
    memory.submit("Services: Slot: 1; Service: Heron; Host: Alder", **filing)
    assert relations(memory, "Heron") == {("Heron", "runs_on", "Alder")}


def test_the_cells_of_a_table_relate_to_the_name_that_begins_their_row(memory, write):
    rows = [
        "| Service | Host | Owner |",
        "|-|-|-|",
        "| [[Heron]] | [[Alder]] | [[Ines Roth]] |",
        "| [[Egret]] | - | - |",
    ]
    write("all our services.md", "\n".join(rows))
    assert relations(memory, "Heron") == {("Heron", "runs_on", "Alder"), ("Ines Roth", "owns", "Heron")}
    assert relations(memory, "Egret") == set()


@pytest.mark.parametrize("question", ["What is the status of Heron?", "Tell me about Heron", "what is wader"])
def test_a_truth_note_answers_before_an_older_log(memory, write, question):
    memory.submit("Heron is on version 4.1.", days_ago=30, kind="event")
    write("Heron.md", HERON)
    note = first_hit(memory, question)["note"]
    assert note.index("Version: 4.5") < note.index("version 4.1")


def test_who_is_asks_for_the_note_on_a_person(memory, write):
    write("People/Bo.md", "Is allergic to penicillin.")
    hit = first_hit(memory, "Who is Bo?")
    assert hit["id"] == memory.read("entities.listing", type="person")[0]["id"] and "penicillin" in hit["note"]


def test_the_note_leads_the_page_and_gives_it_substance(memory, write):
    memory.submit("Heron has a logo.")
    rebuild(memory.runtime)
    assert not (memory.home.views / "wiki/heron.md").exists()
    write("Heron.md", HERON)
    rebuild(memory.runtime)
    page = (memory.home.views / "wiki/heron.md").read_text()
    assert page.index("From the owner's note") < page.index("Phase: live") < page.index("has a logo")


def test_an_overtaken_line_gives_way_and_its_relation_ends_until_the_mark_is_undone(memory, write):
    write("Heron.md", HERON)
    marked = overtake(memory, "Host: [[Alder]]", "moved it to the other box")
    for text in (memory.read("views.page", name="wiki/Heron"), first_hit(memory, "status of Heron")["note"]):
        assert "moved it to the other box (the note says: Host: Alder)" in text and "Version: 4.5" in text
    assert ("Heron", "runs_on", "Alder") not in relations(memory, "Heron")
    memory.act("undo.undo", ids=[marked.id])
    assert ("Heron", "runs_on", "Alder") in relations(memory, "Heron")


def test_a_mark_outlasts_edits_to_other_lines_of_the_note_and_ends_with_its_own(memory, write):
    def marked():
        (passage,) = (r for r in memory.read("records.listing") if r["kind"] == "document" and r["status"] == "active")
        return [(mark["text"], mark["by_text"]) for mark in passage["marks"]]

    write("Heron.md", note := "# Heron\n\nPhase: beta\nVersion: 4.5\n")
    overtake(memory, "Version: 4.5", "went up a release")
    for phase in ("released to all", "live"):
        write("Heron.md", note.replace("beta", phase))
        assert marked() == [("Version: 4.5", "went up a release")]

    memory.act("undo.undo", ids=[memory.read("records.log", outcome="overtaken")[-1]["id"]])
    write("Heron.md", note)
    assert marked() == []
    overtake(memory, "Version: 4.5", "went up once more")
    write("Heron.md", note.replace("4.5", "4.5.1"))
    assert marked() == [] and memory.problems() == []


def test_neither_a_personal_note_nor_an_agents_document_speaks_as_the_owners_truth(memory, write):
    write("Heron.md", HERON, mark="personal")
    memory.submit("Heron\nPhase: dead", kind="document", tags=["truth"], folder="Heron.md", agent="note-folders")
    assert "owner's note" not in memory.read("views.page", name="wiki/Heron")


def test_a_notes_host_is_a_machine_unless_it_is_a_provider(memory, write):
    write("Heron.md", HERON)
    write("Egret.md", "# Egret\n\nHost: [[Vercel]]\n")
    types = {entity["name"]: entity["type"] for entity in memory.read("entities.listing")}
    assert types["Alder"] == "machine" and types["Vercel"] != "machine"


def test_what_follows_a_definition_is_about_the_name_that_it_defines(memory):
    memory.submit("Heron is the new archive and runs on Alder.", about=["project:Heron", "machine:Alder"])
    assert relations(memory, "Heron") == {("Heron", "runs_on", "Alder")}


def test_the_note_on_a_person_is_on_the_page_of_people(memory, write):
    write("People/Bo.md", "Is allergic to penicillin.")
    assert "penicillin" in memory.read("views.page", name="people").partition("## Bo")[2]
