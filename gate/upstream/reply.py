"""One reply of the scripted server, apart from any dialect."""

import re
from dataclasses import dataclass, replace

from ...puppet import Script
from ...validator.dialects import Draft, Spec
from ...validator.faults import Wire
from ...validator.protocol import Choice, Json, ParsedRequest, Part, Usage, encode, objects_in, parse
from ..scripts import Span, Written

SIGNATURE = "c2NyaXB0ZWQgc2lnbmF0dXJl"
"""That of all its reasoning."""

_CREATED = 1_700_000_000
# No gateway would arrive at these counts by itself.
_INPUT_TOKENS = 1377
_OUTPUT_TOKENS = 419


@dataclass(frozen=True)
class ScriptedReply:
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
    def of(cls, script: Script) -> "ScriptedReply":
        return cls(script.parts)

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if part.kind in ("text", "refusal"))

    @property
    def calls(self) -> tuple[Part, ...]:
        """Each as it is when whole."""
        parts = enumerate(self.parts)
        return tuple(Part.call(self.call_id(at), part.name, part.text) for at, part in parts if part.kind == "call")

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

    def numbered(self, serial: int) -> "ScriptedReply":
        return replace(self, serial=serial)

    def call_id(self, at: int) -> str:
        return f"call_{self.serial}x{at}"

    def pieces(self, at: int) -> list[str]:
        """The part at that place, as a stream sends it. A call is split only in its first key and before its close."""
        kind, text = self.parts[at].kind, self.parts[at].text
        if kind == "call":
            body = re.sub(r'"?\}$', "", text)
            closer = "" if self.is_cut and at == len(self.parts) - 1 else text[len(body) :]
            pieces = [body[:3], body[3:], closer]
        else:
            pieces = re.findall(r"\s*\S+|\s+", text)
        return list(filter(None, ["".join(pieces)] if self.is_unsplit else pieces))

    def write(self, spec: Spec, request: Json) -> Wire | None:
        """The reply to `request`, streamed if that asks for it. None if the dialect cannot say it.

        Each call has the shape that the request declares for its tool, such as free-form or in a namespace.
        """
        if not self.is_sayable(spec):
            return None
        if not (self.calls and spec.plain_tools):
            events = self._events(spec, request)
        else:
            # Only a function's arguments have a closing brace to lose. Cutting another call would change it.
            turn = self if self._ends_in_function(spec, request) else replace(self, is_cut=False)
            tools, events = spec.plain_tools(request), turn._events(spec, request)
            if request.get("stream"):
                events = [restored for event in events for restored in tools.restore_event(event)]
            else:
                events = list(map(tools.restore_body, events))
        # Through JSON, so that events share no object and a fault in one leaves the others alone.
        return Wire.of_events(spec.name, request, objects_in(parse(encode(events))))

    def _ends_in_function(self, spec: Spec, request: Json) -> bool:
        """Whether the last call keeps its arguments as JSON text when it is given its declared shape."""
        assert spec.plain_tools
        (body,) = ScriptedReply(self.calls[-1:])._events(spec, request | {"stream": False})
        reply = spec.read_reply(spec.plain_tools(request).restore_body(body))
        return any(not call.free_form for choice in reply.choices for call in choice.calls)

    def _events(self, spec: Spec, request: Json) -> list[Json]:
        asked, parts = spec.read_request(request), list[Part]()
        for at, part in enumerate(self.parts):
            signature = {spec.signature_key: SIGNATURE} if spec.signature_key and part.kind == "reasoning" else None
            pieces, call_id = self.pieces(at), self.call_id(at) if part.kind == "call" else ""
            split = tuple(map(str.encode, pieces))
            parts.append(replace(part, text="".join(pieces), id=call_id, signature=signature, pieces=split))
        choice, model = Choice(tuple(parts), self.ending), asked.model or "scripted"
        draft = Draft(asked, choice, self.usage(asked), self.serial, _CREATED, model, self.is_interleaved)
        return list(spec.write_reply(draft))

    def is_sayable(self, spec: Spec) -> bool:
        """A dialect that has a word for a filtered reply can say a refusal as text."""
        kinds = spec.parts | ({"refusal"} if "content_filter" in spec.finish_words else set[str]())
        return all(part.kind in kinds for part in self.parts)

    def usage(self, asked: ParsedRequest) -> Usage:
        """Unless it spends the request's limit, it stays well below that. Empty text spends the end token."""
        limit, read = asked.limit, max(_INPUT_TOKENS, asked.words)
        is_empty = bool(self.parts) and not any(part.text for part in self.parts)
        spent = 1 if is_empty else min(_OUTPUT_TOKENS, (limit or 2 * _OUTPUT_TOKENS) // 2)
        spent = limit if limit and self.spends_limit else spent
        return Usage(read, spent, read + spent)
