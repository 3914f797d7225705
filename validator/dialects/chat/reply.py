"""Reads and writes a whole Chat Completions reply."""

from collections.abc import Iterator

from ...checks import counts_in, meaning_of
from ...protocol import Choice, Json, Part, Reply, as_object, as_text, is_count, objects_in
from ..writing import Draft, pieces_of
from .conversation import read_turn
from .convert import gather
from .usage import KEYS

_DELTA_KEYS = {"text": ["content"], "refusal": ["refusal"], "reasoning": ["reasoning_content", "reasoning"]}
"""Chat has no standard field for reasoning, and clients read one of these two."""


def read_reply(body: Json) -> Reply:
    choices: list[Choice] = []
    listed = enumerate(objects_in(body.get("choices")))
    for at, choice in sorted(listed, key=lambda pair: index if is_count(index := pair[1].get("index")) else pair[0]):
        message = as_object(choice.get("message")) or {"content": choice.get("text")}
        turn = read_turn(message | {"role": "assistant"}, ("choices", at, "message"))
        word = as_text(choice.get("finish_reason"))
        choices.append(Choice(tuple(turn.parts), meaning_of(word) or word or None, 0, word, (turn,)))
    return Reply(tuple(choices), counts_in(as_object(body.get("usage")), KEYS))


def write_reply(draft: Draft) -> list[Json]:
    parts = draft.choice.parts
    runs = [list(_deltas(part, sum(one.kind == "call" for one in parts[:at]))) for at, part in enumerate(parts)]
    opening = {"role": "assistant", "content": "" if draft.choice.text or draft.choice.refusal else None}
    outputs = [{"delta": delta} for delta in (opening, *draft.in_order(runs), Json())]
    return write_chunks(draft, outputs, "chatcmpl", "chat.completion.chunk", "chat.completion")


def write_chunks(draft: Draft, outputs: list[Json], id_prefix: str, chunk_kind: str, body_kind: str) -> list[Json]:
    """Write a chunk for each of `outputs`, the last with the finish reason, or else the equivalent body."""
    request, usage = draft.request, draft.usage
    envelope = {
        "id": f"{id_prefix}-{draft.serial}",
        "object": chunk_kind,
        "created": draft.created,
        "model": draft.model,
    }
    choices: list[Json] = [{"index": 0, **output, "logprobs": None, "finish_reason": None} for output in outputs]
    choices[-1]["finish_reason"] = draft.choice.finish
    chunks: list[Json] = [envelope | {"choices": [choice]} for choice in choices]
    if request.usage or not request.stream:
        counts = dict(zip(KEYS, (usage.input, usage.output, usage.total), strict=True))
        chunks.append({**envelope, "choices": [], "usage": counts})
    return chunks if request.stream else [gather(chunks, body_kind)]


def _deltas(part: Part, index: int) -> Iterator[Json]:
    """The deltas that stream one part. `index` is the number of calls before it."""
    pieces = pieces_of(part)
    if part.kind != "call":
        yield from (dict.fromkeys(_DELTA_KEYS[part.kind], piece) for piece in pieces)
        yield from [part.signature] if part.signature else ()
        return
    kind, key = ("custom", "input") if part.free_form else ("function", "arguments")
    first, *rest = pieces if len(pieces) == 1 else ["", *pieces]
    opener = {"id": part.id, "type": kind, kind: {"name": part.name, key: first}, **(part.signature or {})}
    for entry in (opener, *({kind: {key: piece}} for piece in rest)):
        yield {"tool_calls": [{"index": index, **entry}]}
