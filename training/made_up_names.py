"""Names that no model has seen, in the shapes that people give them, and look-alikes that are no names."""

import random
import re
from string import ascii_uppercase

from training.reading_corpus import NAME

_ONSETS = "b br ch d dr f g gr h j k kl l m n p qu r s sh st t th v w y z".split()
_VOWELS = "a a e e i o o u ai ei ou".split()
_ENDINGS = ["", "", "", *"n r l s x k m th".split()]
_NOUNS = """
anchor atlas badger beacon bridge canvas cedar chorus comet compass crane delta ember falcon ferry flint forge garden
harvest heron keeper kite lantern ledger loom mason meadow mill nomad orbit otter pilot prism quarry raven relay scout
sentry shuttle signal sparrow spindle tide tower vault warden weaver willow
""".split()
_SUFFIXES = "core cli api sdk web kit server bot lab hub engine tools app sync".split()
_ORDINARY_WORD = re.compile(rf"{NAME.pattern}|(?<![\w'’./-])[a-z]{{4,}}(?![\w'’/-])")


def made_up_name(letter: str, rng: random.Random) -> str:
    """`letter` is the name's type, as the corpus marks it."""
    word, noun, suffix = rng.choice([_word(rng), rng.choice(_NOUNS)]), rng.choice(_NOUNS), rng.choice(_SUFFIXES)
    initials, digit = "".join(rng.choices(ascii_uppercase, k=rng.randint(2, 4))), rng.randint(1, 9)
    if letter in "pl":
        return " ".join(_word(rng).title() for _ in range(rng.choice([1, 1, 2])))
    shapes = [word.title(), word.title() + noun.title(), f"{word} {noun}".title(), word.upper(), initials]
    shapes += {
        "j": [f"{word}-{suffix}", f"{word}-{noun}", f"{word}_{suffix}", f"{_word(rng)}/{noun}-{suffix}", word],
        "m": [word, word, f"{word}-0{digit}", f"{word}{digit}"],
        "t": [word, f"{word}-{suffix}", f"{word.title()} {digit}", f"{word}-{digit}.{rng.randint(0, 9)}"],
        "a": [word.title(), f"{word.title()}{digit}", f"{initials[:2]}{digit}", f"{word}-{suffix}"],
    }.get(letter, [])
    return rng.choice(shapes)


def with_capitals(text: str, rng: random.Random, share: float, *, shouted: bool = False) -> str:
    """Return a share of the ordinary words with a capital, as in a title, or all in capitals, as for emphasis."""

    def change(found: re.Match[str]) -> str:
        if found[1] or rng.random() >= share:
            return found[0]
        return found[0].upper() if shouted else found[0].title()

    return _ORDINARY_WORD.sub(change, text)


def identifier(rng: random.Random) -> str:
    """Return a hash, file, address or constant, as it may follow a statement."""
    word, noun, digest = _word(rng), rng.choice(_NOUNS), f"{rng.getrandbits(32):08x}"
    files = (f"{noun.upper()}.md", f"`{noun}/{word}.py`", f"`{word.upper()}_{noun.upper()}`")
    return rng.choice([digest, f"`{digest}`", f"commit {digest[:7]}", f"{word}.{_word(rng)}@example.org", *files])


def _word(rng: random.Random) -> str:
    syllables = (rng.choice(_ONSETS) + rng.choice(_VOWELS) for _ in range(rng.choice([2, 2, 3])))
    return "".join(syllables) + rng.choice(_ENDINGS)
