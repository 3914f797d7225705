"""`wirelint faults`."""

import click

from ...validator import rules
from ...validator.dialects import DIALECTS
from ...validator.faults import FAULTS, Fault
from ...validator.protocol import Json
from ..reports import as_json


@click.command("faults")
@click.option("--dialect", type=click.Choice(list(DIALECTS)), help="List only the faults that this one can have.")
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(dialect: str | None, format_: str) -> None:
    """List the faults that --inject takes."""
    entries = [_entry(FAULTS[name]) for name in sorted(FAULTS)]
    entries = [entry for entry in entries if dialect in (None, *entry["dialects"])]
    if format_ == "json":
        click.echo(as_json(faults=entries))
        return
    width = max(len(entry["name"]) for entry in entries)
    for entry in entries:
        dialects = "all" if len(entry["dialects"]) == len(DIALECTS) else ",".join(entry["dialects"])
        rule = f" [{entry['rule']}]" if entry["rule"] != entry["name"] else ""
        click.echo(f"{entry['name']:<{width}}  {dialects:<18}  {entry['summary']}{rule}")


def _entry(fault: Fault) -> Json:
    dialects = list(fault.dialects or DIALECTS)
    return {"name": fault.name, "rule": fault.rule, "dialects": dialects, "summary": rules()[fault.rule].summary}
