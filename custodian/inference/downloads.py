"""The default models' files: which revision is fetched, how large it is, and whether a copy is the same model.

An adapter fits only the weights that it was trained on, so those are checked by their digest.
"""

import hashlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import structlog

from custodian.domain.errors import ModelError

WEIGHTS = "model.safetensors"
_FILES = ("config.json", "tokenizer.json", WEIGHTS)
_TOKENIZER_FILES = ("tokenizer_config.json", "special_tokens_map.json", "vocab.txt")
_SENTENCE_FILES = ("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json")


@dataclass(frozen=True)
class Pinned:
    """A model at a fixed revision. `digest` is the SHA-256 of the weights."""

    name: str
    revision: str
    digest: str
    megabytes: int
    files: Sequence[str] = _FILES


MINILM = Pinned(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    92,
    (*_TOKENIZER_FILES, *_SENTENCE_FILES, "1_Pooling/config.json", *_FILES),
)
RERANKER = Pinned(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    92,
    (*_TOKENIZER_FILES, *_FILES),
)
SMALL_NLI = Pinned(
    "cross-encoder/nli-deberta-v3-xsmall",
    "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
    292,
)
LARGE_NLI = Pinned(
    "cross-encoder/nli-deberta-v3-base",
    "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    "d8148c6d49e0a7925134294c56326c71fe0ab1dc390e37355e00c7efbb488afa",
    746,
)
PINNED = {model.name: model for model in (MINILM, RERANKER, SMALL_NLI, LARGE_NLI)}


def folder_of(name: str, trained_on: Pinned | None = None) -> Path:
    """Return the folder of a model that is named by its folder or on the hub, fetched first if need be.

    With `trained_on`, it must hold exactly that model's weights.
    """
    pinned = PINNED.get(name)
    if (folder := Path(name).expanduser()).is_dir():
        pinned = None
    elif pinned:
        folder = _on_disk(pinned) or fetch(pinned)
    else:
        raise ModelError(_not_fitting(name, trained_on) if trained_on else f"There is no model in the folder {name}.")
    if trained_on and not _has_weights(folder, trained_on):
        raise ModelError(_not_fitting(name, trained_on))
    return folder


def source_of(name: str) -> str:
    """Return what to give a library that loads any model: the folder of a pinned one, or else the name."""
    return str(folder_of(name)) if name in PINNED or Path(name).expanduser().is_dir() else name


def is_copy_of(name: str, model: Pinned) -> bool:
    """Return whether the name is the model's own, or that of a folder with its weights. Nothing is fetched."""
    return name == model.name or _has_weights(Path(name).expanduser(), model)


def missing(names: Sequence[str]) -> list[Pinned]:
    """Return the default models among these that have yet to be downloaded."""
    return [PINNED[name] for name in dict.fromkeys(names) if name in PINNED and not _on_disk(PINNED[name])]


def fetch(model: Pinned) -> Path:
    """Download the pinned revision. A mirror may serve only the newest, which will do if it has the same weights."""
    from huggingface_hub.utils import enable_progress_bars

    structlog.get_logger().info("downloading a model", model=model.name, megabytes=model.megabytes)
    if sys.stderr.isatty():
        enable_progress_bars()
    try:
        try:
            folder = _download(model, model.revision, local_only=False)
        except Exception:
            folder = _download(model, "main", local_only=False)
    except Exception as error:
        raise not_fetched(model.name, error) from error
    if not _has_weights(folder, model):
        raise ModelError(
            f"The download of {model.name} has other weights than this version of Custodian was made for. Fetch "
            f"revision {model.revision} into a folder, and name that folder in config.toml."
        )
    return folder


def not_fetched(name: str, error: Exception) -> ModelError:
    return ModelError(
        f"The model {name} is not on this machine and could not be fetched ({type(error).__name__}: "
        f"{str(error).strip()[:200]}). Connect once to huggingface.co, or copy the model to a folder and "
        "name that folder in config.toml."
    )


def _not_fitting(name: str, wanted: Pinned) -> str:
    return (
        f"Custodian's adapter was not trained for the model {name}: its weights are not those of {wanted.name}. "
        f"Remove that name from config.toml, or name a folder that holds a copy of revision {wanted.revision}."
    )


def _on_disk(model: Pinned) -> Path | None:
    for revision in (model.revision, "main"):
        try:
            folder = _download(model, revision, local_only=True)
        except OSError:
            continue
        if _has_weights(folder, model):
            return folder
    return None


def _download(model: Pinned, revision: str, *, local_only: bool) -> Path:
    from huggingface_hub import hf_hub_download

    paths = [hf_hub_download(model.name, file, revision=revision, local_files_only=local_only) for file in model.files]
    return Path(paths[-1]).parent


def _has_weights(folder: Path, model: Pinned) -> bool:
    file = (folder / WEIGHTS).resolve()
    # The hub's cache names each file by its digest, which spares reading it at every start.
    return file.is_file() and (file.name == model.digest or _digest(file, file.stat().st_mtime_ns) == model.digest)


@cache
def _digest(path: Path, _changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
