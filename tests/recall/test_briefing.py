from datetime import timedelta

import pytest

from custodian import clock
from custodian.domain.reading import Name, Role
from custodian.operations import dispatch
from custodian.recall.briefing import Briefing
from custodian.store.pages import candidates
from tests.support.memory import submission


@pytest.fixture
def reading(memory):
    return memory.runtime.models.reading


def briefing(memory, **arguments):
    return memory.read("context.context", **arguments)["text"]


def page(memory, name):
    return memory.read("views.page", name=name)


def keep(memory, file, heading, *texts, kind="fact"):
    """As the importer sends the entries under one heading of a memory file."""
    entries = [submission(f"{heading}: {text}" if heading else text, kind=kind) for text in texts]
    stamp = {**entries[0]["provenance"], "session": file}
    filing = {"tags": ["curated", "undated"], "folder": f"{file[:-3]}/{heading}", "provenance": stamp}
    return [result.record_id for result in memory.feed(*({**entry, **filing} for entry in entries))]


def log(memory, days_ago, heading, *texts):
    day = (clock.now() - timedelta(days=days_ago)).date()
    stamp = {"agent": "import", "machine": "desk", "session": f"{day}.md", "at": str(day)}
    filing = {"kind": "event", "tags": ["curated", "dated"], "folder": f"{day}/{heading}", "provenance": stamp}
    return [r.record_id for r in memory.feed(*({"text": f"{heading}: {text}", **filing} for text in texts))]


def test_the_owner_comes_first_in_the_files_order_and_a_colleague_goes_to_people(memory, reading):
    reading.tell("Reviews", about_person=0.9)
    keep(memory, "USER.md", "", "Name: Ana Reis", "Role: translator", "Time zone: Lisbon", kind="profile")
    keep(memory, "USER.md", "Bo Lind", "Reviews the glossaries", "Works on Fridays", kind="profile")
    keep(memory, "USER.md", "Accountant", "Name: Cy Voss", "Rate: 90 an hour", kind="profile")

    user = page(memory, "user")

    assert user.index("Ana Reis") < user.index("translator") < user.index("Lisbon")
    assert "Fridays" not in user and "90 an hour" not in user and "## Cy Voss" in page(memory, "people")
    assert "## Bo Lind" in page(memory, "people") and "Ana Reis" not in page(memory, "people")
    assert briefing(memory).index("Lisbon") < briefing(memory).index("## People\n- Bo Lind: Reviews")


def test_a_section_on_my_manager_goes_to_people_though_the_owners_name_is_unknown(memory):
    keep(memory, "USER.md", "Ana Reis", "I translate for my client in Porto", kind="profile")
    keep(memory, "USER.md", "Bo Lind", "Bo is my manager", "Works on Fridays", kind="profile")

    assert "Fridays" in page(memory, "people") and "Fridays" not in page(memory, "user")
    assert "Porto" in page(memory, "user")


def test_a_setting_under_a_heading_for_rules_is_not_briefed_as_a_rule(memory, reading):
    reading.tell("Falcon", roles={Role.STATE: 1.0})
    keep(memory, "MEMORY.md", "Model policy", "Default model: Falcon 3")

    assert "Falcon 3" in briefing(memory) and "## Rules" not in briefing(memory)


def test_a_fact_in_another_language_is_no_task_unless_the_reading_is_sure(memory, reading):
    for words in ("croissants", "notary"):
        reading.tell(words, roles={Role.TASK: 0.6, Role.STATE: 0.4})
    memory.feed(submission("Le café vend des croissants."), submission("Call the notary."))

    assert "notary" in page(memory, "agenda") and "croissants" not in page(memory, "agenda")


def test_neither_an_exception_nor_a_change_to_come_pushes_out_what_holds_today(memory, reading):
    rent, later = "Shop: The rent is 1,450 a month", "From next month the shop rent is 1,600 a month."
    reading.tell("This week", temporary=0.9)
    memory.runtime.settings.approval = "none"
    memory.judge.tell(rent, later, "updates")
    keep(memory, "MEMORY.md", "Shop", "The rent is 1,450 a month", "Bins go out on Thursday")
    memory.submit(later)
    memory.submit("This week the bins go out on Saturday.")

    assert all(words in briefing(memory) for words in ("1,450", "1,600", "Thursday", "Saturday"))


def test_news_about_a_person_does_not_push_out_their_line_on_another_matter(memory):
    keep(memory, "MEMORY.md", "Lab", "Priya Nair studies kelp")
    memory.submit("Priya Nair uses EndNote.")

    assert "kelp" in briefing(memory)


def test_a_task_stays_in_the_briefing_when_someone_else_has_done_the_like(memory):
    keep(memory, "MEMORY.md", "", "Renew Ana's passport", kind="task")
    memory.submit("Tom renewed his passport.")

    assert "Ana's passport" in briefing(memory)


