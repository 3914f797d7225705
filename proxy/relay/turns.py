"""Spreads heavy work over the event loop's iterations."""

import asyncio


class Turns:
    """Lets heavy tasks run one in each loop iteration. Otherwise they run back to back, and stall every stream."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def wait(self) -> None:
        """Return to one caller at a time, with the sockets served in between."""
        async with self._lock:
            await asyncio.sleep(0)
