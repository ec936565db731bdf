"""What a question's wording says about the answer that it wants."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from custodian.text.dates.calendar import MONTHS, WEEKDAYS
from custodian.text.dates.periods import Period, periods_in
from custodian.text.owner import OWNER_NOUNS
from custodian.text.words import FUNCTION_MARK, keywords, words

LONGEST = 1000  # Characters. Of a pasted log or a long prompt, the two ends say what is wanted.
MOST_KEYWORDS = 48  # Each is a lookup in the index.
LONGEST_SPEAKER = 3  # Words.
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
    r"(?:wh(?:at|en|ere|ich|o|ose|y)|how|is|are|was|were|do|does|did|has|have|can|will|would)\b(?:(?![.?!] ).)*"
)
_LATIN = re.compile("[A-Za-zÀ-ɏ]")
_WHEN = re.compile(r"^\W*(?:(?:since )?when|how long|(?:[io]n )?wh(?:at|ich) (?:year|month|week|day|date|time))\b")
_LATEST = re.compile(
    r"\b(?:latest|newest|current(?:ly)?|now(?:adays)?|these days|most recent(?:ly)?"
    r"|last time|still|the last(?! \w+ of))\b"
)
_OF_THE_AGENT = re.compile(r"\b(?:did you|you (?:\w+ed|said|told|gave|wrote|made))\b")
_OF_THE_OWNER = re.compile(r"\b(?:i|my)\b")
# A capital that no sentence start explains, a possessive name, or anything with a digit in it.
_SPECIFIC = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ][\w+#]+|\b[A-ZÀ-Þ]\w+(?=['’]s\b)|\b[A-Za-z]*+\d\w{2,}")
_NOT_A_NAME = {*MONTHS, *WEEKDAYS, "let", "today", "yesterday"}


class Route(StrEnum):
    TRUTH = "current truth"
    CONVERSATION = "what was said"
    NOTES = "notes"
    RUNS = "automated runs"


@dataclass(frozen=True)
class Question:
    text: str
    asked_at: datetime
    keywords: list[str]
    names: list[str]  # Those of the keywords that name someone or something in particular.
    speakers: list[str]  # Whatever in the question could be the name of a speaker.
    periods: list[Period]
    route: Route
    is_direct: bool  # One question and nothing else, rather than an instruction or a few words.
    is_latin: bool
    asks_when: bool
    wants_latest: bool


def read_question(asked: str, now: datetime) -> Question:
    text = " ".join((asked if len(asked) <= LONGEST else f"{asked[: LONGEST // 2]} {asked[-LONGEST // 2 :]}").split())
    lower = text.casefold()
    wanted = keywords(text)
    if len(wanted) > MOST_KEYWORDS:
        wanted = wanted[: MOST_KEYWORDS // 2] + wanted[-MOST_KEYWORDS // 2 :]
    periods = periods_in(text, now)
    dated = {str(period.start.year) for period in periods}
    routes = ((_CONVERSATION, Route.CONVERSATION), (_RUNS, Route.RUNS), (_NOTES, Route.NOTES))
    return Question(
        text=text,
        asked_at=now,
        keywords=wanted,
        names=[name for name in names_in(text) if name in wanted and name not in dated],
        speakers=_possible_speakers(lower),
        periods=periods,
        route=next((route for pattern, route in routes if pattern.search(lower)), Route.TRUTH),
        is_direct=bool(_DIRECT.fullmatch(lower)),
        is_latin=2 * len(_LATIN.findall(text)) >= sum(map(str.isalpha, text)),
        asks_when=bool(_WHEN.search(lower)),
        wants_latest=bool(_LATEST.search(lower)),
    )


def names_in(text: str) -> list[str]:
    """The index's words for the names and numbers in a text."""
    found = (word for name in _SPECIFIC.findall(text) for word in words(name)[:1])
    return [word for word in dict.fromkeys(found) if word not in _NOT_A_NAME and not word.endswith(FUNCTION_MARK)]


def _possible_speakers(lower: str) -> list[str]:
    parts = re.findall(r"\w+(?:[.-]\w+)*", lower)
    sizes = range(1, LONGEST_SPEAKER + 1)
    phrases = [" ".join(parts[i : i + size]) for size in sizes for i in range(len(parts) - size + 1)]
    implied = AGENT_NAMES if _OF_THE_AGENT.search(lower) else OWNER_NAMES if _OF_THE_OWNER.search(lower) else ()
    return [*(phrase for phrase in dict.fromkeys(phrases) if phrase != "me"), *implied]
