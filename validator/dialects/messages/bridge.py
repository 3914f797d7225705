"""Translates a Messages request to Chat, and writes the reply as Messages."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, ClassVar

from ...protocol import End, Failure, Json, Part, Usage, as_object, as_text, encode, is_array, is_count, objects_in
from ..bridge import Bridge, Finish, PartEvents, Writer, file_part, image_part
from ..content import read_content
from .convert import DELTAS, block_events
from .reply import FINISH_WORDS, as_body, error_body, new_message, output_block

_EFFORT_BELOW = {4096: "low", 16384: "medium"}
"""The reasoning effort for a thinking budget below each key. A larger one, or none, is Anthropic's default, `high`."""
_TOOL_NEWS = {"tool_reference": "You can now call", "tool_addition": "You can now call", "tool_removal": "Do not call"}
_LAST_SECOND = 2**37


class MessagesBridge(Bridge):
    groups = ("thinking", "output_config")
    renamed: ClassVar = {name: name for name in ("max_tokens", "temperature", "top_p", "top_k")} | {
        "stop_sequences": "stop"
    }
    stateful = frozenset({"thread", "compaction", "container", "resumption"})
    incidental = frozenset({"metadata", "cache_control", "service_tier", "speed", "diagnostics", "thinking.display"})

    def __init__(self, body: Json) -> None:
        super().__init__(_with_messages_applied(body))

    def take_parameters(self, parameters: Json) -> Json:
        if all(
            edit.get("keep") == "all"
            for edit in objects_in(as_object(parameters.get("context_management")).get("edits"))
        ):
            parameters.pop("context_management", None)
        found = _thinking(
            *(parameters.pop(key, None) for key in ("thinking.type", "thinking.budget_tokens", "output_config.effort"))
        )
        if as_object(parameters.get("tool_choice")).get("disable_parallel_tool_use"):
            found["parallel_tool_calls"] = False
        formats = [parameters.pop(key, None) for key in ("output_config.format", "output_format")]
        if schema := as_object(formats[0] or formats[1]).get("schema"):
            wanted = {"name": "answer", "strict": True, "schema": schema}
            found["response_format"] = {"type": "json_schema", "json_schema": wanted}
        return found

    def convert(self, block: Json) -> list[Part] | None:
        kind, source = as_text(block.get("type")), as_object(block.get("source"))
        url = as_text(source.get("url"))
        data_url = (
            f"data:{source.get('media_type')};base64,{source.get('data')}" if source.get("type") == "base64" else ""
        )
        if kind in _TOOL_NEWS:
            name = as_text(block.get("tool_name")) or _name_in(block)
            return [Part("text", f"{_TOOL_NEWS[kind]} the tool {name}.")] if name else None
        if kind == "image":
            return [image_part(data_url or url)] if data_url or url else None
        if kind not in ("document", "search_result"):
            return None
        labels = [Part("text", text) for key in ("title", "source", "context") if (text := as_text(block.get(key)))]
        if data_url:
            return [*labels, file_part(data_url, "document.pdf")]
        content = block.get("content") or source.get("content") or source.get("data")
        return labels + read_content(content, ("content",)) if content else None

    def writer(self, serial: str, created: int) -> Writer:
        return _Writer(new_message(serial, self.body.get("model")))

    @staticmethod
    def describe_models(listing: Json) -> Json:
        if "data" not in listing:
            return _described(listing)
        models = list(map(_described, objects_in(listing["data"])))
        first, last = (models[0].get("id"), models[-1].get("id")) if models else (None, None)
        return listing | {"data": models, "has_more": False, "first_id": first, "last_id": last}


def _described(model: Json) -> Json:
    """A model's entry in Anthropic's shape. An unknown release date is the epoch, as it is at Anthropic."""
    seconds = created if is_count(created := model.get("created")) and created < _LAST_SECOND else 0
    date = datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {"display_name": model.get("id"), "created_at": date} | model | {"type": "model"}


def _thinking(kind: object, budget: object, effort: object) -> Json:
    if kind == "disabled":
        return {"reasoning_effort": "none"}
    if kind and not effort:
        effort = next((word for most, word in _EFFORT_BELOW.items() if is_count(budget) and budget < most), "high")
    return {"reasoning_effort": effort} if effort else {}


