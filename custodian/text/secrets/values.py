"""Where a value ends, and whether it can be a secret of the sort that its label names."""

import re
from enum import Enum, auto

from custodian.text.secrets.shapes import MASK, PLACEHOLDER, Span
from custodian.text.secrets.words import DESCRIBES_A_SECRET


class Label(Enum):
    PASSWORD = auto()  # A person chose it, so any word can be one.
    TOKEN = auto()  # A machine made it, so it looks random.
    CODE = auto()  # It is made of digits.
    LOGIN = auto()  # It is a user's name and then a password.
    WEAK = auto()  # A label such as "key" is mostly about something else.


_QUOTED = re.compile(
    r"""(?P<escape>\\{1,7})"(?P<escaped>[^\n]{1,4096}?)(?<!\\)(?P=escape)\""""
    r"""|"(?P<double>(?:[^"\\\n]|\\.){1,4096}+)"(?!\w)"""
    r"|'(?P<single>[^'\n]{1,4096}+)'|`(?P<tick>[^`\n]{1,4096}+)`|[“„«‘「](?P<curly>[^”“»’」\n]{1,256}+)[”“»’」]"
    r"|\*\*(?P<bold>[^*\s]{1,256}+)\*\*"
    r'|(?<=[:=] )"(?P<cut_off>[^"\n]{1,4096}+)\Z'
)
_BARE = re.compile(r"""(?:\\{0,7}["'`])?(?P<value>(?:[^\s"`\\，。、]|\\(?![nrt"\\])|\\\\(?![n"\\]))++)""")
# A bare value also ends at the next parameter of a URL or connection string, or at a closing tag.
_NEXT_PARAMETER = re.compile(r"[&;,][\w ]{1,32}=|</")
_MORE_WORDS = re.compile(r"(?: [a-z]{2,12}){2,23}(?=[.,;]|[ \t]*(?:$|[\r\n\"\\]))")
_CLAUSE_ENDS = re.compile(r"[.,;!)]|[ \t]*(?:$|[\r\n\"\\(#])| (?:and|but|for|on|until|since|now|as|so|if|[-–—]) ")
_NOT_A_VALUE = re.compile(
    r"(?:~|\.\.?)?/[\w.~-]+(?:/[\w.~-]*)*$|[A-Za-z]:\\|[a-z][a-z0-9+]*://|[A-Z]+(?:_[A-Z]+\d{0,2})+$|\.[a-z.]+$"
    r"|[\w./-]+\.(?:txt|json|ya?ml|toml|env|pem|key|pub|kdbx|gpg|conf|cfg|ini|md|py|js|ts|sh)$|[a-z_-]+(?:/[a-z_-]+)+$"
    r"|[A-Za-z_.]+[(\[](?:$|[\"')])|(?:os|process|self|settings|config|env|args|secrets|var)\.[\w.]+|[{\[(|>]+$"
    r"|[a-z_]+(?:\.[a-z_]+)+\((?:\w{0,32}$|b?[\"'])"
    r"|\d{4}-\d\d(?:-\d\d(?:T[\d:.+Z-]+)?)?$|\d\d?[:/.]\d\d(?:[:/.]\d+)?$|\d{1,3}\+?(?:st|nd|rd|th|[smhdk])?$"
    r"|\d{1,4}-?(?i:bit|char|digit|byte|day|hour|min|word)\w*$|(?i:sha|aes|rsa|hs|rs|es|ed|base|argon|pbkdf|md|wpa)-?\d+"
    r"(?:i?d|-[A-Za-z]+)?$|--?[a-z]|[\w.+-]+@[a-z0-9-]+(?:\.[a-z]{2,})+$|SHA256:|ssh-\w+$"
)
# The label goes on, or its emphasis ends: "**Token usage:** low", "**Password policy** is strict".
_IS_A_LABEL = re.compile(r"[A-Za-z][a-z-]*(?::[*_]{1,3}|(?:\*\*|__)[:.,]?)")
# A language model's special tokens, and names such as color.primary.500 or end_of_turn.
_MARKER = re.compile(r"<[|｜][^<>]{1,40}[|｜]>|</?\w{1,20}>|\[/?[A-Z_]{2,20}\]?")
_NAME_IN_CODE = re.compile(r"[$@{]?[a-z]{2,15}(?:[._][a-z]{2,15})+(?:[._-]\d{1,3})?")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$", re.IGNORECASE)
_MIXED = re.compile(r"\d|[!#$%&*+=?@^_~]|[a-z][A-Z]")
_LONG_RUN = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16}")
_DIGITS = re.compile(r"\d{3,12}(?:[ -]\d{3,6}){0,5}(?![\w-]|\.\d)")
_USER_THEN_PASSWORD = re.compile(r"[\w.@-]{1,64}(?: / |/(?![\w.-]*/)| and |:)(?=[^\s/])")
UNLIKE_A_NAME = re.compile(r"[A-Za-z]\d|\d[A-Za-z]|\d{3}|[!#$%&*+?^].")
# Shorter values after "token" or "secret" are counts and names; shorter passwords exist, but not below four.
MIN_TOKEN = 8
_MIN_PASSWORD = 4
# Only the start of a value is examined, so that a huge one costs no more than its length.
EXAMINED = 256


