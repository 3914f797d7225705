"""Verifiers of a reply that runs to its end, and of a second turn after a tool call."""

import re
from dataclasses import replace

from ...validator.protocol import as_object, parse
from ..scenarios import Skip
from ..server import Answer
from ..trials import Trial, elicit, query_twins

_AN_ALTERNATIVE = re.compile(rb'"top_logprobs"\s*:\s*\[\s*(null\s*,\s*)?[\[{]\s*["{]')
_SECOND_TURN_LIMIT = 16


async def twins(trial: Trial) -> None:
    for answer in (await elicit(trial)).replies:
        _check_choices_are_counted(trial, answer)
        wanted = answer.prompt.logprobs
        if wanted and answer.choice.logprobs and not _AN_ALTERNATIVE.search(answer.capture.response.body):
            trial.flag("top-logprobs-ignored", answer, wanted=wanted)


async def second_turn(trial: Trial) -> None:
    first = (await elicit(trial)).body
    if not first.is_reply or not first.choice.calls:
        raise Skip("there is no body with a call to send back")
    prior = as_object(parse(first.capture.response.body))
    limit = first.prompt.limit if trial.server.room_to_think or first.choice.reasoning else _SECOND_TURN_LIMIT
    # After a tool result a small model may imitate the template, which is not the server's fault.
    trial.tolerated.add("template-marker-leaked")
    second = await query_twins(trial, replace(first.prompt, prior_reply=prior, tool_choice=None, limit=limit))
    if second.body.is_refusal:
        trial.flag("replay-refused", second.body, trouble=second.body.trouble)
    elif not second.replies:
        raise second.body.as_skip()


def _check_choices_are_counted(trial: Trial, answer: Answer) -> None:
    choices, spent, limit = answer.reply.choices, answer.usage.output, answer.prompt.limit
    if len(choices) > 1 and all(choice.finish == "length" for choice in choices) and spent == limit:
        trial.flag("usage-omits-choices", answer, choices=len(choices), limit=limit, spent=spent)
