"""Who and what a text names, how it relates them, and whether it is about a person. Rules for English; no model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from custodian.text.names import lexicon
from custodian.text.names.finding import UNSURE, Name, Sentence, find_names, split_sentences
from custodian.text.owner import is_owner

TYPES = ("person", "project", "machine", "agent", "tool", "organisation", "place", "other")
# Names are sought this far into a text, so that a long document does not hold up the intake.
_MAX_CHARACTERS = 20_000
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_PART = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_PRONOUNS = lexicon.word_set("""
    i'm i've i'd i'll im me my myself he she him his her hers himself herself he'd she'd he'll she'll ich mein meine
    meinen meiner mir mich je j'ai j'habite j'aime moi yo mi mis mio mia meu minha ik mijn jag я мой моя меня мне""")
_PERSONAL_UNSPACED = re.compile("我(?!们|們)|私[はのが]|僕|彼女|她|用户|住在|喜欢|过敏|生日|さんは|저는|나는|제가")
# After "user" or "owner", these show that the word means an account or a role in a system.
_AFTER_AN_ACCOUNT = lexicon.word_set("""
    table tables id ids account accounts interface guide manual data service agent input sessions session records
    roles role permissions field column group count limit uploads avatars profiles directory database db model
    documentation docs research testing stories facing passwords emails of `""")
_PERSONAL_LABEL = re.compile(
    r"(?:(?:full |first |last )?name|age|home(?: address| town| city)?|(?:mobile|phone)(?: number)?|occupation|employer"
    r"|job title|diet|blood (?:type|group)|(?:shoe|shirt) size|height|weight|nationality|native language|mother tongue)"
    r" (?::|is\b)|preferred\b|(?:our |the )?wedding\b|your\b"
)
# Labels that a machine has too.
_SHARED_LABEL = re.compile(r"(?:time ?zone|location|city|address|e-?mail(?: address)?|language) (?::|is\b)")
_WITHOUT_A_SUBJECT = re.compile(
    r"(?:is|was|has|had|does|doesn't|can't|cannot|goes|takes|keeps|reads|writes|uses|runs|needs|gets|sleeps|lives"
    r"|works|moved|started|stopped|switched|tends|used|plans|owns)\b(?! (?:of|are|is|were|was|have|:))"
)


@dataclass(frozen=True)
class NameInText:
    """A name that a text has. `may_be_a_person` marks a name of type "other" that nothing in the text explains."""

    name: str
    type: str
    may_be_a_person: bool = field(default=False, compare=False, repr=False)


def find_mentions(text: str, about: Sequence[str] = ()) -> list[NameInText]:
    """Return each name in `about` and in the text, once.

    An entry of `about` may give its type, as in "machine:alder".
    """
    found: dict[str, NameInText] = {}
    named = (NameInText(name.text, name.type) for _, names in _read(text) for name in names)
    for mention in (*_declared(about, text), *named):
        first = found.setdefault(mention.name.casefold(), mention)
        if first.type == UNSURE or (first.type == "other" and mention.type != UNSURE):
            found[mention.name.casefold()] = NameInText(first.name, mention.type)
    return [NameInText(m.name, "other", True) if m.type == UNSURE else m for m in found.values()]


def names_not_in_text(text: str, about: Sequence[str]) -> list[str]:
    """Return the names in `about` that the text leaves out, as "Runs Debian" leaves out its machine."""
    said = _parts(text[:_MAX_CHARACTERS]) if about else set()
    return [name for name in map(_untyped, about) if not _parts(name) <= said]


def names_another(text: str, about: Sequence[str], other_text: str, other_about: Sequence[str]) -> bool:
    """Return whether `about` supplies a subject that the other statement has nowhere, in full or in short."""
    theirs = [_parts(name) for name in map(_untyped, other_about)]
    names = map(_parts, names_not_in_text(other_text, names_not_in_text(text, about)))
    return any(not any(name <= other or other <= name for other in theirs) for name in names)


def _untyped(entry: str) -> str:
    label, _, rest = entry.partition(":")
    name = (rest if rest and label.strip().lower() in TYPES else entry).strip()
    return "the owner" if is_owner(name) else name


def _parts(text: str) -> set[str]:
    return set(_PART.findall(text.casefold()))


