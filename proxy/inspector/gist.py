"""What an event says, in a few words. It is read as leniently as can be, since the event may be the faulty one."""

from ...validator.jsontext import Json, as_object, as_text, is_object, objects_in, parse
from ...validator.sse import DONE

Gist = tuple[str, str]
"""A kind, which gives the event its colour, and some text."""

_WIDTH = 200
_DELTAS = {"text": "text", "refusal": "text", "thinking": "reasoning", "partial_json": "call"}
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def gist_of(data: bytes) -> Gist:
    if data.strip() == DONE:
        return "done", "[DONE]"
    event = parse(data)
    kind, text = _gist(event) if is_object(event) else ("other", "")
    return kind, (text or data[: 4 * _WIDTH].decode(errors="surrogateescape"))[:_WIDTH]


def _gist(event: Json) -> Gist:
    if error := event.get("error"):
        return "error", as_text(error) or as_text(as_object(error).get("message"))
    parts = objects_in(event.get("choices"))
    if parts and (said := _of_choice(parts[0])):
        return said
    if kind := as_text(event.get("type")):
        return _of_typed(kind, event)
    return ("usage", _counts(event["usage"])) if event.get("usage") else ("other", "empty delta" if parts else "")


def _of_choice(part: Json) -> Gist | None:
    delta = as_object(part.get("delta") or part.get("message"))
    said: list[Gist] = []
    if finish := part.get("finish_reason"):
        said.append(("finish", as_text(finish)))
    for call in objects_in(delta.get("tool_calls")):
        function = as_object(call.get("function"))
        said.append(("call", f"{as_text(function.get('name'))} {as_text(function.get('arguments'))}".lstrip()))
    if text := as_text(delta.get("content") or delta.get("refusal") or part.get("text")):
        said.append(("text", text))
    if reasoning := as_text(delta.get("reasoning_content") or delta.get("reasoning")):
        said.append(("reasoning", reasoning))
    if said:
        return said[0][0], " · ".join(text for _, text in said)
    return ("start", f"role: {delta['role']}") if as_text(delta.get("role")) else None


def _of_typed(kind: str, event: Json) -> Gist:
    """An event of Responses or Messages."""
    delta, opened = event.get("delta"), as_object(event.get("item") or event.get("content_block"))
    if isinstance(delta, str):
        return "reasoning" if "reasoning" in kind else "call" if "_call" in kind else "text", delta
    for key, value in as_object(delta).items():
        if key in _DELTAS:
            return _DELTAS[key], as_text(value) or kind
    if kind == "error":
        return "error", as_text(event.get("message"))
    if kind == "message_delta" or kind in _LAST_EVENTS:
        return "finish", f"{kind} {as_text(as_object(delta).get('stop_reason'))}".rstrip()
    if name := as_text(opened.get("name")):
        return "call", f"{kind} {name}"
    return {"message_start": "start", "response.created": "start", "message_stop": "done"}.get(kind, "other"), kind


def _counts(usage: object) -> str:
    counts = (f"{key.removesuffix('_tokens')} {n}" for key, n in as_object(usage).items() if type(n) is int)
    return ", ".join(counts)
