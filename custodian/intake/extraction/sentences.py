"""The statements in a turn that are the owner's own: not pasted, quoted, asked, supposed or meant for the moment."""

import re
from dataclasses import dataclass

from custodian.text.echo import strip_recalled

# People type short turns. Of a longer one, only the first paragraph is taken to be their own.
_TYPED_CHARACTERS = 2000
_FEWEST_WORDS, _MOST_WORDS = 3, 45

_ENCLOSED = re.compile(r'(?s)(```|~~~|""").*?(?:\1|\Z)|<([a-zA-Z][\w-]*)[^<>]*>.*?</\2>')
_MATERIAL = (
    r"e-?mail|message|text|letter|post|article|review|bio|draft|log|output|error|trace|ticket|issue|comment|thread"
    r"|transcript|readme|docs?|page|paragraph|following|below|wrote|writes|said|says|sent|got|reads|translate"
    r"|summari[sz]e|proofread|rewrite|paste[ds]?|write|story|poem|prompt|copy|example|note from"
)
# From any of these on, the rest of the turn is someone else's text, or text to be worked on.
_PASTE_BEGINS = re.compile(
    rf"(?im)\b(?:{_MATERIAL}|this|these)\b[^\n:.]{{0,60}}(?<!remember this)(?<!remember these):(?=\s)"
    rf"|\b(?:here(?:'s| is| are)|this|the following)\b[^\n.]{{0,40}}\b(?:{_MATERIAL})\b[^\n]{{0,80}}\n"
    r"|^(?:from|subject|to|sent):|^(?:dear|hi|hello|hey) [\w .]{1,30},\s*$|^(?:-{3,}|={3,}|#{1,6} )|^\[pasted"
    r"|\b(?:pretend|role-?play|in character|imagine you|as if (?:you|I) were)\b"
)
_NOT_PROSE = re.compile(
    r"^(?:\s{4}|\t|\s*[>$#|{}\[<]|\s*//|\s*\d{1,4}[-:/]\d\d|\s*(?:ERROR|WARN|INFO|DEBUG|Traceback)\b)"
)
_QUOTATION = re.compile(r"""["“][^"“”]*(?:\s[^"“”\s]+){3,}["”]|(?<!\w)'[^'\n]*(?:\s[^'\s]+){3,}'(?!\w)""")
_QUOTED = "\0"
_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b[DM]r\.)(?<!\bM[s]\.)(?<!\bMrs\.)(?<!\bSt\.)\s+|\n+")
_FILLER = re.compile(
    r"(?i)(?:(?:oh|ok(?:ay)?|so|also|and|but|well|hey|hi|btw|by the way|actually|anyway|honestly|personally|please"
    r"|thanks|great|cool|yes|yeah|no(?=,)|nope|right(?=,)|sorry|just so you know|one more thing|in general|again"
    r"|correction|update(?=:)|for context|context(?=:)|heads[- ]up|ugh|hmm)\b[\s,:!—–-]*|[-*•]\s+|\d+[.)]\s+)*"
)
_CUE = re.compile(
    r"(?i)(?:(?:can|could|will) you (?:please )?)?(?:remember(?! (?:when|how|what|to|the time|me)\b)(?: this| these)?"
    r"|don't forget(?! to\b)|keep in mind|bear in mind|note(?= that|:)|for (?:future reference|the record)|fyi"
    r"|make a note)\b(?: for (?:later|next time|the future))?(?: that\b(?! (?:for|is|one)\b))?[\s,:—–-]*"
)
_NOT_LASTING = re.compile(
    r"(?i)^(?:if|suppose|supposing|assume|assuming|say|let's|maybe|perhaps|what|why|how|unless|do you|did you)\b"
    r"|\b(?:for now|right now|this time|at the moment|just this once|for today|for this (?:one|task|session|run|pr)"
    r"|kidding|jk|lol|hypothetical\w*|might|i wish|i wonder|i guess|i think|not sure|never ?mind)\b"
)
_TAKEN_BACK = re.compile(
    r"(?i)\b(?:just kidding|jk|scratch that|off the record|(?:don't|do not) (?:remember|save|store))\b"
)


@dataclass(frozen=True)
class Sentence:
    """`cued`: the owner asked for it to be remembered."""

    text: str
    cued: bool = False


def statements(turn: str) -> list[Sentence]:
    own = _own_words(turn)
    if _TAKEN_BACK.search(own):
        return []
    found, listing = [], False
    for piece in _END.split(own):
        text = _without(_FILLER, piece.strip())
        cued = bool(_CUE.match(text)) or (listing and bool(re.match(r"\s*(?:[-*•]|\d+\))", piece)))
        text = _without(_FILLER, _without(_CUE, text))
        listing = cued and (listing or not is_a_sentence(text) or text.endswith(":"))
        asked = text.endswith("?") and not re.match(r"(?i)\W*(?:can|could|will) you (?:please )?remember", piece)
        if asked or _QUOTED in text or text.endswith(":") or _NOT_LASTING.search(text):
            continue
        if is_a_sentence(text):
            found.append(Sentence(text.rstrip(".!? "), cued))
    return found


def is_a_sentence(text: str) -> bool:
    return _FEWEST_WORDS <= len(text.replace("I'm", "I am").split()) <= _MOST_WORDS


def _own_words(turn: str) -> str:
    text = _ENCLOSED.sub("\n", strip_recalled(turn)[: _TYPED_CHARACTERS * 20]).replace("’", "'")
    if pasted := _PASTE_BEGINS.search(text):
        # The sentence that announces it goes too.
        text = text[: max((end.end() for end in _END.finditer(text, 0, pasted.start())), default=0)]
    if len(text) > _TYPED_CHARACTERS:
        text = first if len(first := text.strip().partition("\n\n")[0]) <= _TYPED_CHARACTERS else ""
    return _QUOTATION.sub(_QUOTED, "\n".join(line for line in text.split("\n") if not _NOT_PROSE.match(line)))


def _without(opening: re.Pattern[str], text: str) -> str:
    found = opening.match(text)
    return text[found.end() :] if found else text
