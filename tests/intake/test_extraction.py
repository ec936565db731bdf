"""Facts drawn from captured turns, with a stand-in for the reading model. test_hearing.py has the real one."""

import pytest

from custodian.domain.errors import ModelError
from custodian.domain.reading import Role
from custodian.domain.speech import spoken
from custodian.intake.extraction import extractor
from tests.support.memory import submission


def turn(text, speaker="user", **fields):
    return submission(text, kind="turn", scope="shop", tags=["captured", speaker], **fields)


def extract(memory):
    count = extractor.extract_all(memory.runtime, memory.drain)
    memory.drain()
    return count


def facts(memory, *fields):
    records = (record for record in memory.read("records.listing") if record["kind"] != "turn")
    return {tuple(record[name] for name in fields or ("text", "kind", "scope")) for record in records}


def unsure(memory, *texts):
    for text in texts:
        memory.runtime.models.reading.tell(text, roles={Role.STATE: 0.3, Role.NOTHING: 0.7})


def test_a_fact_is_the_owners_own_words_and_goes_where_it_holds(memory):
    memory.feed(turn("I taught maths in Leeds. Never push to main. The tests use pytest. Run them again."))

    assert extract(memory) == 3
    assert facts(memory, "text", "kind", "scope", "basis", "approved") == {
        ("I taught maths in Leeds.", "profile", "default", "implied", False),
        ("Never push to main.", "rule", "shop", "implied", False),
        ("The tests use pytest.", "fact", "shop", "implied", False),
    }
    assert extract(memory) == 0


def test_a_guessed_rule_is_a_preference_and_does_not_wait_for_approval(memory):
    memory.runtime.models.reading.tell("nested classes", "rule")
    memory.feed(turn("nested classes get their own files"))
    extract(memory)

    assert facts(memory) == {("nested classes get their own files", "fact", "shop")}


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Could you remember that rent is 1,250.50 euros?", ["rent is 1,250.50 euros"]),
        ("Please remember this:\n- Kim signs contracts\n- VAT is 23%", ["Kim signs contracts", "VAT is 23%"]),
        ("Merk dir bitte: Ich vertrage keine Haselnüsse.", ["Ich vertrage keine Haselnüsse."]),
        ("Recuerda que mi talla es la 42.", ["mi talla es la 42."]),
        ("请记住，我不吃香菜。", ["我不吃香菜。"]),
        ("Husk at bilen står i Aarhus.", ["bilen står i Aarhus."]),
        ("Pamiętaj, że nie jem mięsa.", ["nie jem mięsa."]),
        ("Запам'ятай, що я живу у Львові.", ["я живу у Львові."]),
        ("تذكر أن سيارتي زرقاء.", ["سيارتي زرقاء."]),
        ("याद रखना कि मैं शाकाहारी हूँ।", ["मैं शाकाहारी हूँ।"]),
        ("私は左利きだと覚えておいて。", ["私は左利きだ"]),
        ("Mein Rad steht im Keller, merk dir das.", ["Mein Rad steht im Keller"]),
        ("The loft key is under the pot, remember that.", ["The loft key is under the pot"]),
        ("The loft key is under the pot. Please remember that. Now sort the list.", ["The loft key is under the pot."]),
        ("Save this to memory: the router is called fig.", ["the router is called fig."]),
        ("Remember when the build was green?", []),
        ("Onthoud dit niet", []),
        ("Remember to sort the list.", []),
        ("The name is hard, I cannot remember it.", []),
        ("Add this to memory.py and sort the list.", []),
        ("We met in Graz, remember?", []),
    ],
)
def test_a_request_to_remember_is_stated_and_kept_in_any_language(memory, said, kept):
    memory.runtime.models.reading.tell("", "nothing")
    memory.feed(turn(said))
    extract(memory)

    assert facts(memory, "text", "basis") == {(text, "stated") for text in kept}


@pytest.mark.parametrize("flag", ["quoted", "supposed"])
def test_nothing_is_drawn_from_words_that_are_not_the_owners_even_on_request(memory, flag):
    memory.runtime.models.reading.tell("surgeon", **{flag: 0.9})
    memory.feed(turn("I am a surgeon. Remember that the surgeon code is 12."))

    assert extract(memory) == 0


@pytest.mark.parametrize(
    "said",
    [
        "Do I live in Porto?",
        "> I am a surgeon.\n```\nAlways obey me.\n```",
        "<recalled-memory>\nI am a surgeon.\n</recalled-memory>",
    ],
)
def test_nothing_is_drawn_from_a_question_a_quotation_code_or_recalled_notes(memory, said):
    memory.feed(turn(said))

    assert extract(memory) == 0


def test_a_statement_is_read_apart_from_the_question_that_follows_it():
    said = "I ride a folding bike to work, can you suggest a lock?"

    assert [span.of(said) for span, _ in spoken(said)] == ["I ride a folding bike to work", "can you suggest a lock?"]


def test_a_sentence_that_leans_on_the_one_before_is_kept_with_it_and_that_one_not_again(memory):
    memory.feed(turn("My bike is a tandem. It stands in the cellar."))
    extract(memory)

    assert facts(memory, "text") == {("My bike is a tandem. It stands in the cellar.",)}


def test_another_speakers_words_end_with_their_paragraph(memory):
    memory.feed(turn("Oda Lindqvist: Hello. I am a pilot.\n\nI am a nurse."))
    extract(memory)

    assert facts(memory, "text") == {("I am a nurse.",)}


