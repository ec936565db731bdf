"""Recognises, by their words, the passages that the owner wants kept out of memory."""

import re
from typing import Literal

# What a request covers: its own message, also the next one or the rest of the conversation, or the one before.
Reach = Literal["previous", "message", "next", "conversation"]

_TAG = re.compile(r"<\s*(/?)\s*private\s*>", re.IGNORECASE)
_NEXT = r"the following|what follows|the next (?:\w+ ){0,2}?(?:message|part|bit|thing)|what i(?:['’]m| am) about to \w+"
_WHOLE = r"(?:this|our) (?:whole |entire )?(?:conversation|chat|session|thread)"
_THIS = rf"(?:(?:any|anything) (?:of|from|in) )?(?:{_WHOLE}|{_NEXT}|(?:this|that)(?: message| part| bit| one)?|it)"
_MEMORY = r"(?:your |the |any |my )?(?:long[- ]term )?(?:memory|memories|custodian)"
# This matches an order, and not "I don't remember this".
_ORDER = r"(?:^|[.!?,;:(\[*\n–—-]|\b(?:please|pls|plz|but|and|just|so|ok|btw)) ?(?:do not|don['’]?t|never|no need to)"
_ENDS = r"(?= ?(?:$|[.!?,;:)\]*\n–—-]|(?:please|pls|ok|okay|anywhere|but|though|afterwards|later|for later)\b))"
_REQUEST = "|".join(
    [
        rf"{_ORDER} (?:ever )?(?:remember|memori[sz]e) {_THIS}",
        rf"{_ORDER} (?:ever )?(?:save|store|record|log|retain) {_THIS}{_ENDS}",
        rf"{_ORDER} (?:ever )?(?:save|store|record|keep|put|add|commit|write) {_THIS} (?:in|to|into) "
        rf"(?:your {_MEMORY}|{_MEMORY}{_ENDS})",
        rf"\b(?:want|like|prefer) you (?:not to|to not) (?:remember|memori[sz]e) {_THIS}",
        rf"\b(?:do not|don['’]?t) want (?:you to (?:remember|memori[sz]e) {_THIS}|{_THIS} remembered)",
        rf"\b(?:keep|leave) {_THIS} (?:out of {_MEMORY}|between (?:us|you and me)|to yourself)",
        rf"\b(?:{_WHOLE} is )?off[- ]the[- ]record\b(?! (?:type|field|class|id|set|count|store|label|player)\b)",
        r"\bnot (?:for your memory|to be remembered)\b",
        r"\bmerke? dir (?:das|dies) (?:bitte )?nicht\b|\bbitte nicht (?:merken|speichern)\b",
        r"\bonthoud (?:dit|dat) niet\b",
        r"\bne (?:retiens|retenez|mémorise|mémorisez) pas (?:ça|ceci|cela)",
        r"\bno (?:recuerdes|memorices|guardes) esto\b|(?:不要|别)记住|覚えないで",
    ]
)
# Compiling that pattern would slow every hook down, and each request has one of these.
_HINTS = """mem mém save store record log retain custodian between yourself
    merk speicher onthoud retien retenez recuerd guardes 记住 覚え""".split()
_FILLERS = {"please", "pls", "thanks", "thank", "you", "ok", "okay", "oh", "oops", "actually", "sorry"}


def strip_private(text: str) -> str:
    """Remove what stands between <private> tags. A tag that is not closed reaches to the end."""
    kept, position, depth = [], 0, 0
    for tag in _TAG.finditer(text):
        if not depth:
            kept.append(text[position : tag.start()])
        depth, position = max(depth - 1, 0) if tag[1] else depth + 1, tag.end()
    if not position:
        return text
    parts = [*kept, "" if depth else text[position:]]
    return " ".join(part.strip(" ") for part in parts if part.strip()).strip()


def off_the_record(text: str) -> Reach | None:
    """Return how much the text asks not to have remembered, if it asks.

    "This" may point either way, so it means the whole message.
    """
    words = re.sub(r"[^\S\n]+", " ", text.strip().lower())
    if not any(hint in words for hint in _HINTS) or not (request := re.search(_REQUEST, words)):
        return None
    if re.search(_WHOLE, request[0]):
        return "conversation"
    if set(re.findall(r"\w+", words.replace(request[0], " "))) - _FILLERS:
        return "message"
    return "next" if re.search(_NEXT, request[0]) or words.endswith(":") else "previous"
