"""Sends invalid requests, and checks that they get an error. The validator checks the error's shape."""

from ..trials import Trial


async def refusal(trial: Trial) -> None:
    prompt = trial.scenario.prompt
    for stream in (False, True) if prompt.raw is None else (False,):
        answer = await trial.query(prompt, stream=stream, valid=False)
        if answer.is_refusal:
            continue
        if answer.status >= 500:
            trial.flag("bad-request-as-server-error", answer, trouble=answer.trouble)
        elif answer.timed_out or not answer.status:
            trial.gap = trial.gap or answer.as_skip()
        elif not answer.is_failure:
            trial.flag(trial.scenario.rule or "bad-request-accepted", answer, status=answer.status)
