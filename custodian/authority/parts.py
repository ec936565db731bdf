"""An action as its parts: each command of a shell script, or each clause of a sentence."""

import re
from functools import lru_cache

from custodian.authority.shell.programs import KNOWN
from custodian.authority.shell.reading import PROGRAMS, read_script
from custodian.authority.words import RISKY, Act, Part, read_prose, things_in

# Nobody writes these in a sentence.
_SURELY_SHELL = re.compile(
    r"&&|\|\||\$\(|<<-? ?['\"\\]?\w|[;\n]\s{0,80}(?:then|do)\s[^\0]{0,2000}?[;\n]\s*(?:fi|done)\b"
)
_PERHAPS_SHELL = re.compile(
    r"^(?:[.~]?/\S|\w+=\S|[\w-]+\.(?:sh|py)\b|[({\[!>$\\]|\w+ ?\(\)|['\"][\w./-]+['\"])"
    r"|\|| --?[a-zA-Z]|> ?[\w~/.-]{0,200}[./]\w"
)
# These are programs whose names also begin ordinary sentences.
_ALSO_ENGLISH = frozenset(
    """make go find just service kill reboot shutdown halt export sort cut touch patch file time watch truncate shred
    head date more less fly command set read test type free exit paste column black parallel""".split()
)
# These begin a sentence far more often than a command, so they need another sign.
_MOSTLY_ENGLISH = frozenset("set read test type free exit paste column black parallel".split())
_ENGLISH = re.compile(r"(?i) (?:the|an?|my|our|your|this|that|to|ahead|live|all) ")
_CLAUSE_BREAK = re.compile(
    r"(?i)[;\n]|&&|\|+|\. |,? (?:and then|then|and|after|before|but|so that|to(?= \w+ (?:the|it|my)))\s|, "
)
_COMMENTS_ABOVE = re.compile(r"\A(?:\s*#[^\n]*\n)+")


@lru_cache(maxsize=4)
def parts_of(action: str) -> tuple[Part, ...]:
    """Return the parts of an action. There is at least one, and none is repeated."""
    action = _COMMENTS_ABOVE.sub("", action).strip().removeprefix("$ ") or action
    if (run := re.fullmatch(r"(?is)(?:run|execute|bash):? +[`'\"]?(.+?)[`'\"]?", action)) and _is_order_to_run(run):
        action = run[1]
    if _is_shell(action):
        parts = list(read_script(action)) or [read_prose(action)]
    else:
        code = [line for line in (*re.findall(r"`([^`]+)`", action), *action.split("\n")[1:]) if _is_shell(line)]
        parts = [*_clauses(action), *(part for script in code for part in read_script(script))]
    return tuple({(part.text, part.acts, *part.things): part for part in parts}.values())


def _is_order_to_run(run: re.Match[str]) -> bool:
    return not run[0].startswith("bash ") and _is_shell(run[1])


def command_in(phrase: str) -> Part | None:
    """Return the command that a rule names, with only the words that the rule itself uses."""
    code = re.sub(r"(?i)^(?:run|use|execute|running|using) ", "", phrase.replace("`", "").strip())
    program, _, rest = code.partition(" ")
    if program in _ALSO_ENGLISH or program not in KNOWN:
        return None
    acts = frozenset().union(*(part.acts for part in read_script(code))) if rest else frozenset[Act]()
    return Part(phrase, acts - {Act.PUSH} if Act.FORCE in acts else acts, frozenset(), {
        key: word for key, word in things_in(code).items() if not (Act.FORCE in acts and word in ("force", "f"))
    })  # fmt: skip


def _is_shell(text: str) -> bool:
    first = text.split(maxsplit=1)[0] if text.strip() else ""
    is_verb = first.rstrip(":").isalpha() and bool(read_prose(first).acts or first.lower() in ("run", "execute"))
    if _SURELY_SHELL.search(text) and not (is_verb and _ENGLISH.search(text.partition("&&")[0][:200])):
        return True
    if first in _ALSO_ENGLISH and _ENGLISH.search(text.partition("\n")[0]) and not _PERHAPS_SHELL.search(text):
        return False
    if first.rstrip(";") in PROGRAMS - _MOSTLY_ENGLISH:
        return True
    # A verb with an option behind it is a program: `fetch --prune`.
    return bool(re.match(r"\S+ --?[a-zA-Z]", text) if is_verb else _PERHAPS_SHELL.search(text))


def _clauses(text: str) -> list[Part]:
    """Return each clause with a verb of its own. One that only says "it" is about what the others name."""
    clauses: list[str] = []
    for piece in filter(str.strip, _CLAUSE_BREAK.split(text)):
        if clauses and not (read_prose(piece.split()[0]).acts or read_prose(piece).acts & RISKY):
            clauses[-1] += f" and {piece}"
        else:
            clauses.append(piece)
    whole = read_prose(text)
    readings = [read_prose(clause) for clause in clauses]
    if len(readings) < 2:
        return [Part(text, r.acts, r.verbs, r.things, r.amount) for r in readings] or [whole]
    return [
        Part(r.text, r.acts, r.verbs, whole.things if _refers_back(r) else r.things, whole.amount) for r in readings
    ]


def _refers_back(clause: Part) -> bool:
    return not clause.things or bool(re.search(r"(?i)\b(?:it|them)\b", clause.text))
