"""What a hit shows, when it counts as an answer, and the answers that are compiled from many records."""

import pytest

from custodian import clock
from custodian.operations import dispatch
from custodian.recall.search.question import About, Asks, read_question
from tests.support.memory import submission


def hits(memory, text, **options):
    return memory.read("search.search", query={"text": text, **options})["hits"]


def entries(heading, *lines, at="2026-03-02T00:00:00Z", **fields):
    """As an import sends the bullets under one heading of a daily log."""
    filing = {"kind": "event", "tags": ["curated"], "folder": f"{at[:10]}/{heading}", **fields}
    return [submission(f"{heading}: {line}", at=at, **filing) for line in lines]


OUTAGE = ("Symptom: the uploads stalled at night.", "Root cause: a full scratch disk.", "Fix: hourly clean-up.")
OTHERS = [f"Uploads batch {n} stalled no more." for n in range(12)]


def test_a_symptom_brings_its_cause_under_one_heading(memory):
    ids = [result.record_id for result in memory.feed(*entries("Outage", *OUTAGE), *entries("Batches", *OTHERS))]
    found = hits(memory, "Why did the uploads stall at night?", k=2)
    assert found[0]["note"].startswith(f"[2026-03-02] Outage: {OUTAGE[0]} • {OUTAGE[1]}")
    assert found[0]["context"][0] == ids[1]
    assert " ".join(hit["note"] for hit in found).count("scratch disk") == 1


def test_a_cause_that_ranks_second_but_is_weak_reaches_the_prompt_with_its_symptom(memory):
    memory.feed(*entries("Outage", *OUTAGE))
    memory.runtime.models.reranker.score = lambda _, texts: [5.0 if "stalled" in text else -9.0 for text in texts]

    assert "scratch disk" in memory.read("context.context", query="Why did the uploads stall at night?")["text"]


def test_context_keeps_to_the_filters_and_leaves_out_what_was_forgotten(memory):
    symptom, cause, fix = entries("Outage", *OUTAGE)
    _, forgotten, *_ = memory.feed(symptom, cause, {**fix, "kind": "experience"}, *entries("Batches", *OTHERS))
    memory.act("edit.forget", ids=[forgotten.record_id])
    first = hits(memory, "Why did the uploads stall at night?", kinds=["event"])[0]
    assert (first["note"], first["context"]) == (f"[2026-03-02] Outage: {OUTAGE[0]} (from planner)", [])


def test_a_list_comes_whole_and_says_its_introduction_once(memory):
    ports = ["Bergen", "Tromsø", "Bodø", "Molde", "Vardø", "Florø"]
    memory.feed(*entries("Route", *(f"The ferry calls at these ports: {port}" for port in ports)))
    note = hits(memory, "Which ports does the ferry call at?")[0]["note"]
    assert all(port in note for port in ports)
    assert note.count("calls at") == 1


def test_an_entry_is_found_by_a_heading_that_its_text_leaves_out(memory):
    memory.feed(*entries("Blades", "Sharpened both.", folder="2026-03-02/Mower repair/Blades"))
    assert memory.found("mower", mode="keyword") == ["Blades: Sharpened both."]


def test_a_long_record_leads_with_the_statement_that_matches(memory):
    filler = [f"Step {n} of the audit went through without any remark from anybody at all." for n in range(12)]
    memory.submit(" ".join([*filler[:8], "The spare fuse lies in the blue tin.", *filler[8:]]), kind="event")
    (hit,) = hits(memory, "Where does the spare fuse lie?")
    assert "blue tin" in hit["note"][:260]
    assert len(hit["note"]) < len(hit["text"]) / 2


@pytest.mark.parametrize(
    ("question", "tier"),
    [
        ("Which port does the Heron server use?", "strong"),
        ("How many workers does the Heron server use?", "strong"),
        ("Which licence does the Heron server use?", "weak"),
        ("How many disks does the Heron server use?", "weak"),
        ("When does the Heron server restart?", "weak"),
        ("Which port does the Heron server use on Birch?", "weak"),
    ],
)
def test_a_hit_on_the_subject_is_strong_only_if_it_has_what_is_asked_for(memory, question, tier):
    memory.submit("The Heron server uses port 7000 and four workers.", kind="event")
    memory.runtime.models.reranker.score = lambda _, texts: [2.0] * len(texts)
    assert hits(memory, question)[0]["tier"] == tier


@pytest.mark.parametrize(
    ("text", "asks", "about", "focus"),
    [
        ("Is the lift working today?", Asks.WHETHER, About.PRESENT, []),
        ("Did the parcel arrive?", Asks.WHETHER, About.PRESENT, []),
        ("What is the status of the lift?", Asks.VALUE, About.PRESENT, ["lift"]),
        ("What opening date have we set?", Asks.VALUE, About.PRESENT, ["opening", "date"]),
        ("Why is the pond dry?", Asks.WHY, About.ANY_TIME, []),
        ("What’s Mara’s shoe size?", Asks.VALUE, About.PRESENT, ["shoe", "size"]),
        ("What is the current address of the clinic?", Asks.VALUE, About.PRESENT, ["address"]),
        ("How many hives did we have in May?", Asks.AMOUNT, About.PAST, ["hives"]),
        ("Where did Ines use to live?", Asks.VALUE, About.FORMER, []),
        ("Which trains are cancelled?", Asks.LIST, About.PRESENT, ["trains"]),
        ("Deploy the new build.", Asks.NOTHING, About.ANY_TIME, []),
    ],
)
def test_a_question_says_what_it_asks_for_and_about_which_time(text, asks, about, focus):
    question = read_question(text, clock.now())
    assert (question.asks, question.about, question.focus) == (asks, about, focus)


