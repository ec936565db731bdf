"""Rewording a statement so that it stands alone: third person, and dates that do not depend on when it is read."""

import re
from datetime import date

from dateutil.relativedelta import relativedelta

from custodian.text.dates.calendar import WEEKDAY_PATTERN, WEEKDAYS

_ADVERB = (
    r"(?:(?!fly|rely|\w*ply)\w+ly|always|never|also|often|still|just|only|sometimes|now|no longer|already|much|all)"
)
_SUBJECT = re.compile(rf"(?i)\b(I|we)\b(?![/.-]\w)((?: {_ADVERB}(?= \w))*) ([\w']+)")
_CONTRACTIONS = {"'m": " am", "'re": " are", "'ve": " have", "'ll": " will", "'d": " would"}
_IRREGULAR = {"am": "is", "are": "is", "have": "has", "haven't": "hasn't", "don't": "doesn't", "were": "was"}
_UNCHANGING = """can can't cannot could couldn't will won't would wouldn't shall should shouldn't may must might was
    wasn't did didn't had went got bought sold left took made grew met began became broke built chose came found gave
    kept lost paid ran said saw sent spent told won wrote quit"""
_COUNTS = {word: n for n, word in enumerate("one two three four five six seven eight nine ten".split(), 1)}
_COUNT = rf"(\d{{1,3}}|an?|{'|'.join(_COUNTS)}) (day|week|month|year)s?"
_NEAR_DAYS = {
    "the day before yesterday": -2, "the day after tomorrow": 2, "yesterday": -1, "last night": -1, "tomorrow": 1,
    "today": 0, "tonight": 0, "this morning": 0, "this afternoon": 0, "this evening": 0,
}  # fmt: skip
_AT_HOME = re.compile(
    r"(?i)\b(?:anniversary|wedding|family|kids?|children|sons?|daughters?|baby|dogs?|cats?|(?<!-)house|flat|apartment"
    r"|kitchen|garden|cars?|mortgage|landlord|neighbou?rs?|groceries|dinner)\b(?! files?)"
)
_DIRECTION = {"last": -1, "this": 0, "next": 1}
_FUTURE = re.compile(r"(?i)\b(?:will|going to|due|deadline|starts?|expires?|ends?|is on|(?:am|is|are|'m|'re) \w+ing)\b")
_HABIT = re.compile(r"(?i)\b(?:every|each|always|never|usually|weekly)\b")
_HAS_PREPOSITION = re.compile(r"(?i)\b(?:by|until|till|since|from|before|after|for|of|on|to|in|is|starting) $")


def third_person(text: str) -> str:
    """ "I take my tea black" becomes "The owner takes their tea black"."""
    text = re.sub(r"(?i)\b(I|we)('m|'re|'ve|'ll|'d)\b", lambda m: m[1] + _CONTRACTIONS[m[2].lower()], text)
    text = re.sub(r"(?i)\b(I|we) have got\b", r"\1 have", re.sub(r"(?i)\bim\b(?= an? )", "I am", text))
    we = "the owner's household" if is_about_home(text) else "the team"
    text = _SUBJECT.sub(lambda m: f"{'the owner' if len(m[1]) == 1 else we}{m[2]} {_conjugated(m[3])}", text)
    for word, instead in (("me", "the owner"), ("mine", "the owner's"), ("us", we), ("myself", "themselves")):
        text = re.sub(rf"(?<![\w./-]){word}(?![\w/-]|\.\w)", instead, text)
    for word, who in (("[Mm]y", "the owner"), ("[Oo]ur", "the owner" if is_about_home(text) else we)):
        while found := re.search(rf"(?<![\w./-]){word}(?= )", text):
            before = text[: found.start()]
            text = before + ("their" if f"{who} " in before else f"{who}'s") + text[found.end() :]
    # Only a plain word gets a capital: `main.py` and iPhone keep their spelling.
    return re.sub(r"^[a-z]+(?=[ ,']|$)", lambda m: m[0].capitalize(), text)


def is_about_home(text: str) -> bool:
    """Whether "we" means a household rather than a team."""
    return bool(_AT_HOME.search(text))


def with_dates(text: str, today: date) -> str:
    """Relative dates as calendar dates, counted from the day on which it was said."""

    def near(found: re.Match[str]) -> str:
        return _written(found, today + relativedelta(days=_NEAR_DAYS[found[0].lower()]), "day")

    def counted(found: re.Match[str], sign: int) -> str:
        count = int(found[1]) if found[1].isdigit() else _COUNTS.get(found[1].lower(), 1)
        return _written(found, _shifted(today, found[2], sign * count), found[2].lower().replace("week", "day"))

    def period(found: re.Match[str]) -> str:
        return _written(found, _shifted(today, found[2], _DIRECTION[found[1].lower()]), found[2].lower())

    def weekday(found: re.Match[str]) -> str:
        which, ahead = found[1].lower(), (WEEKDAYS.index(found[2].lower()) - today.weekday()) % 7
        if which == "on" and (_HABIT.search(text) or not _FUTURE.search(text)):
            return found[0]
        days = ahead - 7 if which == "last" else ahead or 7 * (which == "next")
        return _written(found, today + relativedelta(days=days), "day")

    text = re.sub(rf"(?i)\b(last|this|next|on) ({WEEKDAY_PATTERN})\b", weekday, text)
    text = re.sub(rf"(?i)\b(?:{'|'.join(_NEAR_DAYS)})\b(?!')", near, text)
    text = re.sub(rf"(?i)\b{_COUNT} ago\b", lambda found: counted(found, -1), text)
    if _FUTURE.search(text):
        text = re.sub(rf"(?i)\bin {_COUNT}\b", lambda found: counted(found, 1), text)
    return re.sub(r"(?i)(?<!the )\b(last|this|next) (week|month|year)\b(?!')", period, text)


def _shifted(day: date, unit: str, count: int) -> date:
    moved: date = day + relativedelta(**{f"{unit.lower()}s": count})
    return moved


def _written(found: re.Match[str], day: date, precision: str) -> str:
    monday = day - relativedelta(days=day.weekday())
    preposition, words = {
        "day": ("on", f"{day.day} {day:%B %Y}"),
        "week": ("in", f"the week of {monday.day} {monday:%B %Y}"),
        "month": ("in", f"{day:%B %Y}"),
        "year": ("in", f"{day:%Y}"),
    }[precision]
    return words if _HAS_PREPOSITION.search(found.string, 0, found.start()) else f"{preposition} {words}"


def _conjugated(verb: str) -> str:
    word = verb.lower()
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word in _UNCHANGING.split() or (word.endswith("ed") and word not in ("need", "feed", "breed")):
        return verb
    if re.search(r"[^aeiou]y$", word):
        return f"{verb[:-1]}ies"
    return verb + ("es" if re.search(r"(?:s|x|z|ch|sh|o)$", word) else "s")
