"""Whether a statement may be about a person. Only the reading model can say no; everything else can only add doubt."""

import re
from collections.abc import Collection, Sequence

from custodian.domain.statement import Statement
from custodian.text.language import is_english
from custodian.text.names import lexicon
from custodian.text.names.mentions import concerns_a_person

# From this probability on, the model's reading counts as personal.
PERSONAL = 0.5
# If the subject is an unfamiliar word, a lower probability is enough: the first if the model explains the word as a
# thing, and the second if it does not.
PERSONAL_IF_EXPLAINED, PERSONAL_IF_UNEXPLAINED = 0.2, 0.03
# A name is explained when the model is this sure that it belongs to a thing.
EXPLAINED = 0.6

# This finds a first word that is followed by another, and so may be the subject. A label or an identifier does not
# match.
_SUBJECT = re.compile(r"[\W_]*([^\W\d_]{2,})(?:['’]s)?[*_]* \w")


def may_concern_a_person(statement: Statement, about: Sequence[str], known_people: Collection[str]) -> bool:
    """Return whether a statement may be about a person. `known_people` holds casefolded names."""
    reading = statement.reading
    # The model was trained and measured on English alone.
    if max(reading.about_person, reading.about_owner) >= PERSONAL or not is_english(statement.text):
        return True
    # The model takes many products for people. For a known tool, only its reading of the whole statement counts.
    names = [name for name in reading.names if name.text.casefold() not in lexicon.TOOLS]
    if any(name.type == "person" for name in names):
        return True
    types = {name.text.casefold(): str(name.type) for name in names if name.certainty >= EXPLAINED}
    if subject := _unfamiliar_subject(statement.text):
        is_explained = any(subject in name.split() for name in types)
        if reading.about_person >= (PERSONAL_IF_EXPLAINED if is_explained else PERSONAL_IF_UNEXPLAINED):
            return True
    # Where the wording suggests a person, the model's type for a name counts only if it is sure of the whole.
    known = types if reading.about_person < PERSONAL_IF_UNEXPLAINED else {}
    known |= {name: "person" for name in known_people if name not in lexicon.TOOLS}
    return concerns_a_person(f"{statement.context} {statement.text}".strip(), about, known)


def _unfamiliar_subject(text: str) -> str | None:
    if not (found := _SUBJECT.match(text)) or not found[1].istitle():
        return None
    word = found[1].casefold()
    return None if lexicon.is_common(word) or word in lexicon.TOOLS else word
