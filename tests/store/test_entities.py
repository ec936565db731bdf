import pytest

from custodian.domain.changes import Regroup
from custodian.domain.decision import Decision
from custodian.domain.errors import CustodianError, NotFoundError, RefusedError
from custodian.domain.reading import Name
from custodian.operations import dispatch
from custodian.store.entities import entity_index, lookup


def names(memory, **filters):
    return {e["name"]: (e["type"], e["aliases"], e["records"]) for e in memory.read("entities.listing", **filters)}


def relations(memory, name):
    return [(r["subject"], r["type"], r["object"]) for r in memory.read("entities.show", name=name)["relations"]]


def submit_all(memory, *texts, **fields):
    return [memory.submit(text, **fields).record_id for text in texts]


def reads(memory, text, **types):
    """Have the model find these names, and no others, in each statement that holds the text."""
    found = tuple(Name(name.replace("_", " "), kind) for name, kind in types.items())
    memory.runtime.models.reading.tell(text, names=found)


def test_entities_come_from_the_text_and_from_about(memory):
    reads(memory, "installed", Wanjiru_Kamau="person", Postgres="tool")
    memory.submit("Wanjiru Kamau installed Postgres on the host alder.", about=["project:Heron"])
    assert {name: kind for name, (kind, *_) in names(memory).items()} == {
        "Wanjiru Kamau": "person",
        "Postgres": "tool",
        "alder": "machine",
        "Heron": "project",
    }


@pytest.mark.parametrize("order", [1, -1])
def test_a_first_name_joins_the_only_full_name_that_fits(memory, order):
    submit_all(memory, *["Runa Eklund likes rye bread.", "Runa keeps bees."][::order])
    assert names(memory) == {"Runa Eklund": ("person", ["Runa"], 2)}


def test_a_first_name_that_fits_two_people_joins_neither(memory):
    submit_all(memory, "Runa Eklund likes rye.", "Runa keeps bees.", "Runa Osei likes figs.", "Runa sings alto.")
    assert names(memory) == {
        "Runa Eklund": ("person", ["Runa"], 2),
        "Runa Osei": ("person", [], 1),
        "Runa": ("person", [], 1),
    }


def test_case_accents_and_titles_do_not_make_a_second_entity(memory):
    reads(memory, "chess", José_Marín="person")
    submit_all(memory, "Dr. José Marín likes chess.", "Jose Marin speaks Basque.")
    memory.submit("Check-ups are in spring.", about=["dr josé marín"])
    assert names(memory, type="person") == {"José Marín": ("person", [], 3)}


def test_a_known_machine_is_recognised_without_its_label(memory):
    submit_all(memory, "The cache lives on the host alder.", "alder has a failing fan.")
    assert names(memory) == {"alder": ("machine", [], 2)}


def test_a_project_and_a_person_of_the_same_name_stay_apart(memory):
    submit_all(memory, "Project Juno ships in May.", "My niece Juno likes otters.")
    assert sorted(e["type"] for e in memory.read("entities.listing")) == ["person", "project"]
    with pytest.raises(CustodianError, match="names several entities"):
        memory.read("entities.show", name="Juno")


def test_active_and_passive_wordings_share_one_directed_relation(memory):
    ids = submit_all(memory, "Anna manages Tom.", "Tom is managed by Anna.", "Tom mentors Anna.")
    assert relations(memory, "Tom") == [("Anna", "manages", "Tom"), ("Tom", "mentors", "Anna")]
    assert memory.read("entities.show", name="Anna")["relations"][0]["record_ids"] == ids[:2]


def test_a_relation_ends_with_the_record_that_stated_it(memory):
    memory.runtime.settings.approval = "none"
    old = memory.submit("Henrike lives in Bremen.")
    memory.submit("Henrike lives in Graz.", replaces=old.record_id)
    assert relations(memory, "Henrike") == [("Henrike", "lives_in", "Graz")]
    assert "Bremen" not in names(memory)
    assert "Bremen" in names(memory, all=True)


def test_a_pending_change_shows_in_no_entity(memory):
    old = memory.submit("Henrike lives in Bremen.")
    assert memory.submit("Henrike lives in Graz.", replaces=old.record_id).outcome == "pending"
    assert set(names(memory)) == {"Henrike", "Bremen"}


