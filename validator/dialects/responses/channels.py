"""The kinds of text that an output item can stream, and the events that carry each."""

from dataclasses import dataclass

from ...checks import TextKind
from ...protocol import Json


@dataclass(frozen=True)
class Channel:
    """One kind of streamed text. `<prefix>.delta` events add to it under `key`, and `<prefix>.done` repeats it all.

    With a `list_key`, the text is in a part in that list of the item. Without one, it is in the item itself.
    """

    prefix: str
    item_kind: str
    key: str
    list_key: str = ""
    part_kind: str = ""
    part_prefix: str = ""
    """Set where events must open and close the part."""

    @property
    def index_key(self) -> str:
        return f"{self.list_key}_index"

    @property
    def text_kind(self) -> TextKind:
        if self.item_kind == "message":
            return "text" if self.key == "text" else "refusal"
        return "reasoning" if self.list_key else "arguments"

    def event(self, step: str, **fields: str) -> Json:
        logprobs: Json = {"logprobs": []} if self.part_kind == "output_text" else {}
        return {"type": f"{self.prefix}.{step}", **fields, **logprobs}

    def part(self, text: str) -> Json:
        annotations: Json = {"annotations": [], "logprobs": []} if self.part_kind == "output_text" else {}
        return {"type": self.part_kind, self.key: text, **annotations}


OPENING = ("response.created", "response.queued", "response.in_progress")
TERMINAL = ("response.completed", "response.incomplete", "response.done")

_CONTENT_PART = "response.content_part"
_SUMMARY_PART = "response.reasoning_summary_part"

CHANNELS = (
    Channel("response.output_text", "message", "text", "content", "output_text", _CONTENT_PART),
    Channel("response.refusal", "message", "refusal", "content", "refusal", _CONTENT_PART),
    Channel("response.reasoning_text", "reasoning", "text", "content", "reasoning_text"),
    Channel("response.reasoning_summary_text", "reasoning", "text", "summary", "summary_text", _SUMMARY_PART),
    Channel("response.function_call_arguments", "function_call", "arguments"),
    Channel("response.custom_tool_call_input", "custom_tool_call", "input"),
)

BY_PREFIX = {channel.prefix: channel for channel in CHANNELS}
BY_PREFIX["response.reasoning"] = BY_PREFIX["response.reasoning_text"]  # Open Responses' spelling.
BY_PART_KIND = {channel.part_kind: channel for channel in CHANNELS if channel.part_kind}
BY_CALL_KIND = {channel.item_kind: channel for channel in CHANNELS if not channel.list_key}
PART_PREFIXES = {_CONTENT_PART: "content", _SUMMARY_PART: "summary"}


def empty_fields(item_kind: str) -> Json:
    """The required fields of this kind of item, with the values that they have when it opens."""
    lists: dict[str, Json] = {"message": {"role": "assistant", "content": []}, "reasoning": {"summary": []}}
    return {BY_CALL_KIND[item_kind].key: ""} if item_kind in BY_CALL_KIND else lists.get(item_kind, {})
