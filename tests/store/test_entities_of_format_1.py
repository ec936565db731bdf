import tarfile
from pathlib import Path

from custodian.config.home import Home
from custodian.config.settings import Settings
from custodian.domain.reading import Name
from custodian.runtime.process import Runtime
from tests.support.fakes import fake_models
from tests.support.memory import Memory


def test_entities_of_the_first_release_keep_their_ids_and_merges_when_records_are_read_again(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "compatibility/0.1.0/home.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    models = fake_models()
    models.embedder.name, models.embedder.size = Settings().embedder, 384
    # The model finds nothing in the old records, so only the owner's merge speaks for these two.
    models.reading.tell("", names=())
    models.reading.tell("Postgres", names=(Name("Postgres", "tool"),))
    runtime = Runtime(Home(tmp_path / "home"), Settings(timezone="UTC"), models)
    with runtime.as_writer("a test"):
        memory = Memory(runtime)
        before = {entity["name"]: entity["id"] for entity in memory.read("entities.listing")}
        memory.act("regroup.merge", name="Bremen", into="Henrike")
        memory.submit("The nightly dump of Postgres takes an hour.")
        after = {e["id"]: (e["name"], e["aliases"], e["records"]) for e in memory.read("entities.listing")}
    assert after == {before["Henrike"]: ("Henrike", ["Bremen"], 1), before["Postgres"]: ("Postgres", [], 2)}
