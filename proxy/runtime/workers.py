"""Several processes that accept from one socket.

A worker only relays. It sends each exchange to the parent, so the log, the metrics and the recording have one
writer and stay whole. A worker that loses its parent drains and exits.
"""

import asyncio
import itertools
import logging
import socket
import sys
from collections import deque

from ...validator.protocol import is_array
from ..recording import OpenExchange, RelayedExchange
from ..settings import Settings
from .channel import Channel, Order, Peek
from .server import Observe

_log = logging.getLogger(__name__)

_SECONDS_BEFORE_RESTART = 0.5
_SECONDS_TO_EXIT = 5.0


class Workers:
    """A pool of worker processes, with the interface of a `Server`."""

    def __init__(self, settings: Settings, observe: Observe, count: int) -> None:
        self._settings = settings
        self._observe = observe
        self._count = count
        self._open = [0] * count
        self._highest_number = 0
        self._channels: dict[Channel, deque[asyncio.Future[list[OpenExchange]]]] = {}
        """Each worker's channel, and the answers to `Peek` that it owes."""
        self._tasks: list[asyncio.Task[None]] = []
        self._listener: socket.socket | None = None
        self._order: Order | None = None

    @property
    def open_exchanges(self) -> int:
        return sum(self._open)

    async def peek(self, in_full: frozenset[str] = frozenset()) -> list[OpenExchange]:
        answers: list[asyncio.Future[list[OpenExchange]]] = []
        for channel, owed in self._channels.items():
            answers.append(asyncio.get_running_loop().create_future())
            owed.append(answers[-1])
            channel.send(Peek(in_full))
        return [exchange for answer in answers for exchange in await asyncio.shield(answer)]

    async def start(self, listener: socket.socket) -> None:
        """Raises ChildProcessError."""
        self._listener = listener
        ready = [asyncio.get_running_loop().create_future() for _ in range(self._count)]
        self._tasks = [asyncio.create_task(self._supervise(slot, listener, ready[slot])) for slot in range(self._count)]
        if not all(await asyncio.gather(*ready)):
            raise ChildProcessError("a worker ended while starting")

    async def drain(self) -> None:
        self._broadcast(Order.DRAIN)
        await asyncio.wait(self._tasks)

    async def close(self) -> None:
        self._broadcast(Order.CLOSE)
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_SECONDS_TO_EXIT)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _broadcast(self, order: Order) -> None:
        self._order = order
        if self._listener:
            self._listener.close()
        for channel in self._channels:
            channel.send(order)

    async def _supervise(self, slot: int, listener: socket.socket, ready: asyncio.Future[bool]) -> None:
        while self._order is None:
            try:
                ending = f"ended with status {await self._run(slot, listener, ready)}"
            except OSError as error:
                ending = f"could not be started ({error.strerror})"
            if not ready.done():
                ready.set_result(False)
                return
            if self._order is None or self._open[slot]:
                _log.warning("a worker %s, and its open exchanges are lost", ending)
            self._open[slot] = 0
            if self._order is None:
                await asyncio.sleep(_SECONDS_BEFORE_RESTART)

    async def _run(self, slot: int, listener: socket.socket, ready: asyncio.Future[bool]) -> int:
        near, far = socket.socketpair()
        with far:
            files = (far.fileno(), listener.fileno())
            # In a session of its own a worker does not get the terminal's Ctrl-C, which is the parent's to act on.
            command = (sys.executable, "-P", "-m", "wirelint.proxy.runtime.worker", *map(str, files))
            process = await asyncio.create_subprocess_exec(*command, pass_fds=files, start_new_session=True)
        channel = await Channel.open(near)
        owed = self._channels[channel] = deque()
        try:
            first = next(n for n in itertools.count(self._highest_number + 1) if (n - 1) % self._count == slot)
            channel.send((self._settings, first, self._count))
            if self._order:
                channel.send(self._order)
            while (message := await channel.receive()) is not None:
                if is_array(message):
                    owed.popleft().set_result(message)
                else:
                    self._handle_message(slot, message)
                if not ready.done():
                    ready.set_result(True)
            return await process.wait()
        finally:
            for answer in self._channels.pop(channel):
                answer.set_result([])
            await channel.close()
            if process.returncode is None:
                process.kill()

    def _handle_message(self, slot: int, message: object) -> None:
        if isinstance(message, int):
            self._open[slot] = message
        elif isinstance(message, RelayedExchange):
            self._highest_number = max(self._highest_number, int(message.result.name.removeprefix("#")))
            self._observe(message)
        else:
            _log.warning("%s", message)
