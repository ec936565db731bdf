"""The names of months and weekdays, in lower case."""

MONTHS = tuple("january february march april may june july august september october november december".split())
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_SHORT_MONTHS = "jan feb mar apr - jun jul aug sep/sept oct nov dec"
_SHORT_WEEKDAYS = "mon tue/tues wed thu/thur/thurs fri sat sun"


def _numbered(*rows: str) -> dict[str, int]:
    """Number the words of each row, from one. A dash skips a number, and a slash joins spellings of one."""
    places = ((place, words) for row in rows for place, words in enumerate(row.split(), 1))
    return {word: place for place, words in places for word in words.split("/") if word != "-"}


# These have the names in full and abbreviated. January and Monday are 1.
ENGLISH_MONTHS = _numbered(" ".join(MONTHS), _SHORT_MONTHS)
ENGLISH_WEEKDAYS = _numbered(" ".join(WEEKDAYS), _SHORT_WEEKDAYS)
# These add German, Spanish and French, the other languages on which the judge was measured.
MONTH_NUMBERS = ENGLISH_MONTHS | _numbered(
    "januar februar märz - mai juni juli - - oktober - dezember",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janvier février mars avril - juin juillet août septembre octobre novembre décembre",
)
WEEKDAY_NUMBERS = ENGLISH_WEEKDAYS | _numbered(
    "montag dienstag mittwoch donnerstag freitag samstag sonntag",
    "lunes martes miércoles jueves viernes sábado domingo",
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
)
# Alternatives for a regular expression, to be put in a group.
MONTH_PATTERN = "|".join(ENGLISH_MONTHS)
WEEKDAY_PATTERN = "|".join(WEEKDAYS)
