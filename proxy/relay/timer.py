"""The deadlines for waiting on the upstream."""

import asyncio
from collections.abc import Awaitable
from math import inf
from time import monotonic
from typing import TypeVar

from ...validator.protocol import Pace
from ..settings import Settings

T = TypeVar("T")


class Timer:
    """Tracks when one request was sent and when its response's bytes came, and enforces the timeouts."""

    def __init__(self, settings: Settings) -> None:
        self.first_byte: float | None = None
        self.last_byte = self.asked_at = monotonic()
        self._settings = settings

    @property
    def deadline(self) -> float:
        if self.first_byte is None:
            return self.asked_at + self._settings.first_byte_timeout
        return self.last_byte + self._settings.silence_timeout

    @property
    def problem(self) -> str:
        """The error message for a missed deadline."""
        if self.first_byte is None:
            return f"the server sent nothing for {self._settings.first_byte_timeout:g} s (--first-byte-timeout)"
        return f"the server was silent for {self._settings.silence_timeout:g} s (--silence-timeout)"

    @property
    def pace(self) -> Pace | None:
        return Pace(self.first_byte - self.asked_at, self.last_byte - self.asked_at) if self.first_byte else None

    def heard(self) -> None:
        self.last_byte = monotonic()
        self.first_byte = self.first_byte or self.last_byte

    async def wait(self, step: Awaitable[T], sooner: float = inf) -> T:
        """Await `step`. Raises TimeoutError at the current deadline, or at `sooner` if that comes first."""
        deadline = min(self.deadline, sooner)
        async with asyncio.timeout(None if deadline == inf else deadline - monotonic()):
            return await step
