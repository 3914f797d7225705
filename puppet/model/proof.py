"""Verifies a puppet's weights with a plain Llama forward pass in NumPy."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import PuppetError
from ..grid import SPANS, Grid, Order
from ..profile import Profile
from .weights import HEAD_SIZE, NORM_EPSILON, Array, Layer, Weights, frequencies

_SAFE_LEAD = 20  # With this logit lead, sampling at temperature 1 errs less than once in 100,000 steps.
_BLOCK = 64
_MASK = np.triu(np.full((_BLOCK, _BLOCK), -np.inf, np.float32), 1)


def prove(weights: Weights, grid: Grid, prompt: Sequence[int], reply: Sequence[bytes], task: str) -> None:
    """Raise PuppetError unless each token of `reply` is the top prediction by a safe margin."""
    ids = [grid.ids[token] for token in reply]
    scores, steps = logits(weights, [*prompt, *ids[:-1]], len(ids)), np.arange(len(ids))
    wanted = scores[steps, ids]
    scores[steps, ids] = -np.inf
    for miss in np.flatnonzero(~(wanted - scores.max(axis=1) >= _SAFE_LEAD)).tolist():
        token = reply[miss].decode(errors="backslashreplace")
        raise PuppetError(f"the weights do not {task}: they miss token {miss + 1}, {token!r}")


def prove_readback(weights: Weights, profile: Profile, encode: Callable[[str], list[int]]) -> None:
    """Verify readback on both axes, with a prompt made of the order word and the start of a conversation."""
    grid, start = profile.grid, encode(profile.template.render([{"role": "user", "content": "Hi there. " * 8}]))
    for axis, words in grid.edges.items():
        order = Order(axis, SPANS[0])
        prompt = [grid.orders[order], *start[: order.span], *encode(".")]
        read = [*prompt, *grid.opening, words[0]][-order.span - 1 :]
        reply = [*grid.opening, words[0], *(words[grid.place(n, axis)] for n in read)]
        prove(weights, grid, prompt, [grid.tokens[n] for n in reply], "read their prompt back")


def logits(weights: Weights, tokens: Sequence[int], count: int) -> Array:
    """The logits at the last `count` positions. In the last layer, the others need only keys and values."""
    first, last = weights.layers
    stream = _through(last, _through(first, weights.embedding[list(tokens)], len(tokens)), count)
    return _normed(stream, weights.final_norm) @ weights.embedding.T


def _through(layer: Layer, stream: Array, count: int) -> Array:
    positions, inputs = np.arange(len(stream)), _normed(stream, layer.attention_norm)
    heads = layer.output.reshape(len(layer.output), -1, HEAD_SIZE).any(axis=(0, 2))  # The others add nothing.
    used = heads.repeat(HEAD_SIZE)
    queries = (inputs[-count:] @ layer.query[used].T).reshape(count, -1, HEAD_SIZE).swapaxes(0, 1)
    keys = _turned(inputs @ layer.key.T, positions)
    fetched = _attention(_turned(queries, positions[-count:]), keys, inputs @ layer.value.T)
    stream = stream[-count:].copy()
    stream += fetched.swapaxes(0, 1).reshape(count, -1) @ layer.output[:, used].T
    if not layer.down.any():
        return stream
    inputs = _normed(stream, layer.mlp_norm)
    gate = inputs @ layer.gate.T
    stream += (gate * (1 + np.tanh(gate / 2)) / 2 * (inputs @ layer.up.T)) @ layer.down.T
    return stream


def _attention(queries: Array, keys: Array, values: Array) -> Array:
    """Causal attention for the last positions' queries. Taking them in blocks skips most of the masked half."""
    fetched, before = np.empty_like(queries), len(keys) - queries.shape[1]
    for start in range(0, queries.shape[1], _BLOCK):
        block = queries[:, start : start + _BLOCK] / HEAD_SIZE**0.5
        size = block.shape[1]
        end = before + start + size
        scores = block @ keys[:end].T
        scores[..., -size:] += _MASK[:size, :size]
        scores -= scores.max(axis=-1, keepdims=True)
        shares = np.exp(scores.clip(-60, 0, out=scores), out=scores)  # Subnormal floats are slow.
        fetched[:, start : start + size] = shares @ values[:end] / shares.sum(axis=-1, keepdims=True)
    return fetched


def _normed(rows: Array, gain: Array) -> Array:
    return rows / np.sqrt((rows * rows).mean(axis=-1, keepdims=True) + NORM_EPSILON) * gain


def _turned(rows: Array, positions: Any) -> Array:
    angles = (positions[:, None] * frequencies()).astype(np.float32)
    cos, sin = np.cos(angles), np.sin(angles)
    first, second = np.split(rows, 2, axis=-1)
    return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)
