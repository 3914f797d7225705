"""Keeps how a test was started, so that its report can give a command that brings a fault back."""

from collections.abc import Iterator

import click
from click.core import ParameterSource

from ...gate import CommandRedactor, Run
from ...validator.privacy import REDACTED

_CONFIG = "wirelint.config-path"
_NOT_REPEATED = {
    "only", "skip", "require", "fail_on", "baseline", "update_baseline", "formats", "outputs", "record", "config",
    "model", "upstream_port", "api_key_env", "header", "extra_body",
}  # fmt: skip
"""Options that a report sets for each finding, that name the run's own files, or that the target shows redacted."""
_LOCAL = {"launch", "launch_timeout", "puppet"}


def keep_config_path(ctx: click.Context, args: list[str]) -> None:
    """The value of --config becomes the file's settings, so its path is read from the arguments."""
    path = ctx.command.make_parser(ctx).parse_args(list(args))[0].get("config")
    ctx.meta[_CONFIG] = ["--config", path] if isinstance(path, str) else []


def keep_invocation(run: Run, ctx: click.Context) -> None:
    """Every option that was given is kept, unless it is known not to matter, so that a new one is not forgotten."""
    words = ctx.params.get("words", ())
    redactor = CommandRedactor(words)
    run.client_command, run.options = redactor.hide_in_words(words), list(ctx.meta[_CONFIG])
    for option in ctx.command.params:
        name = option.name or ""
        is_given = ctx.get_parameter_source(name) is not ParameterSource.DEFAULT
        if isinstance(option, click.Option) and is_given and name not in _NOT_REPEATED:
            kept = run.local_options if name in _LOCAL else run.options
            given = _words(option, ctx)
            if name == "launch" and ctx.params[name]:  # A shell command may hold a password under any name.
                given = (option.opts[0], REDACTED)
            kept += map(redactor.hide, given) if name == "arguments" else given


def _words(option: click.Option, ctx: click.Context) -> Iterator[str]:
    given = ctx.params[option.name or ""]
    for value in given if option.multiple else [given]:
        if value is not None and value is not False:
            yield from [option.opts[0]] if option.is_flag else [option.opts[0], str(value)]
