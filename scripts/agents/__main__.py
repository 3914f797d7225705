"""`python -m scripts.agents`."""

import asyncio
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from wirelint import specs
from wirelint.cli.errors import CliError
from wirelint.validator.findings.clients import AGENT_MEASUREMENTS

from ..isolation import isolate
from . import conformance
from .faults import FAULTS, Fault
from .install import CACHE, install
from .roster import AGENTS, TESTED_AS_CLIENTS, TRANSLATED, Agent
from .stage import measure
from .table import ROUTES, as_markdown

_PAGE = Path(__file__).parents[2] / "docs/measurements/clients.md"


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument(
    "names", nargs=-1, metavar="[NAME]...", type=click.Choice([one.name for one in (*AGENTS, *TRANSLATED, *FAULTS)])
)
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), default=CACHE, show_default=True)
@click.option("--jobs", type=click.IntRange(1), default=6, show_default=True, help="How many agents run at once.")
@click.option("--route", "routes", type=click.Choice(ROUTES), multiple=True, help="Run only this. May be repeated.")
@click.option("--reuse", type=click.Choice(ROUTES), multiple=True, help="Keep earlier results on this route.")
@click.option("--test-client", is_flag=True, help="Run the scenarios of `wirelint test-client` instead.")
@click.option("--translated", is_flag=True, help="Run Claude Code and Codex on a Chat server, through a longer job.")
@click.option("--write", is_flag=True, help="Put the results of a full run into docs/ and specs/.")
def main(
    names: tuple[str, ...],
    cache: Path,
    jobs: int,
    routes: tuple[str, ...],
    reuse: tuple[str, ...],
    test_client: bool,
    translated: bool,
    write: bool,
) -> None:
    """Run real agents through a short job, directly and through repair and rescue mode.

    Fails if a mode harms a job, or rescue mode misses one that it promises.
    Each NAME is an agent or a fault to run. By default all are.
    """
    if write and (names or routes):
        raise CliError("--write needs a full run, so it takes no names or routes.")
    cache = cache.resolve()
    install(cache)
    isolate()
    roster = TRANSLATED if translated else AGENTS
    agents = [agent for agent in roster if agent.name in names]
    if test_client:
        _test_as_clients(agents or TESTED_AS_CLIENTS, cache, write=write)
        return
    faults = [fault for fault in FAULTS if fault.name in names] or FAULTS
    pairs = [(agent, fault) for fault in faults for agent in agents or roster if _can_meet(agent, fault)]
    if not pairs:
        raise CliError("None of these faults exists in the dialects of these agents.")
    chosen = [route for route in ROUTES if route in routes] or ROUTES
    chosen = [route for route in chosen if route != "direct" or not translated]
    flags = ["--upstream-dialect=chat"] * translated
    cells = asyncio.run(measure(pairs, chosen, cache, jobs, reused=reuse, flags=flags))
    click.echo(table := as_markdown(cells), nl=False)
    if void := [f"{cell.agent.name}.{cell.fault.name}" for cell in cells if cell.is_void]:
        raise CliError(f"These jobs failed before or without a fault: {', '.join(void)}. See {cache / 'runs'}.")
    if write:
        _write_table("just agents --translated --write" if translated else "just agents --write", table)
    sys.exit(any(cell.is_harmed or cell.is_missed for cell in cells))


def _can_meet(agent: Agent, fault: Fault) -> bool:
    is_unlimited = fault.asks_for_limit and agent.package == "@openai/codex"  # It cannot ask for a limit.
    return agent.dialect in fault.variants and not is_unlimited and bool(agent.number or not fault.quotes_a_number)


def _write_table(command: str, table: str) -> None:
    """It replaces as many paragraphs as it has, after the comment that names the command."""
    paragraphs = "\n".join([r"(.+\n)+"] * (table.count("\n\n") + 1))
    place = re.compile(rf"(?<=<!-- `{command}` writes this table\. -->\n\n){paragraphs}")
    _PAGE.write_text(place.sub(lambda _: table, _PAGE.read_text("utf-8")), "utf-8")


def _test_as_clients(agents: Sequence[Agent], cache: Path, *, write: bool) -> None:
    runs = asyncio.run(conformance.run_agents(agents, cache))
    click.echo(table := conformance.as_markdown(runs), nl=False)
    if stopped := [f"{agent.name}: {run.stopped}" for agent, run in runs.items() if run.stopped]:
        raise CliError("; ".join(stopped))
    if write:
        _write_table("just agents --test-client --write", table)
        (specs.ROOT / AGENT_MEASUREMENTS).write_text(conformance.as_yaml(runs), "utf-8")


if __name__ == "__main__":
    main()
