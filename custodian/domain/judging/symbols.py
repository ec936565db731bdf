"""Capitals and symbols can be meaning: -d is not -D, > is not >>, MB is not Mb, and [ ] is not [x]."""

import re
from itertools import product

# A token is read without the quotation marks and the sentence's own punctuation around it.
_TOKEN = re.compile(r"[^\s`\"“”‘’]+")
_AROUND = re.compile(r"^[('\[]+|(?<=[\w/*)'\]])[.,;:!?)'\]]{1,4}$|[,;]$")
_OPTION = re.compile(r"-[A-Za-z]{1,6}\d*|--[A-Za-z][\w-]*")
_PATH = re.compile(
    r"(?:~|\.\.?|\$\w+)?/.*\w.*|[\w.-]+(?:/[\w.*-]+){2,}/?|[\w./*-]*\w\.[a-z]{1,4}|\.\w+|\$\w+|\w+(?:_\w+)+"
)
# Host names, mail addresses and Windows paths mean the same in any case.
_CASELESS = re.compile(r"(?i).*@.*|.*\\.*|(?:https?://)?[\w.-]+\.(?:com|org|net|io|dev|ai|js|app|de|fr|es|uk)/?")
_OPERATOR = re.compile(r"(?<![-=<>~^!&|])(?:>>|<<|[<>=!~]=|&&|\|\||[<>](?![-=])|\||[~^](?=\d))(?![-=<>&|])")
_UNIT = re.compile(r"(?<=\d) ?([kKmMGT])i?(B|b|W|Wh|Hz|A|V|Ah|Ω)(?:ps|/s)?\b")
_MARKUP = re.compile(r"\*\*|</?[a-z]{1,12}>|^\s*>+ ", re.MULTILINE)
_LONGEST_TOKEN = 200
_STATUS = re.compile(
    r"(?P<done>\[[xX]\]|[✅✔✓☑🟢])|(?P<open>\[ \]|[☐⬜])|(?P<failed>[❌✗✘⛔🔴])|(?P<partly>[🟡🟠⚠⏳🚧])|(?P<struck>~~)"
)


def differ_in_symbols(old: str, new: str) -> bool:
    """Return whether one has an option, a path, an operator or a unit where the other has one that is written
    otherwise.
    """
    before, after = _short_options(old), _short_options(new)
    return (
        bool(near_twins(old, new))
        or bool(before and after and before != after)
        or bool(_operators(old) - _operators(new) and _operators(new) - _operators(old))
        or _other_unit(old, new)
    )


def differ_in_status(old: str, new: str) -> bool:
    """Return whether the two have different status marks, or a mark is all that tells them apart."""
    before, after = ({mark.lastgroup for mark in _STATUS.finditer(text)} for text in (old, new))
    if before == after:
        return False
    return bool(before and after) or _letters(_STATUS.sub("", old)) == _letters(_STATUS.sub("", new))


def near_twins(old: str, new: str) -> set[tuple[str, str]]:
    """Return options, paths and variables, one from each, that have the same letters and digits and yet are not the
    same.
    """
    before, after = _tokens(old), _tokens(new)
    others: dict[str, str] = {_letters(token): token for token in sorted(after - before)}
    pairs = ((token, others.get(_letters(token))) for token in before - after)
    return {(one, other) for one, other in pairs if other and _are_different_code(one, other)}


def _tokens(text: str) -> set[str]:
    found = (token for token in _TOKEN.findall(_MARKUP.sub(" ", text)) if len(token) <= _LONGEST_TOKEN)
    return {_AROUND.sub("", token) for token in found}


def _letters(token: str) -> str:
    return re.sub(r"[\W_]", "", token).lower()


def _are_different_code(one: str, other: str) -> bool:
    if _OPTION.fullmatch(one) and _OPTION.fullmatch(other):
        return sorted(one) != sorted(other)
    if not all(_PATH.fullmatch(token) and not _CASELESS.fullmatch(token) for token in (one, other)):
        return False
    # A folder is written with or without its last slash, and a sentence may begin with a capital.
    one, other = one.rstrip("/"), other.rstrip("/")
    return one[1:] != other[1:] or one[:1].lower() != other[:1].lower()


def _operators(text: str) -> set[str]:
    return set(_OPERATOR.findall(_MARKUP.sub(" ", text)))


def _short_options(text: str) -> set[str]:
    """Return the single letters of a text's short options, since -rf means the same as -fr.

    A long option may be a short one spelt out, so long ones are not compared.
    """
    options = (token for token in _tokens(text) if _OPTION.fullmatch(token) and not token.startswith("--"))
    return {letter for option in options for letter in option[1:]}


def _other_unit(old: str, new: str) -> bool:
    """Return whether a unit differs only in its capitals, as bits do from bytes and milli from mega.

    A unit that is all in small letters may be either.
    """
    before, after = ({unit for unit in _UNIT.findall(text) if not "".join(unit).islower()} for text in (old, new))
    return any(
        (size.lower(), unit.lower()) == (other_size.lower(), other_unit.lower())
        and (unit != other_unit or {size, other_size} == {"m", "M"})
        for (size, unit), (other_size, other_unit) in product(before - after, after - before)
    )
