import re

import pytest

from custodian.text.names.relations import relations_between

NAMES = re.compile("Anna|Tom|Fernway|Oslo|Lima|Heron|Redis|Kafka")


@pytest.mark.parametrize(
    ("text", "relations"),
    [
        ("Anna manages Tom.", ["Anna manages Tom"]),
        ("Anna is managed by Tom.", ["Tom manages Anna"]),
        ("Anna is Tom's sister.", ["Anna sister_of Tom"]),
        ("Anna's manager is Tom.", ["Tom manager_of Anna"]),
        ("Anna works at Fernway and lives in Oslo.", ["Anna works_at Fernway", "Anna lives_in Oslo"]),
        ("Project Heron uses Redis and Kafka.", ["Heron uses Redis", "Heron uses Kafka"]),
        ("Anna moved from Oslo to Lima.", ["Anna moved_from Oslo", "Anna moved_to Lima"]),
        ("Anna no longer manages Tom.", []),
        ("Anna will manage Tom.", []),
        ("Who said that Anna manages Tom?", []),
        ("Anna manages Tom's calendar.", []),
        ("The sister of Anna lives in Oslo.", []),
    ],
)
def test_a_relation_has_the_direction_that_the_text_asserts(text, relations):
    names = [(*name.span(), name[0]) for name in NAMES.finditer(text)]
    assert [" ".join(relation[:3]) for relation in relations_between(text, names)] == relations
