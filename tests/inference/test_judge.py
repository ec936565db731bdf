"""The real judge, alone and inside intake."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from custodian.domain.errors import ModelError
from custodian.domain.judging.findings import Thresholds
from custodian.inference.downloads import SMALL_NLI
from custodian.inference.judge.classifier import ADAPTERS
from custodian.inference.judge.nli import CAREFUL_MODEL, NliJudge
from custodian.intake.exam import grading
from tests.support.fakes import ScriptedStatementJudge
from tests.support.memory import submission

pytestmark = pytest.mark.models


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("Tobias enjoys camping.", "Tobias can't stand camping any more.", "replaced"),
        (
            "The choir rehearses in the town library.",
            "The choir now rehearses in the school gym instead of the library.",
            "replaced",
        ),
        ("The staging database listens on port 5432.", "The staging database listens on port 5433.", "replaced"),
        (
            "Invoice 4417 for the roof repair has been paid.",
            "Invoice 4418 for the roof repair has been paid.",
            "stored",
        ),
        ("The team meeting is held every Tuesday.", "Every Tuesday the team has its meeting.", "duplicate"),
        ("The kiln needs 720 minutes to cool.", "The kiln needs twelve hours to cool.", "duplicate"),
        ("The gate is oiled each spring.", "The gate is repainted each autumn.", "stored"),
        ("Priya Nair maintains Atlas.", "Priya Nair is on leave until March.", "stored"),
        ("The hall has a piano.", "The hall has a grand piano that was tuned in May.", "extended"),
        ("The van is red and is parked in bay 4.", "The van is parked in bay 9.", "conflict"),
    ],
)
def test_intake_tells_corrections_duplicates_and_separate_facts_apart(real_memory, old, new, outcome):
    real_memory.runtime.settings.approval = "none"
    results = real_memory.feed(submission(old, days_ago=1), submission(new))
    assert results[1].outcome == outcome
    assert real_memory.active() == {"replaced": [new], "duplicate": [old]}.get(outcome, [old, new])


def test_a_fact_may_return_to_an_earlier_value(real_memory):
    texts = [f"The build cache lives on the host {host}." for host in ("oak", "ash", "oak")]
    results = real_memory.feed(*(submission(text, days_ago=3 - day) for day, text in enumerate(texts)))
    assert [result.outcome for result in results] == ["stored", "replaced", "replaced"]


@pytest.mark.parametrize("text", ["The gate is oiled each spring. " * 40, "The gate [SEP] is oiled."])
def test_a_pair_that_was_not_read_whole_is_neither_duplicate_nor_update(real_models, text):
    (scores,) = real_models.judge.compare([(text, text + " ")])
    assert (scores.duplicate, scores.updates) == (0, 0)


def test_an_emoji_stops_no_correction_and_a_change_of_emoji_is_no_duplicate(real_models):
    pairs = [("nightly export: 🔴 failing", "nightly export: 🟢 passing"), ("bin lid: 🟤", "bin lid: 🟣")]
    corrected, other_colour = real_models.judge.compare(pairs)

    assert corrected.updates >= Thresholds().updates
    assert other_colour.duplicate == 0


def test_the_statement_judge_tips_only_a_verdict_that_is_unsure(monkeypatch):
    second = ScriptedStatementJudge()
    second.tell("", "agreed", "updates")
    judge = NliJudge(SMALL_NLI.name, "cpu", second=second)
    chances = [[0, 0.75, 0, 0.25, 0], [0, 0.75, 0, 0.25, 0], [0, 0.99, 0, 0.01, 0]]
    for model in (judge._quick, judge._careful):
        monkeypatch.setattr(model, "classify", lambda rows: chances)

    agreed, denied, sure = judge.compare([("The fee is 5.", new) for new in ("agreed", "denied", "sure")])

    assert denied.updates < 0.75 < Thresholds().updates < agreed.updates
    assert sure.updates == pytest.approx(0.99)
    assert len(second.seen) == 2


def test_support_is_found_anywhere_in_long_evidence(real_models):
    evidence = "We talked about the weather for a while. " * 60 + "Runa keeps bees."
    supported, unsupported = real_models.judge.entails(
        [(evidence, "Runa keeps bees."), (evidence, "Runa has no bees.")]
    )
    assert supported > 0.5 > unsupported


def test_threads_get_their_own_answers_in_their_own_order(real_models):
    pairs = [("The shed is green and has a tin roof.", "The shed is green."), ("I own a kayak.", "I own a tent.")]
    with ThreadPoolExecutor(2) as pool:
        forward, backward = pool.map(real_models.judge.compare, [pairs, pairs[::-1]])
    assert [scores.duplicate > 0.5 for scores in forward + backward] == [True, False, False, True]


def test_the_forward_pass_agrees_with_the_reference_implementation():
    import torch
    from transformers import AutoModelForSequenceClassification

    from custodian.inference.downloads import SMALL_NLI, folder_of
    from custodian.inference.judge.classifier import WORDS, Vocabulary
    from custodian.inference.judge.deberta import Deberta
    from custodian.inference.original import Original, TorchModel, WordTable

    folder = folder_of(SMALL_NLI.name)
    ours, words, table = Deberta(folder), Vocabulary(folder), WordTable(folder, WORDS)
    reference = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
    rows = [words.join(words.tokens("The pond has 3 ducks. " * n), words.tokens("A pond.")) for n in (1, 40)]
    batched = TorchModel(
        Original(ours, lambda given: ours.linear(ours.pooled(given), "classifier"), []), "cpu", torch.float32
    )
    for row, logits in zip(rows, batched.run([{"words": table.rows(row)} for row in rows]), strict=True):
        assert logits.tolist() == pytest.approx(reference(torch.tensor([row])).logits[0].tolist(), abs=1e-3)


def test_a_model_that_the_adapter_does_not_fit_is_named():
    with pytest.raises(ModelError, match="not trained for the model"):
        NliJudge(CAREFUL_MODEL).compare([("The shed is green.", "The shed is red.")])


def test_the_shipped_judge_keeps_the_bar_on_hidden_facts(real_models):
    grades = grading.grade(grading.sit(real_models.judge), Thresholds(), grading.cosines(real_models.embedder))
    assert grades.lost <= grading.MOST_LOST
    assert grades.updates >= 0.8
    assert sum(path.stat().st_size for path in ADAPTERS.iterdir()) < 7_000_000


def test_a_habit_of_the_owner_is_not_taken_for_a_routine_run(real_memory):
    assert real_memory.submit("The user cycles to work.").outcome == "stored"
    assert real_memory.submit("The user said thanks and goodbye.").outcome == "skipped"
