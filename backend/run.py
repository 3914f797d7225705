"""Loads a model by name, and serves it until it is told to stop."""

import asyncio
import signal
from collections.abc import Callable

from .generation import CPU_TUNING, Engine, Tuning, load_model, locate, on_cpu
from .server import listening


def serve(name: str, host: str, port: int, *, on_ready: Callable[[str], None]) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` is given the base URL."""
    folder = locate(name)
    engine = Engine(lambda: load_model(folder, name), CPU_TUNING if on_cpu() else Tuning())
    asyncio.run(_until_signalled(engine, host, port, on_ready))


async def _until_signalled(engine: Engine, host: str, port: int, on_ready: Callable[[str], None]) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with listening(engine, host, port) as url:
        on_ready(url)
        await stop.wait()
