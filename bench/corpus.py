"""Varied synthetic statements, turns and questions. The same seed gives the same ones."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import product

from bench.harness import Json, submission

NAMES = [
    "".join(parts).title()
    for parts in product(
        ("al", "be", "ca", "do", "el", "fa", "gi", "ha", "jo", "lu", "ma", "ro"),
        ("b", "d", "l", "m", "n", "r", "s", "t", "v", "nd", "rk", "st", "lv", "mb"),
        ("a", "o", "ia", "en", "ik", "us", "et", "ina", "or", "el", "an", "is", "ur", "ette", "ard", "in"),
    )
]
_VERBS = """repaired, borrowed, sold, painted, ordered, inspected, cleaned, insured, photographed, measured, donated,
    installed, labelled, returned, designed, tested, wrapped, delivered, restored, rented, found, built, upgraded,
    recommended, dismantled, catalogued, calibrated, collected, reviewed, polished"""
_QUALITIES = """old, blue, spare, wooden, heavy, cracked, portable, antique, electric, folding, striped, tiny, copper,
    noisy, second-hand, waterproof, expensive, handmade, faulty, silver, wireless, narrow, yellow, modular, Danish"""
_THINGS = """bicycle, telescope, router, piano, kayak, printer, ladder, tent, camera, freezer, loom, projector, drone,
    beehive, server rack, sewing machine, espresso maker, chess set, lawn mower, microscope, wheelbarrow, aquarium,
    guitar, generator, bookshelf, thermostat, canoe, lathe, scanner, hammock, trailer, amplifier, kiln, sofa, drill,
    greenhouse, oscilloscope, stroller, dishwasher, sundial, easel, compressor, treadmill, typewriter, barometer,
    wardrobe, keyboard, smoke alarm, snow shovel, solar panel, turntable, workbench, saddle, lantern, harp, modem"""
_PLACES = """at the harbour, in the attic, behind the library, at the depot, in the east wing, near the orchard,
    at the flea market, in the laboratory, on the roof, at the clinic, in the village hall, by the canal, at the studio,
    in the basement, at the airfield, on the island, at the school, in the warehouse, at the bakery, in the courtyard"""
_REASONS = """before the winter storms, for the charity auction, after the audit, because the lease ended, as a favour,
    during the spring fair, to save on repairs, for a documentary, while the office was closed, ahead of the wedding,
    on the advice of a neighbour, under warranty, for the science club, after a long delay, with money from a grant"""
SLOTS = [
    NAMES,
    *([part.strip() for part in text.split(",")] for text in (_VERBS, _QUALITIES, _THINGS, _PLACES, _REASONS)),
]
SESSION_TURNS = 20
TURN_SHARE = 0.4


def parts(rng: random.Random) -> list[str]:
    return [rng.choice(slot) for slot in SLOTS]


def statement(chosen: list[str]) -> str:
    return "{} {} the {} {} {} {}.".format(*chosen)


def question(chosen: list[str]) -> str:
    name, verb, quality, thing, place, _ = chosen
    forms = (f"Who {verb} the {quality} {thing} {place}?", f"What did {name} do with the {thing}?")
    return forms[len(name) % len(forms)]


def items(count: int, seed: int, turn_share: float = TURN_SHARE) -> Iterator[tuple[Json, list[str]]]:
    """Return submissions spread over two years, each with the parts that it was made of."""
    rng, now = random.Random(seed), datetime.now(UTC)
    for n in range(count):
        if n % SESSION_TURNS == 0:
            kind = "turn" if rng.random() < turn_share else "fact"
        chosen, at = parts(rng), now - timedelta(days=730 * (1 - n / count))
        speaker = f"{('user', 'assistant')[n % 2]}: I hear that " if kind == "turn" else ""
        session = f"{seed}-{n // SESSION_TURNS}"
        yield submission(speaker + statement(chosen), at, session, id=f"{seed}-{n}", kind=kind), chosen
