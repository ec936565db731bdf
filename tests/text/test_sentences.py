import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from custodian.text.sentences import clauses, sentences


def parts(text):
    return [clause.of(text) for sentence in sentences(text) for clause in clauses(text, sentence)]


@pytest.mark.parametrize(
    "written",
    [
        "Osprey runs on birch|, |listens on port 7300| and |keeps its data in SQLite.",
        "Noor Haddad is a potter in Ghent.| |She charges 40 euros an hour| and |works on Mondays.",
        "The port is 80| and |the host is alder.",
        "the build is green|; |the docs are not",
        'She said "no. really."| |then she left',
        "Status|\n- |disk 88%|\n  2. |fans ok",
        "钥匙在抽屉里。||门是蓝色的。",
        "Run this:|\n|```\nmake a. make b\nmake c\n```|\n|Then wait.",
    ],
)
def test_text_is_split_where_a_part_can_be_true_alone(written):
    assert parts(written.replace("|", "")) == written.split("|")[::2]


@pytest.mark.parametrize(
    "text",
    [
        "Dr. Okafor pinned v2.1.3, e.g. for example.org at 9 a.m. today.",
        "We sell pots, plates and cups in the shop.",
        "Cats and dogs in the garden are loud.",
        "Service: the mail gateway; Port: is 80; State: up and running",
        "| gateway | up. stable | port 80; open to all |",
        "Use `a; b c d` as the hook (not this. nor that).",
    ],
)
def test_in_doubt_a_sentence_stays_whole(text):
    assert parts(text) == [text]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["word", "is on", "runs at", " ", "\n", ". ", "; ", ", ", " and ", "```", '"', "- ", "("]))
)
def test_parts_are_in_order_and_lose_no_word(pieces):
    text = "".join(pieces)
    spans = [clause for sentence in sentences(text) for clause in clauses(text, sentence)]
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert sum(span.of(text).count("word") for span in spans) == text.count("word")
