"""Hides the proxy's own key from the client. An error under any status may quote it, and so may a redirect's URL."""

import asyncio
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from multidict import CIMultiDict

from ...validator import End
from ...validator.privacy import EchoFilter, Redactor
from ...validator.protocol import BODY_HEADERS
from ...validator.wire import READABLE, Inflater
from ..transport import MessageEditor, Unanswered, coding_of, end_to_end
from .source import Body, Source
from .timer import Timer

_MOST_HELD = 2**20


async def hide_own_key(source: Source, secrets: Redactor, timer: Timer, limit: int) -> Source:
    """Return `source` with the key redacted. Raises Unanswered if the body cannot be searched."""
    reason, headers = hide_in_head(source.reason, source.headers, secrets)
    source = replace(source, reason=reason, headers=headers)
    if source.status == 101 or source.body.is_exhausted:
        return source
    if (coding := coding_of(headers)) not in READABLE:
        raise Unanswered(f"the response is compressed with {coding[:40]}, and might hold the proxy's key", End.CUT)
    inflater, length = Inflater(coding), headers.get("Content-Length", "")
    is_short = (
        length.isdecimal() and int(length) <= _MOST_HELD and "event-stream" not in headers.get("Content-Type", "")
    )
    # Holding a compressed body lets it pass as it came, if the key is not in it.
    if source.status >= 300 or (is_short and not inflater.is_identity):
        source, whole = await source.hold(timer, limit)
        if whole:
            body = secrets.hide_in_reply(whole.body, source.status)
            return source if body == whole.body else source.edited(replace(whole, body=body), [body])
    if not inflater.is_identity:
        headers = end_to_end(headers, *BODY_HEADERS, "content-encoding")
    echoes = secrets.echo_filter(source.status, pads="Content-Length" in headers)
    return replace(source, headers=headers, body=_Filtered(source.body, inflater, echoes))


def hide_in_head(
    reason: str | None, headers: CIMultiDict[str], secrets: Redactor
) -> tuple[str | None, CIMultiDict[str]]:
    hidden = CIMultiDict((name, secrets.hide_in_header(value)) for name, value in headers.items())
    return reason and secrets.hide_in_text(reason), hidden


def hide_in_messages(secrets: Redactor, limit: int) -> MessageEditor:
    """An editor that redacts the key in WebSocket messages. The connection must not use compression."""

    def hide(payload: bytes, is_close: bool) -> bytes:
        echoes = secrets.echo_filter(400 if is_close else 200, pads=True)  # The reason for closing is an error's text.
        return echoes.feed(payload) + echoes.close()

    return MessageEditor(hide, limit)


class _Filtered:
    """Wraps a body to decompress it and redact the key as it arrives."""

    def __init__(self, body: Body, inflater: Inflater, echoes: EchoFilter) -> None:
        self._body = body
        self._inflater = inflater
        self._echoes = echoes
        self._pieces: Iterator[bytes] | None = None
        self._is_cut = False

    @property
    def is_exhausted(self) -> bool:
        return self._body.is_exhausted and not (self._pieces or self._echoes.held or self._is_cut)

    async def read(self) -> bytes | None:
        while not self._is_cut:
            if self._pieces:
                await asyncio.sleep(0)  # One read may inflate a thousandfold.
                if (piece := self._next_piece(self._pieces)) is not None:
                    return self._echoes.feed(piece)
            elif self._body.is_exhausted:
                return self._echoes.close()
            elif (data := await self._body.read()) is None:
                self._is_cut = True
            elif self._inflater.is_identity:
                return self._echoes.feed(data)
            else:
                self._pieces = self._inflater.feed(data)
        return self._echoes.close() or None

    async def push(self, take: Callable[[bytes], bool], /) -> bool:
        if self._is_cut or not self._inflater.is_identity:
            return False
        feed = self._echoes.feed
        return await self._body.push(lambda data: take(passed) if (passed := feed(data)) else True)

    def _next_piece(self, pieces: Iterator[bytes]) -> bytes | None:
        try:
            return next(pieces)
        except (StopIteration, zlib.error) as stop:
            self._pieces, self._is_cut = None, isinstance(stop, zlib.error)
            return None
