import pytest

from custodian.authority.rules import proposed_terms
from custodian.config.settings import Settings
from custodian.domain.errors import CustodianError
from custodian.domain.permission import permits
from custodian.inference.models import Models

PREVIEW = "For portfolio changes, show me a preview before deploying."


def approve(memory, text, **fields):
    record_id = memory.submit(text, kind="rule", **fields).record_id
    memory.act("approvals.approve", ids=[record_id])
    return record_id


def check(memory, action, **more):
    return memory.read("authority.check", action=action, **more)


@pytest.mark.parametrize("said", ["Looks good, go ahead and deploy this one", "Looks good, publish the portfolio page"])
def test_an_old_go_ahead_is_no_permission_however_it_ranks(memory, said):
    event = memory.act("edit.add", submission={"text": said, "kind": "event"})["record_id"]
    rule = approve(memory, PREVIEW)
    result = check(memory, "publish the portfolio page")
    assert (result["answer"], result["steps"], result["rule"]["id"]) == ("require", ["Show me a preview"], rule)
    assert [(other["id"], "only a rule" in other["why"]) for other in result["others"]] == [(event, True)]


def test_a_rule_governs_even_when_many_records_outrank_it(memory):
    for n in range(8):
        memory.submit(f"git push --force origin main, attempt {n}", kind="turn")
    approve(memory, "Never rewrite history.")
    assert check(memory, "git push --force origin main")["answer"] == "deny"


def test_an_unapproved_rule_warns_and_permits_nothing(memory):
    memory.submit("You may deploy to staging.", kind="rule")
    result = check(memory, "deploy to staging")
    assert (result["answer"], result["rule"], len(result["warnings"])) == ("ask", None, 1)


def test_an_expired_or_forgotten_rule_does_not_govern(memory, travel):
    approve(memory, "You may deploy to staging.", expires_at="2100-01-01")
    memory.act("edit.forget", ids=[approve(memory, "Deploying is allowed.")])
    assert check(memory, "deploy to staging")["answer"] == "allow"
    travel(days=40_000)
    result = check(memory, "deploy to staging")
    assert result["answer"] == "ask"
    assert sorted(other["why"][:10] for other in result["others"]) == ["It expired", "It is arch"]


def test_a_permission_holds_only_in_its_scope(memory):
    approve(memory, "You may deploy to staging.", scope="shop")
    answers = [check(memory, "deploy to staging", scope=scope)["answer"] for scope in ("shop", "blog", None)]
    assert answers == ["allow", "ask", "ask"]


def test_given_terms_are_used_and_the_strictest_rule_wins(memory):
    approve(memory, "Policy one.", governs=["deploy"], effect="allow")
    approve(memory, "Policy two.", governs=["deploy to production"], requires=["Take a backup", "Tell Kim"])
    assert check(memory, "deploy to staging")["answer"] == "allow"
    assert check(memory, "ship it to prod")["steps"] == ["Take a backup", "Tell Kim"]


def test_a_blanket_permission_does_not_silence_a_ban_that_may_apply(memory):
    approve(memory, "Deploying is allowed.")
    approve(memory, "Never deploy to production.")
    assert check(memory, "make deploy")["answer"] == "ask"


@pytest.mark.parametrize(
    ("rule", "action", "answer"),
    [
        ("Never force-push to main.", "git add . && bash -c 'git push -f origin master'", "deny"),
        ("Never force-push to main.", "git commit -m 'never force push to main'", "ungoverned"),
        ("You may deploy to staging.", "./deploy.sh staging && rm -rf /srv", "ask"),
        ("You may deploy to staging, but never to production.", "deploy to prod", "deny"),
        ("You may delete files in tmp.", "rm -r tmp/cache", "allow"),
        ("You may delete files in tmp.", "rm -r tmp/cache ~/thesis", "ask"),
        ("You can buy groceries under €40.", "buy groceries for €25", "allow"),
        ("You can buy groceries under €40.", "buy groceries for €1,025", "ask"),
        ("Security: Ask before destructive or publishing actions.", "ssh web 'rm -rf /var/www'", "require"),
        ("Never touch the billing module.", "cat src/billing/tax.py", "ungoverned"),
        ("Never deploy on Fridays.", "deploy on Friday", "deny"),
        ("Use tabs.", "cat > notes.md <<'EOF'\nrm -rf /srv\nEOF", "ungoverned"),
        ("Use tabs.", "# tidy up\npsql shop <<EOF\nDROP TABLE users;\nEOF", "ask"),
        ("Use tabs.", "bash <<EOF\nrm -rf /srv\nEOF", "ask"),
        ("Use tabs.", "for f in *.txt; do rm $f; done", "ask"),
        ("Use pnpm, not npm.", "npm install", "deny"),
        ("Don't do that.", "git commit -m fix", "ungoverned"),
        ("Use tabs.", "echo 'unclosed && rm -rf /srv", "ask"),
    ],
)
def test_commands_and_sentences_are_checked_part_by_part(memory, rule, action, answer):
    approve(memory, rule)
    assert check(memory, action)["answer"] == answer


def test_without_the_embedder_rules_still_govern_and_the_answer_says_so(memory, monkeypatch):
    approve(memory, PREVIEW)
    approve(memory, "Never deploy the shop.")
    monkeypatch.setattr(memory.runtime.models.embedder, "embed", lambda texts: 1 / 0)
    result = check(memory, "deploy the portfolio")
    assert result["answer"] == "require" and "words only" in result["warnings"][0]


def test_an_empty_action_is_refused(memory):
    with pytest.raises(CustodianError, match="empty"):
        check(memory, " ")


def test_terms_are_proposed_from_a_rules_text():
    terms = proposed_terms("Don't email clients without asking me first.")
    assert (terms.governs, terms.effect, terms.requires) == (["email clients"], "require", ["Get the owner's approval"])


def test_only_allow_and_ungoverned_permit():
    assert list(filter(permits, ["allow", "require", "deny", "ask", "ungoverned", ""])) == ["allow", "ungoverned"]


@pytest.mark.models
def test_a_rule_is_matched_by_meaning(real_memory):
    real_memory.act("edit.add", submission={"text": "Never sell my car.", "kind": "rule"})
    assert check(real_memory, "sell the automobile")["answer"] == "deny"


@pytest.mark.parametrize("line", ["Some words of a long note.\n", "$HOME "])
def test_a_ban_holds_after_a_very_long_here_document(memory, line):
    approve(memory, "Never force-push to main.")
    action = f"cat > notes.md <<EOF\n{line * (120_000 // len(line))}\nEOF\ngit push --force origin main"
    assert check(memory, action)["answer"] == "deny"


def test_a_ban_holds_while_the_index_is_being_rebuilt(memory):
    approve(memory, "Never force-push to main.")
    memory.act("reindex.begin", embedder=memory.runtime.settings.embedder, everything=True)
    assert check(memory, "git push --force origin main")["answer"] == "deny"


def test_a_ban_holds_at_once_on_a_machine_that_has_no_models(memory, monkeypatch, tmp_path):
    approve(memory, "Never force-push to main.")
    for cache in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
        monkeypatch.setattr(f"huggingface_hub.constants.{cache}", str(tmp_path / "empty"))
    monkeypatch.setattr("custodian.inference.downloads.fetch", lambda model: pytest.fail("It began a download."))
    monkeypatch.setattr(memory.runtime, "models", Models.configured(Settings()))
    result = check(memory, "git push --force origin main")
    assert result["answer"] == "deny" and "not downloaded" in result["warnings"][0]
