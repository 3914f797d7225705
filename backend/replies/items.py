"""The items of a Response. Each writes its own events, which the Response then numbers."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator

from ..conversation import Json
from ..events import Logprob
from ..requests import Offer
from .writer import logprob_entry, new_id, whole_arguments

_CUSTOM_INPUT = re.compile(r'\{"input": ?"((?:[^"\\]|\\[^u]|\\u\w{4})*+)')


class Item(ABC):
    def __init__(self, prefix: str, index: int) -> None:
        self.status = "in_progress"
        self._id = new_id(prefix)
        self._index = index
        self._pieces: list[str] = []

    @property
    def _text(self) -> str:
        return "".join(self._pieces)

    @abstractmethod
    def fields(self) -> Json:
        """The item's current state as JSON."""

    def open(self) -> Iterator[Json]:
        yield {"type": "response.output_item.added", "output_index": self._index, "item": self.fields()}

    @abstractmethod
    def add(self, text: str, logprobs: tuple[Logprob, ...] = ()) -> Iterator[Json]: ...

    def close(self, *, cut: bool) -> Iterator[Json]:
        self.status = "incomplete" if cut else "completed"
        yield {"type": "response.output_item.done", "output_index": self._index, "item": self.fields()}

    def _event(self, kind: str, **fields: object) -> Json:
        return {"type": f"response.{kind}", "item_id": self._id, "output_index": self._index, **fields}


class _TextItem(Item):
    """An item whose content is one part."""

    @abstractmethod
    def _part(self) -> Json: ...

    def _content(self) -> list[Json]:
        return [self._part()] if self._pieces else []

    def open(self) -> Iterator[Json]:
        yield from super().open()
        yield self._event("content_part.added", content_index=0, part=self._part())

    def close(self, *, cut: bool) -> Iterator[Json]:
        part = self._part()
        whole = {key: value for key, value in part.items() if key in ("text", "logprobs")}
        yield self._event(f"{part['type']}.done", content_index=0, **whole)
        yield self._event("content_part.done", content_index=0, part=part)
        yield from super().close(cut=cut)


class ReasoningItem(_TextItem):
    def __init__(self, index: int) -> None:
        super().__init__("rs_", index)

    def fields(self) -> Json:
        return {"id": self._id, "type": "reasoning", "summary": [], "content": self._content()}

    def _part(self) -> Json:
        return {"type": "reasoning_text", "text": self._text}

    def add(self, text: str, logprobs: tuple[Logprob, ...] = ()) -> Iterator[Json]:
        self._pieces.append(text)
        yield self._event("reasoning_text.delta", content_index=0, delta=text)


class MessageItem(_TextItem):
    def __init__(self, index: int) -> None:
        super().__init__("msg_", index)
        self._logprobs: list[Json] = []

    def fields(self) -> Json:
        return {
            "id": self._id,
            "type": "message",
            "status": self.status,
            "role": "assistant",
            "content": self._content(),
        }

    def _part(self) -> Json:
        return {"type": "output_text", "text": self._text, "annotations": [], "logprobs": list(self._logprobs)}

    def add(self, text: str, logprobs: tuple[Logprob, ...] = ()) -> Iterator[Json]:
        entries = list(map(logprob_entry, logprobs))
        self._pieces.append(text)
        self._logprobs += entries
        yield self._event("output_text.delta", content_index=0, delta=text, logprobs=entries)


class _CallItem(Item):
    def __init__(self, prefix: str, index: int, offer: Offer) -> None:
        super().__init__(prefix, index)
        self._call = {"call_id": new_id("call_"), "name": offer.name}
        if offer.namespace:
            self._call["namespace"] = offer.namespace

    def add(self, text: str, logprobs: tuple[Logprob, ...] = ()) -> Iterator[Json]:
        self._pieces.append(text)
        yield from ()

    def close(self, *, cut: bool) -> Iterator[Json]:
        """Finish the item. A call with complete arguments is completed, even if the limit then cuts the reply."""
        return super().close(cut=cut and whole_arguments(self._text) is None)


class FunctionCallItem(_CallItem):
    def __init__(self, index: int, offer: Offer) -> None:
        super().__init__("fc_", index, offer)

    def fields(self) -> Json:
        return {"id": self._id, "type": "function_call", "status": self.status, **self._call, "arguments": self._text}

    def add(self, text: str, logprobs: tuple[Logprob, ...] = ()) -> Iterator[Json]:
        self._pieces.append(text)
        yield self._event("function_call_arguments.delta", delta=text)

    def close(self, *, cut: bool) -> Iterator[Json]:
        yield self._event("function_call_arguments.done", name=self._call["name"], arguments=self._text)
        yield from super().close(cut=cut)


class CustomCallItem(_CallItem):
    """A custom tool's call. The model writes the input as a function's one argument, and it is sent at the end."""

    def __init__(self, index: int, offer: Offer) -> None:
        super().__init__("ctc_", index, offer)

    @property
    def _input(self) -> str:
        found = _CUSTOM_INPUT.match(self._text)
        return json.loads(f'"{found[1]}"').encode(errors="ignore").decode() if found else ""  # drops lone surrogates

    def fields(self) -> Json:
        return {"id": self._id, "type": "custom_tool_call", "status": self.status, **self._call, "input": self._input}

    def close(self, *, cut: bool) -> Iterator[Json]:
        yield self._event("custom_tool_call_input.delta", delta=self._input)
        yield self._event("custom_tool_call_input.done", input=self._input)
        yield from super().close(cut=cut)


class SearchCallItem(_CallItem):
    """A call of the client's tool search. Its arguments are an object, so they come only with the finished item."""

    def __init__(self, index: int, offer: Offer) -> None:
        super().__init__("tsc_", index, offer)

    def fields(self) -> Json:
        return {
            "id": self._id,
            "type": "tool_search_call",
            "status": self.status,
            "call_id": self._call["call_id"],
            "execution": "client",
            "arguments": whole_arguments(self._text) or {},
        }
