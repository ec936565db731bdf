import pytest

from custodian.text.private import off_the_record, strip_private


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Book a table. <private>My PIN is 4471.</private> Then mail Bo.", "Book a table. Then mail Bo."),
        ("<PRIVATE>one\ntwo</Private>", ""),
        ("Hello <private>a <private>b</private> c</private> there", "Hello there"),
        ("Hello <private>never closed\nand more", "Hello"),
        ("No tags  here.", "No tags  here."),
    ],
)
def test_private_passages_are_cut_out(text, left):
    assert strip_private(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "Keep this out of your memory, please. My salary is 74,000 euros.",
        "Please don't remember this: I have a heart condition.",
        "I am leaving the firm in May. Don’t save that.",
        "dont store this anywhere but i failed the exam",
        "Off the record, we are buying the competitor.",
        "My results were bad (do not put this in your memory) so move the trip.",
        "I don't want you to remember this, but I was arrested in 2019.",
        "Keep it between us: she is pregnant.",
        "DO NOT RECORD THIS. The code is 1234.",
        "Merk dir das bitte nicht: Ich habe Schulden.",
    ],
)
def test_a_request_not_to_remember_is_recognised(text):
    assert off_the_record(text) == "message"


@pytest.mark.parametrize(
    "text",
    [
        "I don't remember this function. What does it do?",
        "Don't save this file until the tests pass.",
        "Don't store it in a global.",
        "Don't keep it in memory between requests, stream it.",
        "Take the id off the record type.",
        "Remember this: the bins go out on Tuesdays.",
        "Don't forget this: I am vegan.",
    ],
)
def test_ordinary_sentences_are_no_such_request(text):
    assert off_the_record(text) is None


def test_a_request_may_reach_beyond_its_message():
    assert off_the_record("Please don't remember the next message.") == "next"
    assert off_the_record("Don't remember the following: I snore loudly, says my partner.") == "message"
    assert off_the_record("Don't remember anything from this conversation.") == "conversation"
