"""A job while it runs. Everything here happens on the MLX thread.

mlx-lm calls `draw` for each token and gets a lazy array. The sequence keeps that array and reads it later,
so it can let the device run one step ahead, or wait for the token at once when a grammar needs it.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import mlx.core as mx
import numpy as np
from llguidance import LLMatcher
from numpy.typing import NDArray

from ...errors import ApiError, generation_failed
from ...events import Event, Logprob
from ..model import Vocabulary
from ..parsing import Reply
from ..planning import Job
from .sampling import Sampler

Deliver = Callable[[list[Event] | ApiError], None]

_LOWEST_LOGPROB = -9999.0  # OpenAI's stand-in for minus infinity, which JSON lacks


class Sequence:
    def __init__(self, job: Job, vocabulary: Vocabulary, deliver: Deliver) -> None:
        self.prompt = job.prompt
        self.reply = Reply(vocabulary, job.syntax, job.limit)
        self.sampler = Sampler(job.options.sampling, job.choice)
        self.failed = False
        self._job = job
        self._vocabulary = vocabulary
        self._deliver = deliver
        self._unread: deque[tuple[mx.array, mx.array]] = deque()

    @property
    def over(self) -> bool:
        return self.failed or self.reply.finished

    def draw(self, logprobs: mx.array) -> mx.array:
        allowed = logprobs
        if matcher := self._job.matcher:
            self.read()
            if not self.over:
                mask = _mask(matcher, logprobs.shape[-1])
                if self.reply.is_reasoning:
                    mask[list(self._job.call_tokens)] = False
                allowed = mx.where(mx.array(mask), logprobs, -math.inf)
        token = self.sampler.draw(allowed)
        self._unread.append((token, logprobs))
        return token

    def read(self, *, ahead: bool = False) -> None:
        """Turn sampled tokens into events. `ahead` leaves the newest one computing, unless it is the first."""
        while not self.over and len(self._unread) > (1 if ahead and self.reply.tokens else 0):
            token, logprobs = self._unread.popleft()
            try:
                events = self._accept(int(np.asarray(token)[0]), np.asarray(logprobs)[0])
            except Exception as error:  # the rest of the batch carries on
                self.fail(generation_failed(error))
            else:
                if events:
                    self._deliver(events)

    def fail(self, error: ApiError) -> None:
        if not self.failed:
            self.failed = True
            self._deliver(error)

    def _accept(self, token: int, logprobs: NDArray[np.float32]) -> list[Event]:
        if math.isnan(logprobs[token]):
            raise ValueError("the model's output is not a number")
        matcher = self._job.matcher
        # A matcher that has failed allows the end token, which must not pass for a natural end.
        if matcher and (matcher.is_error() or not matcher.consume_token(token)):
            raise ValueError(matcher.get_error().partition("\n")[0])
        return self.reply.add(token, self._logprob(token, logprobs))

    def _logprob(self, token: int, logprobs: NDArray[np.float32]) -> Logprob | None:
        count = self._job.options.top_logprobs
        if count is None:
            return None

        def entry(token: int, *alternatives: Logprob) -> Logprob:
            value = min(max(float(logprobs[token]), _LOWEST_LOGPROB), 0.0)
            return Logprob(self._vocabulary.piece(token), value, alternatives)

        best: list[int] = np.argpartition(-logprobs, count)[:count].tolist()
        return entry(token, *map(entry, sorted(best, key=lambda token: (-logprobs[token], token))))


def _mask(matcher: LLMatcher, size: int) -> Any:
    """The tokens that the grammar allows, as a boolean array. llguidance's own MLX kernel would need Metal."""
    bits = np.frombuffer(matcher.compute_bitmask(), dtype=np.uint8)
    return np.unpackbits(bits, count=size, bitorder="little").view(np.bool_)
