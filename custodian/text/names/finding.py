"""Finding names in a sentence, and telling from their neighbours what they name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from custodian.text.names import lexicon
from custodian.text.sentences import sentences

# This is the type of a name that nothing in its sentence explains. It is stored as "other", and may still be a person.
UNSURE = "unsure"

_UNREAD = re.compile(r"\[secret\]|(?<![\w.+-])[\w.+-]++(?:://|@)\S+|(?<!\S)[~.]{0,2}/\S+")
_TOKEN = re.compile(r"'s\b|\w+(?:(?:[.-]|'(?!s\b))\w+)*(?:\+\+|#)?|[^\w\s]")
_HOSTNAME = re.compile(
    r"[a-z][a-z0-9-]*(?:\.[a-z0-9-]+)*\.(?:local|lan|internal|home)$"
    r"|(?:[a-z]+-)*(?:db|web|app|api|gpu|nas|srv|vm|node|host|pi|worker|runner|build|cache|edge|prod|box|mail)-?\d{1,3}$"
)
_ARTICLES = frozenset({"the", "a", "an", "this", "that", "each", "every", "our", "its", "their", "my", "your"})
_BEFORE_A_PLACE = frozenset({"in", "at", "near", "on", "into", "via", "using", "uses", "use", "runs", "speaks"})
_BEFORE_A_PERSON = frozenset(
    {"ask", "asked", "tell", "told", "met", "meet", "married", "thank", "thanks", "hired", "contact", "ping", "cc"}
)
_BETWEEN_NAME_AND_VERB = lexicon.word_set("""
    now still also just never always often usually really no longer not recently currently has had is was does did
    doesn't didn't isn't can can't cannot will won't would only rarely finally got""")
_NOBODY_IN_PARTICULAR = lexicon.word_set("""
    he she it who one everyone everybody someone somebody nobody anyone that this management marketing finance""")
_HUMAN_PREDICATE = re.compile(
    r"(?:works? (?:at|for|as|from|part|remotely|nights)|lives? (?:in|with|at|near|alone)|(?:moved|moving|relocated) to"
    r"|on (?:\w+ )?(?:leave|holiday|vacation|call|sabbatical)|in charge|responsible for|reports to|engaged to"
    r"|like|love|prefer|enjoy|eat|drink|speak|stand|want|drive|afraid|learning|studying|owns?|manages|retired from"
    r"|(?:\w+ )?access to|left the (?:company|team)|\d+ years old)\b"
)
_TECHNICAL = (lexicon.TECHNICAL | lexicon.TOOLS) - lexicon.PERSONAL_TOOLS
_SAID_OF_PEOPLE = lexicon.RELATIVES | lexicon.ROLES | lexicon.PERSONAL | {"admin", "owner", "maintainer", "reviewer"}
# Longer runs of capitals are titles and headings.
_MAX_NAME_WORDS = 5
# PhD, NaN and IPv6 are no names.
_MAX_ABBREVIATION = 4


@dataclass(frozen=True)
class Sentence:
    words: list[str]
    lower: list[str]

    def at(self, index: int) -> str:
        return self.lower[index] if 0 <= index < len(self.lower) else ""

    def starts_at(self, index: int) -> bool:
        """Return whether a capital at this place could be mere orthography."""
        return index == 0 or not (self.at(index - 1)[-1].isalnum() or self.at(index - 1) in ",&/.")

    def has_human_predicate(self, index: int) -> bool:
        """Return whether the words from `index` on say something that is said only of people."""
        while self.at(index) in _BETWEEN_NAME_AND_VERB:
            index += 1
        ahead = self.lower[index : index + 4]
        if self.at(index) == "'s" or self.at(index) in _ARTICLES:
            return not _SAID_OF_PEOPLE.isdisjoint(ahead)
        word = self.at(index)
        if word in lexicon.HUMAN_VERBS or word in lexicon.PERSONAL:
            return self.at(index + 1) != "by"
        return bool(_HUMAN_PREDICATE.match(" ".join(ahead)))

    @property
    def is_technical(self) -> bool:
        return not _TECHNICAL.isdisjoint(self.lower)


@dataclass(frozen=True)
class Name:
    """A name in a sentence. `start` and `end` count words."""

    text: str
    type: str
    start: int
    end: int


def split_sentences(text: str) -> Iterator[Sentence]:
    plain = text.replace("’", "'")
    for span in sentences(plain):
        if words := _TOKEN.findall(_UNREAD.sub(" … ", span.of(plain))):
            yield Sentence(words, [word.lower() for word in words])


