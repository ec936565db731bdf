"""waiting, approve and decline."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic_core import to_jsonable_python

from custodian import operations as ops
from custodian.cli.calls import act, read
from custodian.cli.output import AsJson, print_decisions, print_json, say, table, warn
from custodian.domain.decision import Logged
from custodian.domain.errors import CustodianError
from custodian.domain.field_changes import from_first_difference
from custodian.domain.record import Kind, Record, excerpt

if TYPE_CHECKING:
    from custodian.owner.approvals import AnsweredAll
    from custodian.owner.waiting import Excerpt, PendingChange

app = typer.Typer()

Ids = Annotated[list[str] | None, typer.Argument(help="Ids from `custodian waiting`, or from a receipt.")]
Row = tuple[str, str, str]
_LENGTH, _RULE_LENGTH = 300, 4000


@app.command()
def waiting(as_json: AsJson = False) -> None:
    """List the changes and new rules that wait for your answer."""
    questions = read(ops.waiting_questions())
    rules = [rule for rule in read(ops.list_records(kinds=(Kind.RULE,))).value if not rule.approved]
    if as_json:
        proposals = read(ops.waiting()).json
        print_json({"proposals": proposals, "rules": to_jsonable_python(rules), "questions": questions.json})
        return
    rows = [*(row for question in questions.value for row in _rows(question)), *map(_new_rule, rules)]
    table(["Id", "From", "Change"], rows, empty="Nothing waits for you.")
    if rows:
        both = " If both statements are true, say so in `custodian review`." if questions.value else ""
        warn(f"Answer with `custodian approve ID` or `custodian decline ID`.{both}")


@app.command()
def approve(
    ids: Ids = None,
    every: Annotated[bool, typer.Option("--all", help="Every waiting change. Rules stay, new or changed.")] = False,
    as_json: AsJson = False,
) -> None:
    """Approve waiting changes, or a rule. In whatever order, the newest statement ends up current."""
    decisions = _report(act(ops.approve_all()).value, as_json) if _means_all(ids, every) else []
    if ids:
        decisions = act(ops.approve(ids=ids)).value
        print_decisions(decisions, as_json)
    # With --all, an early step of a sequence may become history, and that is no failure.
    if any(decision.outcome not in ("approved", "historical" if every else None) for decision in decisions):
        raise typer.Exit(1)


@app.command()
def decline(
    ids: Ids = None,
    every: Annotated[bool, typer.Option("--all", help="Every waiting change. New rules stay.")] = False,
    as_json: AsJson = False,
) -> None:
    """Decline waiting changes, or a new rule."""
    if _means_all(ids, every):
        _report(act(ops.decline_all()).value, as_json)
    elif ids:
        print_decisions(act(ops.decline(ids=ids)).value, as_json)


def _means_all(ids: list[str] | None, every: bool) -> bool:
    if bool(ids) == every:
        raise CustodianError("Name the ids to answer, or use --all. `custodian waiting` lists them.")
    return every


def _report(answered: "AnsweredAll", as_json: bool) -> list[Logged]:
    print_decisions(answered.decisions, as_json)
    if ids := " ".join(answered.outdated):
        warn(f"Left waiting, since the current record was stated later: {ids}. `custodian review` asks which holds.")
    if ids := " ".join(answered.rule_changes):
        warn(f"Left waiting, since they change a rule: {ids}. Read them in `custodian waiting`, and answer by id.")
    if not as_json and not (answered.decisions or answered.outdated or answered.rule_changes):
        say("No change waits for you.")
    if not as_json and answered.new_rules:
        warn(f"{answered.new_rules} new rule(s) still wait, to be answered by id. `custodian waiting` lists them.")
    return answered.decisions


def _rows(question: "PendingChange") -> Iterator[Row]:
    """Yield a table row for each proposal. Those of one sequence stand together, in time order."""
    current = question.current[0]
    steps = {(step.record.id, step.start): step for step in question.steps}
    for place, proposal in enumerate(question.proposals):
        if proposal.record_id is None:
            yield proposal.id, proposal.agent, f"retract {_quoted(current)}"
            continue
        step = steps[proposal.record_id, proposal.overtaking.by_start if proposal.overtaking else 0]
        if proposal.overtaking:
            change = f"mark '{excerpt(proposal.target_text, _LENGTH)}' as {proposal.overtaking.how} by {_quoted(step)}"
        else:
            before, after = from_first_difference(current.text, step.text, _LENGTH)
            subject = _quoted(current, before) if step is question.steps[0] else "then it"
            change = f"{subject} becomes {_quoted(step, after)}"
        notes = [*map(str, step.changes), *(["older than the current one"] if step.is_older else [])]
        name = proposal.id if proposal.overtaking else proposal.record_id
        yield name, proposal.agent, "\n  ".join([("  " if place else "") + change, *notes])


def _quoted(part: "Excerpt", text: str | None = None) -> str:
    """Every word of a rule may matter, so a rule is shown whole."""
    shown = excerpt(part.text, _RULE_LENGTH) if part.record.kind is Kind.RULE else excerpt(text or part.text, _LENGTH)
    return f"'{shown}' ({part.record.current_as_of.astimezone():%Y-%m-%d})"


def _new_rule(rule: Record) -> Row:
    terms = {"effect": rule.effect, "governs": "; ".join(rule.governs), "requires": "; ".join(rule.requires)}
    notes = [f"{name}: {value}" for name, value in terms.items() if value]
    return rule.id, rule.provenance.agent, "\n  ".join([f"new rule '{excerpt(rule.text, _RULE_LENGTH)}'", *notes])
