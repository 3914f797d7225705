"""Samples one sequence's tokens. Each has its own random state, so a seed gives the same result in any batch."""

# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false

import math
import secrets
from collections.abc import Callable
from typing import cast

import mlx.core as mx
from mlx_lm import sample_utils

from ...conversation import Sampling

_GREEDY_BELOW = 1e-5  # dividing by a smaller temperature overflows
_WHOLE_REPLY = 2**30  # mlx-lm's penalties look back 20 tokens unless told otherwise

# Given a Python number, this compiled function would be compiled again for every new value.
_apply_top_p = cast(Callable[[mx.array, mx.array], mx.array], sample_utils.apply_top_p)
_apply_top_k = cast(Callable[[mx.array, int], mx.array], sample_utils.apply_top_k)


class Sampler:
    def __init__(self, sampling: Sampling, choice: int) -> None:
        self._sampling = sampling
        self._drawn = 0
        seed = secrets.randbits(64) if sampling.seed is None else sampling.seed
        self._key = mx.random.split(mx.random.key(seed % 2**64), choice + 2)[choice]
        self._processors = sample_utils.make_logits_processors(
            logit_bias=sampling.logit_bias,
            repetition_penalty=None if sampling.repetition_penalty == 1 else sampling.repetition_penalty,
            repetition_context_size=_WHOLE_REPLY,
            presence_penalty=sampling.presence_penalty,
            presence_context_size=_WHOLE_REPLY,
            frequency_penalty=sampling.frequency_penalty,
            frequency_context_size=_WHOLE_REPLY,
        )

    def adjust(self, tokens: mx.array, logits: mx.array) -> mx.array:
        """Apply the bias, and the penalties, which count generated tokens and not the prompt's."""
        logits = logits.astype(mx.float32)  # 16 bits are too few for log probabilities
        for process in self._processors:
            logits = process(tokens[-self._drawn :] if self._drawn else tokens[:0], logits)
        return logits

    def draw(self, logprobs: mx.array) -> mx.array:
        self._drawn += 1
        sampling = self._sampling
        if sampling.temperature < _GREEDY_BELOW or sampling.top_p < _GREEDY_BELOW:
            return mx.argmax(logprobs, axis=-1)
        scores = (logprobs - logprobs.max()) / sampling.temperature
        if 0 < sampling.top_k < scores.shape[-1]:
            scores = _apply_top_k(scores, sampling.top_k)
        if sampling.top_p < 1:
            scores = _apply_top_p(scores, mx.array(sampling.top_p))
        if sampling.min_p > 0:
            scores = mx.where(scores < math.log(sampling.min_p), -math.inf, scores)
        self._key, key = mx.random.split(self._key)
        return mx.random.categorical(scores, key=key)