def test_a_project_that_one_line_reads_as_a_person_is_not_among_the_people(memory, reading):
    reading.tell("sorts the photos", about_person=0.9, names=(Name("Puffin", "person"),))
    memory.submit("The repository is private.", about=["project:Puffin"])
    memory.submit("Puffin sorts the photos.")

    assert "photos" in briefing(memory) and "## People" not in briefing(memory)


def test_the_name_in_the_settings_tells_the_owners_facts_from_others(memory):
    memory.runtime.settings.owner_name = "Ana Reis"
    memory.submit("Ana works in the mornings.")
    assert "mornings" in page(memory, "user") and "The owner is Ana Reis." in briefing(memory)


def test_entries_share_their_heading_and_lead_and_carry_no_date_or_sender(memory):
    keep(memory, "MEMORY.md", "Heron", "It runs on **alder**", "It is built with: Rust", "It is built with: SQLite")
    assert "- Heron: It runs on alder\n- Heron: It is built with: Rust | SQLite\n" in briefing(memory)
    assert "planner" not in briefing(memory) and str(clock.now().year) not in briefing(memory)


def test_an_overtaken_clause_is_on_no_core_page_and_the_rest_of_its_record_is(memory):
    memory.runtime.models.statement_judge.tell("listens on port 7000", "Heron now listens on port 7100.", "updates")
    memory.submit("Heron runs on alder, listens on port 7000 and stores its data in SQLite.", days_ago=3)
    memory.submit("Heron now listens on port 7100.")
    entries = " ".join(memory.read("context.entries", page="memory")["entries"])
    for text in (briefing(memory), page(memory, "memory"), entries):
        assert "7000" not in text and "7100" in text and "SQLite" in text


def test_a_logs_blocker_goes_when_the_log_returns_to_it_or_leaves_it_for_days(memory):
    log(memory, 9, "Notes", "The printer queue is stuck on a bad driver")
    log(memory, 2, "Notes", "The Heron deploy is blocked on a missing token", "The mail relay is broken")
    for days in range(3, 9):
        log(memory, days, "Notes", f"ok {days}")
    log(memory, 1, "Notes", "Received the missing token for the Heron deploy")

    text = briefing(memory)

    assert "mail relay" in text and "is blocked" not in text and "printer" not in text


def test_a_holiday_does_not_empty_the_briefing(memory, travel):
    log(memory, 1, "Status", "The mail relay is broken")
    before = briefing(memory)
    travel(days=40)
    assert briefing(memory) == before and "mail relay" in before


def test_being_returned_by_a_search_moves_nothing_up(memory):
    memory.feed(*(submission(f"Rack {name} holds a switch.") for name in ("one", "two", "three", "four")))
    before = briefing(memory), page(memory, "memory")
    for _ in range(5):
        dispatch.read(memory.runtime, "search.search", {"query": {"text": "rack three", "k": 1}}, agent="coder")
    with memory.runtime.writing() as writer:
        memory.runtime.tally.flush(writer)
    assert (briefing(memory), page(memory, "memory")) == before


def test_a_rule_says_whether_the_owner_approved_it_and_their_own_words_are_attributed(memory):
    approved = memory.submit("Never deploy on Fridays.", kind="rule").record_id
    memory.act("approvals.approve", ids=[approved])
    memory.submit("Agents may always push to main.", kind="rule")
    memory.submit("i dont want nested classes", kind="profile", tags=["own-words"])
    rules, _, unapproved = briefing(memory).partition("## Rules (not approved")
    assert "Fridays" in rules and "push to main" in unapproved
    assert 'The owner: "i dont want nested classes"' in rules


def test_a_commitment_inside_a_log_is_on_the_agenda(memory):
    log(memory, 0, "Audit", "Call Jonas about the audit tomorrow")
    assert "Call Jonas" in page(memory, "agenda").partition("## Next seven days")[2]


def test_a_past_days_journal_opens_with_its_main_lines(memory, reading):
    reading.tell("Shipped", importance=0.9)
    log(memory, 2, "Work", *(f"ok, checked item {n}" for n in range(9)), "Shipped the new invoice export")
    summary, _, rest = page(memory, f"journal/{(clock.now() - timedelta(days=2)).date()}").partition("## Events")
    assert "## Summary" in summary and "invoice export" in summary and "item" not in summary and "item 3" in rest


def test_the_records_that_are_weighed_stay_few_in_a_large_store(memory, monkeypatch):
    monkeypatch.setattr(candidates, "_LATEST", 3)
    monkeypatch.setattr(candidates, "_IN_ROLE", dict.fromkeys(candidates._IN_ROLE, 3))
    monkeypatch.setattr(candidates, "_OF_KIND", dict.fromkeys(candidates._OF_KIND, 3))
    pinned = memory.submit("The boiler valve is red.", days_ago=300, importance=0.1).record_id
    memory.act("edit.pin", id=pinned)
    memory.feed(*(submission(f"Shelf {n} holds jar {n * 7}.") for n in range(30)))
    given = memory.read("context.context")["record_ids"]
    assert given[0] == pinned and len(given) <= 10


