from pathlib import Path

import pytest

from custodian.text.names.finding import find_names, split_sentences
from custodian.text.names.mentions import concerns_a_person, find_mentions

DATA = Path(__file__).parents[1] / "data"


@pytest.mark.parametrize("sign", "+-")
@pytest.mark.parametrize(("name", "most_wrong"), [("people.txt", 0.05), ("people_held_out.txt", 0.12)])
def test_facts_about_people_are_told_from_the_rest_with_few_errors(name, most_wrong, sign):
    texts = [line[2:] for line in (DATA / name).read_text("utf-8").splitlines() if line[0] == sign]
    wrong = [text for text in texts if concerns_a_person(text) != (sign == "+")]
    print(f"{name}, {sign}: {len(wrong)} of {len(texts)} wrong")
    assert len(wrong) <= most_wrong * len(texts), wrong


@pytest.mark.parametrize(
    "text",
    [
        "Timezone: Europe/Berlin",
        "Address: 5 Main Street",
        "Native language is Polish.",
        "Our wedding anniversary is 3 May.",
        "The human prefers short answers.",
        "Your desk is on floor 3.",
    ],
)
def test_a_fact_about_the_owner_need_not_name_them(text):
    assert concerns_a_person(text)


def test_about_and_known_types_settle_what_the_text_leaves_open():
    text = "The spare room is taken until May."
    assert not concerns_a_person(text)
    assert concerns_a_person(text, about=["owner"])
    assert concerns_a_person(text, about=["Quill"], known_types={"quill": "person"})
    assert concerns_a_person("Zorvik is late.")
    assert not concerns_a_person("Zorvik is late.", known_types={"zorvik": "project"})


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Staging Postgres listens on db-01.", {"Postgres": "tool", "db-01": "machine"}),
        (
            "Yesterday Dr. Ludwig van der Meer joined Project Heron.",
            {"Ludwig van der Meer": "person", "Heron": "project"},
        ),
        ("The NAS is called alder, and runs Home Assistant.", {"alder": "machine", "Home Assistant": "tool"}),
        ("My sister Ama works at Northwind Logistics.", {"Ama": "person", "Northwind Logistics": "other"}),
        ("On Monday, see https://example.org/Mira or /home/Mira for the API.", {}),
        ("Backups run nightly. Don't touch them. The password is [secret].", {}),
        ("", {}),
    ],
)
def test_names_are_found_and_typed(text, found):
    assert {mention.name: mention.type for mention in find_mentions(text)} == found


@pytest.mark.parametrize("text", ["…", "İ ß \ud800 \0", "A. " * 300, "Mr. Dr.", "'s 's", "de la van"])
def test_odd_text_and_odd_names_raise_nothing(text):
    find_mentions(text, about=[text, " ", ":", "person:", ".", "the"])
    assert concerns_a_person(text, about=[text]) in (True, False)


@pytest.mark.parametrize("prompt", ["User: Refactor the cart.", "Rebase onto main.", "Proofread my letter."])
def test_the_verb_that_opens_a_prompt_is_not_a_name(prompt):
    assert [name for sentence in split_sentences(prompt) for name in find_names(sentence)] == []