def concerns_a_person(text: str, about: Sequence[str] = (), known_types: Mapping[str, str] | None = None) -> bool:
    """Return whether the text is about the owner or another person.

    In doubt it is, since the cost is only a question.
    """
    known = known_types or {}
    if any(map(is_owner, about)) or _PERSONAL_UNSPACED.search(text):
        return True
    if any("person" in (entry.type, known.get(entry.name.casefold())) for entry in _declared(about, text)):
        return True
    return any(
        _speaks_of_someone(sentence) or _names_someone(sentence, names, known) for sentence, names in _read(text)
    )


def _read(text: str) -> Iterator[tuple[Sentence, list[Name]]]:
    for sentence in split_sentences(text[:_MAX_CHARACTERS]):
        yield sentence, list(find_names(sentence))


def _declared(about: Sequence[str], text: str) -> Iterator[NameInText]:
    for entry in about:
        label, _, rest = entry.partition(":")
        kind = label.strip().lower()
        name = " ".join((rest if kind in TYPES else entry).split())
        if not name or "[secret]" in name or is_owner(name):
            continue
        if kind not in TYPES or not rest:
            # A name alone says little, so it is also read with the words that the text puts around it.
            fits = (n.type for _, names in _read(f"{text[:500]}\n{name}") for n in names if _same(n.text, name))
            kind = next(fits, "other")
        yield NameInText(name, kind)


def _same(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()


def _speaks_of_someone(sentence: Sentence) -> bool:
    """Return whether a person is there without a name: by pronoun, kinship, role, or a subject left out."""
    words = sentence.lower
    if not (_PRONOUNS.isdisjoint(words) and lexicon.PERSONAL.isdisjoint(words)):
        return True
    if any(_is_someone(sentence, index) for index in range(len(words))):
        return True
    start = next((index for index, word in enumerate(words) if word[0].isalpha()), 0)
    opening = " ".join(words[start : start + 4])
    if _PERSONAL_LABEL.match(opening) or (_SHARED_LABEL.match(opening) and not sentence.is_technical):
        return True
    if sentence.at(start) not in ("the", "a", "an", "this", "that") and sentence.has_human_predicate(start):
        is_command = sentence.at(start) in ("prefer", "never", "always", "do", "only", "drive", "like")
        return not (is_command and not sentence.at(start + 1).endswith("s"))
    return bool(_WITHOUT_A_SUBJECT.match(opening)) and not sentence.is_technical


def _is_someone(sentence: Sentence, index: int) -> bool:
    word, before, after = sentence.at(index), sentence.at(index - 1), sentence.at(index + 1)
    if word == "i":
        is_numeral = index > 0 and not sentence.starts_at(index - 1) and sentence.words[index - 1].istitle()
        return after not in ("/", ".", "=", "-") and not (is_numeral and before in ("war", "phase", "part", "type"))
    if word in ("user", "owner", "human"):
        return (before == "the" or sentence.starts_at(index)) and after not in _AFTER_AN_ACCOUNT
    if word in ("we", "you", "they"):
        return sentence.has_human_predicate(index + 1) and not sentence.is_technical
    if word in lexicon.RELATIVES or word.removesuffix("s") in lexicon.RELATIVES:
        return after not in ("company", "project", "site", "city", "board", "monitor", "printer", "node", "process")
    if before in ("password", "package", "window", "task", "file", "secrets"):
        return False
    is_subject = index <= 2 and (before in ("", "the", "our") or sentence.at(index - 2) in ("the", "our"))
    acts = after in ("is", "was", "has", "'s", "will") or (after.endswith(("s", "ed")) and not after.endswith("ss"))
    return word in lexicon.ROLES and is_subject and acts and not sentence.is_technical


def _names_someone(sentence: Sentence, names: list[Name], known: Mapping[str, str]) -> bool:
    if any(known.get(word) == "person" and not lexicon.is_common(word) for word in sentence.lower):
        return True
    for name in names:
        stored = known.get(name.text.casefold(), "other")
        kind = name.type if stored == "other" else stored
        if kind == "person" or (kind == UNSURE and _may_be_someone(sentence, name)):
            return True
    return False


def _may_be_someone(sentence: Sentence, name: Name) -> bool:
    before, after = sentence.at(name.start - 1), sentence.at(name.end)
    if sentence.is_technical:
        return after in ("maintains", "reviews", "handles", "approves", "wrote", "left", "took") or before == "with"
    return after == "'s" or before not in ("to", "from", "of", "leaves", "called", "named")