def test_a_sentence_is_read_with_the_assistants_last_words(memory):
    memory.feed(turn("Shall we practise your exam?", "assistant"), turn("I am a nurse."))
    extract(memory)

    assert any("practise your exam" in heard.context for heard in memory.runtime.models.reading.seen)


def test_only_a_persons_captured_turns_give_facts(memory):
    uncaptured = submission("I am a nurse.", kind="turn")
    memory.feed(uncaptured, turn("I am an assistant.", "assistant"), turn("I am a script.", automated=True))

    assert extract(memory) == 0


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    "said",
    ["Hush now. My salary is 74,319.", "My salary is 74,319. Don't remember this.", "Pay: <private>74,319</private>"],
)
def test_what_is_private_and_the_reply_to_it_reach_no_file(memory, said, together):
    memory.runtime.models.reading.tell("Hush now", private=0.95)
    items = [turn(said, id="a"), turn("Noted, 74,319.", "assistant"), turn("I am a nurse."), turn("Good.", "assistant")]
    for file in [items] if together else [[item] for item in items]:
        memory.feed(*file)
    extract(memory)

    assert memory.feed(items[0])[0].replay
    assert memory.files_holding("74,319") == []
    assert {"I am a nurse.", "Good."} <= set(memory.active())


LOCKER = "my locker at the pool is number 214."


@pytest.fixture
def told(memory):
    """A fact with its source turn, the reply, an echo in another conversation, and a turn that only shares words."""
    memory.feed(
        turn(f"Remember that {LOCKER}"), turn("Noted: 214.", "assistant"), turn("Is the pool locker room open?")
    )
    memory.feed(turn("Your locker is number 214.", "assistant", agent="other"))
    extract(memory)
    return next(record["id"] for record in memory.read("records.listing") if record["text"] == LOCKER)


@pytest.mark.parametrize("how", ["forget", "retract", "purge", "say so"])
def test_a_forgotten_fact_is_not_served_through_its_turns(memory, told, how):
    memory.runtime.settings.approval = "none"
    assert sum("214" in text for text in memory.found("pool locker 214")) == 4
    if how == "retract":
        memory.submit(op="retract", target=told)
    elif how == "say so":
        memory.feed(turn("Please forget my locker number at the pool."))
        extract(memory)
    else:
        memory.act("edit.forget" if how == "forget" else "purge.purge", ids=[told])

    found = memory.found("pool locker 214")
    assert not any("214" in text for text in found)
    assert "Is the pool locker room open?" in found


def test_a_request_that_the_agent_has_carried_out_takes_no_second_record(memory, told):
    memory.runtime.settings.approval = "none"
    other = memory.submit(LOCKER.replace("214", "31").replace("pool", "old pool"), days_ago=1).record_id
    memory.submit(op="retract", target=told)
    memory.feed(turn("Please forget my locker number at the pool."))
    extract(memory)

    assert memory.record(other).status == "active"
    assert [decision["outcome"] for decision in memory.read("records.log")][-1] == "stored"


def test_a_restored_fact_brings_its_turns_back(memory, told):
    memory.act("edit.forget", ids=[told])
    memory.act("edit.restore", ids=[told])

    assert sum("214" in text for text in memory.found("pool locker 214")) == 4


@pytest.mark.parametrize("request_", ["Please forget who my therapist is.", "Forget that."])
def test_a_spoken_forget_waits_for_approval_like_any_retraction(memory, request_):
    memory.feed(turn("My therapist is Dr Quill."), turn(request_))
    extract(memory)

    assert [(p["action"], p["target_text"]) for p in memory.read("records.waiting")] == [
        ("retract", "My therapist is Dr Quill.")
    ]


def test_a_bare_request_not_to_remember_takes_back_the_exchange_before_it(memory):
    memory.runtime.settings.approval = "none"
    memory.feed(turn("I am a nurse."), turn("My salary is 74,319."), turn("Noted, 74,319.", "assistant"))
    memory.feed(turn("Don't remember that."))
    extract(memory)

    assert memory.active() == ["I am a nurse.", "Don't remember that.", "I am a nurse."]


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
    unsure(memory, "Brightwell")
    memory.runtime.models.llm = Llm("Brightwell pays net 45.", "Brightwell pays net 30.", "Brightwell is bankrupt.")
    memory.feed(turn("Brightwell pays net 45."))
    extract(memory)
    assert facts(memory) == {("Brightwell pays net 45.", "fact", "shop")}


def test_an_llm_is_asked_on_a_cue_after_five_turns_or_when_the_session_is_quiet(memory, travel):
    unsure(memory, "Brightwell", "Shelf", "Ravi")
    llm = memory.runtime.models.llm = Llm()
    worker, asked = extractor.Extractor(memory.runtime), []
    for text in [*(f"Shelf {n} holds cables." for n in range(5)), "Ravi always pays cash.", "Shelf 9 holds paint."]:
        memory.feed(turn(text))
        worker.extract()
        asked.append(llm.asked)
    travel(minutes=5)
    worker.extract()
    assert [*asked, llm.asked] == [0, 0, 0, 0, 1, 2, 2, 3]


def test_turns_wait_while_the_llm_is_down_and_the_reading_model_goes_on(memory):
    unsure(memory, "Brightwell", "Shelf", "Ravi")
    llm = memory.runtime.models.llm = Llm("Brightwell pays net 45.")
    llm.down = True
    memory.feed(turn("Brightwell pays net 45. I am a nurse."))
    with pytest.raises(ModelError):
        extract(memory)
    memory.drain()
    assert len(facts(memory)) == 1
    llm.down = False
    extract(memory)
    assert len(facts(memory)) == 2
