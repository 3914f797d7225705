"""Checks one choice's role, text, reasoning and calls, from a `message` or from a series of `delta`s."""

from copy import deepcopy

from ...checks import Exchange, ObjectField, TextField, TextKind, TextSink
from ...protocol import Choice, Event, Json, Part, Spot, as_object, as_text, is_array, is_object, objects_in
from .conversation import BLOCK_KEYS, REASONING_KEYS, SIGNATURE_KEYS, reasoning_in, reasoning_key
from .logprobs import count_scored, has_own_layout, read_logprobs
from .signatures import Signatures
from .tool_calls import ToolCalls

_TEXT_KEYS: dict[str, TextKind] = {
    "content": "text",
    **dict.fromkeys(REASONING_KEYS, "reasoning"),
    "refusal": "refusal",
}
_OUTPUT_KEYS = frozenset({*_TEXT_KEYS, "tool_calls", "function_call", "audio", "content_parts"})
_MEDIA_KEYS = ("audio", "images", "content_parts")
_RARE_KEYS = frozenset({*_MEDIA_KEYS, *BLOCK_KEYS, *SIGNATURE_KEYS})


class Message:
    def __init__(self, exchange: Exchange, *, streamed: bool) -> None:
        self.calls = ToolCalls(exchange, streamed=streamed)
        self.content = TextSink(exchange, "text")
        self.pieces = 0
        self.has_media = False
        self.has_hidden_reasoning = False
        self._exchange = exchange
        self._flag = exchange.flag
        self._key = "delta" if streamed else "message"
        self._sinks: dict[TextKind, TextSink] = {"text": self.content}
        self._signatures = Signatures()
        self._logprobs = 0
        self._has_role = False
        self._role_was_supplied = False

    @staticmethod
    def blank_part(index: int) -> Json:
        return {"index": index, "delta": {}, "logprobs": None, "finish_reason": None}

    def snapshot(self, finish: str | None) -> Choice:
        signature = self._signatures.joined()
        parts = [Part(kind, self._sinks[kind].text) for kind in ("reasoning", "text", "refusal") if kind in self._sinks]
        if signature:
            thought = parts.pop(0).text if "reasoning" in self._sinks else ""
            parts.insert(0, Part("reasoning", thought, signature=signature))
        parts = [part for part in parts if part.text or part.signature]
        return Choice((*parts, *self.calls.snapshot()), finish, self._logprobs)

    def read(self, event: Event, part: Json) -> bool:
        """Read one element of `choices`. Return whether it holds any output."""
        delta = part.get(self._key)
        if delta is None:
            delta = self._supply(event, part)
        if not is_object(delta):
            return False
        if "role" in delta or not self._has_role:
            self._check_role(event, delta)
        if "tool_calls" in part or (self._key == "delta" and "message" in part):
            self._fetch_misplaced(event, part, delta)
        if isinstance(delta.get("content"), (list, dict)):
            self._flatten(event, delta)
        has_output = self._read_texts(event, delta)
        if "tool_calls" in delta or "function_call" in delta:
            has_output |= self.calls.read(event, delta)
        if is_object(part.get("logprobs")):
            self._logprobs += read_logprobs(self._exchange, event, part["logprobs"])
        if not _RARE_KEYS.isdisjoint(delta):
            has_output |= self._read_media(delta)
        self.pieces += has_output
        return has_output

    def text_field(self, part: Json) -> TextField | None:
        """The fast path's text field for this choice, if all that `part` does is add one piece of text."""
        delta = as_object(part.get("delta"))
        filled = list(filter(delta.get, _OUTPUT_KEYS.intersection(delta)))
        objects = (self._logprobs_field,) if part.get("logprobs") else ()
        if filled and all(key in REASONING_KEYS for key in filled):
            texts = {key: delta[key] for key in filled}
            for detail in objects_in(delta.get("reasoning_details")):  # Gateways repeat the text here.
                texts |= {key: detail[key] for key in ("text", "summary") if detail.get(key)}
            piece = as_text(delta[filled[0]])
            is_plain = piece and all(text == piece for text in texts.values())
            count = self._count_details if delta.get("reasoning_details") else self._count
            is_plain = is_plain and not delta.get("thinking_blocks")
            return TextField(tuple(texts), self._sinks["reasoning"], count, objects=objects) if is_plain else None
        if len(filled) != 1:
            return None
        key, call = filled[0], self.calls.steady_call
        if key in _TEXT_KEYS and isinstance(delta[key], str):
            keys = (key, "text") if part.get("text") == delta[key] else (key,)  # As Completions would have it.
            return TextField(keys, self._sinks[_TEXT_KEYS[key]], self._count, objects=objects)
        entries = objects_in(delta[key]) if key == "tool_calls" else []
        function = as_object(entries[0].get("function")) if len(entries) == 1 else {}
        if call and not call.is_free_form and as_text(function.get("arguments")):
            is_plain = not any(value for name, value in function.items() if name != "arguments")
            return TextField(("arguments",), call.arguments, self._count, objects=objects) if is_plain else None
        return None

    @property
    def _logprobs_field(self) -> ObjectField:
        return ObjectField("logprobs", "chat#logprobs", has_own_layout, self._count_logprobs)

    def _count_logprobs(self, logprobs: Json) -> None:
        self._logprobs += count_scored(logprobs)

    def let_go(self, *, cut_short: bool) -> None:
        self.calls.let_go(cut_short=cut_short)
        for sink in self._sinks.values():
            sink.let_go()

    def _count(self, pieces: int) -> None:
        self.pieces += pieces

    def _count_details(self, pieces: int) -> None:
        self._count(pieces)
        self._signatures.add_text(self._sinks["reasoning"].latest(pieces))

    def _supply(self, event: Event, part: Json) -> Json:
        """Supply a missing `delta` or `message`, from the other of those keys or from `text`."""
        other = part.get("message" if self._key == "delta" else "delta")
        if is_object(other) and not self.pieces:  # Later on, it is a summary of what has been sent.
            delta = dict(other)
        else:
            delta = {"content": part["text"]} if as_text(part.get("text")) else {}
        # Azure's asynchronous filter sends its results for earlier text in chunks of their own.
        case = "filter" if "content_filter_offsets" in part and not event.is_body else "default"
        fix = self._flag("delta-missing", event, case, key=self._key)
        fix.set(part, self._key, delta)
        if not delta and self._key == "message":
            fix.fail()
        if not self._has_role:
            delta.setdefault("role", "assistant")
        return delta

    def _fetch_misplaced(self, event: Event, part: Json, delta: Json) -> None:
        """Move output from beside the delta, or from a final summary `message`, into the delta if no delta had it."""
        summary = as_object(part.get("message")) if self._key == "delta" and part.get("finish_reason") else {}
        has_text = summary and (self.content.text or delta.get("content"))
        has_calls = self.calls.named or any(entry.get("function") for entry in objects_in(delta.get("tool_calls")))
        for place, holder, key, has_come in (
            ("the choice", part, "tool_calls", has_calls),
            ('"message"', summary, "tool_calls", has_calls),
            ('"message"', summary, "content", has_text),
        ):
            if holder.get(key) and not has_come:
                fix = self._flag("output-misplaced", event, key=key, place=place, expected=self._key)
                fix.set(delta, key, deepcopy(holder[key]))
                # The Node SDK takes a chunk's "message" for the reply so far, and then adds the delta to it.
                fix.remove(holder, key)
                if holder is summary and not any(value for name, value in summary.items() if name != "role"):
                    fix.remove(part, "message")

    def _check_role(self, event: Event, delta: Json) -> None:
        role = delta.get("role")
        if not self._has_role:
            self._has_role = True
            if role != "assistant":
                self._role_was_supplied = not role
                self._flag("role-invalid" if role else "role-missing", event, role=role).set(delta, "role", "assistant")
        elif role is not None:
            rule = "role-repeated" if role == "assistant" else "role-invalid"
            if self._role_was_supplied and role in ("", "assistant"):
                rule = "role-missing"
            self._flag(rule, event, role=role).remove(delta, "role")

    def _flatten(self, event: Event, delta: Json) -> None:
        text, reasoning, others = "", reasoning_in(delta), list[object]()
        for item in delta["content"] if is_array(delta["content"]) else [delta["content"]]:
            kind = as_object(item).get("type", "text")
            if isinstance(item, str) or kind in ("text", "output_text"):
                text += _text_in(item)
            elif kind in ("thinking", "reasoning"):
                reasoning += _text_in(item.get(kind) or item)
            else:
                others.append(item)
        fix = self._flag("content-not-a-string", event)
        fix.set(delta, "content", text)
        if reasoning:
            fix.set(delta, reasoning_key(delta), reasoning)
        if others:
            fix.set(delta, "content_parts", others)

    def _read_media(self, delta: Json) -> bool:
        """Record the delta's media and signatures. Return whether it has a piece of audio."""
        self._signatures.read(delta)
        self.has_media |= any(map(delta.get, _MEDIA_KEYS))
        self.has_hidden_reasoning |= bool(delta.get("reasoning_details"))
        return any(map(as_object(delta.get("audio")).get, ("data", "transcript")))

    def _read_texts(self, event: Event, delta: Json) -> bool:
        has_text = False
        for key, kind in _TEXT_KEYS.items():
            text = delta.get(key)
            if text and isinstance(text, str) and (kind != "reasoning" or key == reasoning_key(delta)):
                if kind not in self._sinks:
                    self._sinks[kind] = TextSink(self._exchange, kind)
                self._sinks[kind].add(Spot(event, delta, key))
                has_text = True
        if not has_text:
            return False
        self.calls.move_on(for_text=True)
        if delta.get("reasoning") or delta.get("reasoning_content"):
            self._check_reasoning_keys(event, delta)
        return True

    def _check_reasoning_keys(self, event: Event, delta: Json) -> None:
        short, long = as_text(delta.get("reasoning")), as_text(delta.get("reasoning_content"))
        if short and long:
            if short != long:
                self._flag("reasoning-fields-differ", event, short=short, long=long)
        # Neither key is OpenAI's. `reasoning_content` is the commoner, so it is flagged alone only if the user wants
        # both.
        elif short or (long and self._exchange.will_repair("reasoning-field-single")):
            has, lacks = ("reasoning", "reasoning_content") if short else ("reasoning_content", "reasoning")
            if fix := self._flag("reasoning-field-single", event, key=has, lacks=lacks):
                fix.set(delta, lacks, short or long)


def _text_in(item: object) -> str:
    if is_array(item):
        return "".join(as_text(part) or as_text(as_object(part).get("text")) for part in item)
    return as_text(item) or as_text(as_object(item).get("text"))
