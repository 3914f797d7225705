"""Replays captures inside a client's own tests, through respx. It needs the `respx` extra."""

import math
import os
import time
from collections.abc import AsyncIterator, Generator, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

try:
    import anyio
    import httpcore
    import httpx
    import respx
    from respx.mocks import HTTPCoreMocker
except ImportError as error:
    raise ImportError("wirelint.proxy.replay.mock needs respx: pip install respx") from error

from ...validator import Capture, End, Request, read_captures
from ...validator.faults import faults_named
from ...validator.protocol import parse
from .library import NAME_HEADER, Library
from .playback import Playback
from .schedule import Schedule

__all__ = ["replay"]

_CORE = "wirelint.core"


@contextmanager
def replay(
    *sources: str | os.PathLike[str] | Capture,
    inject: str | Iterable[str] = (),
    speed: float = math.inf,
    exact: bool = False,
    base_url: str | None = None,
    inject_once: bool = False,
    inject_turn: int | None = None,
) -> Generator[respx.MockRouter]:
    """Answer each request that httpx or httpx2 makes, to `base_url` or to any host, from files or captures.

    The router that it yields has the `calls`, and takes further routes. `speed=1` keeps the recorded timing.
    """
    if not speed > 0:
        raise ValueError("speed must be above 0")
    captures = [capture for source in sources for capture in _read(source)]
    faults = faults_named([inject] if isinstance(inject, str) else inject)
    library = Library(captures, faults, exact=exact, schedule=Schedule(inject_once, inject_turn))

    def respond(sent: httpx.Request) -> httpx.Response | None:
        request = Request(sent.method, sent.url.path, parse(sent.content))
        if not library.knows(request):
            return None
        playback = library.answer(request, sent.headers.get(NAME_HEADER)).playback
        body = _Body(playback, speed, sent)
        if playback.status is None:
            raise body.failure("Server disconnected without sending a response.")
        return httpx.Response(playback.status, headers=playback.headers, stream=body)

    with respx.MockRouter(assert_all_called=False, base_url=base_url) as router:
        router.route(name="wirelint").mock(side_effect=respond)
        _HTTPCore2Mocker.register(router)
        _HTTPCore2Mocker.start()
        try:
            yield router
        finally:
            _HTTPCore2Mocker.unregister(router)
            _HTTPCore2Mocker.stop()


def _read(source: str | os.PathLike[str] | Capture) -> list[Capture]:
    return [source] if isinstance(source, Capture) else read_captures(Path(source).read_bytes(), os.fspath(source))


class _HTTPCore2Mocker(HTTPCoreMocker):
    """Mocks httpcore2. The openai and anthropic packages use httpx2, which respx would let through to a real socket."""

    name = "wirelint-httpcore2"
    targets: ClassVar[list[str]] = [
        target.replace("httpcore.", "httpcore2.") for target in HTTPCoreMocker.targets if find_spec("httpcore2")
    ]

    @classmethod
    def to_httpx_request(cls, **kwargs: Any) -> httpx.Request:
        request = super().to_httpx_request(**kwargs)  # pyright: ignore[reportUnknownMemberType]
        request.extensions = {**request.extensions, _CORE: import_module("httpcore2")}
        return request


class _Body(httpx.SyncByteStream, httpx.AsyncByteStream):
    """A replayed body. It raises the exceptions of the caller's httpcore, the only ones that its httpx converts."""

    def __init__(self, playback: Playback, speed: float, request: httpx.Request) -> None:
        self._playback = playback
        self._speed = speed
        self._core: ModuleType = request.extensions.get(_CORE, httpcore)
        self._timeout: float = request.extensions.get("timeout", {}).get("read") or math.inf

    def failure(self, if_cut: str) -> Exception:
        """The exception for an unclean end. A reply that stays open times out at once, to spare tests the wait."""
        is_open = self._playback.end is End.OPEN
        return self._core.ReadTimeout("timed out") if is_open else self._core.RemoteProtocolError(if_cut)

    def __iter__(self) -> Iterator[bytes]:
        for wait, piece in self._steps():
            if wait:
                time.sleep(wait)
            if piece:
                yield piece

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for wait, piece in self._steps():
            await anyio.sleep(wait)
            if piece:
                yield piece

    def _steps(self) -> Iterator[tuple[float, bytes]]:
        playback, before = self._playback, 0.0
        for at, piece in playback.pieces:
            wait, before = (at - before) / self._speed, at
            if wait > self._timeout:
                yield self._timeout, b""
                raise self._core.ReadTimeout("timed out")
            yield wait, piece
        if playback.end is not End.CLEAN:
            raise self.failure("peer closed connection without sending complete message body (incomplete chunked read)")
