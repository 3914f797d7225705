"""Helpers for the dialects' reply writers."""

from dataclasses import dataclass
from itertools import chain, zip_longest

from ..protocol import Choice, Json, ParsedRequest, Part, Usage


@dataclass(frozen=True)
class Draft:
    """A reply to be written, as OpenAI or Anthropic would answer `request`."""

    request: ParsedRequest
    choice: Choice
    usage: Usage
    serial: int
    """Makes its ids differ from those of other replies."""
    created: int
    model: str
    is_interleaved: bool = False
    """Whether a stream interleaves the pieces of its calls."""

    def in_order(self, runs: list[list[Json]]) -> list[Json]:
        """Merge each part's events into one list, interleaving the calls if `is_interleaved`."""
        pairs = zip(self.choice.parts, runs, strict=True)
        calls = [run for part, run in pairs if self.is_interleaved and part.kind == "call"]
        others = (run for run in runs if not any(run is call for call in calls))
        return [*chain(*others), *filter(None, chain(*zip_longest(*calls)))]


def pieces_of(part: Part) -> list[str]:
    return [piece.decode() for piece in part.pieces] or [part.text] * bool(part.text)
