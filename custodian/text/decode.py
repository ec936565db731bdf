"""The one way in which bytes become text."""

import json


def decode(data: bytes, errors: str = "strict") -> str:
    """Read UTF-8, UTF-16 and UTF-32, with or without a byte-order mark. Any other encoding would be a guess."""
    return data.decode(json.detect_encoding(data), errors)
