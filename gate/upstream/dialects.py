"""Writes a turn in each dialect, as OpenAI and Anthropic would.

Each dialect is described once, as a stream or as a body, and the validator's converters make the other form.
"""

from collections.abc import Iterator
from itertools import chain, zip_longest

from ...validator.dialects import DIALECTS, gather, gather_message, scatter_response
from ...validator.faults import DONE_FRAME, Wire
from ...validator.protocol import Json, Usage, as_text, encode, objects_in, parse
from .turn import Turn

SIGNATURE = "c2NyaXB0ZWQgc2lnbmF0dXJl"
"""That of all its reasoning."""

_CREATED = 1_700_000_000
_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


def write(dialect: str, request: Json, turn: Turn) -> Wire | None:
    """The reply to `request`, streamed if that asks for it. None if the dialect cannot say the turn."""
    asked = DIALECTS[dialect].read_request(request)
    if dialect == "completions" and any(part.kind != "text" for part in turn.parts):
        return None
    writer = {"responses": _responses, "messages": _messages}.get(dialect)
    usage, is_stream = turn.usage(asked.limit), bool(asked.stream)
    events = writer(request, turn, usage) if writer else _choices(dialect, request, turn, usage)
    # Through JSON, so that events share no object and a fault in one leaves the others alone.
    wire = Wire(dialect, request, list(objects_in(parse(encode(events)))), is_stream)
    if is_stream and not writer:
        wire.events.append(DONE_FRAME)
    return wire


def _in_order(turn: Turn, runs: list[list[Json]]) -> list[Json]:
    """The events of all the parts, given those of each."""
    if not turn.is_interleaved:
        return list(chain(*runs))
    prose = [run for part, run in zip(turn.parts, runs, strict=True) if part.kind != "call"]
    calls = [run for part, run in zip(turn.parts, runs, strict=True) if part.kind == "call"]
    return [*chain(*prose), *filter(None, chain(*zip_longest(*calls)))]


def _choices(dialect: str, request: Json, turn: Turn, usage: Usage) -> list[Json]:
    """Chat and Completions."""
    if dialect == "chat":
        deltas = _in_order(turn, [list(_chat_deltas(turn, at)) for at in range(len(turn.parts))])
        opening: Json = {"role": "assistant", "content": "" if turn.text else None}
        outputs: list[Json] = [{"delta": delta} for delta in (opening, *deltas, Json())]
        prefix, chunk_kind, body_kind = "chatcmpl", "chat.completion.chunk", "chat.completion"
    else:
        outputs = [{"text": piece} for piece in (*chain(*map(turn.pieces, range(len(turn.parts)))), "")]
        prefix, chunk_kind, body_kind = "cmpl", "text_completion", "text_completion"
    asked = DIALECTS[dialect].read_request(request)
    envelope = {"id": f"{prefix}-{turn.serial}", "object": chunk_kind, "created": _CREATED, "model": _model(request)}
    choices: list[Json] = [{"index": 0, **output, "logprobs": None, "finish_reason": None} for output in outputs]
    choices[-1]["finish_reason"] = turn.ending
    chunks: list[Json] = [envelope | {"choices": [choice]} for choice in choices]
    if asked.usage or not asked.stream:
        counts = {"prompt_tokens": usage.input, "completion_tokens": usage.output, "total_tokens": usage.total}
        chunks.append({**envelope, "choices": [], "usage": counts})
    return chunks if asked.stream else [gather(chunks, body_kind)]


def _chat_deltas(turn: Turn, at: int) -> Iterator[Json]:
    part, pieces = turn.parts[at], turn.pieces(at)
    if part.kind != "call":
        # Chat has no standard field for reasoning, and clients read one of these two.
        keys = {"text": ["content"], "refusal": ["refusal"], "reasoning": ["reasoning_content", "reasoning"]}
        yield from (dict.fromkeys(keys[part.kind], piece) for piece in pieces)
        return
    index = sum(earlier.kind == "call" for earlier in turn.parts[:at])
    first, *rest = pieces if turn.is_unsplit else ["", *pieces]
    opener = {"id": turn.call_id(at), "type": "function", "function": {"name": part.name, "arguments": first}}
    for entry in (opener, *({"function": {"arguments": piece}} for piece in rest)):
        yield {"tool_calls": [{"index": index, **entry}]}


