import sys

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from custodian.domain.errors import CustodianError
from custodian.runtime.status import last_status
from custodian.servers import metrics
from tests.support.agents import free_port
from tests.support.household import household
from tests.support.processes import wait_for


def scrape(port):
    text = httpx.get(f"http://127.0.0.1:{port}/metrics").text
    families = text_string_to_metric_families(text)
    return text, {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_the_daemon_shows_its_work_and_nothing_that_a_sender_wrote(home, monkeypatch, travel):
    with household(home, monkeypatch, travel, metrics_port=(port := free_port())) as house:
        house.submit("Zygomorphic staging listens on port 5433.", agent="zygobot", scope="zygoscope")
        house.submit("Zygomorphic again.", knd="fact")
        house.submit("The hall has a piano.")
        house.hook(agent="zygobot")
        for job in ("canary", "score"):
            assert house.command("job", "run", job)[0] == 0
        travel(hours=2)
        wait_for(lambda: not last_status(home).backlog)
        text, found = scrape(port)

    assert "zygo" not in text.lower()
    assert found["custodian_backlog_files",] == found["custodian_faults",] == 0
    assert found["custodian_decisions_total", "rejected"] == 1
    assert found["custodian_latency_seconds_count", "receipt"] >= 3
    assert found["custodian_latency_seconds_count", "search.search"] >= 1
    assert found["custodian_job_success_age_seconds", "canary"] == pytest.approx(7200, abs=600)
    assert ("custodian_job_success_age_seconds", "backup") not in found
    assert 0 <= found["custodian_self_score_ratio", "generated"] <= 1


def test_a_made_up_operation_becomes_no_label(memory):
    memory.runtime.settings.metrics_port = port = free_port()
    with metrics.serving(memory.runtime):
        with pytest.raises(CustodianError):
            memory.read("zygomorphic")
        assert "zygo" not in scrape(port)[0]


def test_nothing_listens_by_default(memory, monkeypatch):
    monkeypatch.setattr(metrics.asgi, "in_a_thread", sys.exit)
    with metrics.serving(memory.runtime):
        assert memory.runtime.settings.metrics_port == 0
