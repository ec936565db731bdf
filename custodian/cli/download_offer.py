"""`init`'s account of the models that have yet to be downloaded, and its offer to fetch them at once."""

import typer

from custodian.cli.output import can_ask, say
from custodian.config.settings import Settings
from custodian.domain.errors import ModelError
from custodian.inference import downloads
from custodian.inference.models import Models, reading_base

# The 8-bit copies that are made from the default models, on a machine without a GPU.
COPIES_MEGABYTES = 500


def offer_download(settings: Settings) -> None:
    """Ask before downloading anything. With nobody there to ask, only say what the first start will fetch."""
    names = [settings.embedder, reading_base(settings), settings.reranker, settings.judge, settings.careful_judge]
    if not (missing := downloads.missing(names)):
        return
    total = sum(model.megabytes for model in missing)
    say(f"These models are downloaded from huggingface.co once, {total:,} MB in all:")
    for model in missing:
        say(f"  {model.name}  {model.megabytes} MB")
    say(f"Without a GPU, quicker copies of them take about {COPIES_MEGABYTES} MB more. Nothing else needs a network.")
    if not (can_ask() and typer.confirm("Download them now?", default=True, err=True)):
        say("The daemon downloads them when it first starts, which takes some minutes.")
        return
    try:
        for model in missing:
            downloads.fetch(model)  # The hub's client shows a bar for each file.
        say("Preparing the models, which takes a minute or two.")
        Models.configured(settings).load()
    except ModelError as error:
        say(f"{error} The home is ready, and the daemon tries again when it starts.")
