"""The spec of Chat Completions."""

from ...protocol import Json, as_object, as_text, objects_in
from ..spec import EventSummary, Spec
from .request import read_request


def _recognises(data: Json) -> bool:
    has_chat_choice = any("delta" in part or "message" in part for part in objects_in(data.get("choices")))
    return has_chat_choice or as_text(data.get("object")).startswith("chat.completion")


def _is_event(data: Json) -> bool:
    parts = objects_in(data.get("choices"))
    if parts:
        return "message" not in parts[0] and "delta" in parts[0]
    return data.get("object") in ("chat.completion.chunk", "")


def summarise_choice(data: Json) -> EventSummary | None:
    parts = objects_in(data.get("choices"))
    if not parts:
        return None
    part, said = parts[0], list[EventSummary]()
    delta = as_object(part.get("delta") or part.get("message"))
    if finish := part.get("finish_reason"):
        said.append(EventSummary("finish", as_text(finish)))
    for call in objects_in(delta.get("tool_calls")):
        function = as_object(call.get("function"))
        words = f"{as_text(function.get('name'))} {as_text(function.get('arguments'))}"
        said.append(EventSummary("call", words.lstrip()))
    if text := as_text(delta.get("content") or delta.get("refusal") or part.get("text")):
        said.append(EventSummary("text", text))
    if reasoning := as_text(delta.get("reasoning_content") or delta.get("reasoning")):
        said.append(EventSummary("reasoning", reasoning))
    if said:
        return EventSummary(said[0].kind, " · ".join(text for _, text in said))
    if role := as_text(delta.get("role")):
        return EventSummary("start", f"role: {role}")
    return None if data.get("usage") else EventSummary("other", "empty delta")


CHAT = Spec(
    name="chat",
    path="/chat/completions",
    route="/chat/completions",
    input_key="messages",
    read_request=read_request,
    recognises=_recognises,
    is_event=_is_event,
    summarise=summarise_choice,
)
