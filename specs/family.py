"""Loads the model families in families/. A family is one format in which models write reasoning and tool calls."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from types import MappingProxyType
from typing import Literal

import msgspec

from .documents import ROOT, load, read_text


@dataclass(frozen=True)
class ReasoningFormat:
    open: str
    close: str
    opened_by_prompt: bool = False
    """The chat template writes `open`, so the reply starts inside the reasoning."""
    empty: str | None = None
    """All that the model writes for reasoning that is empty, if not just `open` and `close`."""
    always: bool = False
    """A reply with no reasoning still has the markers."""


@dataclass(frozen=True)
class TextFormat:
    open: str = ""
    close: str = ""
    open_before_calls: str = ""
    close_before_calls: str = ""
    open_after_calls: str = ""
    always: bool = False
    """A reply of calls alone still has the markers of the text before them."""


@dataclass(frozen=True)
class CallFormat:
    """How a family writes tool calls: `open`, each `call` with `separator` between them, then `close`."""

    call: str
    """A pattern with $name, $arguments, and perhaps $index, which counts from 0, or $number, which counts from 1."""
    arguments: Literal["json", "tagged", "bare-keys"] = "json"
    parameter: str = ""
    """For `tagged`: a pattern with $key, $value, and perhaps the value's $type or whether it is a $string. A string is
    written as it is, any other value as JSON."""
    nested: bool = False
    """For `tagged`: an object is written as parameters too, and so is a list, whose keys are all `item`."""
    quote: str = ""
    """For `bare-keys` (like JSON, with unquoted keys): the delimiter around a string, whose content is not escaped."""
    open: str = ""
    separator: str = ""
    close: str = ""
    end: str | None = None
    """The token that ends a turn with calls, if it is not the family's usual one."""
    parallel: bool = True
    text_before: bool = True
    text_after: bool = True

    @property
    def call_parts(self) -> list[str]:
        """The literal text before the name, between the name and the arguments, and after the arguments."""
        return re.split(r"\$name|\$arguments", self.call)


@dataclass(frozen=True)
class Launch:
    """How to launch one server for a family, or the reason why that server does not support it."""

    flags: tuple[str, ...] = ()
    parser: str | None = None
    """Ollama's built-in parser, which the Modelfile names."""
    renderer: str | None = None
    """Ollama's built-in prompt renderer, which replaces the Modelfile's template."""
    unsupported: str | None = None


@dataclass(frozen=True)
class Family:
    name: str
    summary: str
    end: str
    """The token that ends a turn."""
    special: tuple[str, ...]
    """Tokens that a tokenizer leaves out of decoded text unless it is asked for them."""
    markers: tuple[str, ...]
    """Tokens of the format that are decoded as any other text is."""
    calls: CallFormat
    servers: Mapping[str, Launch]
    visible_in_gguf: tuple[str, ...] = ()
    """Special tokens that llama.cpp's converter makes ordinary ones, so that its parser sees them."""
    start: str | None = None
    """The token that begins a prompt. The template writes it, and so does the tokenizer unless it is told not to."""
    text: TextFormat = TextFormat()
    reasoning: ReasoningFormat | None = None

    @property
    def chat_template(self) -> str:
        return read_text("families/macros.jinja") + read_text(f"families/{self.name}.jinja")

    @property
    def ends(self) -> tuple[str, ...]:
        return (self.end, self.calls.end) if self.calls.end else (self.end,)

    @property
    def tokens(self) -> tuple[str, ...]:
        return *self.special, *self.markers

    def split_at_markers(self, text: str) -> list[str]:
        """Split `text` into plain text (at even indexes) and markers or special tokens (at odd indexes)."""
        longest_first = sorted(self.tokens, key=len, reverse=True)
        return re.split(f"({'|'.join(map(re.escape, longest_first))})", text) if longest_first else [text]


@cache
def families() -> Mapping[str, Family]:
    names = sorted(path.stem for path in (ROOT / "families").glob("*.yaml"))
    return MappingProxyType(
        {name: msgspec.convert({"name": name, **load(f"families/{name}.yaml")}, Family) for name in names}
    )
