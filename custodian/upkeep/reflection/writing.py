"""With an LLM: a summary of each entity that changed, and insights across new records. Without one, pages extract."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from custodian.domain.changes import Change, Create, Link, LinkType, next_version, supersede
from custodian.domain.errors import ModelError
from custodian.domain.record import (
    CONFIDENCE,
    Basis,
    Kind,
    Record,
    Status,
    own_provenance,
    same_text_key,
)
from custodian.inference.llm.base import NonsenseError
from custodian.inference.models import as_model_error
from custodian.inference.protocols import Llm
from custodian.recall import derived
from custodian.recall.pages.selection import INSIGHT_TAG
from custodian.store.pages.queries import PageQueries
from custodian.store.queries import reflection as store
from custodian.store.reader import Reader
from custodian.text.language import is_measured
from custodian.upkeep.reflection.run import ReflectionRun, decided
from custodian.upkeep.reflection.support import supported

STEP = "writing"
SUMMARY_TAG = "summary"
# A small model on a CPU takes about half a minute for each question; the latest changes get them.
MOST_QUESTIONS, MOST_CHANGES = 20, 200
LEAST_SOURCES, MOST_SOURCES = 3, 12
MOST_STATEMENTS = 4
LONGEST_SOURCE, LONGEST_STATEMENT = 400, 300
# Rules and tasks are left in their own words: a paraphrase of an instruction is another instruction.
_TOLD_AGAIN = frozenset({Kind.FACT, Kind.PROFILE, Kind.EXPERIENCE, Kind.EVENT})
_STATEMENT = {
    "type": "object",
    "properties": {
        "records": {"type": "array", "items": {"type": "integer"}, "maxItems": MOST_SOURCES},
        "text": {"type": "string"},
    },
    "required": ["records", "text"],
}
_REPLY = {
    "type": "object",
    "properties": {"statements": {"type": "array", "items": _STATEMENT, "maxItems": MOST_STATEMENTS}},
    "required": ["statements"],
}

CitedSentence = tuple[str, list[Record]]


@dataclass(frozen=True)
class Subject:
    """Records of one scope. With an entity they are summed up; without one, searched for insights."""

    sources: list[Record]
    entity_id: str | None = None
    name: str | None = None

    @property
    def prompt(self) -> str:
        return SUMMARY_TAG if self.entity_id else INSIGHT_TAG

    @property
    def prefix(self) -> str:
        return f"{SUMMARY_TAG}-{self.entity_id}-" if self.entity_id else f"{INSIGHT_TAG}-"


def write_summaries(run: ReflectionRun) -> None:
    if not (llm := run.runtime.models.llm):
        return
    with run.runtime.reading() as reader:
        until = store.last_change(reader)
        changed = store.latest_changed(reader, store.position(reader, STEP), MOST_CHANGES)
        topics = [topic for topic, _ in zip(_topics(run, reader, changed), range(MOST_QUESTIONS), strict=False)]
    nonsense: list[NonsenseError] = []
    for topic in topics:
        if run.must_stop():
            return
        try:
            statements = _supported(run, topic, _ask(llm, topic))
        except NonsenseError as error:
            nonsense.append(error)
            continue
        for text, cited in _joined(statements) if topic.entity_id else statements:
            _store(run, topic, text, cited, llm.name)
    with run.runtime.writing() as writer:
        store.advance(writer, STEP, until)
    run.counts["dropped"] += len(nonsense)
    if topics and len(nonsense) == len(topics):
        raise ModelError(f"None of {len(topics)} replies could be used. {nonsense[0]}")


def _topics(run: ReflectionRun, reader: Reader, changed: Sequence[Record]) -> Iterator[Subject]:
    for scope in dict.fromkeys(record.scope for record in changed):
        if len(sources := _usable(run, [r for r in changed if r.scope == scope])) >= LEAST_SOURCES:
            yield Subject(sources)
    named = {id_: name for record in changed for id_, name, _ in store.named_in(reader, record)}
    queries = PageQueries(reader, None, run.now, limit=4 * MOST_SOURCES)
    for entity_id, name in named.items():
        topic = Subject(_usable(run, queries.of_entity(entity_id)), entity_id, name)
        if len(topic.sources) >= LEAST_SOURCES and not _was_written(reader, _name(reader, topic, topic.sources)):
            yield topic


def _usable(run: ReflectionRun, records: Sequence[Record]) -> list[Record]:
    """Return the records that may be summed up.

    Nothing is inferred from an inference, or from what the entailment model could not check.
    """
    return [
        record
        for record in records
        if record.kind in _TOLD_AGAIN
        and record.basis is not Basis.INFERRED
        and derived.is_settled(record, run.now)
        and len(record.text) <= LONGEST_SOURCE
        and is_measured(record.text)
    ][:MOST_SOURCES]


def _ask(llm: Llm, topic: Subject) -> list[CitedSentence]:
    numbered = dict(enumerate(topic.sources, 1))
    data: dict[str, Any] = {"records": [{"n": n, "text": record.text} for n, record in numbered.items()]}
    with as_model_error("LLM"):
        reply = llm.ask(topic.prompt, {"subject": topic.name, **data} if topic.name else data, _REPLY)
        return [
            (" ".join(statement["text"].split()), [numbered[n] for n in sorted({*statement["records"]} & {*numbered})])
            for statement in reply["statements"]
        ]


def _supported(run: ReflectionRun, topic: Subject, statements: list[CitedSentence]) -> list[CitedSentence]:
    # An insight draws on several records, and says something that none of them does.
    copies = set() if topic.entity_id else {same_text_key(record.text) for record in topic.sources}
    least_cited = 1 if topic.entity_id else 2
    fitting = [
        (text, cited)
        for text, cited in dict(statements).items()
        if len(text) <= LONGEST_STATEMENT and len(cited) >= least_cited and same_text_key(text) not in copies
    ]
    verdicts = supported(run.runtime.models.judge, [(text, [r.text for r in cited]) for text, cited in fitting])
    kept = [statement for statement, verdict in zip(fitting, verdicts, strict=True) if verdict]
    run.counts["dropped"] += len(statements) - len(kept)
    return kept


def _joined(statements: list[CitedSentence]) -> list[CitedSentence]:
    """Join sentences into one summary, unless all that is left of it comes from a single record."""
    cited = {record.id: record for _, records in statements for record in records}
    text = " ".join(text if text[-1] in ".!?" else f"{text}." for text, _ in statements)
    return [(text, list(cited.values()))] if len(cited) > 1 else []


def _store(run: ReflectionRun, topic: Subject, text: str, cited: list[Record], model: str) -> None:
    runtime = run.runtime
    passages = runtime.passages([text])
    with runtime.writing() as writer:
        name = _name(writer, topic, topic.sources if topic.entity_id else cited)
        record = _record(run, topic, text, cited, name)
        twins = writer.same_text(text, record.scope)
        # The LLM took its time, in which a source may have been replaced or purged.
        if derived.outdated(writer, [record], run.now) or _was_written(writer, name) or _stands(writer, twins):
            return
        earlier = store.derived_named(writer, topic.prefix) if topic.entity_id else []
        earlier = [old for old in earlier if old.status is Status.ACTIVE]
        if any(store.vouched_for(writer, old) for old in earlier):
            return
        record = record.model_copy(update=next_version(earlier[-1]) if earlier else {})
        changes: list[Change] = [Create(record=record), *(c for old in earlier for c in supersede(old, record.id))]
        changes += [Link(source=record.id, type=LinkType.CITES, target=source.id) for source in cited]
        reason = f"Wrote this {topic.prompt} from {len(cited)} records, which the entailment model found to support it."
        writer.apply(decided("derived", reason, record, changes, model), passages)
        run.counts["derived"] += 1


def _record(run: ReflectionRun, topic: Subject, text: str, cited: list[Record], submission_id: str) -> Record:
    return Record(
        submission_id=submission_id,
        text=text,
        kind=Kind.SUMMARY,
        scope=cited[0].scope,
        basis=Basis.INFERRED,
        confidence=CONFIDENCE[Basis.INFERRED],
        occurred_at=run.now,
        recorded_at=run.now,
        provenance=own_provenance(session="reflect", at=run.now, automated=True),
        about=[topic.name] if topic.name else [],
        tags=[topic.prompt],
        cites=[source.id for source in cited],
    )


def _name(reader: Reader, topic: Subject, sources: Sequence[Record]) -> str:
    """Return a name that is the same for the same sources, so that what the owner threw out is not written again in
    other words.
    """
    return topic.prefix + reader.digest(" ".join(sorted(source.id for source in sources)))[:16]


def _was_written(reader: Reader, name: str) -> bool:
    return _stands(reader, store.derived_named(reader, name))


def _stands(reader: Reader, records: Sequence[Record]) -> bool:
    """Return whether any of these is active, or was taken away by someone other than reflection."""

    def lapsed(record: Record) -> bool:
        last = reader.decisions(record_id=record.id, limit=1)[-1]
        return record.status is not Status.ACTIVE and last.outcome in ("outdated", "derived")

    return not all(map(lapsed, records))
