"""The options that every checking command shares."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from ...validator import Level, Limits, Policy, PolicyError
from ...validator.findings import suggest
from ...validator.protocol import Json
from ..errors import CliError, failing_on
from .config import apply_config
from .values import parse_size, split_names

Command = Callable[..., None]

_RULE_OPTIONS = (
    click.option("--select", multiple=True, metavar="RULES", help="Run only these: ids, families or patterns."),
    click.option("--ignore", multiple=True, metavar="RULES", help="Neither report nor repair these."),
    click.option("--level", multiple=True, metavar="RULES=LEVEL", help="Report these at another level."),
    click.option("--repair", multiple=True, metavar="RULES", help="Switch these repairs on."),
    click.option("--no-repair", multiple=True, metavar="RULES", help="Switch these repairs off."),
    click.option("--trust-done", is_flag=True, help="Take [DONE] alone as proof that a reply is whole."),
    click.option(
        "--opens-reasoning", multiple=True, metavar="MODEL", help="This model's prompt opens its reasoning. Takes *."
    ),
    click.option("--limit", multiple=True, metavar="NAME=N", help="Change a limit, such as event=32MiB or calls=9000."),
    click.option(
        "--client", multiple=True, metavar="NAME", help="Fail on just what breaks this client, such as pi-ai."
    ),
    click.option(
        "--fail-on",
        type=click.Choice(["error", "warning", "note", "never"]),
        default="error",
        show_default=True,
        help="The lowest level that makes the exit status 1.",
    ),
    click.option(
        "--config",
        type=click.Path(path_type=Path),
        is_eager=True,
        callback=apply_config,
        help="Read settings from this file.  [default: wirelint.yaml, if there is one]",
    ),
)


def with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    """Decorate a command with click options, which its help then lists in this order."""
    return functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def rule_options(command: Command) -> Command:
    """Add the options that configure rules. `command` receives `policy: Policy` and `fail_on: Level | None`."""

    @functools.wraps(command)
    def with_policy(*, config: Json, fail_on: str, **options: Any) -> None:
        names = {key: split_names(options.pop(key)) for key in ("select", "ignore", "repair", "no_repair", "client")}
        levels = {**config.get("levels", {}), **_pairs(options.pop("level"), "--level", "role-repeated=note")}
        limits = {**config.get("limits", {}), **_pairs(options.pop("limit"), "--limit", "event=32MiB")}
        repairs = dict(config.get("repairs", {}))
        for name in [*names["repair"], *names["no_repair"]]:
            repairs.pop(name, None)  # Later settings win, so a flag must come after the file's patterns.
            repairs[name] = name not in names["no_repair"]
        with failing_on(PolicyError):
            policy = Policy(
                select=names["select"] or config.get("select", ()),
                ignore=[*config.get("ignore", ()), *names["ignore"]],
                levels=levels,
                repairs=repairs,
                trust_done=options.pop("trust_done"),
                limits=_limits(limits),
                clients=names["client"],
                opens_reasoning=options.pop("opens_reasoning"),
            )
        command(policy=policy, fail_on=None if fail_on == "never" else Level(fail_on), **options)

    return with_options(with_policy, _RULE_OPTIONS)


def _pairs(values: Iterable[str], flag: str, example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for value in split_names(values):
        name, equals, setting = value.partition("=")
        if not equals:
            raise CliError(f"{flag} takes a name and a value, such as {example}; got {value!r}")
        pairs[name] = setting
    return pairs


def _limits(settings: Json) -> Limits:
    known = [field.name for field in fields(Limits)]
    amounts: dict[str, int] = {}
    for name, value in settings.items():
        if name not in known:
            hint = suggest(name, known) or f" The limits are: {', '.join(known)}."
            raise CliError(f"There is no limit {name!r}.{hint}")
        if not (amount := parse_size(value)):
            raise CliError(f"The limit {name} is {value!r}; expected a number above 0, or a size such as 32MiB.")
        amounts[name] = amount
    return Limits(**amounts)
