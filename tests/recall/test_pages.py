from datetime import timedelta

import pytest

from custodian import clock
from custodian.domain.errors import NotFoundError
from custodian.operations import dispatch
from custodian.recall.pages import catalog
from custodian.recall.pages.text import MORE, escape
from tests.support.memory import submission

ATLAS = ["The Atlas project uses Postgres.", "Atlas listens on port 5432.", "Atlas sends the monthly invoices."]


def page(memory, name, **options):
    return memory.read("views.page", name=name, **options)


def in_days(days):
    return (clock.now() + timedelta(days=days)).date().isoformat()


def test_a_page_keeps_the_most_important_within_any_budget(memory):
    notes = (submission(f"Shelf {n} holds {'many ' * n}jars.", importance=n / 50) for n in range(1, 40))
    memory.feed(submission("The boiler valve is red.", importance=1, days_ago=300), *notes)
    for budget in (0, 30, 70, 200, 777, 2000):
        assert len(page(memory, "memory", budget=budget)) <= budget
    shown = page(memory, "memory", budget=777)
    assert shown.index("boiler valve") < shown.index("Shelf 39 ") < shown.index(MORE)


def test_each_record_is_on_the_page_where_one_would_look(memory):
    where = {
        "I drink my coffee black.": "user",
        "User table is partitioned by month.": "memory",
        "Book the dentist.": "agenda",
    }
    memory.runtime.models.reading.tell("User table", about_owner=0.0)
    memory.feed(*(submission(text, kind="task" if name == "agenda" else "fact") for text, name in where.items()))
    for name in ("user", "memory", "agenda"):
        assert [text for text in where if text in page(memory, name)] == [t for t in where if where[t] == name]
    memory.submit("My daughter Ida plays the viola.")
    assert "## Ida" in page(memory, "people")


def test_facts_about_the_owner_do_not_crowd_others_off_the_memory_page(memory):
    memory.runtime.settings.memory_budget = 200
    memory.feed(submission("The boiler valve is red."), *(submission(f"I own {n} jars.") for n in range(8)))
    assert "boiler valve" in page(memory, "memory")


def test_the_agenda_tells_overdue_from_coming_and_drops_what_is_done(memory):
    late, *_ = memory.feed(
        submission("Renew the certificate.", kind="task", due_at=in_days(-1)),
        submission("The choir gives its concert.", kind="event", occurred_at=in_days(3)),
        submission("The roof was repaired.", kind="event", days_ago=2),
    )
    agenda = page(memory, "agenda")
    assert agenda.index("Overdue") < agenda.index("Renew") < agenda.index("Next seven") < agenda.index("choir")
    assert "roof" not in agenda
    memory.submit(op="complete", target=late.record_id)
    assert "Renew" not in page(memory, "agenda")
    assert "## Done" in page(memory, "journal")


def test_a_waiting_change_is_labelled_unconfirmed_and_a_conflict_is_marked(memory):
    home = memory.submit("I live in Bremen.")
    memory.submit("I live in Graz.", replaces=home.record_id)
    assert 'unconfirmed, awaits the owner: planner says "I live in Graz."' in page(memory, "user")
    memory.judge.tell("The hall seats eighty.", "The hall seats ninety.", "conflict")
    memory.submit("The hall seats eighty."), memory.submit("The hall seats ninety.")
    assert page(memory, "memory").count("in conflict with") == 2


def test_without_an_llm_insights_are_extracted(memory):
    memory.submit("Retrying flaky tests hides real races.", kind="experience")
    memory.submit(ATLAS[0]), memory.submit(ATLAS[0], agent="coder"), memory.submit(ATLAS[1])
    insights = page(memory, "insights")
    assert "hides real races" in insights
    assert "planner, coder" in insights
    assert "5432" not in insights


def test_the_journal_keeps_the_senders_day(memory):
    memory.submit("The piano was tuned this evening.", kind="event", at="2026-03-10T21:30:00-07:00")
    assert "piano" in page(memory, "journal/2026-03-10")
    assert "piano" not in page(memory, "journal/2026-03-11")


def test_no_page_shows_another_scope_or_an_expired_record(memory):
    secret = "My sister Henrike plans the boathouse party."
    for fields in ({"scope": "family"}, {"expires_at": in_days(-1)}):
        memory.feed(*(submission(secret, kind=kind, **fields) for kind in ("fact", "task", "experience", "rule")))
    for name in (*catalog.NAMES, "journal"):
        assert "Henrike" in page(memory, name)
        assert "Henrike" not in page(memory, name, scope="work")
        assert "Henrike" not in dispatch.read(memory.runtime, "views.page", {"name": name}, scopes=["default", "work"])


def test_a_question_for_the_whole_picture_gets_the_page_and_never_a_stale_fact(memory):
    memory.runtime.settings.approval = "none"
    ids = [result.record_id for result in memory.feed(*map(submission, ATLAS))]
    memory.submit("Atlas listens on port 6000.", replaces=ids[1])
    first = memory.found("What do we know about Atlas?")[0]
    assert all(word in first for word in ("Postgres", "6000", "invoices"))
    assert "5432" not in first
    assert memory.found("Which port does Atlas listen on?")[0] == "Atlas listens on port 6000."
    truth, _, history = page(memory, "wiki/atlas").partition("## Timeline")
    assert "5432" not in truth
    assert "5432" in history.partition("## Activity log")[0]


def test_a_wiki_page_reaches_nobody_outside_its_scope(memory):
    memory.feed(*(submission(text, scope="work") for text in ATLAS))
    query = {"query": {"text": "Tell me about Atlas"}}
    assert dispatch.read(memory.runtime, "search.search", query, scopes=["default"])["hits"] == []
    with pytest.raises(NotFoundError):
        dispatch.read(memory.runtime, "views.page", {"name": "wiki/Atlas"}, scopes=["default"])


def test_an_unknown_page_is_an_error_that_says_so(memory):
    for name in ("nothing", "user/x", "wiki", "journal/soon", "journal/0001-01-01"):
        with pytest.raises(NotFoundError, match="There is no"):
            page(memory, name)


def test_stored_text_is_not_markup_and_stays_fit_for_grep():
    assert escape("<b>![[x]]\n# `$=y` #tag %%") == r"&lt;b>!\[\[x]] # \`\$=y\` \#tag \%%"
    assert escape("see ~/my_notes/a-b.md, 5% & C#") == "see ~/my_notes/a-b.md, 5% & C#"