WEEK = {"2025-12-15": "Moved the archive to birch.", "2025-12-17": "Shipped the invoice export."}


@pytest.fixture
def diary(memory):
    days = {**WEEK, "2025-03-04": "What the chart shows is the change against last week."}
    return memory.feed(*(submission(text, kind="event", at=f"{day}T10:00:00Z") for day, text in days.items()))


@pytest.mark.parametrize(
    "question", ["What did we do last week?", "Recap 15 December to 17 December", "What happened in December?"]
)
def test_a_recap_cites_the_events_of_its_period_and_no_others(memory, diary, question):
    recap, *others = hits(memory, question, asked_at="2025-12-25")
    assert (sorted(recap["cites"]), recap["tier"]) == (sorted(result.record_id for result in diary[:2]), "strong")
    assert all(f"[{day}] {text}" in recap["note"] for day, text in WEEK.items())
    assert sorted(hit["text"] for hit in others) == sorted(WEEK.values())


def test_a_question_with_a_subject_or_about_an_empty_period_gets_no_recap(memory, diary):
    assert memory.found("What happened to the archive last week?", asked_at="2025-12-25")[0] == WEEK["2025-12-15"]
    assert {hit["tier"] for hit in hits(memory, "What happened yesterday?", asked_at="2025-12-25")} == {"weak"}


@pytest.mark.parametrize("text", ["Finish everything this week.", "What should I do this week?"])
def test_an_order_or_a_question_about_plans_gets_no_recap(memory, diary, text):
    assert "recap" not in [hit["id"] for hit in hits(memory, text, asked_at="2025-12-19")]
    assert hits(memory, "What have we done this week?", asked_at="2025-12-19")[0]["id"] == "recap"


def test_a_recap_of_a_busy_day_has_a_line_for_each_subject_before_any_has_two(memory):
    subjects = ["Roof", "Garden", "Taxes", "Boat"]
    lines = [f"Finished step {n} of a long and rather tedious piece of work." for n in range(20)]
    memory.feed(*(entry for subject in subjects for entry in entries(subject, *lines)))
    recap = hits(memory, "Summarise the 2nd of March 2026.")[0]
    assert {line.partition(":")[0] for line in recap["text"].split("\n")[1:5]} == set(subjects)


def test_a_list_of_machines_cites_a_record_for_each(memory):
    results = memory.feed(
        submission("Birch has two disks.", about=["machine:Birch"]),
        submission("Alder stands in the loft.", about=["machine:Alder"]),
        submission("Heron sends invoices.", about=["project:Heron"]),
    )
    for question in ("Which machines do I have?", "List all my computers."):
        assert sorted(hits(memory, question)[0]["cites"]) == sorted(result.record_id for result in results[:2])
    assert hits(memory, "List all my projects.")[0]["note"] == "Projects in memory: Heron (Heron sends invoices.)"
    assert hits(memory, "Which machines have two disks?")[0]["id"] == results[0].record_id


@pytest.mark.parametrize("question", ["What must agents ask me before doing?", "What needs my approval?"])
def test_the_rules_that_need_approval_are_listed(memory, question):
    rules = ["Ask before spending money.", "Never send mail without my permission.", "Always write tests."]
    results = memory.feed(*(submission(text, kind="rule") for text in rules))
    listed = hits(memory, question)[0]
    assert listed["cites"][:2] == [result.record_id for result in results[:2]]
    assert "tests" not in listed["note"] and listed["note"].endswith("`custodian waiting` lists: 1")


def test_a_task_inside_a_log_line_is_listed_without_the_rest_of_it(memory):
    memory.submit("Painted the fence all morning. Call the roofer about the gutter.", kind="event")
    assert "Call the roofer about the gutter." in (note := hits(memory, "What is left to do?")[0]["note"])
    assert "fence" not in note


@pytest.mark.parametrize("question", ["What happened today?", "List my machines", "What needs my approval?"])
def test_a_compiled_answer_keeps_to_a_tokens_scopes(memory, question):
    for scope, name in (("work", "Birch"), ("home", "Alder")):
        fields = {"scope": scope, "about": [f"machine:{name}"]}
        memory.submit(f"Rebooted {name}.", kind="event", **fields)
        memory.submit(f"Ask before wiping {name}.", kind="rule", **fields)
    found = dispatch.read(memory.runtime, "search.search", {"query": {"text": question}}, scopes=["work"])["hits"]
    assert found[0]["cites"]
    assert "Birch" in found[0]["note"]
    assert "Alder" not in str(found)
