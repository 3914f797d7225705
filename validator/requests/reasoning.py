"""Puts back the reasoning and signatures that came with a reply's calls, where a client has dropped them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..dialects import Spec
from ..protocol import Part, Turn

Recall = Callable[[], Sequence[Sequence[Part]]]
"""Returns a list for each call in the conversation: the reasoning before it, then a part with the call's signature."""


def with_reasoning(turns: list[Turn], spec: Spec, recall: Recall) -> list[Turn]:
    """Restore the dropped reasoning in `turns`. Reasoning that the client kept with its signature is never replaced."""
    restored, known = list[Turn](), iter(recall())
    start = 0  # Where the model's turn begins, which in Responses is several items.
    for turn in turns:
        restored.append(turn)
        calls = turn.of_kind("call")
        kept = [next(known, ()) for _ in calls]
        if calls and turn.role == "assistant":
            start = len(restored) - 1 if turn.is_message else start
            restored[start:] = _restored(restored[start:], kept, spec)
        if calls or turn.role != "assistant":
            start = len(restored)
    return restored


def _restored(run: list[Turn], kept: list[Sequence[Part]], spec: Spec) -> list[Turn]:
    """Restore one assistant turn. `run` ends with the entry that has the calls, and `kept` has a list for each."""
    own = [part for turn in run for part in turn.of_kind("reasoning")]
    thought = [part for parts in kept for part in parts[:-1]]
    if not (any(kept) or spec.signature_key or any(part.signature for part in run[-1].of_kind("call"))):
        # Chat servers that demand reasoning mostly check only that its key is there.
        thought = [replace(part, source=None) for part in own] or [Part("reasoning")]
    elif any(any((part.signature or {}).values()) for part in own):
        thought = []
    signatures = iter([parts[-1].signature if parts else None for parts in kept])

    def restore(part: Part) -> Part:
        signature = next(signatures) if part.kind == "call" else None
        return replace(part, signature=signature | (part.signature or {})) if signature else part

    run = [
        replace(one, parts=[restore(p) for p in one.parts if not (thought and p.kind == "reasoning")]) for one in run
    ]
    first, *rest = (turn for turn in run if turn.parts or turn.is_message)
    return [replace(first, parts=[*(replace(part, place=()) for part in thought), *first.parts]), *rest]
