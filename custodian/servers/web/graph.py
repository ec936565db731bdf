"""Places entities on a grid that fits a phone, with related ones side by side and no label on another."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from custodian.domain.entity import Entity, Stated

# More than this cannot be read on a phone.
COLUMNS, MOST_NODES, MOST_EDGES_OF_A_NODE = 3, 15, 8
ROW_PIXELS = 96
# This is the cost, in squared cells of length, if an edge runs through a node or two labels share a place.
_OVERLAP = 40

Cell = tuple[int, int]


class Node(NamedTuple):
    """`x` is in per cent of the width, and `y` in pixels."""

    entity: Entity
    x: float
    y: float


class Edge(NamedTuple):
    subject: Node
    type: str
    object: Node


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    height: int


def drawn(relations: Iterable[Stated], entities: Mapping[str, Entity]) -> Graph:
    """Lay out as many of the relations as can be read, the earlier first."""
    chosen = _readable(relations)
    ids = list(dict.fromkeys(end for one in chosen for end in (one.subject_id, one.object_id)))
    cells = _arranged(ids, [(one.subject_id, one.object_id) for one in chosen])
    rows = sorted({row for _, row in cells.values()})
    cells = {id_: (column, rows.index(row)) for id_, (column, row) in cells.items()}
    nodes = {
        id_: Node(entities[id_], 100 * (column + 0.5) / COLUMNS, ROW_PIXELS * (row + 0.45))
        for id_, (column, row) in cells.items()
    }
    edges = [Edge(nodes[one.subject_id], one.type, nodes[one.object_id]) for one in _with_room(chosen, cells)]
    ends = {end.entity.id: end for edge in edges for end in (edge.subject, edge.object)}
    return Graph(list(ends.values()), edges, round(ROW_PIXELS * (len(rows) - 0.3)))


def _with_room(relations: list[Stated], cells: Mapping[str, Cell]) -> Iterator[Stated]:
    """Leave out the relations whose label would still lie on a node or on another label."""
    taken = {(2 * column, 2 * row) for column, row in cells.values()}
    for one in relations:
        (x, y), (to_x, to_y) = cells[one.subject_id], cells[one.object_id]
        if (x + to_x, y + to_y) not in taken:
            taken.add((x + to_x, y + to_y))
            yield one


def _readable(relations: Iterable[Stated]) -> list[Stated]:
    """Keep one relation for each pair."""
    chosen: dict[frozenset[str], Stated] = {}
    degrees: Counter[str] = Counter()
    for one in relations:
        ends = frozenset((one.subject_id, one.object_id))
        fits = len(ends | degrees.keys()) <= MOST_NODES and len(chosen) < MOST_NODES + COLUMNS
        if fits and ends not in chosen and all(degrees[end] < MOST_EDGES_OF_A_NODE for end in ends):
            chosen[ends] = one
            degrees.update(ends)
    return list(chosen.values())


def _arranged(ids: list[str], edges: list[tuple[str, str]]) -> dict[str, Cell]:
    """Swap the contents of two cells for as long as that makes the picture clearer."""
    grid = [(column, row) for row in range(len(ids) // COLUMNS + 2) for column in range(COLUMNS)]
    held: list[str | None] = [*ids, *[None] * (len(grid) - len(ids))]

    def cells() -> dict[str, Cell]:
        return {id_: cell for id_, cell in zip(held, grid, strict=True) if id_}

    best, improved = _clutter(cells(), edges), True
    while improved:
        improved = False
        for one, other in combinations(range(len(grid)), 2):
            held[one], held[other] = held[other], held[one]
            if (clutter := _clutter(cells(), edges)) < best:
                best, improved = clutter, True
            else:
                held[one], held[other] = held[other], held[one]
    return cells()


def _clutter(cells: Mapping[str, Cell], edges: list[tuple[str, str]]) -> float:
    """Places are counted in half cells, so that the middle of an edge is one too."""
    taken = Counter((2 * column, 2 * row) for column, row in cells.values())
    length = 0.0
    for one, other in edges:
        (x, y), (to_x, to_y) = cells[one], cells[other]
        taken[x + to_x, y + to_y] += 1
        # An upright edge runs through a name, and a level one has the least room for its label.
        length += (x - to_x) ** 2 + (y - to_y) ** 2 + 1.1 * (x == to_x or y == to_y)
        length += _OVERLAP * (x == to_x and abs(y - to_y) > 2)
    return length + _OVERLAP * sum(count - 1 for count in taken.values())
