"""Lines of several items, such as "Son: Leo, swims on Tuesdays" and "Host: pine; IP: 10.0.0.12".

A correction names the line's subject too, which a judge can take for a change to that, or to the whole line.
"""

import re

from custodian.domain.judging.guards import content_stems
from custodian.text.language import INNER_NAME
from custodian.text.sentences import Span, listed

_FIRST_ITEM = re.compile(r"\W*([^:]{1,40}):\W* (\w[\w.-]*)")


def items_about(text: str, line: Span, new: str) -> list[Span]:
    """Return the items of which `new` may change one, or none if it may as well change the whole line.

    Where just one item has a word in common with `new`, besides the subject, it is that one.
    """
    first, *others = items = listed(text, line) or [line]
    if not others or not (found := _FIRST_ITEM.match(first.of(text))):
        return []
    label, name = (re.escape(part.strip("* ")) for part in found.groups())
    is_about_the_name = _opens(new, rf"{name}|(?:my|the user['’]s|\w+['’]s) {label}")
    # After the label, a list or a new name may as well take the place of the first item.
    is_one_change = len(listed(new, Span(0, len(new)))) == 1 and all(one in text for one in INNER_NAME.findall(new))
    if is_about_the_name or (is_one_change and _opens(new, rf"(?:the )?{label}")):
        said = content_stems(new) - content_stems(first.of(text))
        # An item that `new` has whole is repeated, and not changed.
        touched = [item for item in others if (own := content_stems(item.of(text))) & said and own - said]
        if len(touched) == 1 or is_about_the_name:
            return touched if len(touched) == 1 else items
    said = content_stems(new) - content_stems(found[1])
    touched = [item for item in items if content_stems(item.of(text)) & said]
    says_more = any(_is_a_trait(item.of(text)) for item in others if item not in touched)
    return touched if len(touched) == 1 and says_more else []


def _opens(text: str, pattern: str) -> bool:
    return bool(re.match(rf"(?i)\W*(?:{pattern})(?![\w-])", text))


def _is_a_trait(item: str) -> bool:
    """Whether it says something of its own, as "allergic to nuts" does, and "Bristol" after a street does not."""
    return item[:1].islower() and len(item.split()) > 2
