"""Valid requests that servers often refuse. Other scenarios judge replies; this judges only that there is one."""

from dataclasses import replace

from ...validator.protocol import Json
from ...validator.requests import diagnose
from ..scenarios import GREETING
from ..server import Answer
from ..trials import Trial

_PLAIN_TOOL: Json = {"name": "get_time", "parameters": {"type": "object", "properties": {}}}


async def accepted(trial: Trial) -> None:
    prompt = trial.scenario.prompt
    stream = not trial.session.would_stall(prompt, stream=True)
    answer = await trial.probe(prompt, stream=stream)
    if answer.is_failure:  # It may have been an accident.
        answer = await trial.probe(prompt, stream=stream, fresh=True)
    if not answer.status and not answer.timed_out:
        await trial.expect_alive(answer)
    if not _is_turned_down(answer):
        if not answer.is_reply:
            raise answer.as_skip()
        return
    # A server that takes no tools at all, or is down, has not refused this habit.
    plain = replace(GREETING, limit=prompt.limit, tools=(_PLAIN_TOOL,) if prompt.tools else ())
    control = await trial.probe(plain, stream=stream, fresh=answer.is_failure)
    if control.status != 200 or control.is_failure:
        raise control.as_skip()
    message, request = answer.reply.error or "", answer.capture.request.body
    diagnosis = diagnose(answer.status, message, request, answer.spec)
    trial.flag("agent-request-refused", answer, diagnosis=diagnosis.message, part=diagnosis.rule)


def _is_turned_down(answer: Answer) -> bool:
    return answer.status != 429 and not answer.timed_out and (answer.is_refusal or answer.is_failure)
