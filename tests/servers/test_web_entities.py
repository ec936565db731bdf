import re
from itertools import combinations

import pytest

from custodian.domain.entity import Entity, Stated
from custodian.servers.web import graph
from tests.servers.test_web import owner, stranger

__all__ = ["owner", "stranger"]

pytestmark = pytest.mark.slow


def listed(memory):
    return {entity["name"]: entity for entity in memory.read("entities.listing")}


def test_the_owner_renames_retypes_merges_splits_and_dismisses(owner, memory):
    for text in ("Heron has a logo.", "Egret has a queue.", "Sam likes rye."):
        memory.submit(text)
    other_sam = memory.submit("Sam likes chess.").record_id
    heron, egret, sam = (f"/entities/{listed(memory)[name]['id']}" for name in ("Heron", "Egret", "Sam"))
    assert "Sam likes chess." in owner.get(f"{sam}/correct").text
    owner.submit(heron, do="rename", to="Grey <b>Heron")
    assert "Agent ·" in owner.submit(heron, do="retype", to="agent").text
    assert owner.submit(egret, do="merge", to="Nobody").status_code == 404
    merged = owner.submit(egret, do="merge", to="Heron")
    assert merged.url.path == heron and "Grey &lt;b&gt;Heron" in merged.text
    owner.submit(heron, do="split", to="Egret")
    owner.submit(sam, do="split", record=other_sam)
    assert all(hint in owner.get("/entities").text for hint in ("Sam likes rye.", "Sam likes chess."))
    dismissed = owner.submit(heron, do="dismiss")
    assert set(listed(memory)) == {"Egret", "Sam"}
    owner.submit("/undo", decision=dismissed.url.params["done"])
    assert set(listed(memory)) == {"Egret", "Sam", "Grey <b>Heron"}


def test_counts_and_pictures_have_only_what_holds(owner, memory):
    memory.submit("Heron runs on Alder.")
    memory.submit("Anna likes lunch with Tom.")
    memory.act("edit.forget", ids=[memory.submit("Heron uses Kafka.").record_id])
    page = owner.get("/entities").text
    assert re.findall(r'class="relation"[^>]*>([^<]*)', page) == ["runs on"]
    assert "Kafka" not in page and set(re.findall(r'class="count"[^>]*>(\d+)', page)) == {"1"}


def test_a_question_about_an_entity_links_to_its_page(owner, memory):
    for text in ("Heron has a logo.", "Heron runs on Alder.", "Heron is behind schedule."):
        memory.submit(text)
    address = f"/entities/{listed(memory)['Heron']['id']}"
    assert f'href="{address}"' in owner.get("/search", params={"q": "Tell me about Heron"}).text


def test_a_crowded_graph_keeps_to_what_can_be_read_with_no_label_on_another():
    entities = {
        name: Entity(id=name, name=name, type="tool", scope="", aliases=[], records=1)
        for name in "abcdefghijklmnopqrst"
    }
    pairs = [*(("a", other) for other in "bcdefghijk"), *zip("bcdelmnopqrs", "cdelmnopqrst", strict=True)]
    stated = [Stated(subject=s, subject_id=s, type="uses", object=o, object_id=o, record_ids=[]) for s, o in pairs]
    picture = graph.drawn(stated, entities)
    places = [(node.x, node.y) for node in picture.nodes]
    places += [((edge.subject.x + edge.object.x) / 2, (edge.subject.y + edge.object.y) / 2) for edge in picture.edges]
    assert 12 <= len(picture.nodes) <= graph.MOST_NODES
    assert all(abs(a[0] - b[0]) > 16 or abs(a[1] - b[1]) > 40 for a, b in combinations(places, 2))
