"""Compares the reply that arrived with what the model wrote. It knows nothing of servers, dialects or tokens.

A correct parser has some freedom, and none of it is a mismatch. It may trim white space at the edges of reasoning
and text, and write a call's JSON anew. Where a limit cut the reply, it may withhold the calls that the reply ends
in, hand them over as far as they got, or hand them over as text; so too with half a marker, or half a character.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ...validator.protocol import Choice, Json, Part, Shape, as_object, parse, shape_of
from .written import Written

_CONTEXT = 40
_WORD = re.compile(r"\w+")
_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt]')
_HALF_AN_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{0,3})?$")


@dataclass(frozen=True)
class Mismatch:
    """A difference between a reply and the model's output. `part` is where: text, call, finish, usage and so on."""

    rule: str
    part: str
    expected: str | int
    got: str | int

    @property
    def facts(self) -> Json:
        """The values for a finding's message. A long common prefix is left out, so that the difference shows."""
        expected, got = self.expected, self.got
        if isinstance(expected, str) and isinstance(got, str):
            pairs = enumerate(zip(expected, got, strict=False))
            shared = next((at for at, (one, other) in pairs if one != other), min(len(expected), len(got)))
            if shared > 2 * _CONTEXT:
                expected, got = (f"…{text[shared - _CONTEXT :]}" for text in (expected, got))
        return {"part": self.part, "expected": expected, "got": got}


def compare(written: Written, got: Choice) -> list[Mismatch]:
    """Compare a reply with the model's output, part by part, so that one fault hides no other."""
    spare = _spare_markup(written, delivered=len(got.calls))
    return [
        *_in_prose(written, "reasoning", got.reasoning, spare),
        *_in_prose(written, "text", got.text + got.refusal, spare),
        *_in_calls(written, got.calls),
        *_in_finish(written, got.finish),
    ]


def compare_key_order(written: Written, got: Choice) -> Iterator[Mismatch]:
    """Find calls whose argument keys were reordered.

    The order in the raw output is accepted too, since a template may write a script's keys in its own order.
    """
    for index, calls in enumerate(zip(written.calls, got.calls, strict=False)):
        wanted, keys = (list(as_object(parse(call.arguments))) for call in calls)
        is_as_written = is_subsequence(_WORD.findall(" ".join(keys)), _WORD.findall(_raw(written, index)))
        if keys != wanted and sorted(keys) == sorted(wanted) and not is_as_written:
            yield Mismatch("arguments-reordered", "call", ", ".join(wanted), ", ".join(keys))


def format_calls(calls: Sequence[Part]) -> str:
    return " ".join(f"{call.name}({call.arguments})" for call in calls)


def unescaped(json_text: str) -> str:
    return _ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"'), json_text)


def is_subsequence(short: Sequence[str], long: Sequence[str]) -> bool:
    rest = iter(long)
    return all(item in rest for item in short)


def _spare_markup(written: Written, delivered: int) -> str:
    """The trailing markup that a parser may pass on as text, because the token limit left it unparsed."""
    spans = written.unsettled
    parsed = [at for at, span in enumerate(spans) if span.call is not None and span.call < delivered]
    spans = spans[parsed[-1] + 1 :] if parsed else spans
    is_open = written.ends_inside_markup or any(span.call is not None for span in spans)
    return "".join(span.text for span in spans) if is_open else ""


def _in_prose(written: Written, part: Literal["reasoning", "text"], got: str, spare: str) -> Iterator[Mismatch]:
    passages = written.passages(part)
    arrived = (got.rstrip().rstrip("\ufffd") if written.is_cut else got).strip()
    found = re.match(r"\s*".join(re.escape(passage.strip()) for passage in passages), arrived)
    # Markers that are special tokens are not decoded, so any of the spare markup may be missing.
    if found and is_subsequence(squeezed(arrived[found.end() :]), spare):
        return
    expected = "".join(passages).strip()
    yield Mismatch(_rule(expected, arrived), part, expected, got)


def _rule(expected: str, got: str) -> str:
    if squeezed(expected) != squeezed(got):
        expected, got = squeezed(expected), squeezed(got)
    if is_subsequence(got, expected):
        return "output-lost"
    return "output-added" if is_subsequence(expected, got) else "output-changed"


def squeezed(text: str) -> str:
    return "".join(text.split())


def _in_calls(written: Written, got: Sequence[Part]) -> Iterator[Mismatch]:
    expected = written.calls
    unsettled = {span.call for span in written.unsettled if span.call is not None}

    def fits(index: int, call: Part) -> bool:
        may_be_cut = index in unsettled and index == len(expected) - 1
        return expected[index].meaning == call.meaning or (may_be_cut and _is_start_of(written, index, call))

    # Pair the calls in order, so that one which is missing does not make all those after it look changed.
    missing: list[int] = []
    extra: list[Part] = []
    start = 0
    for call in got:
        index = next((index for index in range(start, len(expected)) if fits(index, call)), None)
        if index is None:
            extra.append(call)
        else:
            missing += range(start, index)
            start = index + 1
    withheld = [index for index in range(start, len(expected)) if index in unsettled]
    missing += [index for index in range(start, len(expected)) if index not in unsettled]
    broken = {
        "output-lost": len(missing) > len(extra),
        "output-added": len(extra) > len(missing) + len(withheld),
        "output-changed": extra and (missing or withheld),
    }
    for rule in filter(broken.get, broken):
        yield Mismatch(rule, "call", format_calls(expected), format_calls(got))


def _raw(written: Written, index: int) -> str:
    return "".join(span.text for span in written.spans if span.call == index)


def _is_start_of(written: Written, index: int, got: Part) -> bool:
    """Whether `got` is a truncated form of the call at `index`.

    Parsers quote, escape and close unfinished arguments in many ways, so only letters and digits are compared.
    """
    whole = written.calls[index]
    arrived = _letters(got.arguments)
    is_known = _letters(whole.arguments).startswith(arrived) or is_subsequence(arrived, _letters(_raw(written, index)))
    return whole.name.startswith(got.name.strip()) and is_known


def _letters(arguments: str) -> str:
    if shape_of(arguments) is not Shape.COMPLETE:
        arguments = _HALF_AN_ESCAPE.sub("", arguments)
    return "".join(filter(str.isalnum, unescaped(arguments)))


def _in_finish(written: Written, finish: str | None) -> Iterator[Mismatch]:
    """Check the finish reason against truncation. Other rules cover a missing one, and `stop` versus `tool_calls`."""
    if written.is_cut and finish in ("stop", "tool_calls", "content_filter"):
        yield Mismatch("length-overwritten", "finish", "length", finish)
    elif not written.is_cut and finish in ("length", "content_filter"):
        yield Mismatch("output-changed", "finish", "tool_calls" if written.calls else "stop", finish)
