"""Runs sequences through the model with mlx-lm's continuous batching and prompt cache."""

# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false, reportUnknownArgumentType=false

import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import mlx.core as mx
from mlx_lm.generate import BatchGenerator, generate_step
from mlx_lm.models.cache import KVCache, LRUPromptCache, make_prompt_cache

from .sequence import Sequence

_CACHE_KEY = "model"  # mlx-lm keys its caches by model, and there is only one
_GENERATION_PROMPT_TOKENS = 12  # more than any template adds to ask for a reply


@dataclass(frozen=True)
class Tuning:
    """The engine's batching and cache settings. The defaults suit a GPU."""

    batch_size: int = 16
    queue_size: int = 48
    gather_seconds: float = 0.002  # how long an idle engine waits for requests sent along with the first
    prompts_per_step: int = 8
    prompt_tokens_per_step: int = 2048
    run_ahead: bool = True
    cache_entries: int = 16
    cache_bytes: int = 2 << 30


# Running a step ahead gains nothing on a CPU, and short steps keep one long prompt from stalling other replies.
CPU_TUNING = Tuning(gather_seconds=0.015, prompt_tokens_per_step=128, run_ahead=False)


class Batch(Protocol):
    def add(self, sequence: Sequence) -> None: ...

    def step(self) -> None:
        """Run one step: prefill some prompt tokens, and sample a token for each sequence that is past its prompt."""

    def remove(self, sequence: Sequence) -> None: ...

    def close(self) -> None:
        """Release the batch now. The garbage collector might do it on another thread, where MLX would raise."""


def make_batch(network: Any, tuning: Tuning) -> Batch:
    layers = make_prompt_cache(network)
    if not all(hasattr(layer, "merge") for layer in layers):
        return OneAtATime(network, tuning)
    return Continuous(network, tuning, rewindable=all(type(layer) is KVCache for layer in layers))


class Continuous:
    def __init__(self, network: Any, tuning: Tuning, *, rewindable: bool) -> None:
        self._generator: Any = BatchGenerator(
            network,
            max_tokens=sys.maxsize,  # the reply decides when it ends
            completion_batch_size=tuning.batch_size,
            prefill_batch_size=min(tuning.prompts_per_step, tuning.batch_size),
            prefill_step_size=tuning.prompt_tokens_per_step,
            stream=mx.default_stream(mx.default_device()),
        )
        self._caches: Any = LRUPromptCache(tuning.cache_entries, tuning.cache_bytes)
        self._rewindable = rewindable
        self._uids: dict[Sequence, int] = {}
        self._checkpoints: set[int] = set()

    def add(self, sequence: Sequence) -> None:
        cache, cached = self._nearest_cache(sequence.prompt)
        sequence.reply.cached_tokens = cached
        rest = sequence.prompt[cached:]
        # A sliding-window or recurrent cache cannot be rewound to where the next turn's prompt diverges from this one.
        # So it is also saved just before that point.
        split = 0 if self._rewindable else max(len(rest) - _GENERATION_PROMPT_TOKENS, 0)
        (uid,) = self._generator.insert_segments(
            [[rest[:split], rest[split:]]],
            caches=[cache],
            all_tokens=[sequence.prompt[:cached]],
            samplers=[sequence.draw],
            logits_processors=[[sequence.sampler.adjust]],
        )
        self._uids[sequence] = uid
        if split:
            self._checkpoints.add(uid)

    def step(self) -> None:
        prompts, _ = self._generator.next()
        for progress in prompts:
            if progress.end_of_segment and progress.uid in self._checkpoints:
                self._checkpoints.remove(progress.uid)
                self._save_cache(progress.uid)

    def remove(self, sequence: Sequence) -> None:
        uid = self._uids.pop(sequence)
        self._checkpoints.discard(uid)
        if not sequence.failed:
            self._save_cache(uid)
        self._generator.remove([uid])

    def close(self) -> None:
        self._generator.close()

    def _nearest_cache(self, prompt: list[int]) -> tuple[Any, int]:
        cache, rest = self._caches.fetch_nearest_cache(_CACHE_KEY, prompt)
        if not rest:  # the last token must be run again, for its logits
            prompt = prompt[:-1]
            cache, rest = self._caches.fetch_nearest_cache(_CACHE_KEY, prompt)
        cached = len(prompt) - len(rest)
        return (cache if cached else None), cached

    def _save_cache(self, uid: int) -> None:
        cache, tokens = self._generator.extract_cache([uid])[uid]
        if tokens:
            mx.eval([layer.state for layer in cache])  # if lazy, it would keep the whole batch's cache alive
            self._caches.insert_cache(_CACHE_KEY, list(tokens), cache)


class OneAtATime:
    """Runs sequences one after another, for the few architectures whose caches mlx-lm cannot batch."""

    def __init__(self, network: Any, tuning: Tuning) -> None:
        self._network = network
        self._tuning = tuning
        self._line: deque[tuple[Sequence, Iterator[object]]] = deque()

    def add(self, sequence: Sequence) -> None:
        steps = generate_step(
            mx.array(sequence.prompt),
            self._network,
            max_tokens=-1,
            sampler=sequence.draw,
            logits_processors=[sequence.sampler.adjust],
            prefill_step_size=self._tuning.prompt_tokens_per_step,
        )
        self._line.append((sequence, steps))

    def step(self) -> None:
        if self._line:
            next(self._line[0][1])

    def remove(self, sequence: Sequence) -> None:
        self._line = deque(entry for entry in self._line if entry[0] is not sequence)

    def close(self) -> None:
        self._line.clear()
