"""Secrets known by their label: `DB_PASSWORD=...`, `"token": "..."`, `--password ...`, "the password is ..."."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice

from custodian.text.secrets.shapes import MASK, PLACEHOLDER, Span
from custodian.text.secrets.words import DESCRIBES_A_SECRET, NAMES_A_SECRET_KEY, NAMES_NO_SECRET


class _Label(Enum):
    PASSWORD = auto()  # chosen by a person, so any word can be one
    TOKEN = auto()  # made by a machine, so it looks random
    CODE = auto()  # digits
    LOGIN = auto()  # a user's name, then a password
    WEAK = auto()  # "key" and the like: mostly about something else


_CUES = {
    _Label.PASSWORD: (
        *("password", "passwd", "passphrase", "pass phrase", "passcode", "seed phrase", "recovery phrase", "psk"),
        *("requirepass", "wifi code", "wi-fi code"),
        *("passwort", "kennwort", "mot de passe", "contraseña", "wachtwoord", "senha", "lösenord", "hasło"),
        *("пароль", "Пароль", "密码", "密碼", "パスワード", "비밀번호"),
    ),
    _Label.TOKEN: ("token", "secret", "2fa seed", "totp seed", "recovery code", "backup code", "密钥"),
    _Label.CODE: ("pin", "cvv"),
    _Label.WEAK: ("key", "pass", "pwd", "pw", "auth"),
    _Label.LOGIN: ("login", "credential", "creds"),
}
_LABELS = [(cue, label, re.compile(re.escape(cue) + r"s?(?![a-z])")) for label in _CUES for cue in _CUES[label]]
# These end ordinary words too (spin, monkey, bypass), so they count only at the start of a word or of a name's part.
_SHORT_CUES = frozenset({"pin", "key", "pass", "pw", "auth", "psk", "senha"})
_WORD_BEFORE = re.compile(r"(?<![a-z0-9])([a-z0-9]++)[ _.-]?$")
_FLAG_BEFORE = re.compile(r"(?:^|\s)--?[a-z0-9-]*$")
# How far back the rest of a label's name is looked for.
_NAME_REACH = 32

# What follows the cue in a name: PASSWORD_PROD names a secret, PASSWORD_FILE and token_count do not.
_NAME_TAIL = r"(?P<tail>(?:[_-][a-z0-9]{1,16}){0,3})"
_NOT_THE_SECRET = re.compile(
    r"file|path|dir|url|uri|name|env|var|id$|type|count|len|limit|ttl|expir|polic|hint|prompt|stdin|command|cmd|ref"
    r"|header|endpoint|budget|size|usage|used|reset|manager|store|rotat|auth|min|max|field|method|mode|provider|format"
)
_LINE_BREAK = r"(?:\r?\n|(?:\\r)?\\n)"
# A value on a later line: after a blank one, inside a Markdown fence, or as a YAML block.
_LINES_DOWN = rf"(?:[|>][+-]?|```\w{{0,16}})?(?:{_LINE_BREAK}[ \t]{{0,32}}(?:```\w{{0,16}}(?={_LINE_BREAK}))?){{1,4}}"
_ASSIGNS = re.compile(
    _NAME_TAIL + r"(?:\\*[\"'`]|\*\*)?\]?[ \t]{0,32}(?P<sign>:=|=>|->|==?|[:：]|(?<=[a-z])>)(?:\*\*)?[ \t]{0,32}"
    rf"(?:(?P<next_line>{_LINES_DOWN})(?![\w.-]{{1,64}}[:=])|\[(?=\\*\"))?"
)
_VERB = (
    r"(?:is|are|was|were|remains|reads|becomes|became|equals|(?:will|should|must|would) be|to|as|from|now|ist|lautet"
    r"|est|es|é|è|är|это|[-–—]|(?:has been |got )?(?:changed|set|reset|updated|rotated)(?: back)? (?:to|from))"
)
_ADVERBS = r"(?:,? (?:now|still|currently|just|simply|actually|always|again|literally|jetzt|(?:re)?set to|changed to))"
_OF_WHAT = (
    r"(?:,? (?:for|of|on|to|at|in|from|that|which|we|i|you|für|de|du|del|para|do|da|van|voor|от|для)(?= )|(?= \())"
)
_SAYS = re.compile(
    rf"(?:{_OF_WHAT}(?: [^\s\"]{{0,48}}[^\s.;!?\"]){{1,9}}?| (?:value|code|number|string|here|today))??"
    rf"(?:(?:[ \t]{{1,4}}|{_LINE_BREAK}){_VERB}{_ADVERBS}{{0,2}}"
    rf"(?::?[ \t]{{0,4}}{_LINES_DOWN}|:[ \t]{{0,4}}|[ \t]{{1,4}})|: | = |'s )|\s?(?:是|为|為|は|는)[:：]?\s?"
)
# It runs on into "It is now ...", and from a field's name to the field that holds its value.
_REST_OF_SENTENCE = re.compile(
    r"(?:[^\n.!?\"\\]|\.(?=\w| it\b| the new one\b)|\\*\"(?=\w+\\*\" | is)|(?:\\*\",|\n|\\n)(?=[ \\\"]{0,16}value\b)"
    r"|\\*\"(?=value|: )){1,96}"
)
_LEADS_TO_A_VALUE = re.compile(r"(?:\b(?:is|was|been|it's|now|to)|value\\*\"?:|[,|]) ")
_MAX_LEADS = 4
_UNLIKE_A_NAME = re.compile(r"[A-Za-z]\d|\d[A-Za-z]|\d{3}|[!#$%&*+?^].")
# "The commit that fixed the token is ..." and "the password hash is ..." say nothing of the secret's value.
_OTHER_SUBJECT = re.compile(r"\b(?:id|commit|hash|digest|checksum|name|path|port|host)s? (?:of|for|that|which)\b")
_OTHER_THING = re.compile(r"\b(?:commit|revision|sha|hash|id|bug|fix) $")
_OF_COMMITS = re.compile(r"\b(?:commit|revision|revert|rolled back|cherry-pick)[^.\n]*$")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_ATTRIBUTE = re.compile(
    r"(?:'s)? (?:id|name|hash|hint|length|policy|manager|file|field|page|prompt|login|limit|budget|count|lifetime"
    r"|bucket|endpoint|service|server|store|usage|refresh|rotation|expir\w+|belongs|lives)\b"
)
_USER_FIELD = re.compile(r"user(?:name)?[:= ]")
_CHANGES = re.compile("chang|set|updat|rotat")
# The value first: "use plum77 as the password", "plum77 is the admin password".
_VALUE_BEFORE = re.compile(
    r"""(?<![^\s"])['`]?([^\s"`]{4,128}?)(?:\\*["'`])? (?:is|as) (?:the|my|our|your)(?: [\w'-]+){0,3} $"""
)
_ENDS_THE_LABEL = re.compile(r"[.,;!\"\\]|\s*$|\s(?:for|of|on|to|and|when)\b")
_USER_THEN_PASSWORD = re.compile(r"[\w.@-]{1,64}(?: / |/(?![\w.-]*/)| and |:)(?=[^\s/])")
_NEXT_WORD = re.compile(r",?[ \t]{1,4}\(?")
_CHANGED_TO = re.compile(r"[\"'`”’]?,? (?:to|->|→|(?:and|but) (?:is )?now(?: it is| it's)?|now it(?:'s| is)) ")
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
    r"|\d{4}-\d\d(?:-\d\d(?:T[\d:.+Z-]+)?)?$|\d\d?[:/.]\d\d(?:[:/.]\d+)?$|\d{1,3}\+?(?:st|nd|rd|th|[smhdk])?$"
    r"|\d{1,4}-?(?i:bit|char|digit|byte|day|hour|min|word)\w*$|(?i:sha|aes|rsa|hs|rs|es|ed|base|argon|pbkdf|md|wpa)-?\d+"
    r"(?:i?d|-[A-Za-z]+)?$|--?[a-z]|[\w.+-]+@[a-z0-9-]+(?:\.[a-z]{2,})+$|SHA256:|ssh-\w+$"
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$", re.IGNORECASE)
_MIXED = re.compile(r"\d|[!#$%&*+=?@^_~]|[a-z][A-Z]")
_LONG_RUN = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16}")
_DIGITS = re.compile(r"\d{3,12}(?:[ -]\d{3,6}){0,5}(?![\w-]|\.\d)")
# Shorter values after "token" or "secret" are counts and names; shorter passwords exist, but not below four.
_MIN_TOKEN = 8
_MIN_PASSWORD = 4
# Only the start of a value is examined, so that a huge one costs no more than its length.
_EXAMINED = 256


