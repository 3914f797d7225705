"""Serves a library of captures over HTTP."""

import asyncio
from collections.abc import Callable

from aiohttp import web
from multidict import CIMultiDict

from ...validator import End, Request
from ...validator.dialects import dialect_of_route, error_body
from ...validator.protocol import Failure
from ..replay import NAME_HEADER, Answer, Library, Playback
from ..transport import MAX_REQUEST, Downstream, TooLarge, parse_request

_SECONDS_FOR_A_STUCK_CLIENT = 600.0
_STATUSES_WITHOUT_A_BODY = (204, 304)


def replay_app(library: Library, speed: float, observe: Callable[[Request, Answer], None]) -> web.Application:
    """`speed` divides every recorded wait, so infinity means none. `observe` is called for each request."""

    async def handle(incoming: web.Request) -> web.StreamResponse:
        try:
            request = Request(incoming.method, incoming.path, parse_request(await incoming.read()))
        except TooLarge as error:
            dialect = dialect_of_route(incoming.method, incoming.path)
            return web.json_response(error_body(dialect, Failure(f"wirelint: {error}", 413)), status=413)
        answer = library.answer(request, incoming.headers.get(NAME_HEADER))
        observe(request, answer)
        client = Downstream(incoming, None, timeout=_SECONDS_FOR_A_STUCK_CLIENT, keeps_copy=False)
        try:
            await _play(answer.playback, client, speed)
        except asyncio.CancelledError:
            client.hang_up()
            raise
        return client.response

    app = web.Application(client_max_size=MAX_REQUEST)
    app.router.add_route("*", "/{path:.*}", handle)
    return app


async def _play(playback: Playback, client: Downstream, speed: float) -> None:
    loop = asyncio.get_running_loop()
    began = loop.time()

    async def wait_until(recorded: float) -> None:
        await asyncio.sleep(max(0, began + recorded / speed - loop.time()))

    if playback.status is not None:
        await wait_until(playback.head_at)
        await client.begin(playback.status, None, CIMultiDict(playback.headers))
        for time, piece in () if playback.status in _STATUSES_WITHOUT_A_BODY else playback.pieces:
            await wait_until(time)
            if not client.write(piece):
                await client.drain()
    if playback.end is End.OPEN:
        await loop.create_future()  # The handler is cancelled when the client leaves.
    await wait_until(playback.end_at)
    await client.end(playback.end)
