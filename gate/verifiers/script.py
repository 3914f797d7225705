"""A puppet's script: the whole reply, then the reply cut at every token. The trial compares each with the script."""

from dataclasses import replace

from ...puppet import Recital
from ...validator.protocol import as_object, parse
from ..scenarios import PriorReply, Prompt, Skip, Verdict
from ..server import Answer
from ..trials import Trial, elicit

_GUESSES = {"template-marker-leaked", "finish-at-limit", "replacement-character"}
"""Rules that can only suspect what the script settles."""


async def script(trial: Trial) -> None:
    trial.tolerated |= _GUESSES
    attempts = [await _with_own_call(trial, prompt) for prompt in trial.scenario.attempts]
    whole = await elicit(trial, attempts=attempts)
    prompt, recital = whole.prompt, whole.prompt.recital
    assert recital is not None
    length = len(recital.steps)
    if recital.cue in trial.scripts.off_script:
        spent = trial.scripts.off_script[recital.cue]
        count = f": it writes {spent} tokens, and the script has {length}" if spent else ""
        raise Skip(f"the server does not let the model keep to the script{count}", Verdict.UNSUPPORTED)
    cuts = [
        await _cut(trial, _first_alike(trial, prompt, recital, limit), stream=answer.stream)
        for limit in range(1, length + 1)
        for answer in whole.replies
    ]
    # A server may have a least limit, as OpenAI's Responses has.
    if failed := next((cut for cut in cuts if not cut.is_reply and not cut.is_refusal), None):
        trial.gap = trial.gap or failed.as_skip()
    elif cuts and not any(cut.is_reply for cut in cuts):
        raise cuts[-1].as_skip()


def _first_alike(trial: Trial, prompt: Prompt, recital: Recital, limit: int) -> Prompt:
    """Many scripts begin alike. Up to where they part, a parser sees the same, so one cached answer does for all."""
    cut = replace(prompt, limit=limit)
    if prompt.examples or prompt.prior_reply or prompt.is_constrained or not recital.has_known_cuts:
        return cut
    tools = prompt.tools if _names_a_tool(recital, limit) else ()
    following = [step.kind for step in recital.steps[limit : limit + 2]]
    return trial.session.cuts.setdefault(repr([sorted(prompt.features), tools, recital.steps[:limit], following]), cut)


def _names_a_tool(recital: Recital, limit: int) -> bool:
    """From there on, the tool's schema may matter to the parser."""
    return any(call.name.encode() in b"".join(recital.tokens[:limit]) for call in recital.reply.calls)


async def _cut(trial: Trial, prompt: Prompt, *, stream: bool) -> Answer:
    """Messages may refuse a limit that is below the budget for reasoning."""
    answer = await trial.query(prompt, stream=stream)
    if answer.is_refusal and prompt.reasoning:
        return await trial.query(replace(prompt, reasoning=False), stream=stream)
    return answer


async def _with_own_call(trial: Trial, prompt: Prompt) -> Prompt:
    """For a second turn, end the history in the server's own call and its result, as an agent does."""
    if not (prompt.examples and prompt.examples[0].calls):
        return prompt
    first = await trial.probe(replace(prompt, question=prompt.examples[0].question, examples=()), stream=False)
    if not (first.is_reply and first.choice.calls):
        return prompt
    prior = PriorReply(as_object(parse(first.capture.response.body)), first.choice.calls)
    return replace(prompt, examples=(), prior_reply=prior)
