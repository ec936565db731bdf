"""Recognises an outright request to remember. It only ever keeps words, in whatever language they are."""

import re

_POLITE = (
    r"also|and|oh|ok|btw|please|bitte|por favor|per favore|s['’]il te pla[iî]t|alsjeblieft|proszę|prosím|lütfen"
    r"|tolong|hãy|请|請|пожалуйста|будь ласка|कृपया"
)
_MEMORY = r"(?:your )?(?:long[- ]term )?memory"
_IN_ENGLISH = (
    r"remember(?! (?:when|how|what|who|where|the time|me|to)\b)|don['’]?t forget(?! to\b)"
    r"|(?:keep|bear) (?:(?:this|that) )?in mind|note(?= that|:)|make a note(?: of (?:this|that))?|for future reference"
    rf"|(?:save|add|commit) (?:this |that )?to {_MEMORY}(?= ?(?:[:,!]|\.?$|that\b))"
)
_IN_OTHER_LANGUAGES = """merk dir|merke dir|denk daran|recuerda|recuérdalo|acuérdate de|souviens-toi|souvenez-vous
|retiens|retenez|rappelle-toi|ricorda|ricordati|ricordalo|lembra|lembre|lembra-te|lembre-se|onthoud|onthou|husk at
|kom ihåg|muista|zapamiętaj|pamiętaj|zapamatuj si|pamatuj si|zapamätaj si|zapamti|jegyezd meg|ține minte|reține
|unutma|hatırla|aklında tut|ingat|ingatlah|tandaan|kumbuka|nhớ|ghi nhớ|запомни|запомните|помни|запам['’ʼ]ятай|θυμήσου
|να θυμάσαι|تذكر|تذكّر|یادت باشد|یادت باشه|זכור|תזכור|תזכרי|याद रखना|याद रखो|याद रखें""".replace("\n", "")
# These scripts put no space after a word, or join endings to it.
_UNSPACED = r"记住|記住|记一下|จำไว้(?:ว่า)?|覚えて(?:おいて|いて)?(?:ください|ね)?|기억해(?: ?(?:주세요|줘요?|둬))?"
_REQUEST = (
    rf"(?:(?:{_POLITE})\W*){{0,2}}(?:(?:can|could|will) you (?:please )?)?"
    rf"(?:(?:{_IN_ENGLISH}|{_IN_OTHER_LANGUAGES})(?![\w-])|{_UNSPACED})"
    r"(?: (?:this|these|please|bitte|for later|for next time)\b){0,2}"
)
_THAT = r"that|dass|que|che|dat|że|že|hogy|că|att|että|bahwa|rằng|что|що|ότι|أن|که|कि"
_OPENING = re.compile(rf"(?i)\W*{_REQUEST}(?:,? (?:{_THAT})(?!\w))?[\s,:：，、،—–-]*")
_BARE = rf"{_REQUEST}(?: (?:that|it|das|es|eso|ça|dat|det|это|please|bitte)){{0,2}}"
# In Japanese and Korean the verb comes last, after a particle. Elsewhere a pause sets the request off.
_CLOSING = re.compile(rf"(?i)(?:[,;，、،] ?| [-–—] |[をと]|(?<=[걸을를]) )(?:so )?{_BARE}[.!。！]*$")
_ALONE = re.compile(rf"(?i)\W*{_BARE}\W*")


def words_to_remember(sentence: str) -> str | None:
    """Return the sentence without its request to remember, or None if it makes none. A bare request leaves nothing."""
    if _ALONE.fullmatch(sentence):
        return None if sentence.endswith("?") and "you" not in sentence.lower() else ""
    if request := _OPENING.match(sentence):
        is_question = sentence.endswith(("?", "？")) and "you" not in request[0].lower()
        return None if is_question else sentence[request.end() :].rstrip("?")
    return sentence[: request.start()] if (request := _CLOSING.search(sentence)) else None
