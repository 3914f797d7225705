"""The Compare tab of a test's exchange: pairs whose differing rows name their findings by signature."""

from collections.abc import Iterator, Sequence

from ..validator import Capture, Finding
from ..validator.protocol import Json
from .blocks import Block
from .pairs import Row, pair_conversations, pair_prompts, pair_replies
from .reply import sent_reply
from .tested import Annotation, Counterpart, Tested
from .views import conversation_of

_ABOUT_THE_REQUEST = "request-changed"
_KINDS = {
    "failure-changed": ("error",),
    "failure-hidden": ("error", "finish"),
    "length-overwritten": ("finish",),
    "twin-usage-differs": ("usage",),
    "calls": ("call",),
    "tools": ("tool",),
    "refusal": ("refusal", "text"),
    "system": ("text",),
    "message": ("text",),
}
"""The kinds of block that a finding is about, by its rule or its part. Any other part is the name of a kind."""


def comparisons_of(capture: Capture, findings: Sequence[Finding], tested: Tested) -> list[Json]:
    """Each has a `kind` and a `pair`. A pair of two exchanges also says which side is this one, and names the other."""
    found = list(zip(findings, tested.annotations, strict=True))
    shared = [(finding.rule, note) for finding, note in found if note.is_shared]
    other = tested.counterpart
    return [*_prompts(tested.annotations), *(_exchanges(capture, other, shared) if other else ())]


def _prompts(notes: Sequence[Annotation]) -> Iterator[Json]:
    for prompts in dict.fromkeys(note.prompts for note in notes if note.prompts):
        pair = pair_prompts(*prompts, ("The expected prompt", "The model heard"))
        for note in (note for note in notes if note.prompts == prompts):
            rows = [row for row in pair.differing if _holds_any(row, note.clues)]
            pair = pair.attributed(note.signature, rows or pair.differing)
        yield {"kind": "heard", "pair": pair.to_json()}


def _exchanges(capture: Capture, other: Counterpart, shared: list[tuple[str, Annotation]]) -> Iterator[Json]:
    left, right = (other.capture, capture) if other.is_left else (capture, other.capture)
    pairs = {"replies": (pair_replies(sent_reply(left), sent_reply(right), other.labels), int(other.is_left))}
    if other.is_gateway and (sent := conversation_of(right)) and (got := conversation_of(left)):
        requests = pair_conversations(sent, got, ("The client sent", "The upstream got"))
        pairs["requests"] = requests, int(not other.is_left)
    for kind, (pair, own) in pairs.items():
        for rule, note in shared:
            if (rule == _ABOUT_THE_REQUEST) == (kind == "requests"):
                rows = [row for row in pair.differing if any(_is_about(rule, note.part, b) for b in row.blocks)]
                pair = pair.attributed(note.signature, rows)
        yield {"kind": kind, "pair": pair.to_json(), "own": own, "other": other.capture.name}


def _holds_any(row: Row, words: Sequence[str]) -> bool:
    return any(word.lower() in block.text.lower() for block in row.blocks for word in words)


def _is_about(rule: str, part: str | None, block: Block) -> bool:
    if block.kind == "setting":
        return block.name == part or (part == "limit" and block.name.startswith("max_"))
    if part in ("system", "message") and (block.role in ("system", "developer")) != (part == "system"):
        return False
    return block.kind in (_KINDS.get(rule) or _KINDS.get(part or "") or (part,))
