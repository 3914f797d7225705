"""Rescue mode's retry loop. The adapter decides what to send, and this module does the waiting."""

import asyncio
from collections.abc import Awaitable, Callable
from math import inf

from ...validator import End
from ...validator.protocol import Failure, Json, retry_after
from ...validator.requests import Adapter, Next
from ..settings import LONGEST_PAUSE
from ..transport import Unanswered
from .attempt import Failed
from .source import Source

_NOT_WORTH_A_RETRY = (408, 504)
"""Timeouts: the server has already taken as long as someone was willing to wait."""


async def until_one_works(
    adapter: Adapter,
    prepare: Callable[[Json], None],
    run: Callable[[Source | None], Awaitable[End]],
    pause: float,
    on_retry: Callable[[], None],
) -> End:
    """Send a request until a response is worth passing on, or the adapter gives up. Raises Unanswered.

    `prepare` sets up the attempt for a request body. `run` sends it, or is given a stored response to replay.
    """
    failures: list[Failed | Unanswered] = []
    while True:
        try:
            return await run(None)
        except (Failed, Unanswered) as failed:
            failures.append(failed)
            wait = _pause_wanted(failed)
            if isinstance(failed, Failed):
                step = adapter.failed(failed.source.status, failed.failure, may_retry=wait <= LONGEST_PAUSE)
            else:
                step = adapter.failed(None, Failure(str(failed), is_own=True), may_retry=wait <= LONGEST_PAUSE)
        if step is Next.DELIVER:
            prepare(adapter.sent(adapter.chosen))
            if isinstance(chosen := failures[adapter.chosen], Unanswered):
                raise chosen
            return await run(chosen.source)
        prepare(adapter.request)
        if step is Next.RETRY:
            on_retry()
            await asyncio.sleep(max(pause, wait))
            pause = min(3 * pause, LONGEST_PAUSE)


def _pause_wanted(failed: Failed | Unanswered) -> float:
    """The seconds that the server wants before a retry. Infinite if it should not be retried."""
    if isinstance(failed, Unanswered):
        return 0 if failed.end is End.CUT else inf
    headers = failed.source.headers
    if headers.get("X-Should-Retry") == "false" or failed.source.status in _NOT_WORTH_A_RETRY:
        return inf
    return retry_after(headers) or 0