def find(text: str, lower: str) -> Iterator[Span]:
    """Where labelled secrets are. `lower` is the text with its ASCII letters in lower case."""
    for cue, label, pattern in _LABELS:
        if cue not in lower:
            continue
        position = 0
        while match := pattern.search(lower, position):
            position = match.end()
            if kind := _kind_of(cue, label, text, lower, match.start()):
                spans, read_to = _values_after(kind, text, lower, match)
                if kind is _Label.WEAK and cue != "key":
                    spans = [span for span in spans if not _is_commit(lower, match.start(), span)]
                yield from spans or _value_before(kind, text, lower, match)
                position = max(position, read_to)


def _is_commit(lower: str, cue: int, span: Span) -> bool:
    """As in "Reverted auth to ..." and "The last commit where the tests pass is ..."."""
    return bool(_COMMIT.fullmatch(lower, *span) and _OF_COMMITS.search(lower, max(0, cue - 2 * _NAME_REACH), cue))


def _kind_of(cue: str, label: _Label, text: str, lower: str, start: int) -> _Label | None:
    """What this use of the cue labels, given the letters and the word before it."""
    if label is not _Label.WEAK and cue not in _SHORT_CUES:
        return label
    before = lower[max(0, start - _NAME_REACH) : start]
    word = _WORD_BEFORE.search(before)
    if cue == "key" and word and word[1].endswith(NAMES_A_SECRET_KEY):
        return _Label.PASSWORD if word[1] in ("wifi", "fi", "wpa", "wpa2") else _Label.TOKEN
    if word and word[1] in NAMES_NO_SECRET and label is _Label.WEAK:
        return None
    if text.startswith("_KEY", start - 1):
        return _Label.TOKEN
    in_camel_case = text[start].isupper() and text[start - 1 : start].islower()
    if before[-1:].isalpha() and not in_camel_case and not before.endswith(("\\n", "\\t")):
        return None
    is_a_field = (
        before.endswith(("_", "-"))
        or in_camel_case
        or (_USER_FIELD.search(before) and lower[start + 4 : start + 5] in ":= ")
    )
    if cue in ("pw", "pwd") or (cue == "pass" and is_a_field):
        return _Label.PASSWORD
    return label


