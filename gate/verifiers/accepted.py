"""Sends valid requests that servers often refuse. It checks only that there is a reply, not its content."""

from dataclasses import replace

from ...validator.requests import diagnose
from ..scenarios import GREETING, PLAIN_TOOL, Prompt, Skip, Verdict
from ..server import Answer
from ..trials import Trial


async def accepted(trial: Trial) -> None:
    """Flag a request that is refused even in its last fallback.

    The fallbacks leave out what the vendor itself accepts for only some of its models.
    """
    for prompt in trial.scenario.attempts:
        if not _is_turned_down(answer := await _send(trial, prompt)):
            if not answer.is_reply:
                raise answer.as_skip()
            return
        if prompt is trial.scenario.attempts[-1]:
            await _blame(trial, answer)
        else:
            trial.gap = trial.gap or Skip(f"refused with {answer.trouble}", Verdict.UNSUPPORTED, answer.capture.name)


async def _send(trial: Trial, prompt: Prompt) -> Answer:
    stream = not trial.session.would_stall(prompt, stream=True)
    answer = await trial.probe(prompt, stream=stream)
    if answer.is_failure:  # It may be transient.
        answer = await trial.probe(prompt, stream=stream, fresh=True)
    if not answer.status and not answer.timed_out:
        await trial.expect_alive(answer)
    return answer


async def _blame(trial: Trial, answer: Answer) -> None:
    prompt, stream, trial.gap = answer.prompt, answer.stream, None
    # Send a control request: a server that takes no tools, or is down, has not refused this request in particular.
    plain = replace(GREETING, limit=prompt.limit, tools=(PLAIN_TOOL,) if prompt.tools else ())
    control = await trial.probe(plain, stream=stream, fresh=answer.is_failure)
    if control.status != 200 or control.is_failure:
        raise control.as_skip()
    message, request = answer.reply.error or "", answer.capture.request.body
    diagnosis = diagnose(answer.status, message, request, answer.spec)
    trial.flag("agent-request-refused", answer, diagnosis=diagnosis.message, part=diagnosis.rule)


def _is_turned_down(answer: Answer) -> bool:
    return answer.status != 429 and not answer.timed_out and (answer.is_refusal or answer.is_failure)
