import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import pytest

from custodian.config.settings import Settings
from custodian.domain.errors import CustodianError
from custodian.inference.llm.base import NonsenseError, open_llm
from custodian.operations import dispatch
from custodian.upkeep.reflection import reflect
from custodian.upkeep.reflection.support import supported
from tests.support.fakes import words
from tests.support.reflecting import ScriptedLlm, load, reflected

GGUF = Path(sys.prefix) / "llm" / "test.gguf"
ATLAS = [
    "The Atlas project uses Postgres.",
    "Atlas listens on port 5432.",
    "Atlas sends the monthly invoices and reminders.",
]
SUMMARY = "Atlas uses Postgres and listens on port 5432."
BEES = ["Runa keeps bees.", "Runa often has lunch with Caspar.", "Caspar plays the cello."]


def with_llm(memory, texts=ATLAS, scope="default", **statements):
    memory.runtime.settings.views = False
    memory.runtime.models.llm = ScriptedLlm(**statements)
    return [load(memory, text, scope=scope, days_ago=1) for text in texts]


def derived(memory):
    return memory.read("records.listing", agent="custodian")


def test_a_summary_is_inferred_cites_its_records_and_loses_what_they_do_not_support(memory):
    sources = with_llm(memory, summary=[SUMMARY, "Atlas listens on port 9999.", "Atlas never sends the invoices."])
    assert "2 unsupported statements dropped" in reflect(memory.runtime)
    (summary,) = derived(memory)
    assert (summary["text"], summary["basis"], set(summary["cites"])) == (SUMMARY, "inferred", set(sources))
    assert SUMMARY in memory.read("views.page", name="wiki/Atlas")
    assert memory.active() == [*ATLAS, SUMMARY]
    assert memory.problems() == []


def test_a_summary_is_withheld_from_the_moment_that_a_source_is_replaced(memory):
    sources = with_llm(memory, summary=[SUMMARY])
    reflect(memory.runtime)
    assert SUMMARY in memory.found("Atlas port")
    memory.submit("Atlas listens on port 6000.", replaces=sources[1])
    assert SUMMARY not in memory.found("Atlas port")
    assert SUMMARY not in memory.read("views.page", name="wiki/Atlas")
    memory.runtime.models.llm.statements["summary"] = ["Atlas uses Postgres and listens on port 6000."]
    reflect(memory.runtime)
    assert [record["text"] for record in derived(memory)] == ["Atlas uses Postgres and listens on port 6000."]


def test_a_new_fact_is_never_judged_against_a_summary(memory):
    with_llm(memory, summary=[SUMMARY])
    reflect(memory.runtime)
    memory.judge.tell(SUMMARY, "Atlas uses Postgres and listens on port 7000.", "updates")
    assert memory.submit("Atlas uses Postgres and listens on port 7000.").outcome == "stored"


def test_a_summary_that_the_owner_undid_is_not_written_again(memory):
    sources = with_llm(memory, summary=[SUMMARY])
    reflect(memory.runtime)
    memory.act("undo.undo", ids=[reflected(memory, "derived")[0]["id"]])
    memory.act("edit.forget", ids=sources[:1]), memory.act("edit.restore", ids=sources[:1])
    memory.runtime.models.llm.statements["summary"] = ["Atlas uses port 5432."]
    reflect(memory.runtime)
    assert derived(memory) == []


def test_derived_text_is_made_from_one_scope_and_stays_in_it(memory):
    with_llm(memory, scope="work", insight=[SUMMARY])
    load(memory, "The Atlas project is a surprise.", scope="family")
    reflect(memory.runtime)
    assert "surprise" not in str(memory.runtime.models.llm.asked)
    assert SUMMARY in memory.read("views.page", name="insights")
    assert "Atlas" not in dispatch.read(memory.runtime, "views.page", {"name": "insights"}, scopes=["family"])


def test_a_purge_takes_what_was_derived_from_the_record(memory):
    sources = with_llm(memory, summary=[SUMMARY])
    memory.runtime.settings.views = True
    reflect(memory.runtime)
    memory.act("purge.purge", ids=[sources[1]])
    assert memory.files_holding("port 5432") == []


def test_no_fact_moves_to_another_person_even_if_the_model_agrees(memory):
    claims = ["Caspar keeps bees.", "Runa and Caspar keep bees.", "Caspar and Runa keep bees.", "Runa plays the cello."]
    claims += ["Runa has lunch with Caspar, who keeps bees.", "Caspar has lunch with Runa and keeps bees."]
    with_llm(memory, BEES, summary=claims, insight=claims)
    memory.judge.entails = lambda pairs: [1.0] * len(pairs)
    reflect(memory.runtime)
    assert memory.runtime.models.llm.asked
    assert memory.read("records.listing", all=True, agent="custodian") == []
    assert memory.active() == BEES
    assert supported(memory.judge, [("Runa often has lunch with Caspar and keeps bees.", BEES)]) == [True]


def test_text_does_not_drift_to_another_language(memory):
    italian = "Il mercato apre il sabato mattina."
    with_llm(
        memory, [*ATLAS, italian], insight=["Der Markt öffnet samstags.", "Atlas verschickt jeden Monat Rechnungen."]
    )
    memory.judge.entails = lambda pairs: [1.0] * len(pairs)
    reflect(memory.runtime)
    assert italian in memory.active()
    assert derived(memory) == []


def test_an_llm_that_only_talks_nonsense_fails_the_job(memory):
    def nonsense(*_):
        raise NonsenseError("It is not JSON.")

    with_llm(memory)
    memory.runtime.models.llm.ask = nonsense
    with pytest.raises(CustodianError, match="None of 2 replies could be used"):
        reflect(memory.runtime)


@pytest.mark.models
def test_the_entailment_model_passes_what_the_records_say_and_no_more(real_models):
    true = ["Atlas uses Postgres and listens on port 5432.", "Atlas sends invoices."]
    false = ["Atlas does not use Postgres.", "Atlas sends the invoices late.", "Atlas sends weekly invoices."]
    assert supported(real_models.judge, [(claim, ATLAS) for claim in true + false]) == [True] * 2 + [False] * 3


@pytest.mark.models
@pytest.mark.skipif(not (GGUF.exists() and find_spec("llama_cpp")), reason="needs the model that .ci/llm builds")
def test_whatever_a_real_small_model_writes_only_the_supported_is_kept(memory):
    sources = with_llm(memory)
    memory.runtime.models.llm = llm = open_llm(Settings(llm_model=str(GGUF), llm_timeout_seconds=600))
    with closing(llm):
        outcome = reflect(memory.runtime)
    assert "summaries and insights" in outcome or "dropped" in outcome
    for record in derived(memory):
        assert set(record["cites"]) <= set(sources)
        assert set(words(record["text"])) <= set(words(" ".join(ATLAS)))
