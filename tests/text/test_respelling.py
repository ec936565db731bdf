import pytest

from custodian.text.respelling import same_words_in


@pytest.mark.parametrize(
    ("old", "words", "new", "found"),
    [
        ("Phase: beta\nVersion: 4.5", "Version: 4.5", "Phase: live\nVersion: 4.5\nHost: alder", "Version: 4.5"),
        ("It goes out on Mondays by post.", "on Mondays", "It goes out on Mondays by mail.", "on Mondays"),
        ("The gate is red. It creaks.", "The gate is red.", "The gate is red. It was oiled.", "The gate is red."),
        ("Version: 4.5", "Version: 4.5", "Version: 4.5.1", None),
        ("It has port 70 open.", "port 70", "It has port 7000 open.", None),
        ("Phase: beta\nHost: alder", "Phase: beta", "Phase: beta 2\nHost: alder", None),
        ("The key is valid", "valid", "The key is invalid", None),
    ],
)
def test_words_are_found_again_unless_they_became_part_of_something_longer(old, words, new, found):
    span = same_words_in(new, old, old.index(words), old.index(words) + len(words))

    assert (span and new[span[0] : span[1]]) == found
