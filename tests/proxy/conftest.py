import asyncio

import aiohttp
import pytest

from wirelint.proxy.transport.listener import new_loop


def pytest_asyncio_loop_factories(config, item):
    """The proxy runs on uvloop where that exists. The two loops differ most in how connections end."""
    both = {"asyncio": asyncio.new_event_loop, "uvloop": new_loop}
    return {name: both[name] for name in getattr(item.module, "LOOPS", ["uvloop"])}


@pytest.fixture
async def session():
    timeout = aiohttp.ClientTimeout(total=60)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), timeout=timeout) as session:
        yield session