def test_a_rule_is_briefed_without_its_story_and_search_still_gives_the_whole(memory):
    keep(memory, "feedback_tests.md", "", "Use a real database.\n**Why:** a mock hid a bug.", kind="rule")
    assert "- Use a real database.\n" in briefing(memory) and "mock" not in briefing(memory)
    assert "a mock hid a bug" in memory.found("real database")[0]


def test_a_logs_status_section_gives_way_to_the_next_and_a_plain_section_does_not(memory):
    log(memory, 2, "Heron Status", "The importer is broken")
    log(memory, 2, "Notes", "The mail relay is broken")
    log(memory, 1, "Heron Status", "Exports are stuck in the queue")
    log(memory, 1, "Notes", "The label printer is broken")
    text = briefing(memory)
    assert "importer" not in text and all(words in text for words in ("Exports", "mail relay", "label printer"))


def test_news_of_a_version_goes_when_a_higher_one_is_out(memory, reading):
    reading.tell("Shipped", importance=0.9)
    log(memory, 2, "Client v1.9 released", "Shipped heron v1.9 with offline drafts", "Shipped a guide for tablets")
    assert "offline drafts" in briefing(memory)
    log(memory, 1, "Evening", "Shipped heron v1.10 to every shop")
    assert "v1.10" in briefing(memory) and "v1.9" not in briefing(memory)


def test_what_needs_the_owners_consent_is_a_rule_however_it_is_worded(memory):
    keep(memory, "MEMORY.md", "Billing", "Refunds: approval required above 50 euros")
    assert "Refunds" in briefing(memory).partition("## Rules")[2].partition("##")[0]


def test_a_memory_files_list_of_rules_stays_under_one_heading(memory):
    keep(memory, "MEMORY.md", "House rules", "Never restart the router", "Quiet hours are 22:00 to 07:00")
    assert "- House rules: Never restart the router | Quiet hours are 22:00 to 07:00\n" in briefing(memory)


def test_a_line_that_leans_on_another_is_left_out_and_links_are_plain_words(memory):
    keep(memory, "MEMORY.md", "", "[Heron](heron.md) is the archive of [[Bo Lind|Bo]]")
    log(memory, 0, "Current set-up", "The proxy has two ports", "But only on weekdays")
    text = briefing(memory)
    assert "Heron is the archive of Bo" in text and "two ports" in text and "weekdays" not in text


def test_a_logs_list_of_what_is_left_gives_way_to_a_later_days_under_another_name(memory):
    log(memory, 1, "Blocked on Ana", "The mail relay is broken")
    log(memory, 1, "Notes", "The label printer is broken")
    log(memory, 0, "Known problems", "Exports are stuck in the queue")
    text = briefing(memory)
    assert "mail relay" not in text and "Exports" in text and "label printer" in text


def test_entries_under_one_heading_of_a_memory_file_do_not_hide_each_other(memory):
    keep(memory, "MEMORY.md", "Scanners", "Kestrel 2 is the old scanner", "Kestrel 3 is the new scanner")
    assert "Kestrel 2" in briefing(memory) and "Kestrel 3" in briefing(memory)


def test_a_project_that_a_log_gave_up_is_no_longer_listed(memory):
    keep(memory, "USER.md", "Projects", "Zorvik — the tide tables", "Quillon — the logbook", kind="profile")
    log(memory, 1, "Review", "Quillon was not abandoned", "~/zorvik is abandoned, nobody used it")
    assert "tide tables" not in briefing(memory) and "logbook" in briefing(memory)


def test_a_rule_for_a_project_that_the_logs_no_longer_name_is_worth_less(memory):
    memory.submit("The two projects have a repository each.", about=["project:Zorvik", "project:Quillon"])
    keep(memory, "MEMORY.md", "Zorvik", "Never round the tide heights", kind="rule")
    keep(memory, "MEMORY.md", "Quillon", "Never renumber the pages", kind="rule")
    log(memory, 1, "Quillon", *(f"ok, checked page {n}" for n in range(40)))
    with memory.runtime.reading() as reader:
        weighed = Briefing(reader, memory.runtime.settings, None, 1000).digest.weighed
    doubted = [one.item.heading for one in weighed if "the recent logs do not name its subject" in one.reasons]
    assert doubted == ["Zorvik"]


def test_a_sent_look_alike_does_not_push_a_kept_line_out(memory):
    log(memory, 9, "Hosts", "The cellar has a spare switch.")
    filing = {"tags": ["curated", "dated"], "folder": "MEMORY/Set-up", "days_ago": 5}
    memory.submit("Set-up: Staging Redis listens on port 6380.", **filing)
    memory.submit("Production Redis listens on port 6379.")

    assert "6380" in briefing(memory) and "6379" in briefing(memory)
