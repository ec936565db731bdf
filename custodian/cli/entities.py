"""`custodian entities`: list, show, merge, split, rename, retype and dismiss."""

from typing import Annotated

import typer

from custodian import operations as ops
from custodian.cli.calls import act, read
from custodian.cli.output import AsJson, print_decisions, print_json, say, table
from custodian.cli.reading import summary
from custodian.operations.declaring import as_typed

app = typer.Typer()
group = typer.Typer(help="The people, projects, machines and tools that records name. Alone, it lists them.")
app.add_typer(group, name="entities")

Name = Annotated[str, typer.Argument(help="An entity's id, name or alias.")]
Scope = Annotated[str | None, typer.Option(help="Look in this scope and the default one.")]
TYPES = "person, project, machine, tool, agent, organisation, place or other."
Type = Annotated[str | None, typer.Option("--type", help=TYPES)]
Every = Annotated[bool, typer.Option("--all", help="Count records that are not active, too.")]


@group.callback(invoke_without_command=True)
def alone(
    context: typer.Context, kind: Type = None, scope: Scope = None, every: Every = False, as_json: AsJson = False
) -> None:
    if not context.invoked_subcommand:
        listing(kind, scope, every, as_json)
    elif kind or scope or every or as_json:
        raise typer.BadParameter(f"Put the options after `{context.invoked_subcommand}`.")


@group.command("list")
def listing(kind: Type = None, scope: Scope = None, every: Every = False, as_json: AsJson = False) -> None:
    """List entities, the most often named first."""
    found = read(ops.list_entities(type=as_typed(kind and kind.lower()), scope=scope, all=every))
    if as_json:
        print_json(found.json)
        return
    rows = (
        (e.id, e.subtype, e.scope, e.records, ", ".join([e.name, *e.aliases]) + (e.hint and f" ({e.hint})"))
        for e in found.value
    )
    table(["Id", "Type", "Scope", "Records", "Names"], rows, empty="No record names an entity.")


@group.command()
def show(name: Name, scope: Scope = None, every: Every = False, as_json: AsJson = False) -> None:
    """Show an entity's aliases, relations and records."""
    returned = read(ops.show_entity(name=name, scope=scope, all=every))
    if as_json:
        print_json(returned.json)
        return
    entity = returned.value
    say(f"{entity.name} ({entity.subtype}, {entity.id}, scope {entity.scope})")
    if entity.aliases:
        say(f"Also called: {', '.join(entity.aliases)}")
    if relations := entity.relations:
        say()
        rows = ((r.subject, r.type.replace("_", " "), r.object, " ".join(r.record_ids)) for r in relations)
        table(["Subject", "Relation", "Object", "Stated in"], rows)
    say()
    table(["Record", "Status", "Text"], ((r.id, r.status, summary(r)) for r in entity.stated_in))


@group.command()
def merge(
    name: Name,
    into: Annotated[str, typer.Argument(help="The entity that stays, and keeps its name.")],
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Say that two entities are one."""
    print_decisions([act(ops.merge_entities(name=name, into=into, scope=scope)).value], as_json)


@group.command()
def split(
    name: Name,
    alias: Annotated[str | None, typer.Option(help="The name that means something else.")] = None,
    record: Annotated[list[str] | None, typer.Option(help="A record that means something else. Repeatable.")] = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Say that one entity is two."""
    print_decisions([act(ops.split_entity(name=name, alias=alias, records=record, scope=scope)).value], as_json)


@group.command()
def rename(
    name: Name, to: Annotated[str, typer.Argument(help="The new name.")], scope: Scope = None, as_json: AsJson = False
) -> None:
    """Show an entity under another name."""
    print_decisions([act(ops.rename_entity(name=name, to=to, scope=scope)).value], as_json)


@group.command()
def retype(
    name: Name, to: Annotated[str, typer.Argument(help=TYPES)], scope: Scope = None, as_json: AsJson = False
) -> None:
    """Say what an entity is."""
    print_decisions([act(ops.retype_entity(name=name, to=as_typed(to.lower()), scope=scope)).value], as_json)


@group.command()
def dismiss(name: Name, scope: Scope = None, as_json: AsJson = False) -> None:
    """Say that a name is no entity. Its records stay."""
    print_decisions([act(ops.dismiss_entity(name=name, scope=scope)).value], as_json)
