"""wirelint.yaml: settings for the rules at the top, and any command's flags in a section of its name."""

from pathlib import Path
from typing import Any

import click

from ... import specs
from ...validator.findings import suggest
from ...validator.protocol import Json, as_object, is_object
from ...validator.requests import DeclaredEdits
from ..errors import CliError, failing_on

DEFAULT_PATH = Path("wirelint.yaml")

_SCHEMA = "config.schema.json"
_EDITS = "wirelint.edits"
_SHARED_FLAGS = ("trust-done", "fail-on", "client", "opens-reasoning")


def apply_config(ctx: click.Context, _param: click.Parameter, path: Path | None) -> Json:
    """Make the file's values the command's defaults, and return them all."""
    if path is None and not DEFAULT_PATH.is_file():
        return {}
    path = path or DEFAULT_PATH
    root = ctx.find_root().command
    config = _read(path, root.list_commands(ctx) if isinstance(root, click.Group) else [str(root.name)])
    flags = {max(param.opts, key=len).lstrip("-"): param for param in ctx.command.params if param.name != "config"}
    section = as_object(config.get(ctx.command.name or ""))
    _check_keys(section, list(flags), f"{path}: {ctx.command.name}")
    chosen = {key: config[key] for key in _SHARED_FLAGS if key in config and key in flags} | section
    ctx.default_map = {
        flags[key].name: _checked(ctx, flags[key], value, f"{path}: {key}") for key, value in chosen.items()
    }
    with failing_on(ValueError, f"{path}: edits"):
        ctx.meta[_EDITS] = tuple(map(DeclaredEdits.from_json, config.get("edits", ())))
    return config


def declared_edits() -> tuple[DeclaredEdits, ...]:
    """The request edits that the running command's configuration file declares."""
    return click.get_current_context().meta.get(_EDITS, ())


def _read(path: Path, commands: list[str]) -> Json:
    with failing_on(specs.DocumentError):
        config = specs.read_document(path)
        if is_object(config):
            _check_keys(config, [*specs.load(_SCHEMA)["properties"], *commands], str(path))
            config = {key: value for key, value in config.items() if value is not None}
        return specs.validate({} if config is None else config, _SCHEMA, path)


def _check_keys(settings: Json, known: list[str], place: str) -> None:
    for key in settings:
        if key not in known:
            hint = suggest(str(key), known) or f" The keys are: {', '.join(known)}."
            raise CliError(f"{place}: there is no key {key!r}.{hint}")


def _checked(ctx: click.Context, flag: click.Parameter, value: Any, place: str) -> Any:
    if flag.multiple and isinstance(value, str):
        value = [value]
    try:
        flag.type_cast_value(ctx, value)
    except (click.BadParameter, TypeError, AttributeError) as error:
        raise CliError(f"{place}: {error}") from None
    return value
