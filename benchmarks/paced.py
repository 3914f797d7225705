"""An upstream that sends paced streams, and clients that read them."""

import asyncio
import re
import secrets
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf

from traffic import Exchange

KEY = f"sk-{secrets.token_hex(32)}"
"""Every client sends it, since LiteLLM will not run without one."""

_AT_THE_END = 3  # A finish, the usage and [DONE] leave without a pause.
_LAST_CHUNK = b"0\r\n\r\n"


@dataclass(frozen=True)
class Load:
    """The streams take the `exchanges` in turn. `rate` is the events a second in each, and `gap` is between starts."""

    exchanges: Sequence[Exchange]
    streams: int
    rate: float = 50
    gap: float = 0.0022
    at_once: int = 10_000
    together: bool = False
    """No stream ends before all have begun."""


@dataclass
class _Stream:
    exchange: Exchange
    sent: list[int] = field(default_factory=list[int])
    """When each event left the upstream, in nanoseconds."""


@dataclass
class Received:
    delays: list[int] = field(default_factory=list[int])
    """Nanoseconds from the upstream to the client, for each event but the empty first, which rescue mode holds."""
    whole_streams: int = 0
    bodies: list[bytearray] = field(default_factory=list[bytearray])
    most_open: int = 0


class Upstream:
    """A client names its stream in a header. Behind a gateway that drops it, the streams go in order."""

    def __init__(self) -> None:
        self.load = Load((), 0)
        self.streams: dict[int, _Stream] = {}
        self.open = self.most_open = self.begun = 0
        self._due: deque[tuple[float, _Sender]] = deque()
        self._timer: asyncio.TimerHandle | None = None

    async def start(self) -> int:
        server = await asyncio.get_running_loop().create_server(lambda: _Sender(self), "127.0.0.1", 0, backlog=2048)
        return server.sockets[0].getsockname()[1]

    def schedule(self, sender: "_Sender") -> None:
        """One timer serves all streams, to leave the cores to the contender."""
        self._due.append((time.monotonic() + 1 / self.load.rate, sender))
        self._timer = self._timer or asyncio.get_running_loop().call_later(0.001, self._tick)

    def _tick(self) -> None:
        now = time.monotonic() + 0.0005
        while self._due and self._due[0][0] <= now:
            self._due.popleft()[1].send_next()
        self._timer = asyncio.get_running_loop().call_later(0.001, self._tick) if self._due else None


class _Sender(asyncio.Protocol):
    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self._head = b""
        self._unread: int | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport: asyncio.Transport = transport  # pyright: ignore[reportAttributeAccessIssue]

    def data_received(self, data: bytes) -> None:
        if self._unread is None:
            self._head, has_ended, data = (self._head + data).partition(b"\r\n\r\n")
            if not has_ended:
                return
            self._unread = _number_in(self._head, b"content-length") or 0
        self._unread -= len(data)
        if self._unread <= 0:
            self._begin(_number_in(self._head, b"x-stream"))
            self._head, self._unread = b"", None

    def _begin(self, number: int | None) -> None:
        upstream = self._upstream
        self._stream = upstream.streams[upstream.begun % len(upstream.streams) if number is None else number]
        self._stream.sent.clear()
        upstream.begun, upstream.open = upstream.begun + 1, upstream.open + 1
        upstream.most_open = max(upstream.most_open, upstream.open)
        self._transport.write(
            b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
        )
        self.send_next()

    def send_next(self) -> None:
        upstream, events, sent = self._upstream, self._stream.exchange.events, self._stream.sent
        if len(events) - len(sent) > _AT_THE_END and upstream.load.rate < inf:
            self._send(events[len(sent)])
        elif not upstream.load.together or upstream.most_open == upstream.load.streams:
            for event in [*events[len(sent) :], b""]:
                self._send(event)
            upstream.open -= 1
            return
        upstream.schedule(self)

    def _send(self, data: bytes) -> None:
        self._stream.sent.append(time.monotonic_ns())
        if not self._transport.is_closing():
            self._transport.write(b"%x\r\n%b\r\n" % (len(data), data))


class _Reader(asyncio.Protocol):
    def __init__(self, received: Received, stream: _Stream) -> None:
        self.done = asyncio.Event()
        self._received = received
        self._stream = stream
        self._body = bytearray()
        self._events = 0

    def data_received(self, data: bytes) -> None:
        now, before = time.monotonic_ns(), self._events
        self._body += data
        self._events += data.count(b"data: ")
        self._received.delays += [now - sent for sent in self._stream.sent[max(before, 1) : self._events]]
        if self._body.endswith(_LAST_CHUNK):
            self._received.whole_streams += self._body.startswith(b"HTTP/1.1 200")
            self._received.bodies.append(self._body)
            self.done.set()
        elif (length := _number_in(self._body[:1024], b"content-length")) and length <= len(self._body):
            self.done.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.done.set()


def _number_in(head: bytes | bytearray, name: bytes) -> int | None:
    found = re.search(rb"(?i)\r\n%s: *(\d+)" % name, head)
    return int(found[1]) if found else None


async def drive(upstream: Upstream, port: int, load: Load) -> Received:
    """Read `load` through whatever listens on `port`."""
    upstream.load, upstream.most_open, upstream.begun = load, 0, 0
    upstream.streams = {n: _Stream(load.exchanges[n % len(load.exchanges)]) for n in range(load.streams)}
    received = Received()

    async def read(number: int, stream: _Stream) -> None:
        await asyncio.sleep(number * load.gap)  # Spread over the pacing interval, as independent streams are.
        loop, exchange = asyncio.get_running_loop(), stream.exchange
        transport, reader = await loop.create_connection(lambda: _Reader(received, stream), "127.0.0.1", port)
        head = f"POST {exchange.path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
        head += f"Authorization: Bearer {KEY}\r\nX-Stream: {number}\r\nContent-Length: {len(exchange.request)}\r\n\r\n"
        transport.writelines([head.encode(), exchange.request])
        await reader.done.wait()
        transport.close()

    async def read_in_turn(streams: Iterator[tuple[int, _Stream]]) -> None:
        for number, stream in streams:
            await read(number, stream)

    async with asyncio.timeout(300):
        waiting = iter(upstream.streams.items())
        await asyncio.gather(*(read_in_turn(waiting) for _ in range(min(load.at_once, load.streams))))
    received.most_open = upstream.most_open
    return received
