"""`init`'s question about who the owner is."""

import sys

import typer

from custodian.config.home import Home
from custodian.config.settings import load_settings, save_settings


def ask_who_owns(home: Home) -> None:
    """Ask for the owner's names, if someone is there to answer. After an empty answer, they are read from USER.md."""
    if load_settings(home).owner_name or not (sys.stdin.isatty() and sys.stdout.isatty()):
        return
    if name := _ask("Your name, so that facts about you are told from facts about others (Enter skips)"):
        others = _ask("Other names that your agents call you, with commas between them (Enter skips)")
        save_settings(home, owner_name=name, owner_aliases=list(filter(None, map(str.strip, others.split(",")))))


def _ask(question: str) -> str:
    return " ".join(typer.prompt(question, default="", show_default=False).split())
