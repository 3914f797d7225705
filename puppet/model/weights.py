"""The weights of a one-layer Llama that looks its next token up in a table.

Each token has a code of 32 signs. The residual stream is in blocks of 32: constants, the cue, and a block for each lag.
Head 0 copies the latest cue's code into its block, and one head for each lag copies the code of the token that far
back. Each entry of the table is a unit of the MLP, which writes its votes over the current token's code, where the
tied embeddings read them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import PuppetError
from .table import Table

Array = NDArray[np.float32]

HEAD_SIZE = 32
CONTEXT = 32768
ROPE_BASE = 1e7
NORM_EPSILON = 1e-6
MAX_TOKENS = 2048

_ONE, _IS_CUE, _IS_END, _IS_FENCE = range(4)  # The flags are 1 or -1, so that all embeddings have one length.
_CUE, _TOKEN = (slice(n * HEAD_SIZE, (n + 1) * HEAD_SIZE) for n in (1, 2))
_PAIRS = HEAD_SIZE // 2
_MARGIN = 12  # Two codes have a product of at most 8, so a wrong token costs a match at least twice this.
_SECOND_CHOICE = 9  # On a flag it adds 18 to a score, which lifts any of -8 to 8 above those and leaves it below 32.


@dataclass(frozen=True)
class Weights:
    embedding: Array
    attention_norm: Array
    query: Array
    key: Array
    value: Array
    output: Array
    mlp_norm: Array
    gate: Array
    up: Array
    down: Array
    final_norm: Array

    @property
    def width(self) -> int:
        return self.embedding.shape[1]

    @property
    def heads(self) -> int:
        return self.width // HEAD_SIZE


@dataclass(frozen=True)
class Roles:
    """The ids of the tokens that the weights treat specially."""

    cues: list[int]
    end: int
    fence: list[int]
    fenced_cues: list[int]
    """The cues of scripts whose text a grammar may put in a code fence."""


def frequencies() -> NDArray[np.float64]:
    """The angle by which RoPE turns each pair of a head's dimensions from one token to the next."""
    return ROPE_BASE ** (-np.arange(_PAIRS, dtype=np.float64) / _PAIRS)


def make_weights(table: Table, size: int, roles: Roles) -> Weights:
    codes = _codes(size)
    width = HEAD_SIZE * (2 + len(table.lags))
    blocks = {lag: slice(HEAD_SIZE * n, HEAD_SIZE * (n + 1)) for n, lag in enumerate(table.lags, 2)}
    embedding = _zeros(size, width)
    embedding[:, _TOKEN], embedding[:, :4] = codes, (1, -1, -1, -1)
    embedding[roles.cues, _IS_CUE] = embedding[roles.end, _IS_END] = embedding[roles.fence, _IS_FENCE] = 1
    arrays = (
        embedding,
        np.full(width, np.sqrt((HEAD_SIZE + 4) / width)),  # Undoes RMSNorm.
        *_attention(blocks, width),
        np.ones(width),
        *_mlp(table, roles, codes, blocks, width),
        np.full(width, 5),
    )
    # Rounded to what float16 holds, so that a server which loads them as that has the weights that were proved.
    return Weights(*(array.astype(np.float16).astype(np.float32) for array in arrays))


def _zeros(rows: int, columns: int) -> Array:
    return np.zeros((rows, columns), np.float32)


def _codes(count: int) -> Array:
    """Words of the extended BCH code [32, 11, 12]: any two differ in at least 12 places."""
    if count > MAX_TOKENS:
        raise PuppetError(f"the scripts need {count} different tokens, and a puppet holds at most {MAX_TOKENS}")
    generator = 0o5423325
    rows = np.array([[generator << shift >> bit & 1 for bit in range(31)] for shift in range(11)])
    bits = (np.arange(count)[:, None] >> np.arange(11) & 1) @ rows % 2
    return (1 - 2 * np.column_stack([bits, bits.sum(axis=1) % 2])).astype(np.float32)


def _attention(blocks: dict[int, slice], width: int) -> tuple[Array, Array, Array, Array]:
    """All heads share one key and one value. Keys and queries are constants, so RoPE alone makes scores differ."""
    query, output = _zeros(width, width), _zeros(width, width)
    key, value = _zeros(HEAD_SIZE, width), _zeros(HEAD_SIZE, width)
    value[:, _TOKEN] = np.eye(HEAD_SIZE)
    turn = frequencies()
    fast, slow, still = np.arange(12), 12, _PAIRS - 1

    # Head 0. The slow pair takes 1 off a score for each token of distance, so the latest cue wins. The pair that
    # hardly turns takes off more than any distance does from each token that is not a cue.
    key[slow, _ONE] = 1024
    query[_PAIRS + slow, _ONE] = np.sqrt(HEAD_SIZE) / turn[slow] / 1024
    key[still, _ONE], key[still, _IS_CUE] = 256, -256
    query[still, _ONE] = -1.1 * CONTEXT * np.sqrt(HEAD_SIZE) / 512
    output[_CUE, :HEAD_SIZE] = np.eye(HEAD_SIZE)

    # The other heads. Their queries are turned back by a lag, so the fast pairs all line up at that distance only.
    key[fast, _ONE] = 16
    for head, (lag, block) in enumerate(blocks.items()):
        if lag:
            first = head * HEAD_SIZE
            query[first + fast, _ONE] = 16 * np.cos(lag * turn[fast])
            query[first + _PAIRS + fast, _ONE] = -16 * np.sin(lag * turn[fast])
            output[block, first : first + HEAD_SIZE] = np.eye(HEAD_SIZE)
    return query, key, value, output


def _mlp(table: Table, roles: Roles, codes: Array, blocks: dict[int, slice], width: int) -> tuple[Array, Array, Array]:
    units = ((len(table.entries) + len(roles.fenced_cues)) // 64 + 1) * 64
    gate, up, down = _zeros(units, width), _zeros(units, width), _zeros(width, units)
    for unit, entry in enumerate(table.entries):
        wanted = [(blocks[lag], token) for lag, token in entry.seen.items()]
        if entry.cue is not None:
            wanted.append((_CUE, entry.cue))
        for block, token in wanted:
            gate[unit, block] = codes[token]
        gate[unit, _ONE] = _MARGIN - HEAD_SIZE * len(wanted)
        for token, vote in entry.votes.items():
            down[_TOKEN, unit] += vote * codes[token]
    # Second choices, for when a grammar forbids the first: to end the turn, and for some scripts to write a fence.
    gate[-1, _ONE], down[_IS_END, -1] = _MARGIN, _SECOND_CHOICE
    for unit, cue in enumerate(roles.fenced_cues, len(table.entries)):
        gate[unit, _CUE], gate[unit, _ONE], down[_IS_FENCE, unit] = codes[cue], _MARGIN - HEAD_SIZE, _SECOND_CHOICE
    up[:, _ONE] = 1
    return 2 * gate, up, down
