import re

import pytest

from custodian.domain.names.occurrences import Occurrence
from custodian.domain.names.shorthand import relations_in_shorthand

TYPES = {
    "Heron": "project", "egret": "project", "Alder": "machine", "Rust": "tool", "Ntfy": "tool", "Crates": "tool",
    "Ines": "person", "Fernway": "organisation",
}  # fmt: skip


@pytest.mark.parametrize(
    ("text", "relations"),
    [
        ("**Heron** v2.1 (Rust)", ["Heron uses Rust"]),
        ("Heron: nightly job, now deployed to Alder", ["Heron runs_on Alder"]),
        ("Heron: the archive. ¦Rust 1.80.", ["Heron uses Rust"]),
        ("Heron: the archive. ¦Ntfy failed.", []),
        ("published Heron to Crates", ["Heron published_on Crates"]),
        ("restarted Heron on Alder", ["Heron runs_on Alder"]),
        ("Heron is blocked on Ines", ["Heron waits_on Ines"]),
        ("Heron (owner: Ines)", ["Ines owns Heron"]),
        ("see `Fernway/egret`", ["Fernway owns egret"]),
        ("Fernway repos: Heron, other, egret", ["Heron listed_under Fernway", "egret listed_under Fernway"]),
        ("read the Fernway repos (Ntfy)", []),
        ("Rust/Ntfy are both fine", []),
        ("put Heron on Alder's list", []),
        ("Heron is not deployed to Alder", []),
        ("Ines: deployed to Alder", []),
    ],
)
def test_shorthand_gives_the_relations_that_it_states_and_no_others(text, relations):
    start, text = max(text.find("¦"), 0), text.replace("¦", "")
    names = [Occurrence(found[0], *found.span()) for found in re.finditer("|".join(TYPES), text)]
    lead = names[0] if text.startswith(":", names[0].end) else None
    found = relations_in_shorthand(text, start, len(text), [n for n in names if n.start >= start], TYPES, lead)
    assert [" ".join(triple) for triple in dict.fromkeys(found)] == relations