def test_a_merge_keeps_directions_and_catches_later_mentions_until_it_is_undone(memory):
    reads(memory, "mentors", Anna="person", Bob="person")
    submit_all(memory, "Robert Lindqvist manages Anna.", "Anna mentors Bob.")
    merged = memory.act("regroup.merge", name="Bob", into="Robert Lindqvist")
    memory.submit("Bob likes kayaks.")
    assert names(memory)["Robert Lindqvist"] == ("person", ["Bob"], 3)
    assert relations(memory, "Bob") == [
        ("Robert Lindqvist", "manages", "Anna"),
        ("Anna", "mentors", "Robert Lindqvist"),
    ]
    assert len(entity_index.records_naming(memory.runtime._writer, "bob")) == 3
    memory.act("undo.undo", ids=[merged["id"]])
    assert (names(memory)["Robert Lindqvist"], names(memory)["Bob"]) == (("person", [], 1), ("person", [], 2))
    assert memory.problems() == []


def test_an_alias_that_was_split_off_is_not_joined_again(memory):
    submit_all(memory, "Runa Eklund likes rye.", "Runa keeps bees.")
    split = memory.act("regroup.split", name="Runa Eklund", alias="runa")
    memory.submit("Runa sings alto.")
    assert names(memory) == {"Runa Eklund": ("person", [], 1), "Runa": ("person", [], 2)}
    memory.act("undo.undo", ids=[split["id"]])
    assert names(memory) == {"Runa Eklund": ("person", ["Runa"], 3)}


def test_two_people_of_one_name_are_split_by_record(memory):
    _, second = submit_all(memory, "Sam lives in Oslo.", "Sam lives in Lima on weekdays.")
    memory.act("regroup.split", name="Sam", records=[second])
    people = memory.read("entities.listing", type="person")
    assert sorted(relations(memory, person["id"])[0][2] for person in people) == ["Lima", "Oslo"]


def test_undoing_out_of_order_cannot_make_a_circle_of_merges(memory):
    submit_all(memory, "Bob likes tea.", "Rob likes figs.")
    undone = memory.act("undo.undo", ids=[memory.act("regroup.merge", name="Bob", into="Rob")["id"]])
    memory.act("regroup.merge", name="Rob", into="Bob")
    with pytest.raises(RefusedError, match="one entity already"):
        memory.act("undo.undo", ids=[undone[0]["id"]])


@pytest.mark.parametrize(
    ("operation", "arguments", "message"),
    [
        ("merge", {"name": "Bob", "into": "bob"}, "one entity already"),
        ("merge", {"name": "Bob", "into": "Nobody"}, "no entity 'Nobody'"),
        ("merge", {"name": "Bob", "into": "Anna"}, "inside a scope"),
        ("split", {"name": "Bob"}, "Say what to split off"),
        ("split", {"name": "Bob", "alias": "Rob"}, "not called 'Rob'"),
        ("split", {"name": "Bob", "alias": "Bob"}, "every mention"),
        ("split", {"name": "Bob", "records": ["r_0"]}, "no such record"),
    ],
)
def test_a_regrouping_that_makes_no_sense_is_refused_with_the_reason(memory, operation, arguments, message):
    memory.submit("Bob likes tea.")
    memory.submit("Anna likes figs.", scope="work")
    with pytest.raises(CustodianError, match=message):
        memory.act(f"regroup.{operation}", **arguments)


def test_a_confined_reader_learns_no_name_from_another_scope(memory):
    memory.submit("Runa Eklund likes rye.", scope="private")
    memory.submit("Runa likes figs.", scope="work")
    listed = dispatch.read(memory.runtime, "entities.listing", {}, scopes=["work"])
    assert [(entity["name"], entity["aliases"]) for entity in listed] == [("Runa", [])]
    with pytest.raises(NotFoundError):
        dispatch.read(memory.runtime, "entities.show", {"name": "Runa Eklund"}, scopes=["work"])


def test_a_purge_erases_a_name_even_after_it_was_merged_and_split(memory):
    reads(memory, "manages", Zbigniew_Quarrelstone="person", Anna="person")
    secret, _ = submit_all(memory, "Zbigniew Quarrelstone manages Anna.", "Anna likes figs.")
    memory.act("regroup.merge", name="Zbigniew Quarrelstone", into="Anna")
    memory.act("regroup.split", name="Anna", alias="Zbigniew Quarrelstone")
    memory.act("regroup.rename", name="Zbigniew Quarrelstone", to="Ziggy Quarrelstone")
    memory.act("regroup.dismiss", name="Ziggy Quarrelstone")
    memory.act("purge.purge", ids=[secret])
    assert memory.files_holding("uarrelstone") == memory.files_holding("bigniew") == []
    assert names(memory) == {"Anna": ("person", [], 1)}


