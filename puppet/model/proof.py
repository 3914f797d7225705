"""Runs the weights as any Llama is run, to prove that they recite."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .weights import HEAD_SIZE, NORM_EPSILON, Array, Weights, frequencies

_SAFE_LEAD = 20  # Sampling at temperature 1 then takes another token less than once in 100,000 steps.


class Llama:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._normed = _normed(weights.embedding, weights.attention_norm)
        self._keys = self._normed @ weights.key.T
        self._values = self._normed @ weights.value.T

    def first_slip(self, prompt: Sequence[int], reply: Sequence[int]) -> int | None:
        """The first token of `reply` that does not safely lead all others after the tokens before it."""
        logits = self.logits([*prompt, *reply[:-1]], len(reply))
        steps = np.arange(len(reply))
        wanted = logits[steps, reply]
        logits[steps, reply] = -np.inf
        slips = np.flatnonzero(~(wanted - logits.max(axis=1) >= _SAFE_LEAD))
        return int(slips[0]) if len(slips) else None

    def logits(self, tokens: Sequence[int], count: int) -> Array:
        """At the last `count` positions. With one layer, the others need only their keys and values."""
        weights, ids, positions = self._weights, np.array(tokens), np.arange(len(tokens))
        queries = (self._normed[ids[-count:]] @ weights.query.T).reshape(count, -1, HEAD_SIZE).swapaxes(0, 1)
        scores = _turned(queries, positions[-count:]) @ _turned(self._keys[ids], positions).T / HEAD_SIZE**0.5
        scores[:, positions[-count:, None] < positions] = -np.inf
        shares = np.exp(np.maximum(scores - scores.max(axis=-1, keepdims=True), -60))  # Subnormal floats are slow.
        fetched = shares @ self._values[ids] / shares.sum(axis=-1, keepdims=True)
        stream = weights.embedding[ids[-count:]] + fetched.swapaxes(0, 1).reshape(count, -1) @ weights.output.T
        inputs = _normed(stream, weights.mlp_norm)
        gate = inputs @ weights.gate.T
        stream += (gate * (1 + np.tanh(gate / 2)) / 2 * (inputs @ weights.up.T)) @ weights.down.T
        return _normed(stream, weights.final_norm) @ weights.embedding.T


def _normed(rows: Array, gain: Array) -> Array:
    return rows / np.sqrt((rows * rows).mean(axis=-1, keepdims=True) + NORM_EPSILON) * gain


def _turned(rows: Array, positions: Any) -> Array:
    angles = (positions[:, None] * frequencies()).astype(np.float32)
    cos, sin = np.cos(angles), np.sin(angles)
    first, second = np.split(rows, 2, axis=-1)
    return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)
