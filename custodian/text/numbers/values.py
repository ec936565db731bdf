"""Numbers, amounts, times and dates in a statement, read so that two spellings of one value compare equal."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from custodian.text.dates.calendar import MONTH_NUMBERS, MONTHS, WEEKDAY_NUMBERS
from custodian.text.language import looks_continental
from custodian.text.numbers.words import ALSO_ENGLISH, number_at, value_of

Amount = tuple[str, float]


def _numbered(*rows: str, start: int = 1, step: int = 1) -> dict[str, float]:
    """Number the words of each row, from `start`. A dash skips a value, and a slash joins spellings of one."""
    places = ((place, words) for row in rows for place, words in enumerate(row.split()))
    return {word: start + place * step for place, words in places for word in words.split("/") if word != "-"}


def _units(dimension: str, sizes: dict[str, float]) -> dict[str, Amount]:
    return {word: (dimension, size) for words, size in sizes.items() for word in words.split()}


ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth"
) | _numbered("twentieth thirtieth fortieth fiftieth", start=20, step=10)
SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 1e3,
    "grand": 1e3,
    "k": 1e3,
    "million": 1e6,
    "billion": 1e9,
    "bn": 1e9,
}
DAY = 86400
TIME_OF_DAY = "time of day"
UNITS = (
    _units("time", {"ms millisecond": 0.001, "s sec second": 1, "min minute": 60, "h hr hour": 3600, "d day": DAY})
    | _units("time", {"wk week": 7 * DAY, "fortnight": 14 * DAY, "mo month": 30 * DAY, "yr year": 365 * DAY})
    | _units("time", {"decade": 3650 * DAY})
    | _units("data", {"byte": 1, "kb kib kilobyte": 1e3, "mb mib mi meg megabyte": 1e6, "gb gib gi gig gigabyte": 1e9})
    | _units("data", {"tb tib terabyte": 1e12})
    | _units("length", {"mm millimetre millimeter": 0.001, "cm centimetre centimeter": 0.01, "metre meter": 1})
    | _units("length", {"km kilometre kilometer": 1e3, "mile": 1609.344, "ft foot feet": 0.3048, "inch inche": 0.0254})
    | _units("mass", {"mcg microgram": 1e-6, "mg milligram": 1e-3, "gram": 1, "kg kilo kilogram": 1e3, "tonne": 1e6})
    | _units("mass", {"lb": 453.59237})
    | _units("volume", {"ml millilitre milliliter": 0.001, "l litre liter": 1})
    | _units("share", {"% percent": 0.01})
    | _units("euros", {"€ eur euro": 1})
    | _units("dollars", {"$ usd dollar buck": 1})
    | _units("sterling", {"£ gbp quid": 1})
)
# A letter with several meanings: any of them may be the one that matches.
AMBIGUOUS = {"m": (("time", 60), ("length", 1), ("data", 1e6), ("", 1e6)), "g": (("mass", 1), ("data", 1e9))}
# Values that words imply. They can account for a number in the other statement, and demand nothing of it.
IMPLIED: dict[str, tuple[float, ...]] = {
    word: values
    for words, values in {
        "a an once single only every each per top best": (1,),
        "twice both pair couple double twin other": (2,),
        "half": (0.5, 50, 30),
        "quarter quarterly": (0.25, 25, 15, 45, 3),
        "noon midday dozen": (12,),
        "midnight": (0, 12, 24),
        "no none zero never free": (0,),
        "hourly hour": (1, 60),
        "daily day nightly": (1, 24),
        "weekly week": (1, 7),
        "fortnight fortnightly biweekly": (2, 14),
        "yearly annual annually year": (1, 12, 365),
        "decade": (10,),
        "century all full": (100,),
    }.items()
    for word in words.split()
}
# Also ordinary words, so that they do not always stand for a number or a date.
DOUBTFUL = frozenset({"one", "first", "second", "may", "mar", "march", "mars", "mayo", "mon", "sat", "sun", "wed"})
# Conversions are rounded, and a month or a gigabyte has more than one size.
CONVERSION_SLACK = 0.025
SAME_RATIOS = {"data": (1, 1.024), "time": (1, 365 / 360)}
TOKEN = re.compile(r"(?:(?<![\w)%:/.-])-)?\d+(?:[.,]\d+)*(?:e-?\d\d?\b)?|[^\W\d_]+|[%€$£]")
CLOCK = re.compile(r"\b(?:(\d\d?)(?:[:.h](\d\d))?\s?([ap])\.?m\b|(\d\d?):(\d\d)(?!\d))")
ISO_DATE = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)t?")
SPOKEN_MINUTES = {"half": 30, "quarter": 15, "five": 5, "ten": 10, "twenty": 20}
SPOKEN_CLOCK = re.compile(
    rf"\b(?:a (?=q))?(?<!from )({'|'.join(SPOKEN_MINUTES)}) (past|to) (\w+)\b(?=\W*$|,| (?:in|on|at|every|each)\b)"
)
HALF_HOURS = {r"\bat half (?!past|an?\b)": "at half past ", r"\bum halb (\w+)": r"um half to \1,"}
RESPELLINGS = {
    r"\b[a-z]\d\d?[a-z]\b": " ",  # The digits in k8s or i18n count letters.
    r"−|\bminus (?=\d)": "-",
    r"(?<=\d)(?:st|nd|rd|th)\b(?: of\b|['’]s)?": "",
    r"\bper cent\b": "percent",
    r"\b(\d\d)p\b": r"£0.\1",
    r"\b(\d\d?)\.(\d\d?)\.(\d{4}\b|(?= [a-z]))": r"\1/\2/\3",
    r"\bhalf an? (?=\w)|½|\b1/2\b(?!/)": "0.5 ",
    r"\b(?:a )?quarter of an? |¼": "0.25 ",
    r"\bthree.quarters(?: of an?\b)?|¾": "0.75 ",
    r"\ban? (hour|day|week|month|year) and a half": r"1.5 \1",
}
SPLIT_VALUE = re.compile(r"\b\d{1,3} ?h[a-z]* (?:and )?\d\d? ?m[a-z]*|\b\d{2,5}(?:[ -]\d{2,6}){1,4}\b")
FRACTIONS: dict[tuple[str, ...], float] = {("and", "a", "half"): 0.5, ("and", "a", "quarter"): 0.25}


@dataclass(frozen=True)
class Number:
    """A number in a statement.

    `values` are the ways to read it bare, and `amounts` the ways with its unit, in that dimension's base unit.
    """

    values: frozenset[float]
    amounts: frozenset[Amount] = frozenset()
    certain: bool = True

    def matches(self, other: "Number") -> bool:
        same_figure = bool(self.values & other.values)
        if not (self.amounts and other.amounts):
            # A bare figure may be in the base unit: 0.5 for 50%, or 900 for 15 minutes.
            bare, sized = (other, self) if self.amounts else (self, other)
            return same_figure or any(size in bare.values for kind, size in sized.amounts if kind != "weekday")
        kinds, other_kinds = ({kind for kind, _ in number.amounts} for number in (self, other))
        if kinds.isdisjoint(other_kinds):
            # Units that are easily misread: the h in "14 h", and the m in "$1.2m".
            largest, other_largest = (max(size for _, size in number.amounts) for number in (self, other))
            return (same_figure and kinds | other_kinds == {TIME_OF_DAY, "time"}) or (
                "" in kinds | other_kinds and largest == other_largest
            )
        exact = self._unit_sizes() & other._unit_sizes() or not kinds.isdisjoint({TIME_OF_DAY, "day"})
        slack = 0 if exact else CONVERSION_SLACK
        return any(
            kind == other_kind and abs(size - other_size) <= (slack + 1e-9) * abs(size)
            for kind, size in self.amounts
            for other_kind, other_size in other.amounts
        )

    def _unit_sizes(self) -> set[str]:
        return {f"{size / value:.6g}" for _, size in self.amounts for value in self.values if value}


def has_new_number(old: str, new: str) -> bool:
    """Return whether `new` gives a number, amount, time, month or weekday that `old` does not."""
    known = list(_numbers(old))
    return any(number.certain and not any(map(number.matches, known)) for number in _numbers(new, known))


def same_amount(one: str, other: str) -> bool:
    """Return whether two short phrases, such as '120 seconds' and '2 minutes', are one amount."""
    first, second = (_total(re.sub(r"^(an?|one) (?!\w+ and a half)", "1 ", text.lower())) for text in (one, other))
    if first is None or second is None or first[0] != second[0]:
        return False
    ratio = max(first[1], second[1]) / (min(first[1], second[1]) or math.inf)
    return any(math.isclose(ratio, same) for same in SAME_RATIOS.get(first[0], (1,)))


def _total(text: str) -> Amount | None:
    text = re.sub(r"(\d+):(\d\d):(\d\d)", r"\1 h \2 min \3 s", text)
    for pattern, spelling in RESPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    amounts = [min(number.amounts) for number in _figures(TOKEN.findall(text)) if number.amounts and number.values]
    return (amounts[0][0], sum(size for _, size in amounts)) if amounts else None


def read_words(text: str) -> float | None:
    """Return the value of a text that spells out exactly one number."""
    tokens = TOKEN.findall(text)
    values, end = _figure(tokens, 0)
    return max(values) if values and end == len(tokens) else None


def is_doubtful(word: str) -> bool:
    """Return whether a number's word is also an ordinary one.

    In each of the languages, "one" is an article or a pronoun.
    """
    return word in DOUBTFUL or value_of(word) == 1


def is_number_word(word: str) -> bool:
    if value_of(word):
        return True
    return any(word in table or word.removesuffix("s") in table for table in (MONTH_NUMBERS, WEEKDAY_NUMBERS, UNITS))


def _numbers(text: str, known: Sequence[Number] = ()) -> Iterator[Number]:
    """Yield the numbers in a text.

    Neighbouring figures may be one value, such as 1 hour 30 minutes or a phone number. If that value is known, so are
    they.
    """
    text = write_clocks(text.lower())
    text = ISO_DATE.sub(lambda date: f"{date[1]}; {MONTHS[int(date[2]) - 1]} {date[3]} at ", text)
    for pattern, spelling in RESPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    for match in SPLIT_VALUE.finditer(text):
        whole = _joined(match[0])
        yield whole
        if any(map(whole.matches, known)):
            text = text.replace(match[0], " ")
    yield from (number for match in CLOCK.finditer(text) for number in _clock(match))
    tokens = TOKEN.findall(CLOCK.sub(" ", text))
    yield from _figures(tokens, ALSO_ENGLISH.isdisjoint(tokens) or not looks_continental(text))


def _joined(text: str) -> Number:
    if not re.search("[a-z]", text):
        return Number(frozenset(_digits(re.sub(r"\D", "", text))), certain=False)
    parts = [number for number in _figures(TOKEN.findall(text)) if number.certain]
    seconds = sum(size for number in parts for kind, size in number.amounts if kind == "time")
    return Number(frozenset(), frozenset({("time", seconds)}), certain=False)


def write_clocks(text: str) -> str:
    """Write spoken times as figures, such as 7:50 for 'ten to eight'."""
    for pattern, spelling in HALF_HOURS.items():
        text = re.sub(pattern, spelling, text)
    return SPOKEN_CLOCK.sub(_written_clock, text)


def _written_clock(match: re.Match[str]) -> str:
    hour = int(match[3]) if match[3].isdecimal() and len(match[3]) < 3 else value_of(match[3]) or 0
    minutes = SPOKEN_MINUTES[match[1]]
    if not 0 < hour <= 12:
        return match[0]
    return f"{hour}:{minutes:02}" if match[2] == "past" else f"{hour - 1 or 12}:{60 - minutes}"


def _figures(tokens: list[str], english: bool = True) -> Iterator[Number]:
    index = 0
    while index < len(tokens):
        values, end = _figure(tokens, index, english)
        if values:
            if fraction := FRACTIONS.get(tuple(tokens[end : end + 3])):
                values, end = frozenset(value + fraction for value in values), end + 3
            amounts = _amounts(values, tokens[max(0, index - 1)], tokens[end] if end < len(tokens) else "")
            yield Number(values, amounts, certain=end > index + 1 or not is_doubtful(tokens[index]))
            if tokens[index].count(",") and not re.search(r",\d{3}\b", tokens[index]):
                yield from (Number(frozenset(_digits(item)), certain=False) for item in tokens[index].split(","))
        else:
            yield from _word(tokens[index])
        index = end


def _clock(match: re.Match[str]) -> Iterator[Number]:
    """Yield the readings of a time. One that has no am or pm may be either, or a duration."""
    hour, minutes = int(match[1] or match[4]), int(match[2] or match[5] or 0)
    either = {hour, hour + 12} if 0 < hour < 12 and not match[0].startswith("0") else {hour}
    hours = {hour % 12 + 12 * (match[3] == "p")} if match[3] else either
    bare = frozenset(_tidy(h + minutes / 100) for h in (hour, hour % 12 or 12, *hours))
    yield Number(bare, frozenset((TIME_OF_DAY, h * 60.0 + minutes) for h in hours))
    if minutes:
        lengths = (hour * 60.0, minutes, hour * 3600.0, minutes * 60.0)
        yield Number(frozenset(), frozenset(("time", length) for length in lengths), certain=False)


def _word(word: str) -> Iterator[Number]:
    if day := WEEKDAY_NUMBERS.get(word) or WEEKDAY_NUMBERS.get(word.removesuffix("s")):
        yield Number(frozenset(), frozenset({("weekday", day)}), certain=word not in DOUBTFUL)
    elif word in MONTH_NUMBERS:
        yield Number(
            frozenset({MONTH_NUMBERS[word]}), frozenset({("month", MONTH_NUMBERS[word])}), certain=word not in DOUBTFUL
        )
    elif word.startswith(("week", "workday", "werktag", "semana", "semaine")):
        days = (6, 7) if word.startswith("weekend") else (1, 5)
        yield Number(frozenset(), frozenset(("weekday", day) for day in days), certain=False)
    if word in IMPLIED:
        yield Number(frozenset(IMPLIED[word]), certain=False)


def _figure(tokens: list[str], index: int, english: bool = True) -> tuple[frozenset[float], int]:
    """Return the readings of the number that starts at `index`, if one does, and the index after it."""
    token = tokens[index]
    if token[-1].isdecimal():
        scale = SCALES.get(tokens[index + 1], 1) if index + 1 < len(tokens) else 1
        return frozenset(_tidy(value * scale) for value in _digits(token)), index + 1 + (scale > 1)
    if token in ORDINALS:
        return frozenset({ORDINALS[token]}), index + 1
    if not (spelt := number_at(tokens, index, english)):
        return (frozenset({SCALES[token]}) if token == "dozen" else frozenset()), index + 1
    value, end = float(spelt[0]), spelt[1]
    following = tokens[end] if end < len(tokens) else ""
    # text2num reads neither "twenty-first" nor "two dozen".
    if value >= 20 and value % 10 == 0 and ORDINALS.get(following, 10) < 10:
        return frozenset({value + ORDINALS[following]}), end + 1
    return (frozenset({value * SCALES[following]}), end + 1) if following in SCALES else (frozenset({value}), end)


def _tidy(value: float) -> float:
    """Round away the error of binary arithmetic, so that 1.1 thousand equals 1100."""
    return float(f"{value:.15g}")


def _digits(token: str) -> set[float]:
    """Return the readings of a figure. 1,200 and 1.200 may group thousands or mark decimals.

    A version or an address is compared as it is spelt.
    """
    readings = set()
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", token):
        return {float(token.replace(",", ""))}
    if re.fullmatch(r"-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?", token):
        readings.add(float(token.replace(".", "").replace(",", ".")))
    if re.fullmatch(r"-?\d{1,15}([.,]\d+)?(e-?\d+)?", token):
        readings.add(float(token.replace(",", ".")))
    return readings or {float(hash(token))}


def _amounts(values: frozenset[float], before: str, after: str) -> frozenset[Amount]:
    unit = UNITS[before] if before in ("€", "$", "£") else UNITS.get(after) or UNITS.get(after.removesuffix("s"))
    units = [*AMBIGUOUS.get(after, ()), *([unit] if unit else [])]
    if not units and max(values) <= 31 and (before in MONTH_NUMBERS or after in MONTH_NUMBERS):
        units = [("day", 1)]
    return frozenset((kind, _tidy(value * size)) for kind, size in units for value in values)
