"""Refitting the judge to the owner's answers."""
