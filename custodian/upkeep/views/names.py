"""File names. Stored text gives a name only its letters and digits, so it can never form a path."""

import re
import unicodedata

DEPTH = 3
# This counts characters of up to four bytes, where a file system allows 255 bytes.
_LONGEST = 48
# These name devices on Windows, where a synced vault may end up.
_RESERVED = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")


def levels(folder: str) -> list[str]:
    return [level.strip() for level in re.split(r"[/\\]", folder) if level.strip()]


def slug(text: str) -> str:
    # An emoji leaves its variation selector behind, which is a mark that nobody can see.
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\ufe0f", "")
    kept = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in plain)
    name = "-".join(kept.split())[:_LONGEST].strip("-")
    return name if name and not _RESERVED.fullmatch(name) else f"{name}_"


def folder_path(folder: str | None) -> str:
    """Return the path of a folder's view, without its ending.

    Folders that differ only in case or punctuation share a file.
    """
    return "/".join(["facts", *([slug(level) for level in levels(folder or "")[:DEPTH]] or ["unfiled"])])
