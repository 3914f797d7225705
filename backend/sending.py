"""Sends a reply over HTTP, as a stream or as one body."""

import logging
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from aiohttp import web

from .conversation import Json
from .errors import ApiError, generation_failed
from .events import Events
from .replies import Writer

log = logging.getLogger(__package__)


async def send_body(writer: Writer, events: Events) -> web.Response:
    async for index, event in events:
        for _ in writer.write(index, event):
            pass
    return json_response(writer.body())


async def send_stream(http: web.Request, writer: Writer, events: Events) -> web.StreamResponse:
    headers = {"Content-Type": "text/event-stream; charset=utf-8", "Cache-Control": "no-cache"}
    response = web.StreamResponse(headers=headers)

    async def send(payloads: Iterable[Json]) -> None:
        await response.write(b"".join(map(writer.frame, payloads)))

    with suppress(ConnectionError):  # the client left
        await response.prepare(http)
        try:
            await send(writer.start())
            async for index, event in events:
                await send(writer.write(index, event))
        except ConnectionError:
            raise
        except Exception as error:
            await send(writer.failure(reported(error)))
            # Without the last HTTP chunk, even a client that ignores the event cannot see a success.
            if http.transport:
                http.transport.close()
        else:
            await response.write_eof(writer.END)
    return response


def json_response(body: Json, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(body), status=status, content_type="application/json")


def reported(error: Exception) -> ApiError:
    """Convert an exception to the error that the client will see, and log it if it is the server's own failure."""
    if not isinstance(error, ApiError):
        error = generation_failed(error)
    if error.status == 500:
        log.error("%s", error)
    return error