def test_what_is_known_of_a_name_decides_whether_a_change_waits(memory):
    submit_all(memory, "Project Zorvik ships in May.", "My cousin Tevita likes rugby.")
    project, person = submit_all(memory, "Zorvik is behind schedule.", "The staging server belongs to Tevita.")
    assert memory.submit("Zorvik is on schedule.", replaces=project).outcome == "replaced"
    assert memory.submit("The staging server is shared.", replaces=person).outcome == "pending"


def test_a_link_that_the_first_release_logged_is_no_relation_and_can_still_be_undone(memory):
    record_id = memory.submit("Anna likes lunch with Tom.").record_id
    link = {"link": [entity["id"] for entity in memory.read("entities.listing")], "record_id": record_id}
    change = Regroup(do={**link, "on": True}, undo={**link, "on": False})
    (linked,) = memory.runtime.commit(
        Decision(outcome="linked", reason="Named together.", actor="job:reflect", method="t", changes=[change])
    )
    assert relations(memory, "Tom") == []
    memory.act("undo.undo", ids=[linked.id])
    assert memory.problems() == []


def test_a_name_once_known_is_found_in_earlier_records_and_in_turns(memory):
    reads(memory, "runs on")
    memory.submit("Compass runs on the host alder.")
    memory.submit("user: is Compass up? my compass is broken", kind="turn")
    memory.submit("a compass points north", kind="turn")
    assert "Compass" not in names(memory)
    memory.submit("The team demoed Compass today.")
    assert names(memory)["Compass"][2] == 3
    assert relations(memory, "alder") == [("Compass", "runs_on", "alder")]


def test_the_owners_names_are_one_person(memory):
    memory.runtime.settings.owner_name, memory.runtime.settings.owner_aliases = "Ines Roth", ["Nessa"]
    submit_all(memory, "Nessa has a bicycle.", "Ines Roth likes rye.")
    assert names(memory) == {"Ines Roth": ("person", ["Nessa"], 2)}


def test_numbered_names_are_two_entities(memory):
    submit_all(memory, "Project Kestrel 2 is led by Amara.", "Project Kestrel 3 is led by Bodo.")
    assert relations(memory, "Kestrel 2") == [("Amara", "leads", "Kestrel 2")]
    with pytest.raises(NotFoundError, match="Did you mean Kestrel 2 or Kestrel 3"):
        memory.read("entities.show", name="Kestrel")


def test_a_word_taken_for_a_name_once_is_given_up_when_it_proves_ordinary(memory):
    memory.submit("The weekly Summary went out.")
    assert "Summary" in names(memory)
    submit_all(memory, "wrote a summary of the call", "her summary was too long", "one summary is missing")
    assert names(memory) == {}


def test_the_type_goes_by_the_votes_of_all_records(memory):
    for text, kind in (("rye", "tool"), ("bees", "person"), ("alto", "person")):
        reads(memory, text, Tevita=kind)
    submit_all(memory, "Tevita likes rye.", "Tevita keeps bees.", "Tevita sings alto.")
    assert names(memory) == {"Tevita": ("person", [], 3)}


def test_declaring_a_person_a_project_does_not_change_their_type(memory):
    memory.submit("Thandeka likes rye.")
    memory.submit("The roof leaks.", about=["project:Thandeka"])
    memory.submit("The gate squeaks.", about=["project:Thandeka"])
    assert {e["type"]: e["records"] for e in memory.read("entities.listing")} == {"person": 1, "project": 2}


def test_spellings_that_differ_only_in_spaces_and_hyphens_are_one_entity(memory):
    memory.submit("It has rate limits now.", about=["Agent API"])
    memory.submit("It needs a token.", about=["agent-api"])
    assert names(memory) == {"Agent API": ("other", ["agent-api"], 2)}


