import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

from custodian.domain.errors import ModelError
from custodian.inference import compact
from custodian.inference.door_model import DoorModel
from custodian.inference.downloads import MINILM, folder_of
from custodian.inference.embedder import SentenceEmbedder
from custodian.intake.door import classifier
from custodian.intake.door.classifier import REASONS, reason_to_skip
from custodian.intake.exam.grading import grade_door

JUNK = {
    "Scheduled check ran at 04:00. Nothing to report.": "routine",
    "Thanks a lot, have a good evening!": "pleasantry",
    "Let me check, one moment please.": "status",
}
KEEPERS = [
    "Hates celery.",
    "The importer is fixed now.",
    "No deploys on Fridays.",
    "The hourly check failed because the token had expired.",
    "Doubling the cache did not make the report faster.",
    "Thanks! By the way, my flight now leaves on the 9th.",
    "Nothing to report, except that the cellar pump is leaking.",
    "Note 17 from sender 3.",
    "Lake Baikal is the deepest lake.",
    "Remind me to oil the gate.",
    "Il mercato apre il sabato mattina.",
    "Sauna lämpiää lauantaisin.",
    "备用钥匙放在厨房的抽屉里。",
    "All checks passed and there is nothing to report. " * 8 + "The lease ends in May.",
    "42",
]


@pytest.mark.parametrize("vector", [None, np.ones(8, dtype=np.float32)], ids=["none", "of another embedder"])
def test_by_words_alone_plain_junk_is_skipped_and_no_keeper(vector):
    assert {text: reason_to_skip(text, vector) for text in JUNK} == {text: REASONS[sort] for text, sort in JUNK.items()}
    assert [text for text in KEEPERS if reason_to_skip(text, vector, automated=True)] == []


@pytest.mark.parametrize("text", ["...", "👍", "---\n***"])
def test_a_text_without_words_is_skipped(text):
    assert reason_to_skip(text, None) == "It has no words."


@pytest.mark.models
def test_with_the_real_embedder_junk_is_skipped_and_no_keeper_even_from_an_automated_run(real_models):
    texts = [*JUNK, *KEEPERS]
    vectors = real_models.embedder.embed(texts)
    for automated in (False, True):
        skipped = [
            t for t, vector in zip(texts, vectors, strict=True) if reason_to_skip(t, vector, automated=automated)
        ]
        assert skipped == list(JUNK)


@pytest.mark.models
def test_the_closer_reading_computes_what_the_embedders_model_does(real_models, tmp_path, monkeypatch):
    text = "The kiln needs twelve hours to cool."
    vector = real_models.embedder.embed([text])[0]
    save_file({"head.weight": vector[None], "head.bias": np.zeros(1)}, tmp_path / "adapter")
    monkeypatch.setattr(compact, "copy_folder", lambda *_: tmp_path / "copy")
    door, other = DoorModel(adapter=tmp_path / "adapter"), "The oven cools overnight."
    cosine = real_models.embedder.embed([other])[0] @ vector
    assert door.logit(other) / door.logit(text) == pytest.approx(cosine, abs=0.1)


@pytest.mark.models
def test_the_default_embedder_in_a_folder_gets_the_same_door(real_models, tmp_path, monkeypatch):
    shutil.copytree(folder_of(MINILM.name), tmp_path / "my-model")
    monkeypatch.setattr(compact, "copy_folder", lambda _, role, *__: tmp_path / role)
    assert grade_door(SentenceEmbedder(str(tmp_path / "my-model"))) == grade_door(real_models.embedder)


def test_without_the_models_files_the_door_warns_and_still_decides(monkeypatch, capsys):
    def missing(*_):
        raise ModelError("The files cannot be read.")

    monkeypatch.setattr(classifier, "DoorModel", missing)
    fresh = classifier._shipped.__wrapped__(MINILM.name)
    junk = fresh.by_meaning.examples[fresh.by_meaning.weights.argmax()]
    assert fresh.score("Nothing to report.", junk) == fresh.by_meaning.margin("Nothing to report.", junk)
    assert "more junk" in capsys.readouterr().err


@pytest.mark.models
def test_a_terse_line_of_a_log_is_no_tool_output_and_a_time_does_not_save_junk(real_models):
    lines = ["[ ] descale the boiler", "cellar humidity: 71%", "| Invoices | 🟢 | sent |", "14:05 wiki -> port 8090"]
    junk = ["14:05 heartbeat ok, nothing to report", "- Thanks, talk soon!"]
    texts = [*lines, *junk]
    vectors = real_models.embedder.embed(texts)
    assert [text for text, vector in zip(texts, vectors, strict=True) if reason_to_skip(text, vector)] == junk
