"""Secrets known by their shape or by the syntax around them: vendor keys, key blocks, URLs, headers and commands."""

import re
from collections.abc import Iterator

MASK = "[secret]"
Span = tuple[int, int]

# A placeholder stands for a secret without being one: $NAME, ${NAME}, $(command), {{ name }}, <name>, %NAME%, ****.
PLACEHOLDER = re.compile(
    r"\[secret\]\W*$|\[(?i:redacted|hidden|masked|removed)\]|\$[A-Z_][A-Z0-9_]*$|\$[a-z_]+$|\$[{(]|\$env:|\{\{|\{\w*\}$"
    r"|<[\w -]+>?$|%\w+%$|%s$|[*xX.•…_-]+$|(?i:your[_-]|(?:none|null|nil|true|false|undefined|redacted)$)"
)

_BODY = r"[A-Za-z0-9_-]"
# Soon after its prefix a key has a longer run of letters and digits than the words of a name have.
_RANDOM = rf"(?={_BODY}{{0,40}}[A-Za-z0-9]{{16}}){_BODY}+"
_VENDOR_KEYS = {
    "sk-": rf"sk-(?:(?:proj|ant|or|svcacct|admin|live|test)-{_BODY}{{12,}}|{_RANDOM})",
    "k_live_": r"k_live_\w{10,}",
    "k_test_": r"k_test_\w{10,}",
    "whsec_": r"whsec_[\w+/=]{16,}",
    "gh": r"gh[pousr]_[A-Za-z0-9]{16,}",
    "github_pat_": r"github_pat_\w{20,}",
    "gl": rf"gl(?:pat|rt|dt|ptt|cbt|soat)-{_BODY}{{16,}}(?:\.\w+)*|gl(?:sa|c)_[\w+/=]{{24,}}",
    "xox": rf"xox[a-z](?:\.xox[a-z])?-{_BODY}{{10,}}",
    "xapp-": rf"xapp-\d-{_BODY}{{10,}}",
    "AKIA": r"AKIA[A-Z0-9]{16,}",
    "ASIA": r"ASIA[A-Z0-9]{16}\b",
    "AIza": rf"AIza{_BODY}{{30,}}",
    "ya29.": r"ya29\.[\w.-]{20,}",
    "GOCSPX-": rf"GOCSPX-{_BODY}{{20,}}",
    "eyJ": rf"eyJ{_BODY}{{8,}}+(?:(?:\.{_BODY}*+){{1,3}}\.{_BODY}+|\.eyJ{_BODY}*)?",
    "SG.": rf"SG\.{_BODY}{{16,64}}\.{_BODY}{{16,}}",
    "hv": rf"hv[sbr]\.{_BODY}{{20,}}",
    "pypi-": rf"pypi-AgE{_BODY}{{20,}}",
    "tskey-": rf"tskey-{_BODY}{{16,}}",
    "AGE-SECRET-KEY-": r"AGE-SECRET-KEY-[A-Z0-9]{20,}",
    "PMAK-": rf"PMAK-{_BODY}{{24,}}",
    "ATATT": r"ATATT[\w=-]{24,}",
    "custodian_": r"custodian_[\w.-]{1,64}?_[0-9a-f]{56,}",
    "dapi": r"dapi[0-9a-f]{32}",
    **{
        prefix: re.escape(prefix) + _RANDOM
        for prefix in (
            *("hf_", "npm_", "gsk_", "xai-", "pplx-", "r8_", "nvapi-", "dop_v1_", "doo_v1_", "shpat_", "shpss_"),
            *("lin_api_", "ntn_", "secret_", "dckr_pat_", "sbp_", "sb_secret_", "sq0atp-", "sq0csp-", "xkeysib-"),
            *("tvly-", "lsv2_", "pcsk_", "figd_", "sntrys_", "rubygems_", "nfp_", "dp.st.", "dp.pt.", "sk_"),
        )
    },
}
# Each pattern starts with its literal, which lets the engine skip ahead instead of trying every position.
_VENDOR_PATTERNS = [(cue, re.compile(pattern, re.ASCII)) for cue, pattern in _VENDOR_KEYS.items()]
_INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])(?<!%[0-9A-F]{2})")

_BREAK = r"(?:\s|\\{1,4}[nrt])"
_KEY_HEADER = re.compile(r"-----? ?BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)? ?-----?")
_KEY_FOOTER = re.compile(r"-----? ?END [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)? ?-----?")
# A key whose end is missing: header fields, long lines of base64, then perhaps one short line.
_KEY_LINES = re.compile(
    rf"(?:(?:{_BREAK}|[>\",]){{0,40}}+(?:[A-Za-z0-9+/=]{{16,}}+|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+))*+"
    r"(?:(?:\r?\n|\\{1,4}n)[A-Za-z0-9+/=]{1,15}+(?![ ,.]))?"
)
# The same, read backwards, for a key whose start is missing.
_KEY_LINES_REVERSED = re.compile(
    r"(?:\s|[nr]\\)*+[A-Za-z0-9+/=]*(?:(?:\s|[nr]\\{1,4})+[A-Za-z0-9+/=]{16,}(?!\\))++|\s*+[A-Za-z0-9+/=]{16,}"
)
# An RSA key of 16,384 bits is about 12,600 characters; PGP blocks with subkeys are longer.
_MAX_KEY_LENGTH = 32_768

