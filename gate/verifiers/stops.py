"""Stop strings, picked from what the model writes without one."""

import re
from dataclasses import replace

from ..scenarios import Skip
from ..server import Answer
from ..trials import Trial, Twins, elicit, is_proven, query_twins, settled_text

_NEVER = "~never~"


async def word(trial: Trial) -> None:
    await _stop_at(trial, r"(?<=\S)(?=( \w{2,}))")


async def across_tokens(trial: Trial) -> None:
    await _stop_at(trial, r"(?<=\w)(?=(\w\w?\W+\w\w?))", others=(_NEVER,))


async def near_miss(trial: Trial) -> None:
    """Check that text held back as the possible start of a stop string is still sent when the reply ends."""
    whole = await elicit(trial, "text")
    half = max(1, (whole.replies[0].usage.output or 0) // 2)
    for plain in (whole, await query_twins(trial, replace(whole.prompt, limit=half))):
        text = plain.replies[-1].choice.text.rstrip() if plain.replies else ""
        if text:
            stops = (text[-3:] + _NEVER, text[len(text) // 2 :][:3] + _NEVER)
            for answer, control in _with_controls(plain, await _query_with(trial, plain, stops)):
                await _expect_text(trial, answer, control, control.choice.text, "near-miss")


async def _stop_at(trial: Trial, pattern: str, others: tuple[str, ...] = ()) -> None:
    plain = await elicit(trial, "text")
    reference = plain.replies[-1].choice
    # It must not come earlier in the text, nor in the reasoning, where some servers look for it too.
    stops = [
        found[1]
        for found in re.finditer(pattern, reference.text)
        if reference.text.find(found[1]) == found.start() and found[1] not in reference.reasoning
    ]
    if not stops:
        raise Skip("the model's text has no place for such a stop string")
    stop = stops[len(stops) // 3]
    for answer, control in _with_controls(plain, await _query_with(trial, plain, (*others, stop))):
        before, found, _ = control.choice.text.partition(stop)
        if not found:
            continue
        if not answer.choice.text and (trial.server.room_to_think or control.choice.reasoning):
            raise Skip("the stop string may have ended the model's reasoning")
        if stop not in answer.choice.text:  # The validator reports a leak.
            await _expect_text(trial, answer, control, before, "default")
        text = settled_text(answer.choice.text)
        if text in (settled_text(before), settled_text(before + stop)) and text != settled_text(control.choice.text):
            await _expect_finish(trial, answer, control)


async def _expect_finish(trial: Trial, answer: Answer, control: Answer) -> None:
    """Check the finish reason after a stop string: never truncation, and on Messages its own reason."""
    spec = trial.session.spec
    expected = spec.stop_string_word
    said = b"".join(re.findall(spec.finish_pattern, answer.capture.response.body)[-1:]).decode()
    if (answer.is_cut or expected != said == spec.word_for("stop")) and await is_proven(
        trial, "stop finish", control, answer
    ):
        facts = {"stop": answer.prompt.stop[-1], "said": said, "expected": expected, "part": "finish"}
        trial.flag("stop-string-mishandled", answer, "finish", **facts)


async def _query_with(trial: Trial, plain: Twins, stops: tuple[str, ...]) -> Twins:
    twins = await query_twins(trial, replace(plain.prompt, stop=stops))
    if not twins.replies:
        raise twins.body.as_skip()
    return twins


def _with_controls(plain: Twins, stopped: Twins) -> list[tuple[Answer, Answer]]:
    pairs = [(answer, plain.twin(stream=answer.stream)) for answer in stopped.replies]
    return [(answer, control) for answer, control in pairs if control.is_reply]


async def _expect_text(trial: Trial, answer: Answer, control: Answer, expected: str, case: str) -> None:
    text, stops = answer.choice.text, answer.prompt.stop
    if settled_text(text) != settled_text(expected) and await is_proven(trial, f"stop {case}", control, answer):
        stop = stops if case == "near-miss" else stops[-1]
        trial.flag("stop-string-mishandled", answer, case, stop=stop, text=text, expected=expected, part="text")
