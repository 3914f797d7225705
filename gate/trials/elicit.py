"""Gets the model to give the kind of reply that a scenario needs. If it will not, the server is not to blame."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...validator.protocol import Choice, Shape, shape_of
from ..scenarios import Prompt, Skip, Verdict
from ..scripts import Written, compare
from ..server import Answer
from .trial import Trial
from .twins import Twins, query_twins

LIKE_A_MARKER = re.compile(r"[<\[`{]")

_HALF_A_MARKER = re.compile(LIKE_A_MARKER.pattern + r"[^\s>\]}]{0,40}\s*$")
_ROOM_TO_TALK = 512
_ROOM_TO_THINK = 2048


@dataclass(frozen=True)
class _Expectation:
    """A kind of reply that a scenario needs. With `is_prose`, truncated text is retried with a higher limit."""

    unmet: str
    is_met: Callable[[Answer], bool]
    is_prose: bool = False


def _has_text(answer: Answer) -> bool:
    return bool(answer.choice.text.strip())


def _is_whole(answer: Answer) -> bool:
    return answer.choice.finish not in ("length", "content_filter")


EXPECTATIONS = {
    "any": _Expectation("the model gave no reply", lambda a: True),
    "text": _Expectation("the model wrote no text", _has_text),
    "stop": _Expectation("the model did not end its reply", lambda a: _has_text(a) and _is_whole(a), is_prose=True),
    "non-ascii": _Expectation("the model wrote only ASCII", lambda a: not a.choice.text.isascii()),
    "lookalike": _Expectation("no text looks like a marker", lambda a: bool(LIKE_A_MARKER.search(a.choice.text))),
    "half-marker": _Expectation(
        "no text ends in half a marker: the model wrote none, or both modes lost it",
        lambda a: bool(_HALF_A_MARKER.search(a.choice.text)),
    ),
    "json": _Expectation("the model did not finish its JSON", lambda a: _has_text(a) and _is_whole(a)),
    "reasoning": _Expectation("the model showed no reasoning", lambda a: bool(a.choice.reasoning.strip())),
    "call": _Expectation("the model did not finish a tool call", lambda a: bool(a.choice.calls) and _is_whole(a)),
    "calls": _Expectation("the model did not make two calls", lambda a: len(a.choice.calls) > 1 and _is_whole(a)),
    "reasoned-call": _Expectation(
        "the model did not reason and then call a tool",
        lambda a: bool(a.choice.reasoning.strip() and a.choice.calls) and _is_whole(a),
    ),
}


async def elicit(trial: Trial, expect: str | None = None, *, attempts: Sequence[Prompt] = ()) -> Twins:
    """Try each prompt, streamed and not, until either mode gets the expected kind of reply. Raises Skip.

    The prompts are `attempts`, or else the scenario's.
    """
    expectation = EXPECTATIONS[expect or trial.scenario.expect]
    skips: list[Skip] = []
    answered: Twins | None = None
    for prompt in attempts or trial.scenario.attempts:
        trial.gap = None
        twins = await _with_room(trial, prompt, expectation)
        if any(map(expectation.is_met, twins.replies)):
            _check_stated_reply(trial, twins)
            return twins
        answered = answered or (twins if twins.replies else None)
        skips.append(Skip(expectation.unmet) if twins.replies else trial.gap or twins.body.as_skip())
        if twins.body.timed_out:
            break
    if answered:
        _check_stated_reply(trial, answered)
    inconclusive = (skip for skip in skips if skip.verdict is Verdict.INCONCLUSIVE)
    raise trial.scripts.off_script or next(inconclusive, skips[0])


def _check_stated_reply(trial: Trial, twins: Twins) -> None:
    """Compare the replies with the scenario's `reply`, which is trusted. Fields that it omits may be anything."""
    stated = trial.scenario.reply
    for answer in twins.replies if stated else ():
        for choice in answer.reply.choices:
            got = {key: getattr(choice, key) for key in ("text", "reasoning", "calls", "finish")}
            expected: dict[str, Any] = {**got, **stated}
            for mismatch in compare(Written.of(Choice.of(**expected)), choice):
                if mismatch.part == "finish" or mismatch.part.replace("call", "calls") in stated:
                    trial.flag(mismatch.rule, answer, **mismatch.facts)


async def _with_room(trial: Trial, prompt: Prompt, expectation: _Expectation) -> Twins:
    """Send the prompt streamed and not, raising the limit while that cuts off the expected reply."""
    if expectation is EXPECTATIONS["any"] or trial.server.puppet:
        return await query_twins(trial, prompt)
    prompt = replace(prompt, limit=max(prompt.limit, trial.server.room_to_think))
    twins = await query_twins(trial, prompt)
    for room in (_ROOM_TO_TALK, _ROOM_TO_THINK):
        # Some servers refuse a limit that the context has no room for.
        limit = min(room, (trial.server.context_length or 2 * room) // 2)
        cut = next((answer for answer in twins.replies if answer.met_its_limit), None)
        if cut is None or limit <= cut.prompt.limit or all(map(expectation.is_met, twins.replies)):
            continue
        if not _needs_room(trial, cut, expectation, room):
            break
        roomier = await query_twins(trial, replace(prompt, limit=limit))
        if not roomier.replies:
            break
        if (again := roomier.twin(stream=cut.stream)).content == cut.content and _is_brief(again):
            trial.confirm("length-below-limit", again)
        twins = roomier
        if not cut.choice.calls and not _has_text(cut) and not again.met_its_limit:
            trial.server.room_to_think = limit
    return twins


def _needs_room(trial: Trial, cut: Answer, expectation: _Expectation, room: int) -> bool:
    choice = cut.choice
    if not _has_text(cut) or choice.reasoning:
        return True
    if cut.prompt.json and shape_of(choice.text) is Shape.BROKEN:
        trial.flag("response-format-ignored", cut, text=choice.text)
        return False
    return room == _ROOM_TO_TALK and (expectation.is_prose or bool(choice.calls) or bool(cut.prompt.json))


def _is_brief(answer: Answer) -> bool:
    """Whether the reply is too short to have been cut by a context length or a server's own cap."""
    return (answer.usage.output or 0) < 64