_ARGUMENT = r"""(?:\\*"(?P<double>[^"\n]{1,256}?)\\*"|'(?P<single>[^'\n]{1,256})'|(?P<bare>[^\s"'`\\]+))"""
_QUOTE = r"\\*[\"']?"
_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,200}?"
# These are matched against the lower-case copy. The group that took part is the secret.
_IN_SYNTAX = [
    (cue, re.compile(pattern))
    for cue, pattern in (
        ("://", r"://[^\s:/\"]{0,128}+:(?!\d{1,5}[/?#])((?:[^\s\"/?]|/(?!/)|\?(?!\w+=)){1,256})@"),
        ("://", r"://((?=[a-z_-]{0,64}\d)[\w-]{20,256}+)(?::x-oauth-basic|:)?@"),
        ("@tcp(", r":([^\s:\"]{1,128}?)@tcp\("),
        ("hooks.slack.com/", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/-]{16,})"),
        ("/api/webhooks/", r"/api/webhooks/\d+/([\w-]{16,})"),
        (":aa", r":(?<=\d{8}:)(aa[\w-]{30,})"),
        ("sig", r"sig(?:(?<=[?&]sig)|nature(?<=[?&-]signature))=([\w%+/=-]{16,})"),
        ("key=", r"key=(?<=[?&]key=)([\w%-]{16,})"),
        (
            "authorization",
            rf"authorization{_QUOTE}\]? ?[:=,] ?{_QUOTE}(?:basic|bearer|token|bot) ([\w.~+/=:-]{{8,}})",
        ),
        ("bearer ", r"bearer ((?=[a-z._~+/-]{0,64}\d)[\w.~+/-]{11,}[\w=]=*)"),
        ("cookie", r"cookie\\*[\"']?: ?\\*[\"']?([\w.-]{1,64}=[^\s;\"'\\]{8,}(?:; ?[\w.-]{1,64}=[^\s;\"'\\]+)*)"),
        ("curl ", rf"curl(?= ){_SAME_COMMAND} (?:-u ?|--(?:proxy-)?user[ =])\\*[\"']?[^\s:]{{0,64}}:([^\s\"'\\]+)"),
        ("mysql", rf"mysql(?:dump|admin)?(?= ){_SAME_COMMAND} -p{_ARGUMENT}"),
        ("mariadb", rf"mariadb(?:-dump)?(?= ){_SAME_COMMAND} -p{_ARGUMENT}"),
        ("sshpass", rf"sshpass -p ?{_ARGUMENT}"),
        ("redis-cli", rf"redis-cli(?= ){_SAME_COMMAND} -a {_ARGUMENT}"),
        ("mongo", rf"mongo(?:sh|dump|restore)?(?= -){_SAME_COMMAND} -p {_ARGUMENT}"),
        (" login -", rf" login(?= -){_SAME_COMMAND} -p {_ARGUMENT}"),
        ("htpasswd -", rf"htpasswd -[a-z]{{0,4}}b[a-z]{{0,4}} \S{{1,256}} \S{{1,64}} {_ARGUMENT}"),
        ("echo ", rf"echo (?:-n )?{_ARGUMENT} ?\| ?(?:sudo -s|{_SAME_COMMAND}--password-stdin)"),
        ("smbclient", rf"smbclient(?= ){_SAME_COMMAND} -u [^\s%]{{1,64}}%{_ARGUMENT}"),
        ("auth=(", rf"auth=\({_QUOTE}[^,\n]{{1,64}}, ?\\*[\"']([^\"'\\\n]{{1,256}})"),
        ("identified ", r"identified (?:with \w{1,40} )?by \\*[\"']([^\"'\n\\]{1,256})"),
        ("private-lines:", rf"private-lines: \d+{_BREAK}+((?:[a-z0-9+/=]{{16,}}+{_BREAK}*+)+)"),
    )
]


def find(text: str, lower: str) -> Iterator[Span]:
    """Yield the places of the secrets. `lower` is the text with its ASCII letters in lower case."""
    yield from _vendor_keys(text)
    if "PRIVATE KEY" in text:
        yield from _key_blocks(text)
    for cue, pattern in _IN_SYNTAX:
        if cue in lower:
            for match in pattern.finditer(lower):
                start, end = match.span(match.lastindex or 0)
                if not PLACEHOLDER.match(text[start:end]):
                    yield start, end


def _vendor_keys(text: str) -> Iterator[Span]:
    for cue, pattern in _VENDOR_PATTERNS:
        if cue not in text:
            continue
        for match in pattern.finditer(text):
            # Stripe's sk_ and rk_ are secret, its pk_ is public.
            start = match.start() - cue.startswith("k_")
            if cue.startswith("k_") and text[start : start + 1] not in ("s", "r"):
                continue
            if cue == "eyJ" and "." not in match[0]:
                continue
            if not _INSIDE_A_WORD.match(text, start):
                yield start, match.end()


def _key_blocks(text: str) -> Iterator[Span]:
    """Yield each key from its header to its footer or, where one of the two is missing, as far as the
    key's lines go.
    """
    marks = sorted([*_KEY_HEADER.finditer(text), *_KEY_FOOTER.finditer(text)], key=re.Match.start)
    done = 0
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        if mark.start() < done:
            continue
        if mark.re is _KEY_FOOTER:
            before = text[max(done, mark.start() - _MAX_KEY_LENGTH) : mark.start()]
            if lines := _KEY_LINES_REVERSED.match(before[::-1]):
                yield mark.start() - lines.end(), mark.end()
            done = mark.end()
        elif following and following.re is _KEY_FOOTER and following.start() - mark.end() < _MAX_KEY_LENGTH:
            done = following.end()
            yield mark.start(), done
        else:
            lines = _KEY_LINES.match(text, mark.end())
            done = lines.end() if lines else mark.end()
            if done > mark.end():
                yield mark.start(), done
