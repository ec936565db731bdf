"""A password that has no label, and is known by the user's name that it is written with."""

import re
from collections.abc import Iterator

from custodian.text.secrets.shapes import PLACEHOLDER, Span
from custodian.text.secrets.values import MIN_TOKEN, UNLIKE_A_NAME, Label, value_at

_STARTS = r"(?:(?<![\w./:@\\-])|(?<=\\n))"
_USER = r"[a-z][\w.-]{0,40}+"
# "admin / PW", and "sign in as ana / PW".
_BEFORE_A_SLASH = re.compile(
    rf"(?:{_STARTS}(?:admin(?:istrator)?|root|guest|postgres|ubuntu|pi|sa)"
    r"|(?:log|sign)(?:ged|ed)?[ -]?(?:in|on) (?:as|with) "
    rf"`?[\w.@-]{{1,64}}+)[`*]{{0,2}} / "
)
_DEVICE_OR_SIZE = re.compile(r"(?:nvme|mmcblk|sd[a-z]|\d+(?:\.\d+)?[kmgt]i?b?$)")
# Each has a cue that is quick to look for, and a pattern whose group is the password.
_IN_SYNTAX = [
    (re.compile(cue), re.compile(pattern))
    for cue, pattern in (
        ("chpasswd", rf"{_STARTS}{_USER}:([^\s\"'\\]{{1,256}}+)(?:\\{{1,2}}n)?\\*[\"']? ?\| ?(?:sudo )?chpasswd"),
        ("chpasswd", rf"chpasswd ?<<(?:< ?\\*[\"']?|-?\S{{1,16}}?(?:\n|\\n)){_USER}:([^\s\"'\\]{{1,256}})"),
        ("passwd --stdin", r"echo (?:-n )?\\*[\"']?([^\s\"'\\]{1,256}+)\\*[\"']? ?\| ?(?:sudo )?passwd --stdin"),
        # A line of .pgpass: host, port, database, user and password. An IPv6 address has only hexadecimal parts.
        (
            r":(?:\d{4,5}|\*):",
            rf"{_STARTS}(?![0-9a-f:]{{12}})(?:[\w.-]{{1,128}}+(?<!\.py)(?<!\.js)(?<!\.log)|\*):(?:\d{{4,5}}|\*)"
            rf"(?::(?:{_USER}|\*)){{2}}:((?:[^\s\"'`\\:]|\\{{1,2}}:){{1,256}}+)(?!:)",
        ),
        # Oracle's user/password@database. Packages are written alike, so the program or the database must be named.
        (
            "sql|pdp |rman |oracle:",
            r"(?:\b(?:sqlplus|sqlcl|sqlldr|expdp|impdp|rman target)(?: -\w{1,8}){0,3} (?:userid=)?\\*[\"']?"
            r"|oracle:(?:thin|oci):)"
            rf"{_USER}/([^\s@\"'\\]{{1,128}})",
        ),
        (
            "@",
            rf"{_STARTS}{_USER}/([^\s@/\"'\\]{{1,128}}+)"
            rf"@(?://|[\w.-]{{1,128}}:152\d|[\w.-]{{0,32}}?(?:orcl|oracle|pdb|db\d*\b)|xe\b)",
        ),
    )
]


def find(text: str, lower: str) -> Iterator[Span]:
    """Yield the places of the passwords in logins. `lower` is the text with its ASCII letters in lower case."""
    for cue, pattern in _IN_SYNTAX:
        if cue.search(lower):
            spans = (found.span(1) for found in pattern.finditer(lower))
            yield from (span for span in spans if not PLACEHOLDER.match(text[slice(*span)]))
    for user in _BEFORE_A_SLASH.finditer(lower) if " / " in lower else ():
        span, is_secret = value_at(Label.PASSWORD, text, user.end(), literal=False, introduced=False)
        is_unlike_a_name = span[1] - span[0] >= MIN_TOKEN - 1 and UNLIKE_A_NAME.search(text, *span)
        if is_secret and is_unlike_a_name and not _DEVICE_OR_SIZE.match(lower, *span):
            yield span
