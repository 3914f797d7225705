"""Translates a Responses request to Chat, and writes the reply as Responses."""

from collections.abc import Iterable
from typing import ClassVar

from ...protocol import End, Failure, Json, Part, as_object, as_text, is_array, is_object, objects_in
from ..bridge import Bridge, Finish, PartEvents, Untranslatable, Writer, file_part, image_part
from ..content import without
from .convert import gather, item_events
from .errors import error_event, failed_event
from .functions import Functions
from .reply import ended, output_item
from .request import STORAGE_KEYS, echoed_settings
from .sequence import KEY

_SAME_IN_CHAT = (
    "temperature", "top_p", "parallel_tool_calls", "user", "safety_identifier", "service_tier", "prompt_cache_key",
    "prompt_cache_retention",
)  # fmt: skip
_ALREADY_SO = {"store": False, "background": False, "truncation": "disabled", "top_logprobs": 0}


class ResponsesBridge(Bridge):
    groups = ("reasoning", "text")
    renamed: ClassVar = {name: name for name in _SAME_IN_CHAT} | {
        "max_output_tokens": "max_tokens",
        "reasoning.effort": "reasoning_effort",
        "text.verbosity": "verbosity",
    }
    stateful = frozenset({*STORAGE_KEYS, "background"})
    incidental = frozenset({
        "include", "metadata", "client_metadata", "stream_options", "prompt_cache_options", "max_tool_calls",
        "reasoning.summary", "reasoning.generate_summary", "reasoning.context",
    })  # fmt: skip

    def __init__(self, body: Json) -> None:
        self._functions = Functions(body)
        self._settings = {"model": body.get("model")} | echoed_settings(body)
        super().__init__(_with_items_applied(self._functions.plain(body)))

    def take_parameters(self, parameters: Json) -> Json:
        for key, value in _ALREADY_SO.items():
            if parameters.get(key) == value:
                del parameters[key]
        if is_array(included := parameters.get("include")) and "message.output_text.logprobs" in included:
            parameters.setdefault("top_logprobs", 0)  # So that their absence gets a warning.
        choice = as_object(parameters.get("tool_choice"))
        allowed = objects_in(choice.get("tools")) if choice.get("type") == "allowed_tools" else [choice]
        if choice and all(tool.get("type") != "function" for tool in allowed):
            raise Untranslatable("tool_choice names no tool that the client runs")
        wanted = as_object(parameters.pop("text.format", None))
        if wanted.get("type") == "json_schema":
            return {"response_format": {"type": "json_schema", "json_schema": without(wanted, ["type"])}}
        return {"response_format": wanted} if wanted.get("type") not in (None, "text") else {}

    def convert(self, block: Json) -> list[Part] | None:
        kind, detail = block.get("type"), as_text(block.get("detail"))
        if kind == "input_image" and (url := as_text(block.get("image_url"))):
            return [image_part(url, "high" if detail == "original" else detail)]
        if kind == "encrypted_content":  # A message between Codex's agents, which only OpenAI's server encrypts.
            return [Part("text", as_text(block.get(kind)))]
        if kind == "input_file" and (data := as_text(block.get("file_data"))):
            return [file_part(data, as_text(block.get("filename")))]
        return [Part("other", source=block)] if kind == "input_audio" and is_object(block.get(kind)) else None

    def writer(self, serial: str, created: int) -> Writer:
        opening: Json = {"id": f"resp_{serial}", "object": "response", "created_at": created, "status": "in_progress"}
        opening |= {"error": None, "incomplete_details": None, "output": [], "usage": None, "store": False}
        return _Writer(opening | self._settings, serial, self._functions)


def _with_items_applied(body: Json) -> Json:
    """Apply the input items that change settings. Turn agent messages, and results with no call, into user messages."""
    if not is_array(body.get("input")):
        return body
    body, items = dict(body), list[object]()
    for entry in body["input"]:
        item = as_object(entry)
        if item.get("type") == "configuration_update" and not item.get("tools"):
            groups = (key for key in ResponsesBridge.groups if is_object(item.get(key)))
            body |= {key: as_object(body.get(key)) | item[key] for key in groups}
        elif item.get("type") == "agent_message":
            items.append({"role": "user", "content": item.get("content")})
        elif item.get("type") == "function_call_output" and not item.get("call_id"):
            items.append({"role": "user", "content": item.get("output")})
        else:
            items.append(entry)
    return body | {"input": items}


class _Writer(Writer):
    end_after_error = End.CLEAN

    def __init__(self, response: Json, serial: str, functions: Functions) -> None:
        super().__init__()
        self._response, self._serial, self._functions = response, serial, functions
        self._items: dict[int, Json] = {}
        self._number = -1

    def start(self) -> list[Json]:
        return [{"type": f"response.{step}", "response": self._response} for step in ("created", "in_progress")]

    def ping(self) -> Json:
        return {"type": "keepalive"}

    def fail(self, failure: Failure) -> list[Json]:
        return [error_event(failure), failed_event(failure, self._response)]

    def body(self, events: Iterable[Json]) -> Json:
        return gather(events)

    def numbered(self, event: Json) -> Json:
        event[KEY] = self._number = self._number + 1
        return event

    def _events_of(self, part: Part, *, is_cut: bool = False) -> PartEvents:
        item = output_item(part, f"{self._serial}x{self._index}", "incomplete" if is_cut else "completed")
        item = self._items[self._index] = self._functions.restore_item(item)
        events = list(item_events(self._index, item))
        at = next((at for at, event in enumerate(events) if "delta" in event), 1)
        return PartEvents(events[:at], events[at : at + 1], events[at + 1 :])

    def _with_text(self, delta: Json, text: str) -> Json:
        return {**delta, "delta": text}

    def _ending(self, finish: Finish) -> list[Json]:
        response = ended(self._response, list(self._items.values()), finish.reason, finish.usage)
        return [{"type": f"response.{response['status']}", "response": response}]
