"""The spec of Chat Completions."""

from functools import partial

from ...protocol import Json, as_object, as_text, objects_in
from ..spec import EventSummary, Spec
from . import conversation, convert, reply, request


def _recognises(data: Json) -> bool:
    has_chat_choice = any("delta" in part or "message" in part for part in objects_in(data.get("choices")))
    return has_chat_choice or as_text(data.get("object")).startswith("chat.completion")


def _is_event(data: Json) -> bool:
    parts = objects_in(data.get("choices"))
    if parts:
        return "message" not in parts[0] and "delta" in parts[0]
    return data.get("object") in ("chat.completion.chunk", "")


def _is_blank(data: Json) -> bool:
    def has_output(part: Json) -> bool:
        said = (value for key, value in as_object(part.get("delta")).items() if key not in ("role", "error"))
        return part.get("finish_reason") not in (None, "", "error") or any(
            (part.get("text"), part.get("message"), *said)
        )

    return not any(map(has_output, objects_in(data.get("choices"))))


def _summarise(data: Json) -> EventSummary | None:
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
    if reasoning := conversation.reasoning_in(delta):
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
    features=frozenset({"tools", "stop", "n", "logprobs", "json", "reasoning", "omit_usage", "limit_key"}),
    parts=frozenset({"text", "reasoning", "refusal", "call"}),
    input_key="messages",
    tool_keys=("tools", "functions"),
    result_id_key="tool_call_id",
    read_turn=conversation.read_turn,
    write_turn=conversation.write_turn,
    read_tool=conversation.read_tool,
    write_tool=conversation.write_tool,
    ends_results=lambda _before, role: role != "tool",
    read_options=request.read_options,
    write_options=request.write_options,
    read_reply=reply.read_reply,
    write_reply=reply.write_reply,
    gather=partial(convert.gather, kind="chat.completion"),
    recognises=_recognises,
    is_event=_is_event,
    is_blank=_is_blank,
    summarise=_summarise,
)
