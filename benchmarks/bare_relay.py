"""The yardstick: an aiohttp relay on uvloop that looks at nothing. Its arguments are an upstream and a port."""

import asyncio
import sys

import aiohttp
import uvloop
from aiohttp import web


async def main(upstream: str, port: int) -> None:
    session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))

    async def relay(request: web.BaseRequest) -> web.StreamResponse:
        headers = {"X-Stream": request.headers["X-Stream"]}  # It tells the benchmark's upstream what to send.
        async with session.post(upstream + request.path, data=await request.content.read(), headers=headers) as source:
            response = web.StreamResponse(status=source.status, headers={"Content-Type": source.content_type})
            await response.prepare(request)
            async for data in source.content.iter_any():
                await response.write(data)
            return response

    runner = web.ServerRunner(web.Server(relay, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port, backlog=2048).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1], int(sys.argv[2])))
