"""Messages between the parent and a worker, over a socket pair that no other process has."""

import asyncio
import pickle
import socket
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

_LENGTH_BYTES = 8


class Order(Enum):
    DRAIN = auto()
    CLOSE = auto()


@dataclass(frozen=True)
class Peek:
    """Asks a worker for its open exchanges. It answers each in turn, with a list."""

    in_full: frozenset[str]


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    @classmethod
    async def open(cls, end: socket.socket) -> "Channel":
        return cls(*await asyncio.open_connection(sock=end))

    @property
    def unsent(self) -> int:
        return 0 if self._writer.is_closing() else self._writer.transport.get_write_buffer_size()

    def send(self, message: object) -> None:
        if not self._writer.is_closing():
            data = pickle.dumps(message)
            self._writer.write(len(data).to_bytes(_LENGTH_BYTES) + data)

    async def receive(self) -> Any:
        """The next message, or None once the other end has gone."""
        try:
            length = int.from_bytes(await self._reader.readexactly(_LENGTH_BYTES))
            return pickle.loads(await self._reader.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            return None

    async def close(self) -> None:
        self._writer.close()
        with suppress(ConnectionError):
            await self._writer.wait_closed()
