"""One reply of the scripted server, independent of dialect."""

import re
from dataclasses import dataclass, replace

from ...puppet import Script
from ...validator.dialects import Draft, Spec
from ...validator.faults import Wire
from ...validator.protocol import Choice, Json, ParsedRequest, Part, Usage, encode, objects_in, parse
from ..scripts import Span, Written

SIGNATURE = "c2NyaXB0ZWQgc2lnbmF0dXJl"
"""The signature on all scripted reasoning."""

_CREATED = 1_700_000_000
# Token counts that no gateway would arrive at by itself.
_INPUT_TOKENS = 1377
_OUTPUT_TOKENS = 419


@dataclass(frozen=True)
class ScriptedReply:
    parts: tuple[Part, ...]
    serial: int = 1
    """Makes its ids differ from those of other turns."""
    finish: str | None = None
    """The finish reason, as Chat names it. None for the natural one."""
    is_cut: bool = False
    """Whether the last call's arguments lack their closing characters.

    Nothing more is cut, so a client that repairs the JSON cannot end up running a different call.
    """
    spends_limit: bool = False
    is_unsplit: bool = False
    """Whether a stream sends each part in one piece."""
    is_interleaved: bool = False
    """Whether a stream interleaves the pieces of its calls."""

    @classmethod
    def of(cls, script: Script) -> "ScriptedReply":
        return cls(script.parts)

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if part.kind in ("text", "refusal"))

    @property
    def calls(self) -> tuple[Part, ...]:
        """The calls, with their ids and complete arguments."""
        parts = enumerate(self.parts)
        return tuple(Part.call(self.call_id(at), part.name, part.text) for at, part in parts if part.kind == "call")

    @property
    def ending(self) -> str:
        return self.finish or ("tool_calls" if self.calls else "stop")

    @property
    def written(self) -> Written:
        """This reply as model output, to compare with what a gateway delivers."""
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
        """The stream deltas of part `at`.

        A call is split only inside its first key and before its closing characters.
        """
        kind, text = self.parts[at].kind, self.parts[at].text
        if kind == "call":
            body = re.sub(r'"?\}$', "", text)
            closer = "" if self.is_cut and at == len(self.parts) - 1 else text[len(body) :]
            pieces = [body[:3], body[3:], closer]
        else:
            pieces = re.findall(r"\s*\S+|\s+", text)
        return list(filter(None, ["".join(pieces)] if self.is_unsplit else pieces))

    def write(self, spec: Spec, request: Json) -> Wire | None:
        """Write the response to `request`, streamed if it asks for that. None if the dialect cannot express it.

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
        # Round-trip through JSON, so that events share no objects and a fault in one leaves the others alone.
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
        """Whether the dialect can express every part. One with a filtered finish reason can send a refusal as text."""
        kinds = spec.parts | ({"refusal"} if "content_filter" in spec.finish_words else set[str]())
        return all(part.kind in kinds for part in self.parts)

    def usage(self, asked: ParsedRequest) -> Usage:
        """The usage to report: well below the request's limit, unless `spends_limit`. Empty text costs one token."""
        limit, read = asked.limit, max(_INPUT_TOKENS, asked.words)
        is_empty = bool(self.parts) and not any(part.text for part in self.parts)
        spent = 1 if is_empty else min(_OUTPUT_TOKENS, (limit or 2 * _OUTPUT_TOKENS) // 2)
        spent = limit if limit and self.spends_limit else spent
        return Usage(read, spent, read + spent)
