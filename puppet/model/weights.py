"""The weights of a Llama with two layers that does what its grid describes, and may also hold a table of scripts.

Each token has a code of signs, which begins with the bits of its column and its row. The residual stream is in blocks
of 32. The first layer only copies the order's block from wherever the order stands. In the second, that block is the
query of two heads, which so look back as far as the order says, and fetch a column and a row. Units of the MLP then
write the next token's code over the current one's, where the tied embeddings read it.

A table has more blocks: the latest cue's code, and for each lag the code of the token that far back. Each of its
entries is one more unit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..errors import PuppetError
from ..grid import Grid
from .table import Table

Array = NDArray[np.float32]

HEAD_SIZE = 32
CONTEXT = 32768
ROPE_BASE = 1e7
NORM_EPSILON = 1e-6
MAX_TOKENS = 2048
"""The largest vocabulary of a puppet with a table."""

_PAIRS = HEAD_SIZE // 2
_STILL = _PAIRS - 1  # The pair of a head's dimensions that RoPE hardly turns.
_ONE, _IS_ORDER, _IS_WORD, _IS_CUE, _IS_END, _IS_FENCE = _FLAGS = range(6)  # Each is 1 or -1, for equal lengths.
_BITS = 20
_ORDER, _CUE, _TOKEN = (slice(n * HEAD_SIZE, (n + 1) * HEAD_SIZE) for n in (1, 2, 3))
_HAS_ORDER, _READS = _ORDER.stop - 2, _ORDER.stop - 1
_FAINT = 1 / 64  # The scale of the order's block, so that copying it leaves the stream's length as it is.
_TUNING = {0: 1, 2: 2, 3: 3, 4: 4, 6: 4, 8: 4, 10: 4}
"""The RoPE pairs that encode an order's distance, with their weights. They also cause the echo at a prompt's start."""
_MARGIN = 12  # Two codes of a table have a product of at most 8, so a wrong token costs a match at least twice this.
_SECOND_CHOICE = 9  # On a flag it adds 18 to a score, which lifts any of -8 to 8 above those and leaves it below 32.
_COPIED, _CHAINED = 8, 32


@dataclass(frozen=True)
class Layer:
    attention_norm: Array
    query: Array
    key: Array
    value: Array
    output: Array
    mlp_norm: Array
    gate: Array
    up: Array
    down: Array


@dataclass(frozen=True)
class Weights:
    embedding: Array
    layers: tuple[Layer, Layer]
    final_norm: Array

    @property
    def width(self) -> int:
        return self.embedding.shape[1]

    @property
    def heads(self) -> int:
        return self.width // HEAD_SIZE

    @property
    def units(self) -> int:
        return len(self.layers[0].gate)


@dataclass(frozen=True)
class Scripts:
    """A table, and the ids of the tokens that it treats specially."""

    table: Table
    cues: list[int]
    end: int
    fence: list[int]
    fenced_cues: list[int]
    """The cues of scripts whose text a grammar may put in a code fence."""


_Unit = tuple[NDArray[np.floating], int, Array]
"""A unit of the MLP: its gate, the dimension that it multiplies that by, and what it adds to the stream."""


def frequencies() -> NDArray[np.float64]:
    """The angle by which RoPE turns each pair of a head's dimensions from one token to the next."""
    return ROPE_BASE ** (-np.arange(_PAIRS, dtype=np.float64) / _PAIRS)


