"""One spelling for numbers, times and dates, so that the judge need not do arithmetic to see that two are the same."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from itertools import islice

from custodian.text.dates.calendar import MONTH_NUMBERS, MONTH_PATTERN, MONTHS
from custodian.text.language import looks_continental
from custodian.text.numbers.values import (
    ORDINALS,
    SCALES,
    UNITS,
    is_doubtful,
    read_words,
    same_amount,
    write_clocks,
)
from custodian.text.numbers.words import number_at

_ANY_MONTH = "|".join(MONTH_NUMBERS)
_ORDINAL = rf"(?:(?:twenty|thirty)[ -])?(?:{'|'.join(ORDINALS)})"
_DAY = rf"\d\d?(?:st|nd|rd|th)?|{_ORDINAL}"
# A figure that stands alone, and not in a version, a path or an identifier.
_ALONE = r"(?<![\w.,:/-])"
_MONEY = rf"{_ALONE}(\d+(?:\.\d\d?)?)"
# Each amount is compared with each, and a text with more than this is too long for the judge anyway.
MOST_AMOUNTS = 12
GROUPED = re.compile(rf"{_ALONE}[1-9]\d{{0,2}}(?:,\d{{3}})+(?!\d|,\d)")
SCALED = re.compile(rf"{_ALONE}(\d{{1,9}}(?:\.\d{{1,3}})?)(k| dozen| hundred| thousand| million| billion|bn)\b")
# Only after a currency's sign is an "m" surely a million.
SCALED_MONEY = re.compile(r"(?<=[€$£])(\d{1,9}(?:\.\d{1,3})?)([KmMbB]|mn)\b")
_MONEY_SCALES = {"k": "thousand", "m": "million", "b": "billion"}
_SHARES = {"half": 50, "a quarter": 25, "one quarter": 25, "3 quarters": 75, "a fifth": 20, "a tenth": 10}
# Spellings with more than one meaning, each with the reading that is taken if the other statement has just that.
READINGS: dict[str, Callable[[re.Match[str]], str]] = {
    rf"{_MONEY} pounds?\b": lambda found: f"£{found[1]}",
    rf"{_ALONE}(\d{{1,9}}(?:\.\d{{1,3}})?)([KmMB])\b": lambda found: _scaled(found[1], _MONEY_SCALES[found[2].lower()]),
    rf"\b(?:{'|'.join(_SHARES)})\b": lambda found: f"{_SHARES[found[0]]}%",
}
# Words in a row, among which some may spell numbers.
_WORDS_IN_A_ROW = re.compile(r"\b[^\W\d_]+(?:[ -][^\W\d_]+)*\b")
_A_SCALE = [[scale] for scale in ("dozen", "hundred", "thousand", "million")]
TWELVE_HOUR = re.compile(rf"{_ALONE}(1[0-2]|0?[1-9])(?:[:.]([0-5]\d))? ?([ap])(?:m\b|\.m\.)", re.I)
ISO_DATE = re.compile(rf"{_ALONE}(\d{{4}})-(0[1-9]|1[0-2])-(\d\d)\b(?![-/]|\.\w)")
DAY_FIRST = re.compile(
    rf"{_ALONE}(?:the )?(?P<day>{_DAY})(?: of)? (?P<month>(?=(?-i:[A-Z]))(?:{MONTH_PATTERN}))\b", re.I
)
MONTH_FIRST = re.compile(
    rf"\b(?P<month>(?=(?-i:[A-Z]))(?:{MONTH_PATTERN}))\.? (?:the )?(?P<day>{_DAY})\b(?![:.]\d)", re.I
)
# With dots the day always comes first, and with a year a month's name is no other word.
DOTTED_DATE = re.compile(rf"{_ALONE}([0-3]?\d)\.(0?[1-9]|1[0-2])\.((?:19|20)\d\d)\b(?!\.\w)")
FULL_DATE = re.compile(rf"{_ALONE}(\d\d?)(?:\.|er| de)? ({_ANY_MONTH})(?: de)? (\d{{4}})\b", re.I)
WORDS = {
    r"\b(?:noon|midday)\b": "12:00",
    r"\bmidnight\b": "0:00",
    r"(?<=\d) ?per ?cent\b": "%",
    r"\b0(\d:\d\d)": r"\1",
    rf"{_MONEY} ?(?:€|(?:[Ee]uros?|EUR)\b)|\bEUR (?=\d)": r"€\1",
    rf"{_MONEY} ?(?:dollars?|USD)\b|\bUSD (?=\d)": r"$\1",
    rf"{_MONEY} ?(?:quid|GBP)\b|\bGBP (?=\d)": r"£\1",
}

_UNIT = rf"(?:{'|'.join(unit for unit in UNITS if unit.isalpha())})s?\b"
_AMOUNT = rf"(?:\d+(?:\.\d+)?(?: and a half)?[ -]?|(?:half an?|an?|one) (?=\w\w)){_UNIT}"
AMOUNT = re.compile(rf"{_ALONE}(?:{_AMOUNT}(?: and a half|(?: and)? \d\d? ?min\w*)?|\d:\d\d:\d\d\b)", re.I)


def respell_pair(old: str, new: str) -> tuple[str, str]:
    """Respell both statements. An amount that the newer gives in another unit is written as the older writes it."""
    old, new = respell(old), respell(new)
    old, new = _read_beside(old, new), _read_beside(new, old)
    amounts = AMOUNT.findall(old)[:MOST_AMOUNTS]
    return old, AMOUNT.sub(
        lambda match: next((a for a in amounts if same_amount(a, match[0])), match[0]), new, MOST_AMOUNTS
    )


@lru_cache(maxsize=256)  # A batch pairs each statement with several others.
def respell(text: str) -> str:
    """Write figures for number words, the 24-hour clock, signs for currencies, and dates as in '4 March 2026'."""
    text = write_clocks(text).replace("half a dozen", "6")
    text = ISO_DATE.sub(lambda date: _written(date[3], int(date[2]), date[1]), text)
    text = DOTTED_DATE.sub(lambda date: _written(date[1], int(date[2]), date[3]), text)
    text = FULL_DATE.sub(lambda date: _written(date[1], MONTH_NUMBERS.get(date[2].lower()), date[3]) or date[0], text)
    text = MONTH_FIRST.sub(_date, DAY_FIRST.sub(_date, text))
    text = GROUPED.sub(lambda figure: figure[0].replace(",", ""), text)
    text = SCALED_MONEY.sub(lambda sum_: f"{sum_[1]} {_MONEY_SCALES[sum_[2][0].lower()]}", text)
    text = SCALED.sub(lambda figure: _scaled(figure[1], figure[2].strip()), text)
    english = not looks_continental(text)
    text = TWELVE_HOUR.sub(_time, _WORDS_IN_A_ROW.sub(lambda row: _with_figures(row, english), text))
    for pattern, spelling in WORDS.items():
        text = re.sub(pattern, spelling, text)
    return text


def _read_beside(text: str, other: str) -> str:
    figures = set(re.findall(r"£?\d+(?:\.\d+)?%?", other))
    for pattern, reading in READINGS.items():
        for found in reversed(list(islice(re.finditer(pattern, text), MOST_AMOUNTS))):
            if (figure := reading(found)) in figures:
                text = text[: found.start()] + figure + text[found.end() :]
    return text


def _scaled(figure: str, scale: str) -> str:
    return str(int(Decimal(figure) * int(SCALES[scale])))


def _written(day: str, month: int | None, year: str) -> str:
    return f"{int(day)} {MONTHS[month - 1].title()} {year}" if month else ""


def _date(match: re.Match[str]) -> str:
    day, month = match["day"].lower(), MONTH_NUMBERS.get(match["month"].lower())
    number = read_words(day) or re.sub(r"\D", "", day)
    return f"{int(number)} {MONTHS[month - 1].title()}" if month and number else match[0]


def _with_figures(row: re.Match[str], english: bool) -> str:
    """Return a row of words, with figures for the numbers that it spells."""
    pieces = re.split("([ -])", row[0])
    words, written, place = [word.lower() for word in pieces[::2]], [], 0
    while place < len(words):
        value, end = _spelt_at(words, place, english)
        written += [pieces[2 * place] if value is None else str(value), *pieces[2 * end - 1 : 2 * end]]
        place = end
    return "".join(written)


def _spelt_at(words: list[str], place: int, english: bool) -> tuple[int | None, int]:
    """Return the number that starts here, unless its words may mean something else, and the place to go on from."""
    start = place + (words[place] == "a" and words[place + 1 : place + 2] in _A_SCALE)
    value, end = number_at(words, start, english) or (1 if start > place else None, start)
    if value is None:
        return None, place + 1
    following = words[end] if end < len(words) else ""
    if following == "dozen":
        return value * 12, end + 1
    is_alone = end == place + 1 and (is_doubtful(words[place]) or words[place] in (*SCALES, "neuf"))
    starts_an_ordinal = value in range(20, 100, 10) and ORDINALS.get(following, 10) < 10
    return (None, place + 1) if is_alone or starts_an_ordinal else (value, end)


def _time(match: re.Match[str]) -> str:
    return f"{int(match[1]) % 12 + 12 * (match[3].lower() == 'p')}:{match[2] or '00'}"
