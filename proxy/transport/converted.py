"""Sends a response to the client through a `Converter`."""

from multidict import CIMultiDict

from ...validator import End, Limits, Response
from ...validator.protocol import BODY_HEADERS, EVENT_STREAM
from ...validator.translation import Converter
from .downstream import Downstream
from .headers import end_to_end


class Converted:
    """Wraps a `Downstream`. A stream is converted as it passes, and anything else is held until it is complete.

    A response that exceeds its size limit is treated as cut off.
    """

    is_chunked = False

    def __init__(self, client: Downstream, converter: Converter, limits: Limits) -> None:
        self.ended = client.ended
        self.drain = client.drain
        self._client, self._converter = client, converter
        self._room = limits.stream if converter.streams else limits.body
        self._head: tuple[int, CIMultiDict[str]] | None = None
        self._held: list[bytes] = []

    @property
    def has_begun(self) -> bool:
        return self._client.has_begun or self._head is not None

    @property
    def has_left(self) -> bool:
        return self._client.has_left

    async def begin(self, status: int, reason: str | None, headers: CIMultiDict[str]) -> None:
        headers = end_to_end(headers, *BODY_HEADERS)
        if self._converter.streams and status == 200:
            headers["Content-Type"] = EVENT_STREAM
            await self._client.begin(status, reason, headers)
        else:
            self._head = status, headers

    def write(self, data: bytes) -> bool:
        self._room -= len(data)
        if self._room < 0:
            return False
        if self._head is None:
            return self._client.write(self._converter.feed(data))
        self._held.append(data)
        return True

    async def end(self, how: End, *, after_error: bool = False) -> None:
        client = self._client
        if client.ended.is_set():
            return
        how = End.CUT if self._room < 0 else how
        if how is not End.CLIENT_LEFT and self._head:
            status, headers = self._head
            response = self._converter.whole(Response(status, None, b"".join(self._held), how))
            headers.update({**(response.headers or {}), "Content-Length": str(len(response.body))})
            await client.begin(response.status or status, None, headers)
            client.write(response.body)
            how = response.end
        elif how is not End.CLIENT_LEFT:
            rest, how = self._converter.close(how)
            client.write(rest)
        await client.end(how, after_error=after_error or how is End.CUT)
