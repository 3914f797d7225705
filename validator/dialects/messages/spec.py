"""The spec of Anthropic Messages."""

from ...protocol import Json, as_object, as_text
from ..spec import EventSummary, Spec
from . import conversation, convert, reply, request
from .bridge import MessagesBridge

BLOCK_EVENTS = ("content_block_start", "content_block_delta", "content_block_stop")
EVENTS = ("message_start", *BLOCK_EVENTS, "message_delta", "message_stop")


def _recognises(data: Json) -> bool:
    return data.get("type") in (*EVENTS, "message") or (data.get("type") == "error" and "request_id" in data)


def _is_event(data: Json) -> bool:
    return data.get("type") in (*EVENTS, "ping")


def _is_blank(data: Json) -> bool:
    if data.get("type") == "content_block_start":
        block = as_object(data.get("content_block"))
        return block.get("type") in ("text", "thinking") and not block.get(block["type"])
    return data.get("type") in ("message_start", "ping", "error") and not as_object(data.get("message")).get("content")


def _summarise(data: Json) -> EventSummary | None:
    kind, delta = as_text(data.get("type")), as_object(data.get("delta"))
    for key in ("text", "thinking", "partial_json"):
        if key in delta:
            label = "text" if key == "text" else "reasoning" if key == "thinking" else "call"
            return EventSummary(label, as_text(delta[key]) or kind)
    if kind == "message_delta":
        return EventSummary("finish", f"{kind} {as_text(delta.get('stop_reason'))}".rstrip())
    if name := as_text(as_object(data.get("content_block")).get("name")):
        return EventSummary("call", f"{kind} {name}")
    if kind in ("message_start", "message_stop"):
        return EventSummary("start" if kind == "message_start" else "done", kind)
    return None


MESSAGES = Spec(
    name="messages",
    path="/messages",
    route=r"^(?!.*/threads/).*/messages",  # An Assistants thread has messages too.
    key_header="X-Api-Key",
    required_headers={"anthropic-version": "2023-06-01"},
    features=frozenset({"tools", "stop", "reasoning"}),
    parts=frozenset({"text", "reasoning", "call"}),
    shows_reasoning_if_asked=True,
    body_holds_cut_arguments=False,
    input_key="messages",
    instructions_key="system",
    takes_instructions_in_parts=True,
    continues_last_answer=True,
    storage_keys=("thread",),
    result_id_key="tool_use_id",
    signature_key="signature",
    finish_words=reply.FINISH_WORDS,
    stop_string_word="stop_sequence",
    finish_pattern=rb'"stop_reason"\s*:\s*"(\w+)"',
    error_fields=("type",),
    read_turn=conversation.read_turn,
    write_turn=conversation.write_turn,
    read_tool=conversation.read_tool,
    write_tool=conversation.write_tool,
    # The results must be in the user's next turn. Messages of one role in a row are one turn.
    ends_results=lambda before, role: before == "user" and role in ("assistant", None),
    read_options=request.read_options,
    write_options=request.write_options,
    read_reply=reply.read_reply,
    write_reply=reply.write_reply,
    gather=convert.gather,
    recognises=_recognises,
    is_event=_is_event,
    is_blank=_is_blank,
    summarise=_summarise,
    error_body=reply.error_body,
    bridge=MessagesBridge,
)
