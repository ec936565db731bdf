"""Turns any text into the plain words that the keyword index holds. FTS5's Porter stemmer then trims their endings."""

import re
import unicodedata

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul, whose particles join the word.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\U00020000-\U000323af"
)
INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are marks, which \w leaves out.
TOKEN = re.compile(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]|[{INDIC}])+)(\+\+|#(?!\w))?")
ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200b-\u200d]")
CLITICS = re.compile(r"(?<=\w)['’](?:s|re|ve|ll|d|m)\b|\b[a-z]{2,6}n['’]t\b", re.IGNORECASE)
COMPOUND = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:[-._/:@][A-Za-z0-9]++)++")
JOINT = re.compile(r"[-._/:@]")
CAMEL_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
CAMEL_JOINT = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})  # Unicode does not split these.
SUFFIXES = {"++": "plusplus", "#": "sharp"}  # C, C++ and C# are three words.
LONGEST_WORD = 64  # A SHA-256 digest; anything longer is matched by its beginning.

# A question says "did she buy" where the answer says "bought", and no stemmer joins those.
_IRREGULAR = """
    become became; begin began begun; break broke broken; bring brought; build built; buy bought; catch caught;
    choose chose chosen; come came; dig dug; draw drew drawn; drink drank drunk; drive drove driven; eat ate eaten;
    fall fell fallen; feed fed; feel felt; fight fought; find found; fly flew flown; forget forgot forgotten;
    freeze froze frozen; get got gotten; give gave given; go went gone goes; grow grew grown; hang hung; hear heard;
    hide hid hidden; hold held; keep kept; know knew known; lead led; learn learnt; leave left; lend lent; lose lost;
    make made; mean meant; meet met; pay paid; ride rode ridden; run ran; say said; see saw seen; seek sought;
    sell sold; send sent; shoot shot; show shown; sing sang sung; sit sat; sleep slept; speak spoke spoken;
    spend spent; stand stood; steal stole stolen; swim swam swum; take took taken; teach taught; tell told;
    think thought; throw threw thrown; understand understood; wake woke woken; wear wore worn; win won;
    write wrote written; child children; foot feet; man men; mouse mice; person people; tooth teeth; woman women
"""
BASE_FORMS = {form: group.split()[0] for group in _IRREGULAR.split(";") for form in group.split()[1:]}

_FUNCTION_WORDS = """
    a about after again all also am an and any are as at be because been before being both but by can could did do
    does doing during each for from had has have having he her here hers him his how i if in into is it its just
    many me might more most much my of on or our ours out over shall she should so some such than that the their theirs
    them then there these they this those to too up us very was we were what when where which while who whom whose
    why will with would you your yours
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
# This ends a function word in the index, where the stemmer would make "Ines" match every "in", and "used" every "us".
FUNCTION_MARK = "·"


def words(text: str) -> list[str]:
    """Return the words in lower case and without accents.

    Identifiers count whole and by their parts, and unspaced scripts by pairs of characters.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    found = []
    for unspaced, word, suffix in TOKEN.findall(CLITICS.sub("", text)):
        if unspaced:
            found += [*unspaced, *(unspaced[i : i + 2] for i in range(len(unspaced) - 1))]
            continue
        plain = word[:LONGEST_WORD].casefold().translate(LETTERS)
        found.append(_indexed(plain + SUFFIXES.get(suffix, "")))
        if CAMEL_JOINT.search(word) and word.isascii() and len(word) <= LONGEST_WORD:
            found += [_indexed(part.lower()) for part in CAMEL_PART.findall(word)]
    return found + _compounds(text)


def _indexed(word: str) -> str:
    return word + FUNCTION_MARK if word in FUNCTION_WORDS else BASE_FORMS.get(word, word)


def _compounds(text: str) -> list[str]:
    """Return addresses, versions, paths and snake_case names as one word each, so that the exact one outranks its
    parts.
    """
    exact = (found for found in COMPOUND.findall(text) if not found.replace("-", "").isalpha())
    return [JOINT.sub("·", found[: 2 * LONGEST_WORD].lower()) for found in exact]


def keywords(text: str) -> list[str]:
    """Return the distinct words worth searching for, in order.

    Function words count only where there is nothing else.
    """
    distinct = list(dict.fromkeys(words(text)))
    return [word for word in distinct if not word.endswith(FUNCTION_MARK)] or distinct
