import pytest

from custodian.domain.owner import Owner, declared_in


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (["**Name:** Ana M. Reis", "**What to call them:** Nita (or Ana)"], Owner("Ana M. Reis", ("Nita", "Ana"))),
        (["The user's name is Bo Lind. He likes tea."], Owner("Bo Lind", ())),
        (["Call me Cy", "Name: Cyrus van Dam (he/him)"], Owner("Cyrus van Dam", ("Cy",))),
        (["Name: Ana", "Team: Name: Bo", "Nickname: Bobo"], Owner("Ana")),
        (["**Name:**", "Name: _(fill in)_", "Business name: Norvik", "Her name is Ida"], Owner()),
    ],
)
def test_a_profile_gives_the_owners_names_and_nobody_elses(entries, expected):
    assert declared_in(entries) == expected


def test_the_owner_is_known_by_the_first_name_but_not_by_a_part_of_a_word():
    owner = Owner("Ana Reis")
    assert owner.is_named_in("Waiting for Ana's token") and not owner.is_named_in("Anatomy of a build")
    assert not Owner().is_named_in("anything")