def test_two_of_one_name_are_told_apart_and_a_later_record_joins_the_one_whose_company_it_keeps(memory):
    _, second = submit_all(memory, "Sam lives in Oslo.", "Sam works at Fernway on weekdays.")
    memory.act("regroup.split", name="Sam", records=[second])
    memory.submit("Sam likes the canteen at Fernway.")
    people = {e["hint"]: e["records"] for e in memory.read("entities.listing", type="person")}
    assert people == {"Sam lives in Oslo.": 1, "Sam works at Fernway on weekdays.": 2}


def test_the_owners_name_and_type_hold_against_later_records_until_undone(memory):
    memory.submit("Heron has a logo.")
    renamed = memory.act("regroup.rename", name="Heron", to="Grey Heron")
    retyped = memory.act("regroup.retype", name="Grey Heron", to="agent")
    submit_all(memory, "Heron has a mascot.", "Heron uses a queue.")
    assert names(memory, type="agent") == names(memory, type="tool") == {"Grey Heron": ("tool", ["Heron"], 3)}
    memory.act("undo.undo", ids=[renamed["id"], retyped["id"]])
    assert names(memory) == {"Heron": ("project", [], 3)}


@pytest.mark.parametrize("to", ["", " ", "x" * 101, "a\x1b[2Jb", "Heron"])
def test_a_name_that_cannot_serve_is_refused(memory, to):
    memory.submit("Heron has a logo.")
    with pytest.raises(RefusedError):
        memory.act("regroup.rename", name="Heron", to=to)


def test_a_dismissed_entity_stays_out_until_that_is_undone(memory):
    memory.submit("Heron runs on Alder.")
    before = memory.read("entities.show", name="Heron")["id"]
    dismissed = memory.act("regroup.dismiss", name="Heron")
    memory.submit("Heron has a logo.", about=["Heron"])
    assert set(names(memory, all=True)) == {"Alder"} and relations(memory, "Alder") == []
    memory.act("undo.undo", ids=[dismissed["id"]])
    shown = memory.read("entities.show", name="Heron")
    assert (shown["id"], shown["records"], len(shown["relations"])) == (before, 2, 1)


def test_the_share_of_related_entities_leaves_out_those_only_named_together(memory):
    submit_all(memory, "Heron runs on Alder.", "Anna likes lunch with Tom.")
    with memory.runtime.reading() as reader:
        assert lookup.share_related(reader) == 0.5


def test_the_work_for_each_of_many_like_names_does_not_grow_with_their_number(memory):
    connection, statement, steps = memory.runtime._writer.db.conn, [""], []
    connection.set_trace_callback(lambda sql: sql.startswith("--") or statement.insert(0, sql))
    # The keyword index is left out: its work depends on when it last merged its segments.
    connection.set_progress_handler(lambda: steps.append("passage_words" not in statement[0]), 100)

    def steps_for(numbers):
        steps.clear()
        for start in numbers:
            memory.submit(f"list {start}", kind="document", about=[f"Ticket {start + n}" for n in range(50)])
        return sum(steps)

    early, _, late = steps_for([100, 150]), steps_for(range(200, 600, 50)), steps_for([600, 650])
    assert late < 1.2 * early


@pytest.mark.parametrize("text", ["…", "İ ß Project İ", "A. " * 300, "Mr. Dr.", "[[]] [[|]] [[a]]", "host: ; : "])
def test_odd_text_and_odd_names_are_stored(memory, text):
    assert memory.submit(text, kind="document", about=[text[:99], ":", "person:", ".", "the", '"']).outcome == "stored"


@pytest.mark.slow
def test_the_command_lists_shows_merges_and_splits(command):
    command.run("submit", "Robert Lindqvist manages Anna.")
    command.run("submit", "Bob likes kayaks.")
    command.run("run", "--once")
    assert "entities-merged" in command.run("entities", "merge", "Bob", "Robert Lindqvist")
    assert "Robert Lindqvist, Bob" in command.run("entities", "--type", "person")
    shown = command.run("entities", "show", "bob")
    assert "manages" in shown and "Bob likes kayaks." in shown
    command.run("entities", "split", "Robert Lindqvist", "--alias", "Bob")
    assert len(command.json("entities")) == 3
    command.run("entities", "rename", "Bob", "Bobby")
    command.run("entities", "retype", "Bobby", "Agent")
    command.run("entities", "dismiss", "Anna")
    assert {e["name"]: e["subtype"] for e in command.json("entities")} == {
        "Bobby": "agent",
        "Robert Lindqvist": "person",
    }
