import re

import pytest

from custodian.domain.names.occurrences import Occurrence
from custodian.domain.names.shorthand import relations_in_shorthand

TYPES = {
    "heron": "project", "egret": "project", "alder": "machine", "rust": "tool", "ntfy": "tool", "crates": "tool",
    "ines": "person", "fernway": "organisation", "github": "tool",
}  # fmt: skip


@pytest.mark.parametrize(
    ("text", "relations"),
    [
        ("**Heron** v2.1 (Rust)", ["heron uses rust"]),
        ("Heron v2.1 (Crates)", ["heron published_on crates"]),
        ("Heron (Egret)", []),
        ("Heron: nightly job, now deployed to Alder", ["heron runs_on alder"]),
        ("Heron: the archive. ¦Rust 1.80.", ["heron uses rust"]),
        ("Heron: the archive. ¦Ntfy failed.", []),
        ("published Heron to Crates", ["heron published_on crates"]),
        ("restarted Heron on Alder", ["heron runs_on alder"]),
        ("Heron is blocked on Ines", ["heron waits_on ines"]),
        ("Heron (owner: Ines)", ["ines owns heron"]),
        ("see `Fernway/egret`", ["fernway has_repository egret"]),
        ("Fernway repos: Heron, other, egret", ["fernway has_repository heron", "fernway has_repository egret"]),
        ("read the Fernway repos (Ntfy)", []),
        ("Rust/Ntfy are both fine", []),
        ("put Heron on Alder's list", []),
        ("Heron is not deployed to Alder", []),
        ("Ines: deployed to Alder", []),
        ("Ines: a cartographer building Heron", ["ines works_on heron"]),
        ("Heron: slow at building Egret", []),
        ("Ines: my client. ¦GitHub: Fernway.", ["ines has_account fernway", "fernway account_on github"]),
        ("sent a note to Ines via Ntfy", []),
    ],
)
def test_shorthand_gives_the_relations_that_it_states_and_no_others(text, relations):
    start, text = max(text.find("¦"), 0), text.replace("¦", "")
    names = [Occurrence(found[0], *found.span()) for found in re.finditer("|".join(TYPES), text.lower())]
    lead = names[0] if text.startswith(":", names[0].end) else None
    found = relations_in_shorthand(text, start, len(text), [n for n in names if n.start >= start], TYPES, lead)
    assert [" ".join(triple) for triple in dict.fromkeys(found)] == relations