def find_names(sentence: Sentence) -> Iterator[Name]:
    index = 0
    while index < len(sentence.words):
        name = _capitalised(sentence, index) or _uncapitalised(sentence, index)
        if name:
            yield name
        index = name.end if name else index + 1


def _is_capitalised(word: str) -> bool:
    return word[0].isupper() and word.partition("'")[0] != "I"


def _capitalised(sentence: Sentence, start: int) -> Name | None:
    if not _can_start_a_name(sentence, start):
        return None
    end = _end_of_name(sentence, start)
    text = " ".join(sentence.words[start:end]).replace(" .", ".")
    kind = _type_by_spelling(sentence, start, end) or _type_by_context(sentence, start, end)
    is_abbreviation = text.isupper() or (len(text) <= _MAX_ABBREVIATION and text[1:] != text[1:].lower())
    if len(text) < 2 or (is_abbreviation and kind in ("other", UNSURE)):
        return None
    return Name(text, kind, start, end)


def _can_start_a_name(sentence: Sentence, index: int) -> bool:
    word, following = sentence.at(index), sentence.at(index + 1)
    if not _is_capitalised(sentence.words[index]) or word in lexicon.TITLES or word in ("user", "owner"):
        return False
    next_is_capital = bool(following) and _is_capitalised(sentence.words[index + 1])
    if word in lexicon.CALENDAR:
        return sentence.starts_at(index) and (following in lexicon.HUMAN_VERBS or following == "lives")
    if word in lexicon.RELATIVES or (next_is_capital and word in lexicon.PROJECT_NOUNS | lexicon.ROLES):
        return False
    if not sentence.starts_at(index) or not _is_ordinary(word, following):
        return True
    if word in lexicon.TOOLS or word in lexicon.PLACES or f"{word} {following}" in lexicon.TOOLS:
        return True
    if word in lexicon.TOOLS_IF_CAPITAL:
        return sentence.is_technical or following in ("is", "was") or following[:1].isdigit()
    if word in lexicon.GIVEN_NAMES:
        acts = following.endswith(("s", "ed")) and following not in ("this", "as", "pages")
        return acts or next_is_capital or following in ("and", "will") or following in lexicon.HUMAN_VERBS
    if next_is_capital:
        opens_a_phrase = word in _ARTICLES or word in _BEFORE_A_PLACE or word in ("to", "from", "for", "by")
        return not opens_a_phrase and (word in lexicon.PLACE_NOUNS or following in lexicon.PLACE_NOUNS)
    return _is_a_word_used_as_a_name(sentence, index)


def _is_ordinary(word: str, following: str) -> bool:
    """Return whether the word that opens a sentence would have no capital elsewhere."""
    if word.endswith(("n't", "'re", "'ve", "'ll", "'d")) or lexicon.is_common(word):
        return True
    # A plural takes a verb without an s: "Bins go out", but "Ines goes out".
    takes_plural_verb = following in ("are", "were", "have", "go", "do", "need", "run", "take", "get", "come", "use")
    return word.endswith("s") and takes_plural_verb


def _is_a_word_used_as_a_name(sentence: Sentence, index: int) -> bool:
    """Return whether a singular noun has no article, and a verb that takes a person, as in "Hunter works
    at the mill".
    """
    word, verb = sentence.at(index), sentence.at(index + 1)
    if word in _BETWEEN_NAME_AND_VERB | _NOBODY_IN_PARTICULAR | _ARTICLES or word.endswith(("ly", "ing", "s")):
        return False
    if verb == "lives" and not "".join(sentence.words[index + 3 : index + 4]).istitle():
        return False
    is_a_full_verb = verb.isalpha() and verb.endswith("s") and verb not in _BETWEEN_NAME_AND_VERB
    return is_a_full_verb and sentence.has_human_predicate(index + 1) and not sentence.is_technical


def _end_of_name(sentence: Sentence, start: int) -> int:
    if f"{sentence.at(start)} {sentence.at(start + 1)}" in lexicon.TOOLS:
        return start + 2
    end = start + 1
    while end < len(sentence.words) and end - start < _MAX_NAME_WORDS and sentence.at(start) not in lexicon.TOOLS:
        step = 0
        while sentence.at(end + step) in lexicon.PARTICLES and sentence.words[end + step].islower():
            step += 1
        step += sentence.at(end) == "." and len(sentence.at(end - 1)) == 1
        step += sentence.at(end) == "of" and sentence.at(end - 1) in lexicon.PLACE_NOUNS
        word = sentence.at(end + step)
        if not word or word in lexicon.CALENDAR or word in lexicon.TOOLS:
            break
        if not (_is_capitalised(sentence.words[end + step]) or word.startswith(("al-", "el-", "d'"))):
            break
        end += step + 1
    return end


