"""The options that every checking command shares."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from ..validator import Level, Policy, PolicyError
from ..validator.jsontext import Json
from .config import apply_config
from .failure import Failure

Command = Callable[..., None]

_RULE_OPTIONS = (
    click.option("--select", multiple=True, metavar="RULES", help="Run only these: ids, families or patterns."),
    click.option("--ignore", multiple=True, metavar="RULES", help="Neither report nor repair these."),
    click.option("--level", multiple=True, metavar="RULES=LEVEL", help="Report these at another level."),
    click.option("--repair", multiple=True, metavar="RULES", help="Switch these repairs on."),
    click.option("--no-repair", multiple=True, metavar="RULES", help="Switch these repairs off."),
    click.option("--trust-done", is_flag=True, help="Take [DONE] alone as proof that a reply is whole."),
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


def rule_options(command: Command) -> Command:
    """Give `command` the options on rules. It takes `policy: Policy` and `fail_on: Level | None`."""

    @functools.wraps(command)
    def with_policy(*, config: Json, fail_on: str, **options: Any) -> None:
        names = {key: _split(options.pop(key)) for key in ("select", "ignore", "repair", "no_repair")}
        levels = {**config.get("levels", {}), **_levels(options.pop("level"))}
        repairs = dict(config.get("repairs", {}))
        for name in [*names["repair"], *names["no_repair"]]:
            repairs.pop(name, None)  # Later settings win, so a flag must come after the file's patterns.
            repairs[name] = name not in names["no_repair"]
        try:
            policy = Policy(
                select=names["select"] or config.get("select", ()),
                ignore=[*config.get("ignore", ()), *names["ignore"]],
                levels=levels,
                repairs=repairs,
                trust_done=options.pop("trust_done"),
            )
        except PolicyError as error:
            raise Failure(str(error)) from None
        command(policy=policy, fail_on=None if fail_on == "never" else Level(fail_on), **options)

    return functools.reduce(lambda inner, option: option(inner), reversed(_RULE_OPTIONS), with_policy)


def _split(values: Iterable[str]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def _levels(values: Iterable[str]) -> dict[str, str]:
    levels: dict[str, str] = {}
    for value in _split(values):
        name, equals, level = value.partition("=")
        if not equals:
            raise Failure(f"--level takes RULE=LEVEL, such as role-repeated=note; got {value!r}")
        levels[name] = level
    return levels
