"""Requests a script's complete reply, then truncated ones. The trial compares each with the script."""

import json
from collections.abc import Sequence
from dataclasses import replace

from ...puppet import Recital
from ...validator.dialects import MAIN
from ...validator.protocol import Shape, as_object, is_object, parse, shape_of
from ..scenarios import Prompt
from ..scripts import close_cuts
from ..server import Answer
from ..trials import Trial, Twins, elicit, note_differences

_GUESSES = {
    "template-marker-leaked", "finish-at-limit", "replacement-character", "reasoning-in-text", "tool-call-in-text",
    "tool-call-shown",
    "reply-empty", "tokens-not-delivered",
}  # fmt: skip
"""Heuristic rules, which are ignored here because the comparison with the script is exact."""
_OF_ANOTHER_READING = {
    "twins-differ", "tool-arguments-invalid", "tool-arguments-off-schema", "tool-undeclared", "tool-name-polluted",
}  # fmt: skip
"""Rules to ignore for malformed output.

A server may pass a model's mistake on, and a stream, which cannot look ahead, may parse it differently from a
non-streamed reply.
"""


async def script(trial: Trial) -> None:
    trial.tolerated |= _GUESSES | (_OF_ANOTHER_READING if trial.scenario.prompt.is_loose else set())
    attempts = [await _with_own_call(trial, _with_less_room(trial, prompt)) for prompt in trial.scenario.attempts]
    whole = await elicit(trial, attempts=attempts)
    prompt, recital = whole.prompt, whole.prompt.recital
    assert recital is not None
    if trial.scripts.off_script:
        for answer in whole.replies if prompt.json else ():
            if _cannot_become_json(answer.choice.text):
                trial.flag("response-format-ignored", answer, text=answer.choice.text)
        if prompt.json and not trial.scripts.has_other_output:
            return  # A grammar has put the JSON in a code fence or the like, so only where the cuts fall is unknown.
        raise trial.scripts.off_script
    cuts = [
        await _cut(trial, trial.cut(prompt, limit), stream=answer.stream)
        for limit in _limits(trial, recital)
        for answer in whole.replies
    ]
    for stream, body in zip(cuts[::2], cuts[1::2], strict=True) if len(whole.replies) == 2 else ():
        note_differences(trial, Twins(stream, body))
    # A server may have a minimum limit, as OpenAI's Responses has. The trial flags refusals that the output causes.
    if failed := next((cut for cut in cuts if not cut.is_reply and not cut.is_refusal), None):
        trial.gap = trial.gap or failed.as_skip()
    elif cuts and not any(cut.is_reply for cut in cuts):
        raise cuts[-1].as_skip()


def _with_less_room(trial: Trial, prompt: Prompt) -> Prompt:
    """Lower the limit to just above the script's length, unless a reasoning budget needs it all."""
    if prompt.recital is None or (prompt.reasoning and trial.session.spec is not MAIN):
        return prompt
    return prompt.with_room_for(prompt.recital)


def _cannot_become_json(text: str) -> bool:
    """Whether the text opens a JSON object but cannot be completed. No JSON grammar would allow that."""
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        is_broken = shape_of(text) is Shape.BROKEN or error.msg.startswith("Invalid control character")
        return is_broken and text.lstrip().startswith("{")
    return False


def _limits(trial: Trial, recital: Recital) -> Sequence[int]:
    """The limits at which to cut a script. Chat gets the most, as other dialects mostly convert its parser's output."""
    if "boundaries" not in trial.scenario.cuts:
        return range(1, len(recital.steps) + 1) if trial.scenario.cuts else ()
    return close_cuts(recital) if trial.session.spec is MAIN else trial.distinct_cuts(recital)


async def _cut(trial: Trial, prompt: Prompt, *, stream: bool) -> Answer:
    """Send a truncated request. Retry without reasoning if it is refused, as Messages may for a low limit."""
    answer = await trial.query(prompt, stream=stream)
    if answer.is_refusal and prompt.reasoning:
        return await trial.query(replace(prompt, reasoning=False), stream=stream)
    return answer


async def _with_own_call(trial: Trial, prompt: Prompt) -> Prompt:
    """For a second turn, end the history in the server's own call and its result, as an agent does."""
    if not (prompt.examples and prompt.examples[0].calls):
        return prompt
    first = await trial.probe(replace(prompt, question=prompt.examples[0].question, examples=()), stream=False)
    # A grammar may have led the puppet astray, into a call that no agent would send back.
    if not (
        first.is_reply and first.choice.calls and all(is_object(parse(one.arguments)) for one in first.choice.calls)
    ):
        return prompt
    return replace(prompt, examples=(), prior_reply=as_object(parse(first.capture.response.body)))