def value_at(kind: Label, text: str, start: int, *, literal: bool, introduced: bool) -> tuple[Span, bool]:
    if kind is Label.LOGIN:
        if user := _USER_THEN_PASSWORD.match(text, start):
            return value_at(Label.PASSWORD, text, user.end(), literal=False, introduced=False)
        kind = Label.WEAK
    if quoted := _QUOTED.match(text, start):
        span = quoted.span(quoted.lastindex or 0)
        value = text[span[0] : span[1]][:EXAMINED]
        # In raw JSON a quote after a label may be the end of the string that holds the label.
        if value.lstrip()[:1] in (",", "}", "]", ":"):
            return span, False
        return span, can_be_secret(kind, value, literal=literal or introduced or value.isalnum())
    digits = _DIGITS.match(text, start) if kind in (Label.CODE, Label.PASSWORD) else None
    if digits and len(digits[0]) >= _MIN_PASSWORD and _CLAUSE_ENDS.match(text, digits.end()):
        return digits.span(), True
    if not (bare := _BARE.match(text, start)):
        return (start, start), False
    start, end = bare.span("value")
    if parameter := _NEXT_PARAMETER.search(text, start, end):
        end = parameter.start()
    if text.startswith(MASK, start):
        return (start, start + len(MASK)), False
    if not literal and _IS_A_LABEL.fullmatch(text, start, end):
        return (start, end), False
    end = start + len(text[start:end].rstrip(".,;:)]}'"))
    value = text[start:end][:EXAMINED]
    if can_be_secret(kind, value, literal=literal):
        return (start, end), True
    if kind is Label.PASSWORD and introduced:
        return _plain_words(text, start, end)
    return (start, end), False


def can_be_secret(kind: Label, value: str, *, literal: bool) -> bool:
    """Return whether a value could be a secret of this sort.

    With `literal`, the syntax says that this is the value itself, and not the rest of a sentence.
    """
    if not value or PLACEHOLDER.match(value):
        return False
    if kind is Label.PASSWORD and literal and value.isdigit():
        return len(value) >= _MIN_PASSWORD
    if _NOT_A_VALUE.match(value) or value.lower() in DESCRIBES_A_SECRET:
        return False
    if kind is Label.PASSWORD:
        mixed = _MIXED.search(value.rstrip("!?")) or value.count("-") > 2
        return literal or (len(value) >= _MIN_PASSWORD and bool(mixed))
    if kind is Label.CODE:
        return len(value) >= _MIN_PASSWORD and value.replace("-", "").isalnum() and bool(_DIGITS.search(value))
    if " " in value or _MARKER.fullmatch(value) or (not literal and _NAME_IN_CODE.fullmatch(value)):
        return False
    if kind is Label.WEAK:
        return bool(_LONG_RUN.search(value)) and not _UUID.match(value)
    if len(value) < MIN_TOKEN or (value.isdigit() and len(value) < 2 * MIN_TOKEN):
        return False
    return literal or bool(_MIXED.search(value.rstrip("!?")))


def _plain_words(text: str, start: int, end: int) -> tuple[Span, bool]:
    """Read a password of ordinary letters: one word, or a phrase that ends the clause and does not
    describe a password.
    """
    word = text[start:end].rstrip("!?")
    end = start + len(word)
    if len(word) < _MIN_PASSWORD or not word.replace("-", "").isalpha() or _describes(word):
        return (start, end), False
    if _CLAUSE_ENDS.match(text, end):
        return (start, end), True
    more = _MORE_WORDS.match(text, end)
    if more and sum(map(_describes, more[0].split())) * 4 < len(more[0].split()):
        return (start, more.end()), True
    return (start, end), False


def _describes(word: str) -> bool:
    last = word.lower().rpartition("-")[2]
    return last in DESCRIBES_A_SECRET or last.endswith(("ed", "ly", "ible", "able", "ive", "ory", "ous", "less"))
