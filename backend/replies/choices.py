"""What Chat and Completions share: an envelope around choices, and the usage."""

import time
from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from ..conversation import Json
from ..events import Event, Finish
from ..generation import Job
from .writer import Writer, new_id


class ChoicesWriter(Writer):
    END = b"data: [DONE]\n\n"
    ID_PREFIX: ClassVar[str]
    BODY_OBJECT: ClassVar[str]
    CHUNK_OBJECT: ClassVar[str]

    def __init__(self, model: str, jobs: list[Job], *, streams_usage: bool) -> None:
        self._jobs = jobs
        self._streams_usage = streams_usage
        self._wants_logprobs = jobs[0].options.top_logprobs is not None
        self._envelope = {
            "id": new_id(self.ID_PREFIX),
            "object": self.CHUNK_OBJECT,
            "created": int(time.time()),
            "model": model,
        }
        self._events: list[list[Event]] = [[] for _ in jobs]
        self._finishes: dict[int, Finish] = {}

    @abstractmethod
    def _streamed_choices(self, index: int, event: Event) -> list[Json]:
        """The choices that an event adds to the stream, one for each chunk."""

    @abstractmethod
    def _whole_choice(self, index: int, events: list[Event], finish: Finish) -> Json: ...

    def write(self, index: int, event: Event) -> Iterator[Json]:
        for choice in self._streamed_choices(index, event):
            yield self._envelope | {"choices": [choice]} | ({"usage": None} if self._streams_usage else {})
        self._events[index].append(event)
        if isinstance(event, Finish):
            self._finishes[index] = event
            if self._streams_usage and len(self._finishes) == len(self._jobs):
                yield self._envelope | {"choices": [], "usage": self._usage()}

    def body(self) -> Json:
        choices = [self._whole_choice(index, own, self._finishes[index]) for index, own in enumerate(self._events)]
        return self._envelope | {"object": self.BODY_OBJECT, "choices": choices, "usage": self._usage()}

    def _usage(self) -> Json:
        # A prompt counts once, however many choices it has.
        firsts = [index for index, job in enumerate(self._jobs) if job.choice == 0]
        prompt = sum(len(self._jobs[index].prompt) for index in firsts)
        completion = sum(finish.tokens for finish in self._finishes.values())
        reasoning = sum(finish.reasoning_tokens for finish in self._finishes.values())
        return {
            "prompt_tokens": prompt,
            "completion_tokens": completion,
            "total_tokens": prompt + completion,
            "prompt_tokens_details": {"cached_tokens": sum(self._finishes[index].cached_tokens for index in firsts)},
            "completion_tokens_details": {"reasoning_tokens": reasoning},
        }
