"""What health reports as news."""

from custodian.upkeep.health import memory as stored
from custodian.upkeep.health.findings import Checkup

RULE = "Never force-push to main."


def test_health_tells_of_a_new_rule_until_it_is_approved(memory):
    rule = memory.submit(RULE, kind="rule").record_id
    (finding,) = stored.approvals(Checkup.begin(memory.runtime))
    assert "1 new rule(s)" in finding.message
    memory.act("approvals.approve", ids=[rule])
    assert not list(stored.approvals(Checkup.begin(memory.runtime)))