def _name_in(change: Json) -> str:
    tool = as_object(change.get("tool"))
    return as_text(as_object(tool.get("definition") or tool).get("name"))


def _with_messages_applied(body: Json) -> Json:
    """Apply the messages' changes to the tools and the effort, and drop system messages whose one turn has passed."""
    if not is_array(messages := body.get("messages")):
        return body
    roles = [as_object(message).get("role") for message in messages]
    last_user = max((at for at, role in enumerate(roles) if role == "user"), default=0)
    config, kept = as_object(body.get("output_config")), list[Any]()
    added, removed = dict[str, Json](), set[str]()
    for at, message in enumerate(messages):
        blocks = objects_in(as_object(message).get("content"))
        for change in (block for block in blocks if block.get("type") in ("tool_addition", "tool_removal")):
            (removed.add if change["type"] == "tool_removal" else removed.discard)(name := _name_in(change))
            added |= {name: tool} if (tool := as_object(as_object(change.get("tool")).get("definition"))) else {}
        if roles[at] == "system":
            config = config | as_object(message.get("output_config"))
        if not (roles[at] == "system" and message.get("clear_at") == "next_user_message" and at < last_user):
            kept.append(
                message | {"content": list(map(_with_error_told, blocks))} if any(map(_is_error, blocks)) else message
            )
    listed = [tool for tool in objects_in(body.get("tools")) if as_text(tool.get("name")) not in added]
    tools = [_with_examples(tool) for tool in (*listed, *added.values()) if as_text(tool.get("name")) not in removed]
    return body | {"messages": kept, "tools": tools, "output_config": config}


def _is_error(block: Json) -> bool:
    return block.get("type") == "tool_result" and block.get("is_error") is True


def _with_error_told(block: Json) -> Json:
    """Say in a tool result's text that the tool failed, since Chat has no `is_error`."""
    if not _is_error(block):
        return block
    content = block.get("content")
    said = content if is_array(content) else [{"type": "text", "text": as_text(content)}]
    return block | {"content": [{"type": "text", "text": "The tool failed."}, *said]}


def _with_examples(tool: Json) -> Json:
    if not (examples := tool.get("input_examples")):
        return tool
    return tool | {
        "description": f"{as_text(tool.get('description'))}\n\nExamples of its input: {encode(examples).decode()}"
    }


class _Writer(Writer):
    end_after_error = End.CUT

    def __init__(self, message: Json) -> None:
        super().__init__()
        self._message = message
        self._has_refused = False

    def start(self) -> list[Json]:
        """The `message_start` event, with zero usage. Chat reports usage only at the end, which then replaces it."""
        return [{"type": "message_start", "message": self._message | {"usage": _counts(None)}}]

    def ping(self) -> Json:
        return {"type": "ping"}

    def fail(self, failure: Failure) -> list[Json]:
        return [error_body(failure)]

    def body(self, events: Iterable[Json]) -> Json:
        return as_body(events)

    def _events_of(self, part: Part, *, is_cut: bool = False) -> PartEvents:
        self._has_refused |= part.kind == "refusal"
        start, *inner, stop = block_events(self._index, output_block(part), [part.text])
        return PartEvents([start], inner[:1], [*inner[1:], stop])

    def _with_text(self, delta: Json, text: str) -> Json:
        kind = delta["delta"]["type"]
        return {**delta, "delta": {"type": kind, DELTAS[kind][1]: text}}

    def _ending(self, finish: Finish) -> list[Json]:
        reason = "content_filter" if self._has_refused and finish.reason == "stop" else finish.reason
        stop = finish.stop if reason == "stop" else None
        ending = {"stop_reason": "stop_sequence" if stop else FINISH_WORDS[reason], "stop_sequence": stop}
        return [{"type": "message_delta", "delta": ending, "usage": _counts(finish.usage)}, {"type": "message_stop"}]


def _counts(usage: Usage | None) -> Json:
    """Usage in the shape of Messages. An unknown count is 0, since Messages cannot say otherwise."""
    usage = usage or Usage()
    cached = {} if usage.cached is None else {"cache_read_input_tokens": usage.cached}
    return {"input_tokens": usage.prompt - (usage.cached or 0), **cached, "output_tokens": usage.output or 0}