def _type_by_spelling(sentence: Sentence, start: int, end: int) -> str | None:
    """Return what a label beside the name says, or the name itself."""
    name = " ".join(sentence.lower[start:end])
    before = sentence.at(start - 1 - (sentence.at(start - 1) in (".", ",")))
    if before in ("called", "named", "is"):
        before = sentence.at(start - 2 - (sentence.at(start - 2) == "is")) if before != "is" else ""
    if before in lexicon.TITLES or before in lexicon.RELATIVES:
        return "person"
    if name in lexicon.TOOLS:
        return "tool"
    if name in lexicon.TOOLS_IF_CAPITAL and not sentence.has_human_predicate(end):
        return "tool"
    if name in lexicon.PLACES and sentence.at(end) not in lexicon.HUMAN_VERBS:
        return "other"
    if _HOSTNAME.match(name):
        return "machine"
    after = sentence.at(end) if sentence.at(start - 1) in _ARTICLES else ""
    for nouns, kind in _LABELS:
        if before in nouns or after in nouns:
            return kind
    if end - start > 1 and not lexicon.PLACE_NOUNS.isdisjoint((sentence.at(start), sentence.at(end - 1))):
        return "person" if sentence.at(start) in lexicon.GIVEN_NAMES and sentence.has_human_predicate(end) else "other"
    return "person" if before in lexicon.ROLES else None


_LABELS = ((lexicon.PROJECT_NOUNS, "project"), (lexicon.MACHINE_NOUNS, "machine"), (lexicon.TOOL_NOUNS, "tool"))


def _type_by_context(sentence: Sentence, start: int, end: int) -> str:
    words, before = sentence.words[start:end], sentence.at(start - 1)
    if before in _ARTICLES or any(character.isdigit() for character in "".join(words)):
        return "other"
    if before in _BEFORE_A_PLACE and sentence.at(end) != "'s":
        return "other"
    if sentence.at(start) in lexicon.GIVEN_NAMES or before in _BEFORE_A_PERSON or sentence.has_human_predicate(end):
        return "person"
    if before == "is" and not lexicon.ROLES.isdisjoint(sentence.lower[:start]):
        return "person"
    unusual = [not lexicon.is_common(word) for word in sentence.lower[start:end] if word != "."]
    if not any(unusual) or any(word.isupper() and len(word) > 1 for word in words):
        return "other"
    if len(words) > 1 and all(unusual) and before not in ("to", "from"):
        return "person"
    if before == "by" and sentence.at(start - 2) in ("owned", "maintained", "led", "reviewed", "approved", "written"):
        return "person"
    return UNSURE


def _uncapitalised(sentence: Sentence, index: int) -> Name | None:
    word, before, after = sentence.at(index), sentence.at(index - 1), sentence.at(index + 1)
    if not word[0].isalpha() or len(word) < 3 or word in lexicon.CALENDAR:
        return None
    kind = None
    if word in lexicon.TOOLS:
        kind = "tool"
    elif _HOSTNAME.match(word):
        kind = "machine"
    elif before in ("`", '"', "named", "called"):
        labels = (sentence.at(index - 2), sentence.at(index - 3 * (sentence.at(index - 2) == "is")))
        kind = next((kind for nouns, kind in _LABELS if not nouns.isdisjoint(labels)), None)
    elif "'" not in word and not lexicon.is_common(word):
        kind = _type_of_unusual_word(sentence, index)
    elif before in ("host", "hostname") and not after.isalpha() and not word.endswith(("s", "ed", "ing", "ly")):
        kind = None if word in ("name", "key", "machine", "down", "now", "again", "too", "only") else "machine"
    return Name(sentence.words[index], kind, index, index + 1) if kind else None


def _type_of_unusual_word(sentence: Sentence, index: int) -> str | None:
    word, before, after = sentence.at(index), sentence.at(index - 1), sentence.at(index + 1)
    if word.endswith(("ed", "ing", "ly")):
        return None
    # With a capital in mid-sentence, "Server" is German, where every word that follows is unusual.
    is_a_label = before in lexicon.MACHINE_NOUNS and (sentence.words[index - 1].islower() or index == 1)
    if is_a_label and not (word.endswith("s") and sentence.at(index - 2) in _ARTICLES):
        return "machine"
    if before in ("project", "repo", "repository") or (before == "the" and after in ("project", "repo", "service")):
        return "project"
    if word.isalpha() and sentence.starts_at(index) and sentence.has_human_predicate(index + 1):
        return "person"
    return "person" if word in lexicon.GIVEN_NAMES else None