def _values_after(kind: _Label, text: str, lower: str, cue: re.Match[str]) -> tuple[list[Span], int]:
    """The secrets that this label introduces, and how far the text was read."""
    if assigns := _ASSIGNS.match(lower, cue.end()):
        if _NOT_THE_SECRET.search(assigns["tail"]):
            return [], 0
        # "Password: ask Mira" is a sentence, while password=word and "password": "word" are values.
        literal = assigns["sign"] not in (":", "：", "->", ">") and cue[0] != "pass"
        if assigns["next_line"]:
            return _read(kind, text, assigns.end(), literal=False, introduced=False)
        return _read(kind, text, assigns.end(), literal=literal, introduced=True)
    read_to = 0
    if next_word := _NEXT_WORD.match(lower, cue.end()):
        is_flag = bool(_FLAG_BEFORE.search(lower[max(0, cue.start() - _NAME_REACH) : cue.start()]))
        spans, read_to = _read(kind, text, next_word.end(), literal=is_flag, introduced=is_flag)
        if spans:
            return spans, read_to
    if _OTHER_SUBJECT.search(lower, max(0, cue.start() - _NAME_REACH), cue.start()):
        return [], 0
    if _ATTRIBUTE.match(lower, cue.end()):
        return [], 0
    if says := _SAYS.match(lower, cue.end()):
        # After a bare "to" comes a plain word more often as a recipient than as the new password.
        changes = _CHANGES.search(lower, max(0, cue.start() - _NAME_REACH), says.end())
        introduced = bool(changes) or not says[0].endswith((" to ", " as ", " from "))
        spans, read_to = _read(kind, text, says.end(), literal=False, introduced=introduced)
        if spans or text.startswith(MASK, says.end()):
            return spans, read_to
    return _further_on(kind, text, lower, cue.end()), 0


def _further_on(kind: _Label, text: str, lower: str, start: int) -> list[Span]:
    """For wordings that no pattern foresees: a word later in the sentence that can hardly be anything else."""
    if kind not in (_Label.PASSWORD, _Label.TOKEN) or not (rest := _REST_OF_SENTENCE.match(lower, start)):
        return []
    if not _UNLIKE_A_NAME.search(text, start, rest.end() + _NAME_REACH):
        return []
    for lead in islice(_LEADS_TO_A_VALUE.finditer(lower, start, rest.end()), _MAX_LEADS):
        span, is_secret = _value_at(kind, text, lead.end(), literal=False, introduced=False)
        value = text[span[0] : span[1]]
        if value == MASK:
            break
        if _OTHER_THING.search(lower, start, lead.start()) and not value.lower().strip("0123456789abcdef-"):
            continue
        if is_secret and len(value) >= _MIN_TOKEN - 1 and _UNLIKE_A_NAME.search(value[:_EXAMINED]):
            return [span]
    return []


