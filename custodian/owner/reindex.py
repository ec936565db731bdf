"""Rebuilding the indexes, a step at a time, so that an interrupted run goes on where it stopped."""

from custodian.domain.errors import RefusedError
from custodian.inference.models import as_model_error
from custodian.runtime.process import Runtime
from custodian.store import statements
from custodian.store.index import search_index


def begin(runtime: Runtime, embedder: str, everything: bool = False) -> list[int]:
    """Empty the indexes if they belong to another embedder. Return the numbers of the records to index."""
    model = runtime.models.embedder
    if embedder != runtime.settings.embedder:
        raise RefusedError(f"The daemon still runs with {model.name}. Stop it, reindex, and start it again.")
    with as_model_error("embedder"):
        name, size = model.name, model.size
    with runtime.writing() as writer:
        if everything or not search_index.is_built_by(writer, name, size):
            search_index.begin_rebuild(writer, name, size)
            statements.read_again(writer)
        return search_index.unindexed(writer, -1)


def step(runtime: Runtime, numbers: list[int]) -> None:
    with runtime.reading() as reader:
        passages = runtime.passages(record.text for record in reader.by_numbers(numbers).values())
    with runtime.writing() as writer:
        for record in writer.by_numbers(numbers).values():
            if not record.purged:
                search_index.add(writer, record.n, record.text, passages[record.text])


def finish(runtime: Runtime) -> None:
    with runtime.writing() as writer:
        if search_index.unindexed(writer, 1):
            raise RefusedError("Some records are still not indexed. Run `custodian reindex` again.")
        search_index.finish_rebuild(writer)
