import threading

import pytest

from custodian.runtime import demand
from custodian.runtime.demand import Demand


def test_a_chore_goes_on_only_once_the_request_is_answered():
    shared = Demand()
    chore = threading.Thread(target=shared.wait_until_idle)
    with shared.serving():
        chore.start()
        chore.join(0.2)
        assert chore.is_alive()
    chore.join()


def test_unending_demand_does_not_stop_a_chore_for_good(monkeypatch):
    monkeypatch.setattr(demand, "_LONGEST_WAIT_SECONDS", 0.05)
    shared = Demand()
    chore = threading.Thread(target=shared.wait_until_idle, daemon=True)
    with shared.serving():
        chore.start()
        chore.join(30)
        assert not chore.is_alive()


def test_a_request_that_fails_is_no_longer_waited_for(monkeypatch):
    monkeypatch.setattr(demand, "_LONGEST_WAIT_SECONDS", 600)
    shared = Demand()
    with pytest.raises(KeyError), shared.serving():
        raise KeyError
    chore = threading.Thread(target=shared.wait_until_idle, daemon=True)
    chore.start()
    chore.join(30)
    assert not chore.is_alive()


def test_a_chore_beside_intake_waits_for_a_reader_and_not_for_a_batch(monkeypatch):
    monkeypatch.setattr(demand, "_LONGEST_WAIT_SECONDS", 600)
    shared = Demand()
    chore = threading.Thread(target=lambda: shared.wait_until_idle(beside_intake=True), daemon=True)
    with shared.serving():
        with shared.serving("search"):
            chore.start()
            chore.join(0.2)
            assert chore.is_alive()
        chore.join(30)
        assert not chore.is_alive()
