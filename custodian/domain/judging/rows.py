"""Lines such as "Son: Leo, swims on Tuesdays" and "Host: pine; IP: 10.0.0.12", whose first item is their subject.

A correction names that subject too, which a judge can take for a change to it, or to the whole line.
"""

import re

from custodian.domain.judging.guards import content_stems
from custodian.text.sentences import Span, listed

_SUBJECT = re.compile(r"\W*([^:]{1,40}):\W* (\w[\w.-]*)")


def items_about(text: str, line: Span, new: str) -> list[Span]:
    """Return the items that `new` may change, or none unless the line is such a one and `new` is about its subject.

    If just one item after the first has a word in common with `new`, it is that one.
    """
    first, *others = listed(text, line) or [line]
    if not others or not (found := _SUBJECT.match(first.of(text))):
        return []
    label, name = (re.escape(part.strip("* ")) for part in found.groups())
    if not re.match(rf"(?i)\W*(?:{name}|(?:my|the user['’]s|\w+['’]s) {label})(?![\w-])", new):
        return []
    said = content_stems(new) - content_stems(first.of(text))
    # An item that `new` has whole is repeated, and not changed.
    touched = [item for item in others if (own := content_stems(item.of(text))) & said and own - said]
    return touched if len(touched) == 1 else [first, *others]