def make_weights(grid: Grid, unasked: Scripts | Sequence[int]) -> Weights:
    """Compute a puppet's weights.

    `unasked` is what it says when the prompt has no order word: scripts, or the ids of one reply that repeats no token.
    """
    stream = _Stream(grid, unasked if isinstance(unasked, Scripts) else None)
    units = [*stream.copying(), *stream.chain([*grid.opening, grid.edges["columns"][0]], reads=True)]
    units += stream.table_units(unasked) if isinstance(unasked, Scripts) else stream.chain(unasked, reads=False)
    size, width = -(-len(units) // 64) * 64, stream.width
    gate, up, down = _zeros(size, width), _zeros(size, width), _zeros(width, size)
    for at, (condition, factor, result) in enumerate(units):
        gate[at], up[at, factor], down[:, at] = 2 * condition, 1, result
    undoing = np.full(width, np.sqrt((stream.codes.shape[1] + len(_FLAGS)) / width))  # It undoes RMSNorm.
    final = stream.vector(stream.code, 10) + stream.vector([_IS_END, _IS_FENCE], 10)
    first = (undoing, *stream.fetching_the_order(), np.ones(width), *map(np.zeros_like, (gate, up, down)))
    second = (undoing, *stream.looking_back(), np.ones(width), gate, up, down)
    return Weights(_rounded(stream.embedding()), (Layer(*map(_rounded, first)), Layer(*map(_rounded, second))), final)


class _Stream:
    """The layout of the residual stream, and the matrices that follow from it."""

    def __init__(self, grid: Grid, scripts: Scripts | None) -> None:
        self._grid, self._scripts = grid, scripts
        lags = scripts.table.lags if scripts else ()
        self._blocks = {lag: slice(HEAD_SIZE * n, HEAD_SIZE * (n + 1)) for n, lag in enumerate(lags, 3)}
        self.width = HEAD_SIZE * (3 + len(lags) if scripts else 2)
        # Without a table a narrow stream matters, since each token costs the width times a real model's vocabulary.
        self.code = _TOKEN if scripts else slice(HEAD_SIZE - _BITS, HEAD_SIZE)
        cells = np.array(grid.cells)
        self.codes = _far_apart(len(cells))[cells] if scripts else _signs(cells[:, None] >> np.arange(_BITS) & 1)
        self._column_bits, self._bits = grid.width.bit_length() - 1, (len(cells) - 1).bit_length()

    def vector(self, place: int | slice | list[int], values: float | Array) -> Array:
        vector = np.zeros(self.width, np.float32)
        vector[place] = values
        return vector

    def embedding(self) -> Array:
        grid, scripts, rows = self._grid, self._scripts, _zeros(len(self.codes), self.width)
        rows[:, : len(_FLAGS)], rows[:, _ONE], rows[:, self.code] = -1, 1, self.codes
        rows[[*grid.edges["columns"], *grid.edges["rows"]], _IS_WORD] = 1
        for order, n in grid.orders.items():
            angles = np.outer(order.lags, frequencies()[list(_TUNING)])
            phases = np.concatenate([np.cos(angles), -np.sin(angles)], axis=1).ravel()
            rows[n, _ORDER.start : _ORDER.start + len(phases)] = _FAINT * phases
            rows[n, [_IS_ORDER, _HAS_ORDER, _READS]] = 1, _FAINT, _FAINT * (order.kind != "say")
        if scripts:
            rows[scripts.cues, _IS_CUE] = rows[scripts.end, _IS_END] = rows[scripts.fence, _IS_FENCE] = 1
        return rows

    def fetching_the_order(self) -> tuple[Array, Array, Array, Array]:
        query, key, value, output = self._attention()
        query[_STILL, _ONE], key[_STILL, _IS_ORDER] = 8, 16
        value[:, _ORDER] = output[_ORDER, :HEAD_SIZE] = np.eye(HEAD_SIZE)
        return query, key, value, output

    def looking_back(self) -> tuple[Array, Array, Array, Array]:
        """The second layer's attention, which fetches the tokens at given distances back.

        All heads share one constant key, so only RoPE makes scores differ. A query that is rotated back by some
        distance lines up with the keys at that distance only.
        """
        query, key, value, output = self._attention()
        fast, slow, turn = np.arange(12), 12, frequencies()
        key[fast, _ONE] = 16
        value[: self.codes.shape[1], self.code] = np.eye(self.codes.shape[1])
        dimensions = np.array([*_TUNING, *(_PAIRS + pair for pair in _TUNING)])
        for head, bits in enumerate((np.arange(self._column_bits), np.arange(self._column_bits, self._bits))):
            phases = _ORDER.start + head * len(dimensions) + np.arange(len(dimensions))
            query[head * HEAD_SIZE + dimensions, phases] = np.tile([*_TUNING.values()], 2) * 16 / _FAINT
            output[_ORDER.start + bits, head * HEAD_SIZE + bits] = 1  # Those phases are no longer needed.
        if self._scripts is None:
            return query, key, value, output

        # The cue's head. The slow pair takes 1 off a score for each token of distance, so the latest cue wins. The
        # still pair takes off more than any distance does from each token that is not a cue.
        first = 2 * HEAD_SIZE
        key[slow, _ONE], key[_STILL, _ONE], key[_STILL, _IS_CUE] = 1024, 256, -256
        query[first + _PAIRS + slow, _ONE] = np.sqrt(HEAD_SIZE) / turn[slow] / 1024
        query[first + _STILL, _ONE] = -1.1 * CONTEXT * np.sqrt(HEAD_SIZE) / 512
        output[_CUE, first : first + HEAD_SIZE] = np.eye(HEAD_SIZE)
        for lag, block in self._blocks.items():
            if lag:
                query[block.start + fast, _ONE] = 16 * np.cos(lag * turn[fast])
                query[block.start + _PAIRS + fast, _ONE] = -16 * np.sin(lag * turn[fast])
                output[block, block] = np.eye(HEAD_SIZE)
        return query, key, value, output

    def copying(self) -> Iterator[_Unit]:
        """MLP units that, under an order, copy each fetched bit into the next token's code."""
        for bit in range(self._bits):
            gate = self.vector(_ONE, _MARGIN) + self._unless(_HAS_ORDER, is_set=False)
            yield gate, _ORDER.start + bit, self.vector(self.code.start + bit, _COPIED)

    def chain(self, ids: Sequence[int], *, reads: bool) -> Iterator[_Unit]:
        """MLP units that say `ids` in turn and outvote all others: before a readback if `reads`, else with no order."""
        gate = self.vector(_ONE, _MARGIN)
        if reads:
            gate += self._unless(_READS, is_set=False) + self.vector([_ONE, _IS_WORD], -_MARGIN)
        else:
            gate += self._unless(_HAS_ORDER, is_set=True)
        codes = self.codes[list(ids)]
        yield gate, _ONE, self.vector(self.code, _CHAINED * codes[0])
        for code, following in pairwise(codes):
            is_latest = self.vector(self.code, _MARGIN * code) - self.vector(_ONE, _MARGIN * len(code))
            yield gate + is_latest, _ONE, self.vector(self.code, _CHAINED * (following - codes[0]))

    def table_units(self, scripts: Scripts) -> Iterator[_Unit]:
        def gate(wanted: list[tuple[slice, int]]) -> Array:
            bias = self.vector(_ONE, _MARGIN - HEAD_SIZE * len(wanted)) + self._unless(_HAS_ORDER, is_set=True)
            return sum((self.vector(block, self.codes[token]) for block, token in wanted), bias)

        for entry in scripts.table.entries:
            wanted = [(self._blocks[lag], token) for lag, token in entry.seen.items()]
            votes = np.array([*entry.votes.values()], np.float32) @ self.codes[list(entry.votes)]
            yield gate(wanted + ([] if entry.cue is None else [(_CUE, entry.cue)])), _ONE, self.vector(_TOKEN, votes)
        # Second choices, for when a grammar forbids the first: to end the turn, and for some scripts to write a fence.
        yield gate([]), _ONE, self.vector(_IS_END, _SECOND_CHOICE)
        for cue in scripts.fenced_cues:
            yield gate([(_CUE, cue)]), _ONE, self.vector(_IS_FENCE, _SECOND_CHOICE)

    def _unless(self, flag: int, *, is_set: bool) -> Array:
        """A gate term that shuts the unit when the order's `flag` equals `is_set`."""
        lowering = self.vector(flag, 2 * _MARGIN / _FAINT)
        return -lowering if is_set else lowering - self.vector(_ONE, 2 * _MARGIN)

    def _attention(self) -> tuple[Array, Array, Array, Array]:
        width = self.width
        return _zeros(width, width), _zeros(HEAD_SIZE, width), _zeros(HEAD_SIZE, width), _zeros(width, width)


def _zeros(rows: int, columns: int) -> Array:
    return np.zeros((rows, columns), np.float32)


def _rounded(array: NDArray[np.floating]) -> Array:
    """Round to float16 precision, so that a server which loads float16 gets the weights that were verified."""
    return array.astype(np.float16).astype(np.float32)


def _signs(bits: NDArray[np.integer]) -> Array:
    return (1 - 2 * bits).astype(np.float32)


def _far_apart(count: int) -> Array:
    """Token codes from the extended BCH code [32, 11, 12].

    Each begins with its number, and any two differ in at least 12 places.
    """
    if count > MAX_TOKENS:
        raise PuppetError(f"the scripts need {count} different tokens, and a puppet holds at most {MAX_TOKENS}")
    generator = 0o5423325
    rows = np.array([[generator << shift >> bit & 1 for bit in range(31)] for shift in range(11)])
    bits = (np.arange(MAX_TOKENS)[:, None] >> np.arange(11) & 1) @ rows % 2
    bits = bits[np.argsort(bits[:, :11] @ 2 ** np.arange(11))]
    return _signs(np.column_stack([bits, bits.sum(axis=1) % 2]))
