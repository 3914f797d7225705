"""An upstream that sends paced streams, and clients that read them. Each chunk's text is the time it was sent."""

import asyncio
import json
import re
import secrets
import time
from collections import deque
from dataclasses import dataclass, field

KEY = f"sk-{secrets.token_hex(32)}"
"""Every client sends it, since LiteLLM will not run without one."""

_ENVELOPE = (
    '"id":"chatcmpl-%024d","object":"chat.completion.chunk","created":1700000000,"model":"m",'
    '"service_tier":"default","system_fingerprint":"fp_0123456789"'
)
_TEXT = '"delta":{"content":" t%d"}'
CHOICES = {
    "clean": f'{_TEXT},"logprobs":null,"finish_reason":null',
    "faulty": f'{_TEXT},"logprobs":null',
    "logprobs": f'{_TEXT},"logprobs":{{"content":[{{"token":"t","logprob":-0.5,"bytes":[116],"top_logprobs":[]}}]}},'
    '"finish_reason":null',
}
_STAMP = re.compile(rb'" t(\d+)"')


def event(stream: int, choice: str, padding: int = 0) -> bytes:
    text = f'data: {{{_ENVELOPE % stream},"choices":[{{"index":0,{choice}}}],"obfuscation":"{"x" * padding}"}}\n\n'
    return text.encode()


def opening(stream: int) -> bytes:
    return event(stream, '"delta":{"role":"assistant","content":""},"logprobs":null,"finish_reason":null')


def closing(stream: int, reason: str = "stop") -> bytes:
    return event(stream, f'"delta":{{}},"logprobs":null,"finish_reason":"{reason}"') + b"data: [DONE]\n\n"


@dataclass(frozen=True)
class Load:
    streams: int
    chunks: int
    rate: float
    """Chunks a second in each stream."""
    kind: str = "clean"
    together: bool = False
    """No stream ends before all have begun."""


@dataclass
class Received:
    delays: list[int] = field(default_factory=list[int])
    """Nanoseconds from the upstream to the client, for each chunk."""
    whole_streams: int = 0
    finish_keys: int = 0
    most_open: int = 0


class Upstream:
    def __init__(self) -> None:
        self.load = Load(0, 0, 1)
        self.open = 0
        self.most_open = 0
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
        self._request = b""
        self._left = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport: asyncio.Transport = transport  # pyright: ignore[reportAttributeAccessIssue]

    def data_received(self, data: bytes) -> None:
        self._request += data
        head, _, body = self._request.partition(b"\r\n\r\n")
        length = re.search(rb"(?i)content-length: *(\d+)", head)
        if not length or len(body) < int(length[1]):
            return
        upstream, self._request = self._upstream, b""
        self._left = upstream.load.chunks
        upstream.open += 1
        upstream.most_open = max(upstream.most_open, upstream.open)
        self._transport.write(
            b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
        )
        self._send(opening(id(self)))
        upstream.schedule(self)

    def send_next(self) -> None:
        if self._left:
            self._left -= 1
            choice = CHOICES[self._upstream.load.kind] % time.monotonic_ns()
            self._send(event(id(self), choice, self._left % 7))
            self._upstream.schedule(self)
        elif self._upstream.load.together and self._upstream.most_open < self._upstream.load.streams:
            self._upstream.schedule(self)
        else:
            self._send(closing(id(self)))
            self._send(b"")
            self._upstream.open -= 1

    def _send(self, data: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(b"%x\r\n%b\r\n" % (len(data), data))


class _Reader(asyncio.Protocol):
    def __init__(self, received: Received, chunks: int) -> None:
        self.done = asyncio.Event()
        self._received = received
        self._missing = chunks
        self._rest = b""

    def data_received(self, data: bytes) -> None:
        now = time.monotonic_ns()
        events, _, self._rest = (self._rest + data).rpartition(b"\n\n")
        stamps = _STAMP.findall(events)
        self._missing -= len(stamps)
        self._received.delays += [now - int(stamp) for stamp in stamps]
        self._received.finish_keys += events.count(b'"finish_reason"')
        if b"[DONE]" in events:
            self._received.whole_streams += self._missing == 0
        if data.endswith(b"0\r\n\r\n"):
            self.done.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.done.set()


async def drive(upstream: Upstream, port: int, load: Load) -> Received:
    """Read `load` through whatever listens on `port`."""
    upstream.load, upstream.most_open = load, 0
    received = Received()
    body = json.dumps({"model": "m", "stream": True, "messages": [{"role": "user", "content": "Count. " * 100}]})
    head = "POST /v1/chat/completions HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    head += f"Authorization: Bearer {KEY}\r\n"

    async def read(number: int) -> None:
        await asyncio.sleep(number * 0.0022)  # Spread over the pacing interval, as independent streams are.
        loop = asyncio.get_running_loop()
        transport, reader = await loop.create_connection(lambda: _Reader(received, load.chunks), "127.0.0.1", port)
        transport.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        await reader.done.wait()
        transport.close()

    async with asyncio.timeout(300):
        await asyncio.gather(*map(read, range(load.streams)))
    received.most_open = upstream.most_open
    return received
