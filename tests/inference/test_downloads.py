"""Which weights meet an adapter, with a stand-in for the hub."""

import hashlib

import huggingface_hub
import pytest
from typer.testing import CliRunner

from custodian.cli import download_offer
from custodian.cli.running import app
from custodian.config.settings import Settings
from custodian.domain.errors import ModelError
from custodian.inference import downloads
from custodian.inference.downloads import WEIGHTS, Pinned, folder_of, is_copy_of
from custodian.inference.models import Models

TINY = Pinned("makers/tiny", "abc123", hashlib.sha256(b"trained on").hexdigest(), 7, (WEIGHTS,))


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The weights that the hub serves, by revision."""
    served = {}

    def download(name, file, revision, local_files_only):
        path = tmp_path / "cache" / revision / file
        if not path.exists():
            if local_files_only or revision not in served:
                raise FileNotFoundError(revision)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(served[revision])
        return str(path)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setitem(downloads.PINNED, TINY.name, TINY)
    return served


def test_the_pinned_revision_is_fetched_although_a_newer_one_exists(hub):
    hub.update({"abc123": b"trained on", "main": b"newer"})
    assert (folder_of(TINY.name, TINY) / WEIGHTS).read_bytes() == b"trained on"


def test_a_mirror_with_only_the_newest_revision_will_do_once_and_for_all(hub):
    hub["main"] = b"trained on"
    assert downloads.missing([TINY.name]) == [TINY]
    fetched = folder_of(TINY.name, TINY)
    hub.clear()
    assert (folder_of(TINY.name, TINY), downloads.missing([TINY.name])) == (fetched, [])


def test_other_weights_under_the_same_name_are_refused(hub):
    hub["main"] = b"newer"
    with pytest.raises(ModelError, match=r"other weights.*revision abc123"):
        folder_of(TINY.name, TINY)


def test_with_no_network_the_error_names_the_way_out(hub):
    with pytest.raises(ModelError, match="could not be fetched"):
        folder_of(TINY.name, TINY)


@pytest.mark.parametrize(("weights", "fits"), [(b"trained on", True), (b"newer", False)])
def test_a_folder_is_known_by_its_weights_and_not_by_its_name(tmp_path, weights, fits):
    (tmp_path / WEIGHTS).write_bytes(weights)
    assert is_copy_of(str(tmp_path), TINY) == fits
    if not fits:
        with pytest.raises(ModelError, match="not trained for the model"):
            folder_of(str(tmp_path), TINY)


def test_init_says_what_will_be_downloaded_and_downloads_nothing_unasked(hub, tmp_path):
    output = CliRunner().invoke(app, ["init"]).output
    assert "1,222 MB in all" in output and "nli-deberta-v3-base  746 MB" in output
    assert output.index("MB in all") < output.index("Next:")
    assert not (tmp_path / "cache").exists()


def test_an_owner_who_agrees_gets_the_models_at_once(hub, monkeypatch, tmp_path):
    hub["abc123"], loaded = b"trained on", []
    monkeypatch.setattr(download_offer, "can_ask", lambda: True)
    monkeypatch.setattr(download_offer.typer, "confirm", lambda *_, **__: True)
    monkeypatch.setattr(Models, "load", lambda models: loaded.append(models.embedder.name))
    roles = ("embedder", "reading_model", "reranker", "judge", "careful_judge")
    download_offer.offer_download(Settings(**dict.fromkeys(roles, TINY.name)))
    assert (downloads.missing([TINY.name]), loaded) == ([], [TINY.name])
