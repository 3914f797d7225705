"""Sends events as a stream, or gathers the same events into one body."""

import logging
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, ClassVar

import msgspec
from aiohttp import web

from .engine import Events
from .errors import ApiError, generation_failed
from .events import Event, Finish
from .job import Job
from .request import Request

Json = dict[str, Any]

log = logging.getLogger(__package__)


class Exchange(ABC):
    """One request in one dialect: the jobs that it needs, and how their events are written."""

    ID_PREFIX: ClassVar[str]
    BODY_OBJECT: ClassVar[str]
    CHUNK_OBJECT: ClassVar[str]

    def __init__(self, model_name: str, request: Request, jobs: list[Job]) -> None:
        self.request = request
        self.jobs = jobs
        self._id = self.ID_PREFIX + secrets.token_hex(12)
        self._created = int(time.time())
        self._model_name = model_name

    @abstractmethod
    def streamed_choices(self, index: int, event: Event) -> list[Json]:
        """What this event adds to a stream: one chunk for each item."""

    @abstractmethod
    def whole_choice(self, index: int, events: list[Event], finish: Finish) -> Json: ...

    async def chunks(self, events: Events) -> AsyncIterator[Json]:
        options = self.request.stream_options
        with_usage = bool(options and options.include_usage)
        envelope = self._envelope(self.CHUNK_OBJECT) | ({"usage": None} if with_usage else {})
        finishes: dict[int, Finish] = {}
        async for index, event in events:
            if isinstance(event, Finish):
                finishes[index] = event
            for choice in self.streamed_choices(index, event):
                yield envelope | {"choices": [choice]}
        if with_usage:
            yield envelope | {"choices": [], "usage": self._usage(finishes)}

    async def body(self, events: Events) -> Json:
        gathered: list[list[Event]] = [[] for _ in self.jobs]
        finishes: dict[int, Finish] = {}
        async for index, event in events:
            if isinstance(event, Finish):
                finishes[index] = event
            else:
                gathered[index].append(event)
        choices = [self.whole_choice(index, own, finishes[index]) for index, own in enumerate(gathered)]
        return self._envelope(self.BODY_OBJECT) | {"choices": choices, "usage": self._usage(finishes)}

    def _envelope(self, kind: str) -> Json:
        return {"id": self._id, "object": kind, "created": self._created, "model": self._model_name}

    def _usage(self, finishes: dict[int, Finish]) -> Json:
        # A prompt counts once, however many choices it has.
        firsts = [index for index, job in enumerate(self.jobs) if job.choice == 0]
        prompt = sum(len(self.jobs[index].prompt) for index in firsts)
        completion = sum(finish.tokens for finish in finishes.values())
        reasoning = sum(finish.reasoning_tokens for finish in finishes.values())
        return {
            "prompt_tokens": prompt,
            "completion_tokens": completion,
            "total_tokens": prompt + completion,
            "prompt_tokens_details": {"cached_tokens": sum(finishes[i].cached_tokens for i in firsts)},
            "completion_tokens_details": {"reasoning_tokens": reasoning},
        }


def json_response(body: Json, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(body), status=status, content_type="application/json")


def reported(error: Exception) -> ApiError:
    """The error as the client will see it. The server's own failures are logged too."""
    if not isinstance(error, ApiError):
        error = generation_failed(error)
    if error.status == 500:
        log.error("%s", error)
    return error


async def send_stream(http: web.Request, chunks: AsyncIterator[Json]) -> web.StreamResponse:
    headers = {"Content-Type": "text/event-stream; charset=utf-8", "Cache-Control": "no-cache"}
    response = web.StreamResponse(headers=headers)
    with suppress(ConnectionError):  # the client left
        await response.prepare(http)
        try:
            async for chunk in chunks:
                await response.write(_frame(chunk))
        except ConnectionError:
            raise
        except Exception as error:
            await response.write(_frame(reported(error).body))
            # Without the last HTTP chunk, even a client that ignores the event cannot see a success.
            if http.transport:
                http.transport.close()
        else:
            await response.write_eof(b"data: [DONE]\n\n")
    return response


def _frame(payload: Json) -> bytes:
    return b"data: " + msgspec.json.encode(payload) + b"\n\n"
