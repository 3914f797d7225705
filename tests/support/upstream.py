"""An upstream on a real socket that sends exactly the bytes it is told to."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from wirelint.proxy.runtime.server import Server
from wirelint.proxy.settings import Settings
from wirelint.proxy.transport import listen, url_of
from wirelint.validator import End, Mode, Response


@dataclass
class Seen:
    """A request as the upstream got it, and the means to answer it."""

    method: str
    target: str
    headers: dict[str, str]
    body: bytes
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def head(self, status=200, headers=None):
        headers = {"content-type": "text/event-stream"} if headers is None else headers
        pairs = list(headers.items() if isinstance(headers, dict) else headers)
        if not any(name.lower() == "content-length" for name, _ in pairs):
            pairs.append(("transfer-encoding", "chunked"))
        lines = [f"HTTP/1.1 {status} Whatever", *(f"{name}: {value}" for name, value in pairs), "", ""]
        await self.raw("\r\n".join(lines).encode())

    async def send(self, data: bytes):
        if data:
            await self.raw(b"%x\r\n%s\r\n" % (len(data), data))

    async def end(self):
        await self.raw(b"0\r\n\r\n")

    async def raw(self, data: bytes):
        self.writer.write(data)
        await self.writer.drain()
        await asyncio.sleep(0)

    async def until_closed(self):
        await self.reader.read()

    async def play(self, response: Response, read_size=None):
        await self.head(response.status, dict(response.headers or {}))
        step = read_size or len(response.body) or 1
        for at in range(0, len(response.body), step):
            await self.send(response.body[at : at + step])
        if response.end is End.CLEAN:
            await self.end()
        elif response.end is End.CUT:
            self.writer.close()
        else:
            await self.until_closed()


@dataclass
class Rig:
    url: str
    upstream_url: str
    requests: list[Seen]
    exchanges: asyncio.Queue = field(default_factory=asyncio.Queue)

    async def relayed(self):
        return await asyncio.wait_for(self.exchanges.get(), 30)

    async def rules(self) -> list[str]:
        return [finding.rule for finding in (await self.relayed()).result.findings]


@asynccontextmanager
async def upstream(answer, ssl=None, port=0):
    """Yields the URL and the requests so far. `answer` is a Response, or an async function of a Seen."""
    requests, tasks = [], set()

    async def connection(reader, writer):
        tasks.add(asyncio.current_task())
        with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while not writer.is_closing():
                requests.append(seen := await _read_request(reader, writer))
                await (seen.play(answer) if isinstance(answer, Response) else answer(seen))
        writer.close()

    server = await asyncio.start_server(connection, "127.0.0.1", port, ssl=ssl, backlog=1024, limit=2**20)
    try:
        yield f"http{'s' if ssl else ''}://127.0.0.1:{server.sockets[0].getsockname()[1]}", requests
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks)


@asynccontextmanager
async def proxy_to(url, mode="repair", requests=(), **settings):
    rig = Rig("", url, requests)
    server = Server(Settings(url, Mode(mode), **{"drain_timeout": 2.5} | settings), rig.exchanges.put_nowait)
    with listen("127.0.0.1", 0) as listener:
        try:
            await server.start(listener)
            rig.url = url_of(listener)
            yield rig
            await server.drain()
        finally:
            await server.close()


@asynccontextmanager
async def proxied(answer, mode="repair", **settings):
    """A proxy in front of an `upstream`."""
    async with upstream(answer) as (url, requests), proxy_to(url, mode, requests, **settings) as rig:
        yield rig


async def _read_request(reader, writer) -> Seen:
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    body = await reader.readexactly(int(headers.get("content-length", 0)))
    while "transfer-encoding" in headers:
        size = int(await reader.readline(), 16)
        body += (await reader.readexactly(size + 2))[:-2]
        if not size:
            break
    return Seen(*first.split()[:2], headers, body, reader, writer)
