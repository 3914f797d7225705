"""wirelint.yaml: settings for the rules at the top, and any command's flags in a section of its name."""

from pathlib import Path
from typing import Any

import click
import yaml

from ... import specs
from ...validator.captures import as_utf8
from ...validator.protocol import Json, as_object, is_object
from ...validator.rules import suggest
from ..failure import Failure

DEFAULT_PATH = Path("wirelint.yaml")

_SHARED_FLAGS = ("trust-done", "fail-on", "client")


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
    return config


def _read(path: Path, commands: list[str]) -> Json:
    import jsonschema  # It takes longer to import than a small check takes to run.

    try:
        config: Any = yaml.safe_load(as_utf8(path.read_bytes()))
    except OSError as error:
        raise Failure(f"cannot read {path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise Failure(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    schema = specs.load("config.schema.json")
    if is_object(config):
        _check_keys(config, [*schema["properties"], *commands], str(path))
        config = {key: value for key, value in config.items() if value is not None}
    try:
        jsonschema.validate({} if config is None else config, schema)
    except jsonschema.ValidationError as error:
        raise Failure(": ".join([str(path), *map(str, error.absolute_path), error.message])) from None
    return as_object(config)


def _check_keys(settings: Json, known: list[str], place: str) -> None:
    for key in settings:
        if key not in known:
            hint = suggest(str(key), known) or f" The keys are: {', '.join(known)}."
            raise Failure(f"{place}: there is no key {key!r}.{hint}")


def _checked(ctx: click.Context, flag: click.Parameter, value: Any, place: str) -> Any:
    if flag.multiple and isinstance(value, str):
        value = [value]
    try:
        flag.type_cast_value(ctx, value)
    except (click.BadParameter, TypeError, AttributeError) as error:
        raise Failure(f"{place}: {error}") from None
    return value
