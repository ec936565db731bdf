"""Whether a statement may be about a person. Only the reading model can say no; everything else can only add doubt."""

import re
from collections.abc import Collection, Sequence

from custodian.domain.statement import Statement
from custodian.text.language import is_english
from custodian.text.names.lexicon import is_common
from custodian.text.names.mentions import concerns_a_person

# From this probability on, the model's reading counts as personal. An error here costs only a question.
PERSONAL = 0.3
# A name is explained when the model is this sure that it belongs to a thing.
EXPLAINED = 0.8
# A first word that is followed by another, and so may be the subject. A label or an identifier is none.
_SUBJECT = re.compile(r"[\W_]*([^\W\d_]{2,})(?:['’]s)?[*_]* \w")


def may_concern_a_person(statement: Statement, about: Sequence[str], known_people: Collection[str]) -> bool:
    """`known_people` holds casefolded names."""
    reading = statement.reading
    if max(reading.about_person, reading.about_owner) >= PERSONAL or any(n.type == "person" for n in reading.names):
        return True
    # The model was trained and measured on English alone.
    if not is_english(statement.text):
        return True
    types = {name.text.casefold(): str(name.type) for name in reading.names if name.certainty >= EXPLAINED}
    if _has_unexplained_subject(statement.text, types):
        return True
    types |= dict.fromkeys(known_people, "person")
    return concerns_a_person(f"{statement.context} {statement.text}".strip(), about, types)


def _has_unexplained_subject(text: str, explained: Collection[str]) -> bool:
    if not (found := _SUBJECT.match(text)) or not found[1].istitle():
        return False
    word = found[1].casefold()
    return not is_common(word) and not any(word in name.split() for name in explained)
