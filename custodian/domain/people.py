"""Whether a statement may be about a person. Only the reading model can say no; everything else can only add doubt."""

from collections.abc import Collection, Sequence

from custodian.domain.statement import Statement
from custodian.text.language import is_english
from custodian.text.names.mentions import concerns_a_person

# From this probability on, the model's reading counts as personal. An error here costs only a question.
PERSONAL = 0.3
# A name is explained when the model is this sure that it belongs to a thing.
EXPLAINED = 0.8


def may_concern_a_person(statement: Statement, about: Sequence[str], known_people: Collection[str]) -> bool:
    """`known_people` holds casefolded names."""
    reading = statement.reading
    if max(reading.about_person, reading.about_owner) >= PERSONAL or any(n.type == "person" for n in reading.names):
        return True
    # The model was trained and measured on English alone.
    if not is_english(statement.text):
        return True
    types = {name.text.casefold(): str(name.type) for name in reading.names if name.certainty >= EXPLAINED}
    types |= dict.fromkeys(known_people, "person")
    return concerns_a_person(f"{statement.context} {statement.text}".strip(), about, types)