def _responses(request: Json, turn: Turn, usage: Usage) -> list[Json]:
    reason = _INCOMPLETE.get(turn.ending)
    status = "incomplete" if reason else "completed"
    items = [_item(turn, at) | {"status": "completed"} for at in range(len(turn.parts))]
    for last in items[-1:]:
        last["status"] = status
    details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    response: Json = {
        "id": f"resp_{turn.serial}",
        "object": "response",
        "created_at": _CREATED,
        "model": _model(request),
        "status": status,
        "error": None,
        "incomplete_details": reason and {"reason": reason},
        "output": items,
        "tools": [],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "usage": {"input_tokens": usage.input, "output_tokens": usage.output, "total_tokens": usage.total, **details},
    }
    if not request.get("stream"):
        return [response]
    created, in_progress, *inner, last = scatter_response(response)
    runs: list[list[Json]] = [[] for _ in items]
    for event in inner:
        at = event["output_index"]
        runs[at] += [event | {"delta": piece} for piece in turn.pieces(at)] if "delta" in event else [event]
    events = [created, in_progress, *_in_order(turn, runs), last]
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def _item(turn: Turn, at: int) -> Json:
    part, text, place = turn.parts[at], "".join(turn.pieces(at)), f"{turn.serial}x{at}"
    if part.kind == "call":
        call = {"call_id": turn.call_id(at), "name": part.name, "arguments": text}
        return {"id": f"fc_{place}", "type": "function_call", **call}
    if part.kind == "reasoning":
        summary = [{"type": "summary_text", "text": text}]
        return {"id": f"rs_{place}", "type": "reasoning", "summary": summary, "encrypted_content": SIGNATURE}
    content: Json = {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
    content = {"type": "refusal", "refusal": text} if part.kind == "refusal" else content
    return {"id": f"msg_{place}", "type": "message", "role": "assistant", "content": [content]}


def _messages(request: Json, turn: Turn, usage: Usage) -> list[Json]:
    """Its blocks cannot overlap, and it marks a refusal only by the reason for stopping."""
    refuses = any(part.kind == "refusal" for part in turn.parts)
    reason = DIALECTS["messages"].word_for("content_filter" if refuses else turn.ending)
    message: Json = {"id": f"msg_{turn.serial}", "type": "message", "role": "assistant", "model": _model(request)}
    message |= {"content": [], "stop_reason": None, "stop_sequence": None}
    ending = {"delta": {"stop_reason": reason, "stop_sequence": None}, "usage": {"output_tokens": usage.output}}
    events: list[Json] = [
        {"type": "message_start", "message": message | {"usage": {"input_tokens": usage.input, "output_tokens": 1}}},
        *(event | {"index": at} for at in range(len(turn.parts)) for event in _block_events(turn, at)),
        {"type": "message_delta", **ending},
        {"type": "message_stop"},
    ]
    if request.get("stream"):
        return events
    body = gather_message(events)
    for block in objects_in(body["content"]):
        block.pop("partial_json", None)  # In a body, a call that was cut has an empty input.
    return [body]


def _block_events(turn: Turn, at: int) -> Iterator[Json]:
    part = turn.parts[at]
    block: Json = {"type": "text", "text": ""}
    kind, key = "text_delta", "text"
    if part.kind == "call":
        block = {"type": "tool_use", "id": turn.call_id(at), "name": part.name, "input": {}}
        kind, key = "input_json_delta", "partial_json"
    elif part.kind == "reasoning":
        block, kind, key = {"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking"
    deltas = [{"type": kind, key: piece} for piece in turn.pieces(at)]
    deltas += [{"type": "signature_delta", "signature": SIGNATURE}] if "signature" in block else []
    yield {"type": "content_block_start", "content_block": block}
    yield from ({"type": "content_block_delta", "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop"}


def _model(request: Json) -> str:
    return as_text(request.get("model")) or "scripted"
