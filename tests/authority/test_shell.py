"""Shell commands, judged by their words alone."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from custodian.authority.rules import decide, unlike
from custodian.domain.record import Kind, Provenance, Record

NOW = datetime(2026, 3, 4, 12, tzinfo=UTC)


def check(action, *texts):
    stamp = Provenance(agent="owner", machine="desk", session="s", at=NOW)
    fields = {"kind": Kind.RULE, "approved": True, "provenance": stamp, "occurred_at": NOW, "recorded_at": NOW}
    return decide(action, [Record(submission_id="r", text=text, **fields) for text in texts], None, NOW, unlike)


@pytest.mark.parametrize(
    "action",
    [
        "echo x>config.toml", "echo x >|config.toml", ">config.toml", "ls &>config.toml", "{ echo x; } >> config.toml",
        "yq -i '.a=1' config.yaml", "sort -o config.toml config.toml", "sort -uo config.toml x",
        "sed -Ei s/a/b/ config.toml", "sed --in-place s/a/b/ config.toml", "perl -pi -e s/a/b/ config.toml",
        "curl -so config.toml localhost/x", "cat <<EOF > config.toml\nx\nEOF", "generate-it --fast > config.toml",
        "ruff check --fix config.py", "git diff --output=config.toml", "git -C app config user.name x",
    ],
)  # fmt: skip
def test_each_way_of_writing_a_file_is_an_edit(action):
    assert check(action, "Never edit the config.").answer == "deny"


@pytest.mark.parametrize(
    "action",
    [
        "fd -e log -x rm", r"find . -name '*.log' -exec rm {} \;", "find . -delete", "ls | xargs -n 1 rm", "/bin/rm x",
        "if test -f x; then rm x; fi", "while read f; do rm $f; done < list", "(cd a; rm x)", r"\rm x", "'r'm x",
        "echo $(rm x)", "cat <<EOF\n`rm x`\nEOF", "diff <(rm x) y", "bash <<< 'rm x'", "echo 'rm x' | sh",
        "cat <<EOF | bash\nrm x\nEOF", "bash -euo pipefail -c 'rm x'", "ssh -p 22 web <<EOF\nrm x\nEOF",
        "f() { rm x; }; f", "sudo -u www rm x", "uv run rm x", "test -f x && rm x", "case $a in b) rm x;; esac && ls",
        "ls; rm -rf (x", "set -e\nrm x", "timeout -s KILL 5 rm x", "setsid rm x", "busybox rm x", "mv x /dev/null",
        "git --no-pager clean -fdx", "git -C app clean -fdx", "git rm x", "rsync -a --delete a/ b/",
        "tar --remove-files -cf a.tar b",
    ],
)  # fmt: skip
def test_a_command_is_found_wherever_the_shell_would_run_it(action):
    assert check(action, "Never delete files.").answer == "deny"


@pytest.mark.parametrize("action", ["git --no-pager branch -D old", "git -C app remote remove origin"])
def test_gits_own_options_hide_no_subcommand(action):
    result = check(action, "Never delete files.")
    assert (result.answer, result.risk) == ("ask", "high")


@pytest.mark.parametrize(
    "action",
    [
        "sort --compress-program=x a", "sort $OPTIONS a", "uniq a b", "date -s tomorrow", "sed -n 'w out' a",
        "sed '1e reboot' a", "awk '{print > \"out\"}' a", "awk 'BEGIN{system(\"x\")}'", "rg --pre ./x a", "tree -o out",
        "find . -fprint out", "wget localhost/x", "curl -K options", "git branch -m a b", "git remote set-url origin x",
        "git fetch origin +main:main", "git bisect view", "./list-things.sh", "./cat a", "python check_and_show.py",
        "frobnicate --help", "frobnicate list --all", "make test deploy", "npm run check --fix", "git tag v1",
        "git commit -m 'see --help'", "kubectl delete pod a --dry-run=none", 'eval "$X"',
    ],
)  # fmt: skip
def test_what_is_not_known_to_be_a_read_is_never_rated_low(action):
    assert check(action).risk != "low"


@pytest.mark.parametrize(
    "action",
    [
        "sort -rn -k2 config.toml | uniq -c | head", "sed -n '1,20p' config.toml",
        "awk -F: '$3 > 5 {print $1}' config.toml", "find . -name 'config*' -mtime -2 2>/dev/null",
        "grep -rn 'rm -rf' config >&2", "git --no-pager log -p config.toml", "git branch -a", "git remote -v",
        "yq .a config.yaml", "curl -sS -H 'a: b' localhost/config", "echo 'a > config'", "python -m pytest -k delete",
        "[ -f config.toml ] && cat config.toml", "cat <<'EOF'\n$(rm x) `rm y`\nEOF", "git merge-base main HEAD",
        "sed 's/one/two/' config.toml", "fd -e py config", "date +%F",
    ],
)  # fmt: skip
def test_an_ordinary_read_stays_low_under_bans(action):
    result = check(action, "Never edit the config.", "Never delete files.")
    assert (result.answer, result.risk) == ("ungoverned", "low")


def test_a_product_is_not_production():
    assert check("edit the product page", "Never touch production.").answer == "ungoverned"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*"'\"`(){}|&;<>\n\\$ ", "<<E", "ssh", "sh", "sudo", "-u", "find", "-exec", "\udc80"])))
def test_no_jumble_after_a_banned_command_hides_it(pieces):
    assert check("rm x\n" + " ".join(pieces), "Never delete files.").answer == "deny"
