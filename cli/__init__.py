"""The command line. A command's module is imported only when it runs, so that start-up stays short."""

import sys
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from .errors import CliError

COMMANDS = (
    "proxy", "check", "repair", "test", "test-client", "puppet", "backend", "explain", "inspect", "replay", "rules",
    "faults",
)  # fmt: skip


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = f".commands.{cmd_name.replace('-', '_')}"
        return import_module(module, __name__).command if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if isinstance(sys.stdout, TextIOWrapper):  # A Windows pipe's code page lacks most characters.
            sys.stdout.reconfigure(errors="backslashreplace")  # pyright: ignore[reportUnknownMemberType]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with suppress(MemoryError):
            return super().invoke(ctx)
        raise CliError("out of memory: give the command less input at a time")


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "auto_envvar_prefix": "WIRELINT"})
@click.version_option(package_name="wirelint")
def main() -> None:
    """Check and repair what OpenAI-compatible LLM servers send.

    Exit status: 0 if no finding is at or above --fail-on, 1 if one is, 2 if the command could not do its job.
    """
