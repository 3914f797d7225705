"""One reply of the scripted server, apart from any dialect."""

import json
import re
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ...puppet import Prose, Script, ToolCall
from ...validator.protocol import Call, Usage
from ..scripts import Span, Written

# No gateway would arrive at these counts by itself.
_INPUT_TOKENS = 1377
_OUTPUT_TOKENS = 419


class Part(NamedTuple):
    """A stretch of a reply. A call's `text` is its arguments."""

    kind: Literal["reasoning", "text", "refusal", "call"]
    text: str
    name: str = ""

    @classmethod
    def of(cls, part: Prose | ToolCall) -> "Part":
        if isinstance(part, ToolCall):
            return cls("call", json.dumps(part.arguments, ensure_ascii=False), part.name)
        return cls(part.kind, part.content if isinstance(part.content, str) else b"".join(part.content).decode())


@dataclass(frozen=True)
class Turn:
    parts: tuple[Part, ...]
    serial: int = 1
    """Makes its ids differ from those of other turns."""
    finish: str | None = None
    """In Chat's words. By default, the natural one."""
    is_cut: bool = False
    """Its last call lacks what closes its arguments. It loses no more, so a lenient client cannot run another call."""
    spends_limit: bool = False
    is_unsplit: bool = False
    """A stream has each part in one piece."""
    is_interleaved: bool = False
    """A stream's calls take turns."""

    @classmethod
    def of(cls, script: Script) -> "Turn":
        return cls(tuple(map(Part.of, script.parts)))

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if part.kind in ("text", "refusal"))

    @property
    def calls(self) -> tuple[Call, ...]:
        """Each as it is when whole."""
        parts = enumerate(self.parts)
        return tuple(Call(self.call_id(at), part.name, part.text) for at, part in parts if part.kind == "call")

    @property
    def ending(self) -> str:
        return self.finish or ("tool_calls" if self.calls else "stop")

    @property
    def written(self) -> Written:
        """What a reply that has come from this turn is compared with."""
        numbers = iter(range(len(self.parts)))
        spans = (
            Span("call", "".join(self.pieces(at)), next(numbers))
            if part.kind == "call"
            else Span("reasoning" if part.kind == "reasoning" else "text", part.text)
            for at, part in enumerate(self.parts)
        )
        return Written(tuple(spans), self.calls, is_cut=self.finish == "length")

    def numbered(self, serial: int) -> "Turn":
        return replace(self, serial=serial)

    def call_id(self, at: int) -> str:
        return f"call_{self.serial}x{at}"

    def pieces(self, at: int) -> list[str]:
        """The part at that place, as a stream sends it. A call is split only in its first key and before its close."""
        kind, text, _ = self.parts[at]
        if kind == "call":
            body = re.sub(r'"?\}$', "", text)
            closer = "" if self.is_cut and at == len(self.parts) - 1 else text[len(body) :]
            pieces = [body[:3], body[3:], closer]
        else:
            pieces = re.findall(r"\s*\S+|\s+", text)
        return list(filter(None, ["".join(pieces)] if self.is_unsplit else pieces))

    def usage(self, limit: int | None) -> Usage:
        """Unless it spends the request's `limit`, it stays well below that. Empty text spends the end token."""
        is_empty = bool(self.parts) and not any(part.text for part in self.parts)
        spent = 1 if is_empty else min(_OUTPUT_TOKENS, (limit or 2 * _OUTPUT_TOKENS) // 2)
        spent = limit if limit and self.spends_limit else spent
        return Usage(_INPUT_TOKENS, spent, _INPUT_TOKENS + spent)