def _value_before(kind: _Label, text: str, lower: str, cue: re.Match[str]) -> list[Span]:
    if kind not in (_Label.PASSWORD, _Label.TOKEN) or not _ENDS_THE_LABEL.match(lower, cue.end()):
        return []
    reach = lower[max(0, cue.start() - 2 * _NAME_REACH) : cue.start()]
    if " is " not in reach and " as " not in reach:
        return []
    value = _VALUE_BEFORE.search(lower, max(0, cue.start() - _EXAMINED), cue.start())
    return [value.span(1)] if value and _is_secret(kind, text[slice(*value.span(1))], literal=False) else []


def _read(kind: _Label, text: str, start: int, *, literal: bool, introduced: bool) -> tuple[list[Span], int]:
    """The value at `start` if it is a secret, with the second one of "from OLD to NEW"."""
    span, is_secret = _value_at(kind, text, start, literal=literal, introduced=introduced)
    spans = [span] if is_secret else []
    if (is_secret or text.startswith(MASK, span[0])) and (changed := _CHANGED_TO.match(text, span[1])):
        second, is_secret = _value_at(kind, text, changed.end(), literal=False, introduced=False)
        spans += [second] if is_secret else []
    # A long value is not read again for each cue inside it.
    return spans, span[1] if spans or span[1] - span[0] > _EXAMINED else 0


def _value_at(kind: _Label, text: str, start: int, *, literal: bool, introduced: bool) -> tuple[Span, bool]:
    if kind is _Label.LOGIN:
        if user := _USER_THEN_PASSWORD.match(text, start):
            return _value_at(_Label.PASSWORD, text, user.end(), literal=False, introduced=False)
        kind = _Label.WEAK
    if quoted := _QUOTED.match(text, start):
        span = quoted.span(quoted.lastindex or 0)
        value = text[span[0] : span[1]][:_EXAMINED]
        # In raw JSON a quote after a label may be the end of the string that holds the label.
        if value.lstrip()[:1] in (",", "}", "]", ":"):
            return span, False
        return span, _is_secret(kind, value, literal=literal or introduced or value.isalnum())
    digits = _DIGITS.match(text, start) if kind in (_Label.CODE, _Label.PASSWORD) else None
    if digits and len(digits[0]) >= _MIN_PASSWORD and _CLAUSE_ENDS.match(text, digits.end()):
        return digits.span(), True
    if not (bare := _BARE.match(text, start)):
        return (start, start), False
    start, end = bare.span("value")
    if parameter := _NEXT_PARAMETER.search(text, start, end):
        end = parameter.start()
    if text.startswith(MASK, start):
        return (start, start + len(MASK)), False
    end = start + len(text[start:end].rstrip(".,;:)]}'"))
    value = text[start:end][:_EXAMINED]
    if _is_secret(kind, value, literal=literal):
        return (start, end), True
    if kind is _Label.PASSWORD and introduced:
        return _plain_words(text, start, end)
    return (start, end), False


def _is_secret(kind: _Label, value: str, *, literal: bool) -> bool:
    """`literal`: the syntax says that this is the value itself, and not the rest of a sentence."""
    if not value or PLACEHOLDER.match(value):
        return False
    if kind is _Label.PASSWORD and literal and value.isdigit():
        return len(value) >= _MIN_PASSWORD
    if _NOT_A_VALUE.match(value) or value.lower() in DESCRIBES_A_SECRET:
        return False
    if kind is _Label.PASSWORD:
        mixed = _MIXED.search(value.rstrip("!?")) or value.count("-") > 2
        return literal or (len(value) >= _MIN_PASSWORD and bool(mixed))
    if kind is _Label.CODE:
        return len(value) >= _MIN_PASSWORD and value.replace("-", "").isalnum() and bool(_DIGITS.search(value))
    if " " in value:
        return False
    if kind is _Label.WEAK:
        return bool(_LONG_RUN.search(value)) and not _UUID.match(value)
    if len(value) < _MIN_TOKEN or (value.isdigit() and len(value) < 2 * _MIN_TOKEN):
        return False
    return literal or bool(_MIXED.search(value.rstrip("!?")))


def _plain_words(text: str, start: int, end: int) -> tuple[Span, bool]:
    """A password of ordinary letters: one word or a phrase that ends the clause and does not describe a password."""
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
