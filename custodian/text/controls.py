"""Stored text on its way to a terminal."""

import re


def strip_controls(text: str) -> str:
    """Replace the characters that could steer a terminal. Line breaks and tabs stay."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", "\ufffd", text)
