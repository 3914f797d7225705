"""Paths into a request, such as `messages[2].role`, and copy-on-write edits at them."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from .events import ABSENT
from .jsontext import is_array, is_object

Path = tuple[str | int, ...]

EACH = "*"
"""A step that stands for every entry of a list."""

_STEP = re.compile(r"\[(\d+|\*)\]|([^.\[\]]+)")
_WHOLE = re.compile(r"[^.\[\]]+(\.[^.\[\]]+|\[(\d{1,9}|\*)\])*")


def parse_path(text: str) -> Path:
    """Parse a path such as `messages[*].name`. Raises ValueError."""
    if not _WHOLE.fullmatch(text):
        raise ValueError(f"{text!r} is not a path, such as store or messages[*].name")
    return tuple(int(index) if index.isdecimal() else index or key for index, key in _STEP.findall(text))


def show_path(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) or step == EACH else f".{step}" for step in path).lstrip(".")


def in_each_entry(path: Path) -> Path:
    return tuple(EACH if isinstance(step, int) else step for step in path)


def values_at(value: Any, path: Path, above: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield each concrete path that `path` matches, with its value."""
    if not path:
        yield above, value
        return
    for step in _steps(value, path[0]):
        yield from values_at(value[step], path[1:], (*above, step))


def value_at(value: Any, path: Path) -> Any:
    return next((found for _, found in values_at(value, path)), ABSENT)


def changed_at(value: Any, path: Path, change: Callable[[Any], Any]) -> Any:
    """A copy in which `change` has replaced each value at `path`, or removed it by returning ABSENT."""
    if not path:
        return change(value)
    new = {step: changed_at(value[step], path[1:], change) for step in _steps(value, path[0])}
    if all(inner is value[step] for step, inner in new.items()):
        return value
    if is_array(value):
        return [kept for step, old in enumerate(value) if (kept := new.get(step, old)) is not ABSENT]
    return {step: kept for step, old in value.items() if (kept := new.get(step, old)) is not ABSENT}


def with_value(holder: Any, path: Path, value: Any) -> Any:
    """A copy of `holder` with `value` at `path`. Missing objects on the way are created, but missing lists are not."""
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(step, int) or step == EACH:
        return changed_at(holder, (step,), lambda inner: with_value(inner, rest, value))
    if holder is not ABSENT and holder is not None and not is_object(holder):
        return holder
    fields: dict[str, Any] = holder if is_object(holder) else {}
    inner = with_value(fields.get(step, ABSENT), rest, value)
    return holder if inner is ABSENT else fields | {step: inner}


def _steps(value: Any, step: str | int) -> list[Any]:
    if is_array(value):
        return (
            list(range(len(value))) if step == EACH else [step] if isinstance(step, int) and step < len(value) else []
        )
    return [step] if is_object(value) and step in value else []
