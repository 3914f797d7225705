"""The client's faults in a conversation's history.

This runs on every request, so it reads only the outline: roles, types and ids, each once, and never any text.
"""

from collections.abc import Callable, Iterator

from ..protocol import Json, as_object, as_text, is_array, is_object, parse, quote
from .diagnosis import Diagnosis
from .paths import EACH, Path, values_at

_ANSWERED_BY_THE_CLIENT = ("function_call", "custom_tool_call")
_ARGUMENTS: tuple[Path, ...] = (
    ("messages", EACH, "tool_calls", EACH, "function", "arguments"),
    ("input", EACH, "arguments"),
)


def history_faults(dialect: str, body: Json) -> Iterator[Diagnosis]:
    return _READERS[dialect](body) if dialect in _READERS else iter(())


def unreadable_arguments(body: Json) -> Iterator[Diagnosis]:
    """OpenAI takes any string for a past call's arguments, so this is a fault only where a server has refused one."""
    for pattern in _ARGUMENTS:
        for path, arguments in values_at(body, pattern):
            if isinstance(arguments, str) and not is_object(parse(arguments)):
                yield _malformed(f"has the arguments {quote(arguments)}, which are not a JSON object", path)


def objects_at(holder: Json, key: str) -> Iterator[tuple[int, Json]]:
    """The objects in a list, each with its true position."""
    entries = holder.get(key)
    return ((at, entry) for at, entry in enumerate(entries if is_array(entries) else ()) if is_object(entry))


class _Calls:
    """The calls that a result may answer."""

    def __init__(self) -> None:
        self.known: set[str] = set()
        self._waiting: dict[str, Path] = {}

    def add(self, call_id: str, path: Path) -> None:
        if call_id:
            self.known.add(call_id)
            self._waiting[call_id] = path

    def answer(self, call_id: str) -> bool:
        self._waiting.pop(call_id, None)
        return call_id in self.known

    def close(self) -> list[Diagnosis]:
        unanswered = [Diagnosis("call-unanswered", "default", quote(c), (p,), (c,)) for c, p in self._waiting.items()]
        self.known, self._waiting = set(), {}
        return unanswered


def _chat(body: Json) -> Iterator[Diagnosis]:
    """The results must come straight after the message that has the calls."""
    calls = _Calls()
    for at, message in objects_at(body, "messages"):
        if message.get("role") == "tool":
            if not calls.answer(call_id := as_text(message.get("tool_call_id"))):
                yield _orphan(call_id, ("messages", at, "tool_call_id"))
            continue
        if calls.known:
            yield from calls.close()
        for number, call in objects_at(message, "tool_calls") if "tool_calls" in message else ():
            path, function = ("messages", at, "tool_calls", number), as_object(call.get("function"))
            calls.add(as_text(call.get("id")), path)
            if call.get("type") in ("function", None) and (flaw := _flaw(call.get("id"), function, "arguments", str)):
                yield _malformed(flaw, path)
    yield from calls.close()


def _responses(body: Json) -> Iterator[Diagnosis]:
    """A result may come at any later point, and its call may be among what the server has stored."""
    calls = _Calls()
    is_partial = any(map(body.get, ("previous_response_id", "conversation", "prompt")))
    for at, item in objects_at(body, "input"):
        kind, call_id = as_text(item.get("type")), as_text(item.get("call_id"))
        if kind in _ANSWERED_BY_THE_CLIENT:
            calls.add(call_id, ("input", at))
            if flaw := _flaw(call_id, item, "arguments" if kind == "function_call" else "input", str):
                yield _malformed(flaw, ("input", at))
        elif kind.removesuffix("_output") in _ANSWERED_BY_THE_CLIENT:
            if call_id and not calls.answer(call_id) and not is_partial:
                yield _orphan(call_id, ("input", at, "call_id"))
        elif call_id:
            calls.known.add(call_id)
        elif kind in ("item_reference", "compaction") or not (kind or "role" in item):
            is_partial = True
            calls.close()
    if not any(item.get("type") == "item_reference" for _, item in objects_at(body, "input")):
        yield from calls.close()


def _messages(body: Json) -> Iterator[Diagnosis]:
    """The results must be in the user's next turn. Messages of one role in a row are one turn."""
    calls, last_role = _Calls(), None
    is_partial = bool(body.get("thread"))
    for at, message in objects_at(body, "messages"):
        role = message.get("role")
        if role == "assistant" and last_role == "user":
            yield from calls.close()
        last_role = role if role in ("user", "assistant") else last_role
        for number, block in objects_at(message, "content"):
            kind, path = block.get("type"), ("messages", at, "content", number)
            if kind == "tool_use":
                calls.add(as_text(block.get("id")), path)
                if flaw := _flaw(block.get("id"), block, "input", dict):
                    yield _malformed(flaw, path)
            elif kind == "tool_result":
                if not calls.answer(call_id := as_text(block.get("tool_use_id"))) and not is_partial:
                    yield _orphan(call_id, (*path, "tool_use_id"))
            elif kind == "thinking" and "signature" not in block:
                yield Diagnosis("reasoning-not-sent-back", "signature", paths=(path,))
    if last_role == "user":
        yield from calls.close()


def _flaw(call_id: object, call: Json, key: str, kind: type) -> str | None:
    if not as_text(call_id):
        return "has no id"
    if not as_text(call.get("name")):
        return "has no name"
    if not isinstance(call.get(key), kind):
        return f"has no {'string' if kind is str else 'object'} under {quote(key)}"
    return None


def _malformed(flaw: str, path: Path) -> Diagnosis:
    return Diagnosis("history-call-malformed", "default", flaw, (path,))


def _orphan(call_id: str, path: Path) -> Diagnosis:
    return Diagnosis("result-without-call", "default" if call_id else "no-id", quote(call_id), (path,), (call_id,))


_READERS: dict[str, Callable[[Json], Iterator[Diagnosis]]] = {
    "chat": _chat,
    "responses": _responses,
    "messages": _messages,
}
