"""The Chat side of a translation: reads the server's reply, and rebuilds its messages for the next request.

A server may want its reasoning back under the key that it used, along with its signatures. The proxy keeps no state, so
both travel to the client and back in a *token*, which goes in the signature field of the client's dialect.
"""

import base64
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import msgspec

from ...checks import counts_in
from ...protocol import Json, Part, Turn, Usage, as_object, as_text, encode, is_array, objects_in, parse, text_of
from ..bridge import Finish
from ..content import signature_in
from .conversation import BLOCK_KEYS, REASONING_KEYS, SIGNATURE_KEYS, read_turn, reasoning_key
from .convert import Gatherer, scatter
from .reply import read_reply
from .signatures import Signatures
from .usage import KEYS

_TOKEN_PREFIX = "wirelint."
_STOP_KEYS = ("stop_reason", "matched_stop")  # Where vLLM and SGLang name the stop sequence.


class _Function(msgspec.Struct):
    name: str | None = None
    arguments: str | None = None


class _Call(msgspec.Struct):
    index: int
    id: str | None = None
    function: _Function | None = None


class _Delta(msgspec.Struct):
    content: str | list[Json] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(msgspec.Struct):
    """The fields of a choice that must have the right type, or output would be lost."""

    index: int | None = None
    delta: _Delta | None = None


class ChunkReader:
    """Reads one valid Chat reply into parts. Text and reasoning come out at once, and calls at the end.

    Reasoning has its token under `signature_key`. A call whose id is in `used_ids` gets a new one, since the other
    dialects' clients expect an id to be unique in the whole conversation.
    """

    def __init__(self, signature_key: str, used_ids: frozenset[str], serial: str) -> None:
        self.text_keys: tuple[str, ...] = ()
        """If the last chunk only added text or reasoning: the keys that held it."""
        self._signature_key, self._used_ids, self._serial = signature_key, used_ids, serial
        self._thought_signatures = {key: {signature_key: _sealed({"key": key})} for key in REASONING_KEYS}
        self._rest = Gatherer()
        self._signatures = Signatures()
        self._usage: object = None

    def read(self, chunk: Json) -> list[Part]:
        """Return the chunk's text and reasoning. Raises ValueError if its output has an unreadable shape."""
        self._usage = chunk.get("usage") or self._usage
        choices = chunk.get("choices")
        choice = as_object(choices[0]) if is_array(choices) and len(choices) == 1 else {}
        delta = as_object(choice.get("delta"))
        filled = [key for key, value in delta.items() if value and key != "role"]
        is_text = filled == ["content"] or all(key in REASONING_KEYS for key in filled)
        is_plain = is_text and not (choice.get("finish_reason") or choice.get("index"))
        self.text_keys = tuple(key for key in ("content", *REASONING_KEYS) if key in filled) if is_plain else ()
        if self.text_keys and type(text := delta[key := self.text_keys[0]]) is str:  # Nearly every chunk.
            return [
                Part("text" if key == "content" else "reasoning", text, signature=self._thought_signatures.get(key))
            ]
        try:
            msgspec.convert(choices, list[_Choice] | None)
        except msgspec.ValidationError as error:
            raise ValueError(error) from None
        return [part for one in objects_in(choices) if not one.get("index") for part in self._read_slowly(one)]

    def read_body(self, body: Json) -> list[Part]:
        return [part for chunk in scatter(body, "", usage_chunk=True) for part in self.read(chunk)]

    def end(self) -> tuple[list[Part], Finish]:
        """The parts that were held, and how the reply ended. The reason is empty if the server gave none."""
        body = self._rest.body()
        choice = next(iter(read_reply(body).choices), None)
        sent = choice.calls if choice else ()
        calls = [replace(call, id=self._new_id(call.id, at), place=(), source=None) for at, call in enumerate(sent)]
        attached = {
            "message": self._signatures.joined(),
            "calls": {one.id: one.signature for one in calls if one.signature},
        }
        token = Part("reasoning", signature={self._signature_key: _sealed(attached)})
        parts = [token] * any(attached.values()) + [replace(call, signature=None) for call in calls]
        reason = (choice and choice.finish) or ""
        stops = (as_text(one.get(key)) for one in objects_in(body["choices"]) for key in _STOP_KEYS)
        reason = "tool_calls" if calls and reason in ("stop", "function_call") else reason
        return parts, Finish(reason, next(filter(None, stops), None), self._counts())

    def _read_slowly(self, choice: Json) -> list[Part]:
        delta = as_object(choice.get("delta"))
        self._signatures.read(delta)
        calls = {key: delta[key] for key in ("tool_calls", "function_call") if key in delta}
        ending = {key: choice.get(key) for key in ("finish_reason", *_STOP_KEYS)}
        self._rest.add({"choices": [{"delta": calls, **ending}]})
        key = reasoning_key(delta)
        parts = read_turn(delta | {"role": "assistant", "tool_calls": None, "function_call": None}, ()).parts
        return [
            Part(part.kind, part.text, signature=self._thought_signatures[key] if part.kind == "reasoning" else None)
            for part in parts
            if part.text
        ]

    def _counts(self) -> Usage | None:
        usage = counts_in(as_object(self._usage), KEYS)
        if usage.input is None or usage.output is None:
            return None
        return replace(usage, total=usage.total or usage.input + usage.output)

    def _new_id(self, sent: str, at: int) -> str:
        return sent if sent and sent not in self._used_ids else f"call_{self._serial}x{at}"


def is_token(signature: object) -> bool:
    return as_text(signature).startswith(_TOKEN_PREFIX)


def assistant_turn(content: list[Part], thoughts: Sequence[Part], calls: Sequence[Part], signature_key: str) -> Turn:
    """Rebuild the Chat message that the server once sent, from the parts that a client returned in another dialect."""
    attached: Json = {}
    for thought in thoughts:
        attached |= _opened((thought.signature or {}).get(signature_key))
    key = attached["key"] if attached.get("key") in REASONING_KEYS else REASONING_KEYS[0]
    text = text_of(thoughts, "reasoning")
    signature = signature_in(as_object(attached.get("message")), (*BLOCK_KEYS, *SIGNATURE_KEYS))
    source = {"content": ""} | ({key: text} if text else {})
    reasoning = [Part("reasoning", text, source=source, signature=signature)] if text or signature else []
    by_id = as_object(attached.get("calls"))
    signed = (replace(one, signature=signature_in(as_object(by_id.get(one.id)), SIGNATURE_KEYS)) for one in calls)
    return Turn("assistant", [*reasoning, *content, *signed], source={"role": "assistant"} | source)


def _sealed(attached: Json) -> str:
    return _TOKEN_PREFIX + base64.urlsafe_b64encode(encode(attached)).decode()


def _opened(token: object) -> Json:
    with suppress(ValueError):
        if is_token(token):
            return as_object(parse(base64.urlsafe_b64decode(as_text(token).removeprefix(_TOKEN_PREFIX))))
    return {}
