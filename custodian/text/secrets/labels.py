"""Secrets known by their label: `DB_PASSWORD=...`, `"token": "..."`, `--password ...`, "the password is ..."."""

import re
from collections.abc import Iterator
from itertools import islice

from custodian.text.secrets.shapes import MASK, Span
from custodian.text.secrets.values import EXAMINED, MIN_TOKEN, UNLIKE_A_NAME, Label, can_be_secret, value_at
from custodian.text.secrets.words import (
    NAMES_A_SECRET_KEY,
    NAMES_NO_SECRET,
    OF_A_CIRCUIT,
    TOKENS_OF_TEXT,
)

_CUES = {
    Label.PASSWORD: (
        *("password", "passwd", "passphrase", "pass phrase", "passcode", "seed phrase", "recovery phrase", "psk"),
        *("requirepass", "wifi code", "wi-fi code"),
        *("passwort", "kennwort", "mot de passe", "contraseña", "wachtwoord", "senha", "lösenord", "hasło"),
        *("пароль", "Пароль", "密码", "密碼", "パスワード", "비밀번호"),
    ),
    Label.TOKEN: ("token", "secret", "2fa seed", "totp seed", "recovery code", "backup code", "密钥"),
    Label.CODE: ("pin", "cvv"),
    Label.WEAK: ("key", "pass", "pwd", "pw", "auth"),
    Label.LOGIN: ("login", "credential", "creds"),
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
# "The commit that fixed the token is ..." and "the password hash is ..." say nothing of the secret's value.
_OTHER_SUBJECT = re.compile(r"\b(?:id|commit|hash|digest|checksum|name|path|port|host)s? (?:of|for|that|which)\b")
_OTHER_THING = re.compile(r"\b(?:commit|revision|sha|hash|id|bug|fix) $")
_OF_COMMITS = re.compile(r"\b(?:commit|revision|revert|rolled back|cherry-pick)[^.\n]*$")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_ATTRIBUTE = re.compile(
    r"(?:'s)? (?:id|name|hash|hint|length|policy|manager|file|field|page|prompt|login|limit|budget|count|lifetime"
    r"|bucket|endpoint|service|server|store|usage|refresh|rotation|expir\w+|belongs|lives)\b"
)
# {"name": "API_TOKEN", "value": "..."}, <add key="ApiKey" value="..."/>, <key>Password</key><string>...</string>
_QUOTE, _SPACE = r"\\{0,7}[\"']", r"(?:[\s,]|\\{1,4}[nrt]){0,64}"
_IS = rf"(?:{_QUOTE})? ?[:=] ?"
_IN_A_NAME_FIELD = re.compile(rf"(?:name|key|id|type|label)(?:{_IS}(?:{_QUOTE})?|>)[\w ./:-]*$")
_FIELD_NAME_ENDS = re.compile(rf"{_NAME_TAIL}(?:{_QUOTE}|</\w{{1,16}}>|(?=[,\r\n]|\\n))")
_OTHER_FIELDS = (
    rf"(?:{_SPACE}(?:{_QUOTE})?(?!\w*(?:name|key)\b)\w{{1,32}}{_IS}{_QUOTE}[^\"'\\]{{0,80}}{_QUOTE}){{0,3}}?"
)
_VALUE_FIELD_AFTER = re.compile(
    rf"(?P<opening>{_OTHER_FIELDS}(?:{_SPACE}(?:{_QUOTE})?\w{{0,12}}value{_IS}|>?{_SPACE}<(?:value|string)>|>(?=[^<\s]+</)))"
)
_VALUE_FIELD_BEFORE = re.compile(rf"(?P<opening>value{_IS}){_QUOTE}[^\"'\\]+{_QUOTE}{_SPACE}(?:{_QUOTE})?\w{{0,12}}$")
_USER_FIELD = re.compile(r"user(?:name)?[:= ]")
_CHANGES = re.compile("chang|set|updat|rotat")
# The value first: "use plum77 as the password", "plum77 is the admin password".
_VALUE_BEFORE = re.compile(
    r"""(?<![^\s"])['`]?([^\s"`]{4,128}?)(?:\\*["'`])? (?:is|as) (?:the|my|our|your)(?: [\w'-]+){0,3} $"""
)
_ENDS_THE_LABEL = re.compile(r"[.,;!\"\\]|\s*$|\s(?:for|of|on|to|and|when)\b")
_NEXT_WORD = re.compile(r",?[ \t]{1,4}\(?")
_CHANGED_TO = re.compile(r"[\"'`”’]?,? (?:to|->|→|(?:and|but) (?:is )?now(?: it is| it's)?|now it(?:'s| is)) ")


def find(text: str, lower: str) -> Iterator[Span]:
    """Yield the places of labelled secrets. `lower` is the text with its ASCII letters in lower case."""
    for cue, label, pattern in _LABELS:
        if cue not in lower:
            continue
        position = 0
        while match := pattern.search(lower, position):
            position = match.end()
            if kind := _kind_of(cue, label, text, lower, match.start()):
                spans, read_to = _values_after(kind, text, lower, match)
                if kind is Label.WEAK and cue != "key":
                    spans = [span for span in spans if not _is_commit(lower, match.start(), span)]
                yield from spans or _value_before(kind, text, lower, match)
                position = max(position, read_to)


def _is_commit(lower: str, cue: int, span: Span) -> bool:
    """Return whether a value is a commit's hash, as in "Reverted auth to ..." and "The last commit where the tests pass
    is ...".
    """
    return bool(_COMMIT.fullmatch(lower, *span) and _OF_COMMITS.search(lower, max(0, cue - 2 * _NAME_REACH), cue))


def _kind_of(cue: str, label: Label, text: str, lower: str, start: int) -> Label | None:
    """Return what this use of the cue labels, given the letters and the word before it."""
    if lower.endswith("</", 0, start):
        return None
    if label is not Label.WEAK and cue not in _SHORT_CUES and cue != "token":
        return label
    before = lower[max(0, start - _NAME_REACH) : start]
    word = _WORD_BEFORE.search(before)
    if cue == "token":
        return Label.WEAK if word and word[1] in TOKENS_OF_TEXT else label
    if cue == "pin" and not OF_A_CIRCUIT.isdisjoint(re.findall("[a-z0-9]+", before)):
        return None
    if cue == "key" and word and word[1].endswith(NAMES_A_SECRET_KEY):
        return Label.PASSWORD if word[1] in ("wifi", "fi", "wpa", "wpa2") else Label.TOKEN
    if word and word[1] in NAMES_NO_SECRET and label is Label.WEAK:
        return None
    if text.startswith("_KEY", start - 1):
        return Label.TOKEN
    in_camel_case = text[start].isupper() and text[start - 1 : start].islower()
    if before[-1:].isalpha() and not in_camel_case and not before.endswith(("\\n", "\\t")):
        return None
    is_a_field = (
        before.endswith(("_", "-"))
        or in_camel_case
        or (_USER_FIELD.search(before) and lower[start + 4 : start + 5] in ":= ")
    )
    if cue in ("pw", "pwd") or (cue == "pass" and is_a_field):
        return Label.PASSWORD
    return label


def _values_after(kind: Label, text: str, lower: str, cue: re.Match[str]) -> tuple[list[Span], int]:
    """Return the secrets that this label introduces, and how far the text was read."""
    if (name := _FIELD_NAME_ENDS.match(lower, cue.end())) and _NOT_THE_SECRET.search(name["tail"]):
        return [], 0
    if spans := _value_of_named_field(kind, text, lower, cue):
        return spans, 0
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


def _value_of_named_field(kind: Label, text: str, lower: str, cue: re.Match[str]) -> list[Span]:
    """Find a secret whose label is itself the value of a field such as "name".

    The secret is then in the field beside it.
    """
    start = max(0, cue.start() - 3 * _NAME_REACH)
    if not (ending := _FIELD_NAME_ENDS.match(lower, cue.end())):
        return []
    if not (name := _IN_A_NAME_FIELD.search(lower, start, cue.start())):
        return []
    field = _VALUE_FIELD_AFTER.match(lower, ending.end())
    field = field or _VALUE_FIELD_BEFORE.search(lower, max(0, name.start() - 2 * EXAMINED), name.start())
    if not field:
        return []
    span, is_secret = value_at(kind, text, field.end("opening"), literal=True, introduced=True)
    return [span] if is_secret else []


def _further_on(kind: Label, text: str, lower: str, start: int) -> list[Span]:
    """Find a word later in the sentence that can hardly be anything but the secret.

    This covers wordings that no pattern foresees.
    """
    if kind not in (Label.PASSWORD, Label.TOKEN) or not (rest := _REST_OF_SENTENCE.match(lower, start)):
        return []
    if not UNLIKE_A_NAME.search(text, start, rest.end() + _NAME_REACH):
        return []
    for lead in islice(_LEADS_TO_A_VALUE.finditer(lower, start, rest.end()), _MAX_LEADS):
        span, is_secret = value_at(kind, text, lead.end(), literal=False, introduced=False)
        value = text[span[0] : span[1]]
        if value == MASK:
            break
        if _OTHER_THING.search(lower, start, lead.start()) and not value.lower().strip("0123456789abcdef-"):
            continue
        if is_secret and len(value) >= MIN_TOKEN - 1 and UNLIKE_A_NAME.search(value[:EXAMINED]):
            return [span]
    return []


def _value_before(kind: Label, text: str, lower: str, cue: re.Match[str]) -> list[Span]:
    if kind not in (Label.PASSWORD, Label.TOKEN) or not _ENDS_THE_LABEL.match(lower, cue.end()):
        return []
    reach = lower[max(0, cue.start() - 2 * _NAME_REACH) : cue.start()]
    if " is " not in reach and " as " not in reach:
        return []
    value = _VALUE_BEFORE.search(lower, max(0, cue.start() - EXAMINED), cue.start())
    return [value.span(1)] if value and can_be_secret(kind, text[slice(*value.span(1))], literal=False) else []


def _read(kind: Label, text: str, start: int, *, literal: bool, introduced: bool) -> tuple[list[Span], int]:
    """Return the value at `start` if it is a secret, with the second one of "from OLD to NEW"."""
    span, is_secret = value_at(kind, text, start, literal=literal, introduced=introduced)
    spans = [span] if is_secret else []
    if (is_secret or text.startswith(MASK, span[0])) and (changed := _CHANGED_TO.match(text, span[1])):
        second, is_secret = value_at(kind, text, changed.end(), literal=False, introduced=False)
        spans += [second] if is_secret else []
    # A long value is not read again for each cue inside it.
    return spans, span[1] if spans or span[1] - span[0] > EXAMINED else 0
