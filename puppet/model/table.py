"""The lookup table in a puppet's MLP, from the cue and some earlier tokens to the next token.

The model sees the latest cue, and the tokens at a few fixed distances back, called lags. An entry matches only the lags
that lie inside the reply, since the prompt can be anything. An entry for an early step therefore matches later steps
too, and the entry for such a later step cancels its votes.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..errors import PuppetError

_FIRST_LAGS = (0, 1, 2)
_MAX_LAGS = 16
_LONGEST_LAG = 96


@dataclass(frozen=True)
class Line:
    """A script as token ids. The line without a cue is the default reply."""

    cue: int | None
    tokens: Sequence[int]
    detours: Sequence[tuple[Sequence[int], int]] = ()
    """How to go on when a grammar has forced other tokens: the reply so far, and the next token."""


@dataclass(frozen=True)
class Entry:
    cue: int | None
    seen: Mapping[int, int]
    """The token at each lag. Lag 0 is the latest token."""
    votes: Mapping[int, int]
    """What the entry adds to each token's score."""

    def may_match(self, history: Sequence[int]) -> bool:
        """Whether the entry can fire after `history`. Tokens before that are unknown, and count as matching."""
        for lag, token in self.seen.items():  # noqa: SIM110 - This loop is hot, and a generator is slower.
            if lag < len(history) and history[-1 - lag] != token:
                return False
        return True


@dataclass(frozen=True)
class Table:
    lags: tuple[int, ...]
    entries: tuple[Entry, ...]


def make_table(lines: Mapping[str, Line], prompt_end: Sequence[int]) -> Table:
    """Build the table, adding the most useful lags until they tell apart all steps that continue differently.

    `prompt_end` is what the chat template writes after the user's last message. The line without a cue must come first.
    """
    lags = _FIRST_LAGS
    while True:
        entries: list[Entry] = []
        useful = Counter[int]()
        unclear = ""
        for name, line in lines.items():
            shared = [entry for entry in entries if entry.cue is None]
            own, clashes = _entries(line, lags, shared, prompt_end)
            entries += own
            for step, separating in clashes:
                unclear = (
                    f"script {name} repeats itself too closely for a puppet to tell where it is at token {step + 1}"
                )
                if not separating:
                    raise PuppetError(f"{unclear}; vary its text, or fix longer tokens")
                useful.update(separating)
        if not useful:
            return Table(lags, tuple(entries))
        if len(lags) == _MAX_LAGS:
            raise PuppetError(f"{unclear}; vary its text, or put it in a puppet with fewer scripts")
        lags = tuple(sorted([*lags, min(useful, key=lambda lag: (-useful[lag], lag))]))


def _entries(
    line: Line, lags: tuple[int, ...], shared: list[Entry], prompt_end: Sequence[int]
) -> tuple[list[Entry], list[tuple[int, list[int]]]]:
    """The line's entries, and each step whose entry matches an earlier step, with the lags that would prevent that."""
    steps = [*((line.tokens[:step], token) for step, token in enumerate(line.tokens)), *line.detours]
    histories = [[*prompt_end, *said] for said, _ in steps]
    # If a reply starts with the prompt's last token, only the prompt shows whether that has been said yet.
    borrowed = len(prompt_end) if line.tokens[0] == prompt_end[-1] else 0
    own: list[Entry] = []
    clashes: list[tuple[int, list[int]]] = []
    for n, (said, token) in enumerate(steps):
        step, history = len(said), histories[n]
        votes = Counter({token: 1})
        for entry in (*shared, *own):
            if entry.may_match(history):
                votes.subtract(entry.votes)
        if not any(votes.values()):
            continue
        reach = step and min(step + borrowed, _LONGEST_LAG)
        entry = Entry(line.cue, {lag: history[-1 - lag] for lag in lags if lag < reach}, dict(votes))
        own.append(entry)
        for earlier in filter(entry.may_match, histories[:n]):
            differing = [lag for lag in range(min(reach, len(earlier))) if earlier[-1 - lag] != history[-1 - lag]]
            clashes.append((step, differing))
    return own, clashes
