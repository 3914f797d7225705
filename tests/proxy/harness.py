"""What the proxy's tests share: a sound exchange, raw connections, and the command as a process."""

import asyncio
import json
import os
import signal
import socket
import ssl
import struct
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import aiohttp
import trustme
from prometheus_client.parser import text_string_to_metric_families
from yarl import URL

from tests.support.cli import COMMAND
from tests.support.streams import by_event, exchange
from wirelint.validator import Response

CHAT = "/v1/chat/completions"
SOUND = exchange("sound")
FAULTY = exchange("hello", "usage", "done")
REQUEST = SOUND.request.body
BODY_REQUEST = exchange("body").request.body
ROLE, TEXT, *ENDING = by_event(SOUND)
HELLO = {"text": "Hello", "tool_calls": [], "finish": "stop"}
PLAIN = Response(200, {"content-type": "text/plain"}, b"ok")
MODES = ["report", "repair", "strict"]
PATIENCE = 30
"""Seconds to wait for what must happen. No test that passes waits this long."""


async def eventually(condition):
    async with asyncio.timeout(PATIENCE):
        while not (result := condition()):  # noqa: ASYNC110 (it watches other processes)
            await asyncio.sleep(0.02)
    return result


def pausing(go_on: asyncio.Event | None = None):
    """An answer that stops after its text, until `go_on` is set or for ever."""

    async def answer(seen):
        await seen.head()
        await seen.send(ROLE + TEXT)
        await (go_on.wait() if go_on else seen.until_closed())
        await seen.send(b"".join(ENDING))
        await seen.end()

    return answer


async def read_all(response: aiohttp.ClientResponse) -> tuple[bytes, bool]:
    """The body, and whether it had its last HTTP chunk."""
    body = b""
    try:
        async for data in response.content.iter_any():
            body += data
    except aiohttp.ClientError:
        return body + response.content._read_nowait(-1), False
    return body, True


def posting(request=REQUEST, path=CHAT, version="1.1", **headers) -> bytes:
    body = json.dumps(request).encode()
    fields = {"Host": "localhost", "Connection": "close", "Content-Length": len(body)} | headers
    head = [f"POST {path} HTTP/{version}", *(f"{name}: {value}" for name, value in fields.items()), "", ""]
    return "\r\n".join(head).encode() + body


@asynccontextmanager
async def connected(url: str, data: bytes = b""):
    reader, writer = await asyncio.open_connection("127.0.0.1", URL(url).port)
    try:
        writer.write(data)
        async with asyncio.timeout(PATIENCE):
            yield reader, writer
    finally:
        writer.transport.abort()


async def raw_reply(url: str, data: bytes) -> bytes:
    async with connected(url, data) as (reader, _):
        return await reader.read()


def is_refusing(url: str) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", URL(url).port)) != 0


def reset(writer: asyncio.StreamWriter):
    writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    writer.transport.abort()


def private_tls(folder, name="127.0.0.1"):
    """A server's context, and the file of the authority that vouches for it."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    return context, folder / "ca.pem"


@dataclass
class Running:
    process: asyncio.subprocess.Process
    log: list[dict] = field(default_factory=list)

    @property
    def url(self) -> str:
        return self.log[0]["url"]

    async def logged(self, event: str, count=1) -> list[dict]:
        await eventually(lambda: sum(line["event"] == event for line in self.log) >= count)
        return [line for line in self.log if line["event"] == event]

    async def metrics(self) -> dict[str, float]:
        """Each sample by its name and its labels' values, as in "wirelint_findings_total error stream-truncated"."""
        async with aiohttp.ClientSession() as session, session.get(self.log[0]["admin_url"] + "/metrics") as response:
            families = text_string_to_metric_families(await response.text())
        samples = [sample for family in families for sample in family.samples]
        return {" ".join([s.name, *(value for _, value in sorted(s.labels.items()))]): s.value for s in samples}

    async def stop(self, number=signal.SIGTERM) -> int:
        self.process.send_signal(number)
        return await self.status()

    async def status(self) -> int:
        status = await asyncio.wait_for(self.process.wait(), PATIENCE)
        if status >= 0:
            await self.logged("summary")
        return status


@asynccontextmanager
async def command(*arguments, env=None):
    """`wirelint proxy` with JSON logs. Any line of its output that is not JSON fails the test."""
    process = await asyncio.create_subprocess_exec(
        *(*COMMAND, "proxy", "--port=0", "--log-format=json", *map(str, arguments)),
        env=os.environ | (env or {}),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    running = Running(process)

    async def follow():
        async for line in process.stdout:
            assert line.startswith(b"{"), line + await process.stdout.read()
            running.log.append(json.loads(line))

    following = asyncio.create_task(follow())
    try:
        await eventually(lambda: running.log or following.done())
        yield running
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
        await following
