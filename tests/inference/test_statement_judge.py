"""The real statement judge, on pairs that it was not trained on."""

import pytest

from custodian.domain.reading import InContext

pytestmark = pytest.mark.models


def scores(models, old, new):
    older, newer = (InContext(*line.split(" :: ")[::-1]) for line in (old, new))
    return models.statement_judge.compare([(older, newer)])[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Smokehouse :: **Broker:** v2.4", "Smokehouse :: upgraded the broker to 2.6"),
        ("Problems :: ❌ label printer is offline", "Fixes :: label printer is back online"),
        ("Next :: [ ] send the floor plan to the electrician", "Done :: sent the electrician the floor plan"),
    ],
)
def test_a_state_is_overtaken_and_a_task_is_closed(real_models, old, new):
    assert scores(real_models, old, new).updates > 0.5


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Smokehouse :: Broker: v2.4", "Dairy :: Broker: v2.6"),
        ("Problems :: ❌ label printer is offline", "Problems :: label printer still offline, day 3"),
        ("Next :: [ ] send the floor plan to the electrician", "Done :: sent the plumber the invoice"),
        ("Config :: The broker listens on port 1883", "Services :: broker: localhost:1883"),
    ],
)
def test_a_sibling_or_a_repeat_changes_nothing(real_models, old, new):
    assert scores(real_models, old, new).updates < 0.3


def test_a_statement_that_was_not_read_to_its_end_is_never_overtaken_whole(real_models):
    assert scores(real_models, "The broker is at v2.4, " + "and so on, " * 60, "The broker is at v2.6").updates == 0
