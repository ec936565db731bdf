"""What a question's wording says about the answer that it wants."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from custodian.text.dates.calendar import MONTHS, WEEKDAYS
from custodian.text.dates.periods import Period, periods_in
from custodian.text.owner import OWNER_NOUNS
from custodian.text.words import FUNCTION_MARK, keywords, words

LONGEST = 1000  # This counts characters. Of a pasted log or a long prompt, the two ends say what is wanted.
MOST_KEYWORDS = 48  # Each is a lookup in the index.
LONGEST_SPEAKER = 3  # This counts words.
OWNER_NAMES = (*OWNER_NOUNS, "human", "me")
AGENT_NAMES = ("assistant", "agent", "ai")

_SAID = r"(?:say|said|tell|told|mention(?:ed)?|ask(?:ed)?|discuss(?:ed)?|talk(?:ed)?|suggest(?:ed)?|recommend(?:ed)?)"
_CONVERSATION = re.compile(
    rf"\b(?:did|have|has|had) (?:\w+ ){{1,3}}{_SAID}\b|\b(?:i|we|you) (?:said|told|mentioned|asked|discussed|talked)\b"
    r"|\b(?:exact words|verbatim|(?:our|that|previous|earlier|last) (?:conversation|chat|discussion))\b"
)
_RUNS = re.compile(
    r"\b(?:summary|summaries|digests?|(?:did|has|have|was|were) (?:\w+ ){0,5}(?:run|ran|fail|failed|succeed|finish)"
    r"|(?:last|latest|failed) (?:\w+ ){0,3}(?:runs?|jobs?|reports?)"
    r"|(?:runs?|jobs?) (?:report|find|found|say|said))\b"
)
_NOTES = re.compile(r"\b(?:my|the|our|which|that) (?:\w+ )?(?:notes?|documents?|docs|manual|handbook)\b")
_DIRECT = re.compile(
    r"(?!(?:can|could|would|will) you\b)"
    r"(?:(?:in|on|at|to|from|for|by|with|since|until) (?=wh|how))?"
    r"(?:wh(?:at|en|ere|ich|o|ose|y)|how|is|are|was|were|do|does|did|has|have|can|will|would)\b(?:(?![.?!] ).)*"
)
_LATIN = re.compile("[A-Za-zÀ-ɏ]")
_AUXILIARY = r"(?:is|are|am|was|were|do|does|did|has|have|had|can|could|will|would|should|shall|may|must)(?:n't|'t)?"
_YES_OR_NO = re.compile(rf"{_AUXILIARY}\b")
# The first auxiliary gives the tense. With none, the verb is in the past or it is left open.
_TENSE = re.compile(rf"\b{_AUXILIARY}\b|(?<=\w)'[sr]e?\b")
_PAST_TENSE = ("was", "were", "did", "had")
_FORMERLY = re.compile(
    r"\b(?:(?<!is )(?<!are )(?<!be )used? to(?= be| have|\W*$)|did (?:\w+ ){1,4}use to|previous(?:ly)?|formerly"
    r"|originally|at first|before (?:that|the change|it changed)|before\W*$)"
)
_WHY = re.compile(r"\b(?:why|how come|what caused|(?:the|root) (?:cause|reason))\b")
_ACCOUNT = re.compile(r"^how (?:did|has|have|was|were)\b|^what (?:\w+ ){0,3}(?:happen|bec[ao]m|chang|differen)")
_HOW = re.compile(rf"^how (?:{_AUXILIARY}|to)\b")
_AMOUNT = re.compile(r"\bhow (?:many|much)\b")
_LIST = re.compile(
    r"^(?:list|name|enumerate)\b|^(?:what|which|who) are\b|\ball (?:of )?(?:the|my|our)\b"
    r"|^(?:what|which) (?:[\w-]+ ){0,2}(?!does )[\w-]+[^\Wsuia]s (?:are|were|do|does|did|have|can|should|must|will)\b"
    r"|^which (?!does )[\w-]+[^\Wsuia]s\b"
)
# This matches the words that name the thing asked for, as in "which PORT does", "the LICENCE of" and "Mara's SHOE
# SIZE".
_FOCUS = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?:which|what|how many|how much) (?!{_AUXILIARY}\b)((?:\S+ ){{1,4}}?)(?:{_AUXILIARY}|of)\b",
        r"^wh(?:at|o)(?: is| was|'s) .*?\w's ([^,?]+)",
        r"^wh(?:at|o)(?: is| was|'s) (?:the|my|our|your) ((?:\S+ ){1,3}?\S+?|\S+?)(?: (?:of|for|on|in|at|to)\b|\?|$)",
    )
]
# An answer gives a status or a time without calling it one. A release date is called that.
_NEVER_SAID = frozenset({"status", "state", "progress", "time", "day", "date", "money"})
_WHEN = re.compile(r"^\W*(?:(?:since )?when|how long|(?:[io]n )?wh(?:at|ich) (?:year|month|week|day|date|time))\b")
_LATEST = re.compile(
    r"\b(?:latest|newest|current(?:ly)?|now(?:adays)?|these days|most recent(?:ly)?"
    r"|last time|still|the last(?! \w+ of))\b"
)
_OF_THE_AGENT = re.compile(r"\b(?:did you|you (?:\w+ed|said|told|gave|wrote|made))\b")
_OF_THE_OWNER = re.compile(r"\b(?:i|my)\b")
# This matches a capital that no sentence start explains, a possessive name, or anything with a digit in it.
_SPECIFIC = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ][\w+#]+|\b[A-ZÀ-Þ]\w+(?=['’]s\b)|\b[A-Za-z]*+\d\w{2,}")
_NOT_A_NAME = {*MONTHS, *WEEKDAYS, "let", "today", "yesterday"}


class Route(StrEnum):
    TRUTH = "current truth"
    CONVERSATION = "what was said"
    NOTES = "notes"
    RUNS = "automated runs"


class Asks(StrEnum):
    """The sort of answer that is wanted."""

    WHETHER = "whether"
    HOW = "how"
    WHY = "why"
    ACCOUNT = "account"  # It asks how something went, or what became of it.
    LIST = "list"
    WHEN = "when"
    AMOUNT = "amount"
    VALUE = "value"  # It asks who, where, which or what.
    NOTHING = "nothing"  # It is an instruction, or a few words.


class About(StrEnum):
    PRESENT = "present"
    PAST = "past"
    FORMER = "former"  # It asks how things were before they changed.
    ANY_TIME = "any time"


@dataclass(frozen=True)
class Question:
    text: str
    asked_at: datetime
    keywords: list[str]
    names: list[str]  # These keywords name someone or something in particular.
    speakers: list[str]  # This is whatever in the question could be the name of a speaker.
    periods: list[Period]
    route: Route
    is_direct: bool  # The text is one question and nothing else, rather than an instruction or a few words.
    is_latin: bool
    asks: Asks
    about: About
    focus: list[str]  # These keywords name the thing asked for.
    wants_latest: bool


def read_question(asked: str, now: datetime) -> Question:
    text = " ".join((asked if len(asked) <= LONGEST else f"{asked[: LONGEST // 2]} {asked[-LONGEST // 2 :]}").split())
    lower = text.casefold().replace("’", "'")
    wanted = keywords(text)
    if len(wanted) > MOST_KEYWORDS:
        wanted = wanted[: MOST_KEYWORDS // 2] + wanted[-MOST_KEYWORDS // 2 :]
    periods = periods_in(text, now)
    is_direct, asks = bool(_DIRECT.fullmatch(lower)), _asks(lower)
    about = _about(lower, asks, periods, now)
    dated = {str(period.start.year) for period in periods}
    routes = ((_CONVERSATION, Route.CONVERSATION), (_RUNS, Route.RUNS), (_NOTES, Route.NOTES))
    return Question(
        text=text,
        asked_at=now,
        keywords=wanted,
        names=[name for name in names_in(text) if name in wanted and name not in dated],
        speakers=_possible_speakers(lower),
        # "Can I deploy today?" is about how things stand, whenever that was last noted.
        periods=[] if about is About.PRESENT else periods,
        route=next((route for pattern, route in routes if pattern.search(lower)), Route.TRUTH),
        is_direct=is_direct,
        is_latin=2 * len(_LATIN.findall(text)) >= sum(map(str.isalpha, text)),
        asks=asks,
        about=about,
        focus=_focus(lower, wanted),
        wants_latest=bool(_LATEST.search(lower)),
    )


def _asks(lower: str) -> Asks:
    if _WHEN.search(lower):
        return Asks.WHEN
    if not _DIRECT.fullmatch(lower):
        return Asks.LIST if _LIST.match(lower) else Asks.NOTHING
    forms = ((_WHY, Asks.WHY), (_AMOUNT, Asks.AMOUNT), (_ACCOUNT, Asks.ACCOUNT), (_HOW, Asks.HOW), (_LIST, Asks.LIST))
    return Asks.WHETHER if _YES_OR_NO.match(lower) else next((a for form, a in forms if form.search(lower)), Asks.VALUE)


def _about(lower: str, asks: Asks, periods: list[Period], now: datetime) -> About:
    verb = _TENSE.search(lower)
    is_past = bool(verb and verb[0].startswith(_PAST_TENSE))
    if _FORMERLY.search(lower):
        return About.FORMER
    if any(period.end <= now for period in periods) or (
        periods and (not verb or is_past or verb[0].startswith(("has", "have")))
    ):
        return About.PAST
    if _LATEST.search(lower):
        return About.PRESENT
    # A reason, a story or a date is told once, and is none the worse for its age.
    if asks in (Asks.WHY, Asks.ACCOUNT, Asks.WHEN) or (asks is Asks.NOTHING and not lower.endswith("?")):
        return About.PAST if is_past else About.ANY_TIME
    # Whether something was done is settled by the last word on it.
    if is_past:
        return About.PRESENT if asks is Asks.WHETHER else About.PAST
    return About.PRESENT if verb else About.ANY_TIME


def _focus(lower: str, wanted: list[str]) -> list[str]:
    phrase = next((found[1] for pattern in _FOCUS if (found := pattern.search(lower))), "")
    named = [word for word in words(_LATEST.sub(" ", phrase)) if word in wanted]
    return named[1:] if _NEVER_SAID.intersection(named[:1]) else named


def names_in(text: str) -> list[str]:
    """Return the index's words for the names and numbers in a text."""
    found = (word for name in _SPECIFIC.findall(text) for word in words(name)[:1])
    return [word for word in dict.fromkeys(found) if word not in _NOT_A_NAME and not word.endswith(FUNCTION_MARK)]


def _possible_speakers(lower: str) -> list[str]:
    parts = re.findall(r"\w+(?:[.-]\w+)*", lower)
    sizes = range(1, LONGEST_SPEAKER + 1)
    phrases = [" ".join(parts[i : i + size]) for size in sizes for i in range(len(parts) - size + 1)]
    implied = AGENT_NAMES if _OF_THE_AGENT.search(lower) else OWNER_NAMES if _OF_THE_OWNER.search(lower) else ()
    return [*(phrase for phrase in dict.fromkeys(phrases) if phrase != "me"), *implied]
