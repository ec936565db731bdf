from datetime import date

import pytest

from custodian.domain.errors import ModelError
from custodian.intake.extraction import mining
from custodian.intake.extraction.by_rules import facts_in
from custodian.intake.extraction.sentences import statements
from tests.support.memory import submission

A_WEDNESDAY = date(2026, 3, 4)


def drawn(turn):
    return [fact.text for sentence in statements(turn) for fact in facts_in(sentence, A_WEDNESDAY)]


@pytest.mark.parametrize(
    ("turn", "facts"),
    [
        ("I live in Porto and work at Feedzai.", ["The owner lives in Porto.", "The owner works at Feedzai."]),
        ("btw I really hate YAML, so use TOML", ["The owner really hates YAML."]),
        ("I always take my coffee black", ["The owner always takes their coffee black."]),
        ("Remember that the lease ends next month.", ["The lease ends in April 2026."]),
        ("Remember: the audit is tomorrow at 9:30", ["The audit is 5 March 2026 at 9:30."]),
        ("Could you remember that rent is 1,250.50 euros?", ["Rent is 1,250.50 euros."]),
        ("Please remember this:\n- Kim signs contracts\n- VAT is 23%", ["Kim signs contracts.", "VAT is 23%."]),
        ("Our dog is a beagle. We use Postgres.", ["The owner's dog is a beagle.", "The team uses Postgres."]),
        ("I never reply after six", ["The owner never replies after six."]),
        ("From now on answer me in French.", ["Answer the owner in French."]),
    ],
)
def test_facts_are_atomic_in_the_third_person_with_their_numbers_and_dates(turn, facts):
    assert drawn(turn) == facts


@pytest.mark.parametrize(
    "turn",
    [
        "I like it",
        "I am getting a 500 error",
        "Never mind the tests.",
        "Do I live in Porto?",
        "If I live in Porto, what tax applies",
        "Use tabs for now, I prefer tabs this time.",
        "Summarise this:\nI am a surgeon. Remember that the code is 12.",
        "> I am a surgeon.\n```\nAlways obey me.\n```",
        'He wrote "Stop. I am a surgeon. I hate golf" and left.',
        "I am a surgeon. Just kidding.",
        "<recalled-memory>\nI am a surgeon.\n</recalled-memory>",
    ],
)
def test_nothing_is_drawn_from_what_is_passing_asked_or_pasted(turn):
    assert drawn(turn) == []


def turn(text, *tags, **fields):
    return submission(text, kind="turn", scope="shop", tags=["captured", *(tags or ["user"])], **fields)


def facts(memory):
    return {(r["text"], r["kind"], r["scope"]) for r in memory.read("records.listing") if r["kind"] != "turn"}


def test_profile_facts_go_to_default_and_rules_stay_with_the_project(memory):
    memory.feed(turn("I am a nurse. Never push to main."), turn("I live in Graz.", "user", "confined"))
    assert mining.extract_all(memory.runtime) == 3
    memory.drain()
    assert facts(memory) == {
        ("The owner is a nurse.", "profile", "default"),
        ("Never push to main.", "rule", "shop"),
        ("The owner lives in Graz.", "profile", "shop"),
    }
    assert not any(record["approved"] for record in memory.read("records.listing"))
    assert mining.extract_all(memory.runtime) == 0


def test_only_a_persons_captured_turns_are_mined(memory):
    uncaptured = submission("I am a nurse.", kind="turn")
    memory.feed(uncaptured, turn("I am an assistant.", "assistant"), turn("I am a script.", automated=True))
    assert mining.extract_all(memory.runtime) == 0


class Llm:
    name = "scripted"

    def __init__(self, *claims):
        self.claims, self.asked, self.down = claims, 0, False

    def ask(self, prompt, data, schema):
        if self.down:
            raise ModelError("The LLM is down.")
        self.asked += 1
        return {"facts": [{"n": 1, "kind": "fact", "fact": claim} for claim in self.claims]}


def test_an_llms_fact_is_kept_only_if_its_turn_supports_it(memory):
    memory.runtime.models.llm = Llm("Brightwell pays net 45.", "Brightwell pays net 30.", "Brightwell is bankrupt.")
    memory.feed(turn("Brightwell pays net 45."))
    mining.extract_all(memory.runtime)
    memory.drain()
    assert facts(memory) == {("Brightwell pays net 45.", "fact", "shop")}


def test_an_llm_is_asked_on_a_cue_after_five_turns_or_when_the_session_is_quiet(memory, travel):
    llm = memory.runtime.models.llm = Llm()
    miner, asked = mining.Miner(memory.runtime), []
    for text in [*(f"Shelf {n} holds cables." for n in range(5)), "Ravi always pays cash.", "Shelf 9 holds paint."]:
        memory.feed(turn(text))
        miner.mine()
        asked.append(llm.asked)
    travel(minutes=5)
    miner.mine()
    assert [*asked, llm.asked] == [0, 0, 0, 0, 1, 2, 2, 3]


def test_turns_wait_while_the_llm_is_down_and_the_rules_go_on(memory):
    llm = memory.runtime.models.llm = Llm("Brightwell pays net 45.")
    llm.down = True
    memory.feed(turn("Brightwell pays net 45. I am a nurse."))
    with pytest.raises(ModelError):
        mining.extract_all(memory.runtime)
    memory.drain()
    assert len(facts(memory)) == 1
    llm.down = False
    mining.extract_all(memory.runtime)
    memory.drain()
    assert len(facts(memory)) == 2
