"""The process in which chat templates run. It reads one JSON line for each rendering, and answers with another.

A template is untrusted code. Jinja's sandbox keeps it from Python's internals, but not from looping forever or filling
the memory, so this process limits both. It is run as a script, and imports nothing of wirelint.
"""

import json
import resource
import signal
import sys
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any, ClassVar, NoReturn

from jinja2 import Template, TemplateError
from jinja2.ext import Extension
from jinja2.nodes import Node
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

SECONDS = 5
_MEMORY = 2**29
_LONGEST_PROMPT = 2**20


class _Generation(Extension):
    """`{% generation %}` marks the assistant's words for training, and changes nothing in a prompt."""

    tags: ClassVar[set[str]] = {"generation"}  # pyright: ignore[reportIncompatibleVariableOverride]

    def parse(self, parser: Parser) -> list[Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(value: object, ensure_ascii: bool = False, indent: int | None = None, **options: Any) -> str:
    """A replacement for Jinja's `tojson`, which escapes for HTML and sorts keys."""
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, **options)


@lru_cache(4)
def _compiled(source: str) -> Template:
    """Compile a template with the settings, filters and functions that transformers provides."""
    environment: Any = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, "jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = _to_json
    environment.globals |= {"raise_exception": _refuse, "strftime_now": datetime.now().strftime}
    return environment.from_string(source)


def _answer(source: str, variables: dict[str, object]) -> dict[str, str]:
    try:
        prompt = _compiled(source).render(variables)
    except Exception as error:  # A template can fail in any way.
        return {"error": str(error)[:300] or type(error).__name__}
    return {"prompt": prompt} if len(prompt) <= _LONGEST_PROMPT else {"error": "its prompt is longer than 1 MiB"}


if __name__ == "__main__":
    with suppress(ValueError):  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    for line in sys.stdin:
        signal.alarm(SECONDS)  # With no handler it ends the process, even inside one long operation.
        answer = _answer(*json.loads(line))
        signal.alarm(0)
        print(json.dumps(answer), flush=True)
