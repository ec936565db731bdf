"""Doubt asks: only the reading model can say that a fact is about no person."""

from pathlib import Path

import pytest

from custodian.domain.people import may_concern_a_person
from custodian.domain.reading import InContext, Name
from custodian.domain.statement import Statement
from custodian.recall.personal import is_personal
from custodian.text.language import is_english
from tests.support import transactions
from tests.support.memory import submission

ASKS = [
    "Oluwaseun runs the backup server.",
    "Sarah runs the backup server.",
    "Thandeka maintains the billing service.",
    "Xiadani is on call for the gateway.",
    "La hija tiene asma.",
    "Die Tochter hat Asthma.",
    "The daughter has asthma.",
]
GOES_AHEAD = [
    "Staging Postgres listens on port 5432.",
    "The gateway runs version 4.1.",
    "The build cache is on the second disk.",
    "Grafana runs on the host birch.",
    "Backups run at 02:30 every night.",
    "Heron stores its data in SQLite.",
    "default model: falcon-3",
]


def retracting(memory, text, scope="default", **fields):
    stored = memory.submit(text, tags=["curated"], scope=scope, **fields)
    return memory.submit(op="retract", target=stored.record_id, scope=scope).outcome


@pytest.mark.models
def test_the_real_model_lets_technical_facts_change_and_asks_about_people(real_memory):
    outcomes = {text: retracting(real_memory, text, scope=f"s{n}") for n, text in enumerate([*ASKS, *GOES_AHEAD])}

    assert outcomes == dict.fromkeys(ASKS, "pending") | dict.fromkeys(GOES_AHEAD, "retracted")


@pytest.mark.models
@pytest.mark.parametrize(("sign", "least", "most"), [("+", 0.98, 1), ("-", 0, 0.18)])
def test_the_real_model_asks_about_nearly_every_person_and_few_things(real_models, sign, least, most):
    files = (Path(__file__).parents[1] / "data").glob("people*.txt")
    texts = [line[2:] for file in files for line in file.read_text().splitlines() if line.startswith(sign)]
    readings = real_models.reading.read([InContext(text) for text in texts])

    statements = [Statement(0, len(text), text, "", reading) for text, reading in zip(texts, readings, strict=True)]
    assert least <= sum(may_concern_a_person(statement, [], []) for statement in statements) / len(texts) <= most


@pytest.mark.parametrize(
    ("reading", "outcome"),
    [
        ({"names": (Name("Zorvik", "project"),), "about_person": 0.1}, "retracted"),
        ({"names": (Name("Zorvik", "project"),), "about_person": 0.35}, "pending"),
        ({"names": (Name("Zorvik", "project"),), "about_owner": 0.5}, "pending"),
        ({"names": (Name("Zorvik", "person", 0.4),)}, "pending"),
        ({"names": (Name("Zorvik", "project", 0.5),), "about_person": 0.05}, "pending"),
        ({"names": (), "about_person": 0.05}, "pending"),
    ],
)
def test_a_name_waives_an_approval_only_if_the_model_is_sure_that_it_is_a_things(memory, reading, outcome):
    memory.runtime.models.reading.tell("Zorvik", **reading)

    assert retracting(memory, "Zorvik runs the backup server.") == outcome


def test_an_agents_claim_about_a_names_type_waives_nothing(memory):
    memory.runtime.models.reading.tell("Thandeka", names=())
    memory.submit("The roadmap was updated.", about=["project:Thandeka"])

    assert retracting(memory, "Thandeka is late.", about=["project:Thandeka"]) == "pending"


def test_an_agents_claim_that_a_name_is_a_persons_asks(memory):
    assert retracting(memory, "Heron runs on port 80.", about=["person:Heron"]) == "pending"


@pytest.mark.parametrize("text", ["La hija tiene asma.", "Sie will kündigen.", "Vive en Madrid.", "娘は喘息がある"])
def test_another_language_asks_whatever_the_model_read(memory, text):
    assert retracting(memory, text) == "pending"


@pytest.mark.parametrize("text", ["Gateway: v4.1", "pi disk 88%", "redis maxmemory 2gb", "Deploy via rsync"])
def test_a_terse_technical_note_counts_as_english(text):
    assert is_english(text)


def test_an_unread_record_is_in_doubt_and_the_intake_reads_it_first(memory):
    unread = memory.submit("The cache is on the first disk.", kind="turn").record_id
    with memory.runtime.reading() as reader:
        assert is_personal(reader, reader.get(unread))

    _, *results = memory.feed(
        submission("The proxy is on port 80.", kind="document", id="a"),
        submission(op="retract", target="a"),
        submission(op="retract", target=unread),
    )
    assert [result.outcome for result in results] == ["retracted"] * 2


def test_a_model_that_runs_inside_a_write_transaction_is_noticed(memory):
    with memory.runtime.writing():
        memory.runtime.passages(["Any text."])

    assert "WordEmbedder.embed" in transactions.breaches.pop()
