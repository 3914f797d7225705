"""The spec of the Responses API."""

from ...protocol import Json, as_object, as_text
from ..spec import EventSummary, Spec
from . import conversation, convert, reply, request
from .bridge import ResponsesBridge
from .channels import OPENING
from .functions import Functions


def _recognises(data: Json) -> bool:
    return data.get("object") == "response" or as_text(data.get("type")).startswith("response.")


def _is_event(data: Json) -> bool:
    return as_text(data.get("type")).startswith("response.")


def _is_blank(data: Json) -> bool:
    kind = data.get("type")
    if kind in ("response.output_item.added", "response.content_part.added"):
        part = as_object(data.get("item") or data.get("part"))
        is_prose = part.get("type") in ("message", "reasoning", "output_text", "reasoning_text")
        return is_prose and not (part.get("content") or part.get("text"))
    is_about_the_whole = kind in (*OPENING, "response.failed", "error", "keepalive", "ping") or "output" in data
    return is_about_the_whole and not as_object(data.get("response") or data).get("output")


def _summarise(data: Json) -> EventSummary | None:
    kind, delta = as_text(data.get("type")), data.get("delta")
    if isinstance(delta, str):
        return EventSummary("reasoning" if "reasoning" in kind else "call" if "_call" in kind else "text", delta)
    if kind in ("response.completed", "response.incomplete", "response.failed"):
        return EventSummary("finish", kind)
    if name := as_text(as_object(data.get("item")).get("name")):
        return EventSummary("call", f"{kind} {name}")
    return EventSummary("start", kind) if kind == "response.created" else None


RESPONSES = Spec(
    name="responses",
    path="/responses",
    route="/responses",
    features=frozenset({"tools", "json", "reasoning"}),
    parts=frozenset({"text", "reasoning", "refusal", "call"}),
    shows_reasoning_if_asked=True,
    repeats_output=True,
    input_key="input",
    instructions_key="instructions",
    storage_keys=request.STORAGE_KEYS,
    limit_key="max_output_tokens",
    result_id_key="call_id",
    signature_key="encrypted_content",
    message_type="message",
    finish_words={"stop": "completed", "tool_calls": "completed", "length": "incomplete"},
    limit_reason="max_output_tokens",
    finish_pattern=rb'"type"\s*:\s*"response\.(completed|done|incomplete|failed)"',
    read_turn=conversation.read_turn,
    write_turn=conversation.write_turn,
    read_tool=conversation.read_tool,
    write_tool=conversation.write_tool,
    ends_results=lambda _before, role: role is None,
    read_options=request.read_options,
    write_options=request.write_options,
    read_reply=reply.read_reply,
    write_reply=reply.write_reply,
    gather=convert.gather,
    join_deltas=convert.join_deltas,
    cut_call_marked_done=reply.cut_call_marked_done,
    recognises=_recognises,
    is_event=_is_event,
    is_blank=_is_blank,
    summarise=_summarise,
    bridge=ResponsesBridge,
    plain_tools=Functions,
)
