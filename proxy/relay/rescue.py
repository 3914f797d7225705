"""Sends a request until a response is worth passing on. The adapter decides what is sent, and this does the waiting."""

import asyncio
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from time import monotonic

from ...validator import End
from ...validator.protocol import Failure, Json
from ...validator.requests import Adapter, Next, Opening
from ...validator.wire import READABLE, Inflater
from ..settings import LONGEST_PAUSE, Settings
from ..transport import Unanswered, coding_of
from .forwarder import Forwarder
from .source import Source, seconds_until

_NOT_WORTH_A_RETRY = (408, 504)
"""The server has already taken as long as someone was willing to wait."""


@dataclass(frozen=True)
class _Failed:
    """A try that failed before any output. `outcome` is its response, in memory, or the reason that it had none."""

    outcome: Source | Unanswered
    failure: Failure

    @property
    def status(self) -> int | None:
        return self.outcome.status if isinstance(self.outcome, Source) else None

    @property
    def pause(self) -> float:
        """The seconds that the server wants before a retry. Infinite if it wants none, or names a date."""
        if isinstance(self.outcome, Unanswered):
            return 0 if self.outcome.end is End.CUT else inf
        headers = self.outcome.headers
        if headers.get("X-Should-Retry") == "false" or self.status in _NOT_WORTH_A_RETRY:
            return inf
        with suppress(ValueError):
            return float(headers.get("Retry-After", 0))
        return inf


async def first_good_response(
    send: Callable[[Json], Awaitable[Source]], adapter: Adapter, forwarder: Forwarder, settings: Settings
) -> tuple[Source | Unanswered, Json]:
    """What the client is to get, and the request that it answers. Each `send` ends the response before it."""
    failures: list[_Failed] = []
    pause = settings.retry_pause
    while True:
        try:
            result = await _read_opening(await send(adapter.request), forwarder, settings)
        except Unanswered as error:
            result = _Failed(error, Failure(str(error), is_own=True))
        if isinstance(result, Source):
            adapter.accepted(result.status)
            return result, adapter.request
        failures.append(result)
        step = adapter.failed(result.status, result.failure, may_retry=result.pause <= LONGEST_PAUSE)
        if step is Next.DELIVER:
            return failures[adapter.chosen].outcome, adapter.sent(adapter.chosen)
        if step is Next.RETRY:
            await asyncio.sleep(max(pause, result.pause))
            pause = min(3 * pause, LONGEST_PAUSE)


async def _read_opening(source: Source, forwarder: Forwarder, settings: Settings) -> Source | _Failed:
    """Read up to the first output. Raises Unanswered if the time runs out."""
    coding = coding_of(source.headers)
    if coding not in READABLE or (source.status != 200 and source.status < 400):
        return source
    opening, inflater, pieces = Opening(source.status), Inflater(coding), list[bytes]()
    end, size, last_byte = End.CLEAN, 0, None
    head_deadline = monotonic() + settings.head_wait if source.status == 200 else inf
    is_late = False
    while not opening.is_over:
        deadline = (
            last_byte + settings.silence_timeout if last_byte else forwarder.asked_at + settings.first_byte_timeout
        )
        try:
            async with asyncio.timeout(seconds_until(deadline if is_late else min(deadline, head_deadline))):
                piece = b"" if source.body.is_exhausted else await source.body.read()
        except TimeoutError:
            if is_late or deadline <= head_deadline:
                raise Unanswered(settings.silence_problem if size else settings.first_byte_problem, End.OPEN) from None
            await forwarder.begin_stream(source)
            is_late = True
            continue
        keep_alives = opening.keep_alives
        if piece:
            pieces.append(piece)
            size, last_byte = size + len(piece), monotonic()
            if not _feed(opening, inflater, piece) or size > settings.policy.limits.body:
                break
        elif piece is None or source.body.is_exhausted:
            opening.close(end := End.CUT if piece is None else End.CLEAN)
        if is_late and opening.keep_alives > keep_alives:  # The client may need them to go on waiting.
            break
    if opening.failure is None:
        return source.rewound(pieces, None)
    return _Failed(source.rewound(pieces, end), opening.failure)


def _feed(opening: Opening, inflater: Inflater, piece: bytes) -> bool:
    """Return False if it cannot be inflated."""
    with suppress(zlib.error):
        for data in inflater.feed(piece):
            opening.feed(data)
            if opening.is_over:
                break
        return True
    return False
