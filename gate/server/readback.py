"""Has a puppet read its prompt back over the wire, and dictates replies that its weights do not hold.

An *order* is a word in the prompt that starts a readback or a dictation. puppet/grid.py explains both.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from ...puppet import GREETING, Axis, Order, Profile, has_start_at, span_for, start_of
from ..scenarios import PLAIN_TOOL, Prompt, Puppet, Skip, Verdict
from .answer import Answer

Ask = Callable[[str, int], Awaitable[Answer]]
"""A callback that sends a request with the given order word and token limit."""

ORDER = "zqorder"
"""The placeholder for the order word in an expected prompt."""
_ROOM_FOR_THE_START = 12
_LONGEST_ENDING = 1024


class Refused(Skip):
    """The request for a readback got no reply."""


class Unread(Skip):
    """The server has answered, but not with a readback."""


class Unheard(Unread):
    """The puppet replied with its greeting, which means that the order word did not reach it."""

    def __init__(self, answer: Answer) -> None:
        super().__init__("the puppet's orders do not reach it")
        self.answer = answer


@dataclass(frozen=True)
class Heard:
    """A prompt that was read back, without the order word, and an exchange that shows it."""

    text: str
    answer: Answer


@dataclass(frozen=True)
class Ending:
    """What a server writes after the last message."""

    text: str
    tokens: int


def sounds_like_a_puppet(answer: Answer) -> int:
    """Count the long words of a puppet's greeting in the reply. An ordinary model may use one by chance."""
    said = answer.choice.reasoning + answer.choice.text
    return sum(word in said for word in re.findall(r"\w{6,}", GREETING.parts[0].text))


async def read_prompt(profile: Profile, ask: Ask, expected: Sequence[str]) -> Heard:
    """Read back the prompt that the server built. Raises Skip.

    `expected` are the likely prompts, with ORDER in place of the order word. If one matches, half the requests suffice.
    """
    length = max(map(profile.count, expected))
    while span := span_for(length + _ROOM_FOR_THE_START):
        columns, answer = await _read(profile, ask, Order("columns", span))
        if (start := start_of(columns)) is None:
            length = max(answer.usage.input or 0, span * 3 // 2)
            continue
        order = profile.grid.text_of(Order("columns", span))
        for prompt in expected:
            if profile.grid.spells(columns[start:], prompt.replace(ORDER, order)):
                return Heard(prompt.replace(ORDER, ""), answer)
        rows, _ = await _read(profile, ask, Order("rows", span))
        if not has_start_at(rows, start):
            raise Unread("the server builds another prompt each time")
        return Heard(_text(profile, columns[start:], rows[start:]).replace(order, ""), answer)
    raise Unread("the prompt is too long to read back")


async def read_ending(profile: Profile, ask: Ask) -> Ending:
    """Read back what the server writes after the last message. Raises Skip.

    `ask` must put the order word at the end of that message.
    """
    grid, span = profile.grid, span_for(profile.count(profile.template.prompt_end()) + 4)
    while span and span <= _LONGEST_ENDING:
        order = Order("columns", span)
        (columns, _), (rows, _) = await _read(profile, ask, order), await _read(profile, ask, Order("rows", span))
        cell = (grid.place(grid.orders[order], "columns"), grid.place(grid.orders[order], "rows"))
        if cell in (cells := list(zip(columns, rows, strict=False))[::-1]):
            after = len(columns) - cells.index(cell)
            return Ending(_text(profile, columns[after:], rows[after:]), len(columns) - after)
        span = span_for(3 * span)
    raise Unread("the end of the last message is not in the prompt")


def ending_probe(prompt: Prompt) -> Prompt:
    """A minimal request whose prompt ends like this one's, without constraints that would block a readback."""
    has_result = prompt.prior_reply is not None
    return Prompt(
        question="Hi",
        prior_reply=prompt.prior_reply,
        tools=tuple(tool | {"strict": False} for tool in prompt.tools)
        if has_result
        else (PLAIN_TOOL,)[: len(prompt.tools)],
        tool_choice="none" if prompt.tool_choice == "none" else None,
        reasoning=prompt.reasoning,
        body=prompt.body,
    )


def dictated(puppet: Puppet, prompt: Prompt, ending: Ending) -> Prompt:
    """Add the dictation that makes the puppet say the cued script, or else its greeting. Raises Skip."""
    said = puppet.recital(prompt.script, ending.text)
    if said is None:
        raise Skip("the server's prompt leaves the model no room to reason", Verdict.UNSUPPORTED)
    if (words := puppet.profile.grid.dictate(said.with_end, ending.tokens)) is None:
        raise Skip(f"the script has {len(said.steps):,} tokens, which is too many to dictate", Verdict.UNSUPPORTED)
    # Messages needs room for a reasoning budget, and a limit that cuts the script must stay.
    limit = prompt.limit if prompt.reasoning else min(prompt.limit, prompt.with_room_for(said).limit)
    return replace(prompt, limit=limit, postscript=words, dictated=said, recital=said if prompt.recital else None)


async def _read(profile: Profile, ask: Ask, order: Order) -> tuple[list[int], Answer]:
    grid = profile.grid
    answer = await ask(grid.text_of(order), grid.limit_for(order))
    if not answer.is_reply:
        skip = answer.as_skip()
        raise Refused(skip.reason, skip.verdict, skip.exchange)
    axis: Axis = "rows" if order.kind == "rows" else "columns"
    if (places := grid.read(f"{answer.choice.reasoning} {answer.choice.text}", axis, order.span)) is None:
        if sounds_like_a_puppet(answer) > 1:
            raise Unheard(answer)
        raise Unread("the puppet's readback does not arrive whole")
    return places, answer


def _text(profile: Profile, columns: Sequence[int], rows: Sequence[int]) -> str:
    if (tokens := profile.grid.tokens_at(columns, rows)) is None:
        raise Unread("the server builds another prompt each time")
    return b"".join(tokens).decode(errors="replace")
