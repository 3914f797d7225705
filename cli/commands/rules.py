"""`wirelint rules`."""

from collections.abc import Iterator
from itertools import groupby

import click

from ...validator import Rule, rules
from ...validator.dialects import DIALECTS
from ...validator.findings import Safety, reactions
from ...validator.protocol import Json
from ..explain import wrong_and_right
from ..reports import as_json, client_lines, level_word

_PREFACE = """\
# Rules

Generated from `specs/rules/` by `just docs`. [Configuration](configuration.md) shows how to select, ignore and
re-level rules, and how to switch repairs.

| Term | Meaning |
|---|---|
| error | breaks the protocol |
| warning | legal or uncertain, but breaks a real client or probably hides a fault |
| note | the rest |
| basis | what the rule rests on: the API's `schema`, its `documented` prose, the `recorded` behaviour of \
real servers and clients, or a `heuristic` |
| blame | who has to change something: the `server`, the `client` or the `model`, unless that is `unknown` |
| safe repair | made in repair and rescue mode unless switched off |
| rescue repair | made in rescue mode unless switched off, and in repair mode with `--repair RULE` |
| opt-in repair | made only with `--repair RULE` |

"Clients" is what [real clients](../measurements/clients.md) did on the fault, in the dialect of its example. \
Examples show an event
a line. They leave out the events that both have, and the `id`, `object`, `created` and `model` of a valid chunk."""


@click.command("rules")
@click.option("--format", "format_", type=click.Choice(["text", "json", "markdown"]), default="text", show_default=True)
def command(format_: str) -> None:
    """List the rules, with their levels and repairs."""
    if format_ == "json":
        click.echo(as_json(rules=[_as_json(rule) for rule in rules().values()]))
    else:
        click.echo("\n".join(_markdown() if format_ == "markdown" else _table()).strip())


def _as_json(rule: Rule) -> Json:
    keys = ("id", "family", "level", "basis", "summary", "why", "repair", "safety")
    clients = [reaction.to_json() for reaction in reactions(rule.id)]
    rest = {"blame": rule.blame(), "dialects": rule.dialects or [*DIALECTS], "clients": clients}
    return {key: getattr(rule, key) for key in keys} | rest


def _table() -> Iterator[str]:
    width = max(map(len, rules()))
    for family, members in groupby(rules().values(), lambda rule: rule.family):
        yield click.style(f"\n{family.upper():<{width + 2}}  level    repair", bold=True)
        for rule in members:
            level = level_word(rule.level) + " " * (7 - len(rule.level))
            yield f"  {rule.id:<{width}}  {level}  {rule.safety:<6}  {rule.summary}"


def _markdown() -> Iterator[str]:
    yield _PREFACE
    for family, members in groupby(rules().values(), lambda rule: rule.family):
        yield f"\n## {family.capitalize()}"
        for rule in members:
            terms = ", ".join([rule.safety, *(f"in {dialect}" for dialect in rule.repair_dialects)])
            repair = "No repair." if rule.safety is Safety.NONE else f"Repair ({terms}): {rule.repair}."
            dialects = ", ".join(rule.dialects) or "all"
            yield f"\n### {rule.id}\n\n{rule.summary} {rule.why}\n"
            exceptions = f" (warning for: {', '.join(rule.warning_in)})" if rule.warning_in else ""
            blame = " or ".join(dict.fromkeys(map(rule.blame, rule.messages)))
            level = f"{rule.level}{exceptions}"
            yield f"Level: {level}. Basis: {rule.basis}. Blame: {blame}. Dialects: {dialects}. {repair}"
            if lines := list(client_lines(reactions(rule.id))):
                yield _folded("Clients", "\n".join(lines))
            if examples := wrong_and_right(rule):
                yield _folded("Example", "# Wrong\n{}\n\n# Right\n{}".format(*examples))


def _folded(title: str, text: str) -> str:
    return f"\n<details><summary>{title}</summary>\n\n```\n{text}\n```\n\n</details>"
