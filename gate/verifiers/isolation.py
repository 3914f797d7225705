"""Whether requests affect each other: side by side, one after another, or by being abandoned."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ...validator.protocol import Json
from ..scenarios import GREETING, Prompt, Skip, Verdict
from ..scripts import format_calls, is_subsequence
from ..server import BUSY, Answer
from ..trials import Trial, elicit, persists, repeat

_SENTENCES = (
    "Seven hungry walruses swam north before winter.",
    "Green cactus flowers open slowly during summer.",
    "Every violin needs four tight strings inside.",
)
"""They share no word, so any text that leaks from one stream into another shows."""
_ROUNDS = 3
_SEARCHED = 16
_SIGNS_OF_DAMAGE = ("template-marker-leaked", "tool-arguments-invalid", "tool-undeclared")
_BUSY_WORDS = re.compile(r"busy|overload|capacity|too many|rate.limit|concurren|queue", re.I)
_ID = re.compile(rb'"id"\s*:\s*"([^"]+)"')


async def concurrent(trial: Trial) -> None:
    """Check that concurrent streams do not mix.

    Batching may change a reply, so a mere difference from the same request sent alone proves nothing.
    """
    base = (await elicit(trial)).prompt
    prompts = [base] * 2 if base.tools else [replace(base, question=f"Repeat: {text}") for text in _SENTENCES]
    if base.recital and not base.tools:
        prompts = [*trial.scenario.attempts, base]
    alone = [await trial.query(prompt, stream=True) for prompt in prompts]
    if failed := next((answer for answer in alone if not answer.is_reply), None):
        raise failed.as_skip()
    signs: list[tuple[Answer, str, Json]] = []
    for _ in range(_ROUNDS):
        if not (signs := list(_signs_of_mixing(alone, await _together(trial, alone)))):
            return
    for answer in alone:
        if not await persists(trial, answer, lambda again, first=answer: _is_like(again, first), times=2):
            raise Skip("the server's replies vary too much to tell")
    answer, case, facts = signs[0]
    trial.flag("streams-mixed", answer, case, **facts)


async def after_a_cut(trial: Trial) -> None:
    """Check that a truncated reply does not corrupt the next one.

    The control request follows the same prompt untruncated, so the cache is the same for both.
    """
    whole = await elicit(trial)
    limits = await _risky_limits(trial, whole.replies[0])
    for usual in whole.replies:
        for limit in limits:
            if corrupted := await _corrupted_by(trial, replace(usual.prompt, limit=limit), usual):
                trial.flag(
                    "state-shared", corrupted[0], limit=limit, after=_output(corrupted[0]), usual=_output(corrupted[1])
                )
                return


async def hang_up(trial: Trial) -> None:
    await trial.expect_alive(await _abandon(trial))
    for stream in (True, False):
        await trial.query(GREETING, stream=stream, fresh=True)


async def _abandon(trial: Trial) -> Answer:
    if trial.session.would_stall(trial.scenario.prompt, stream=True):
        raise Skip("streams stall")
    answer = await trial.probe(trial.scenario.prompt, stream=True, fresh=True, hang_up=True)
    if answer.status != 200:
        raise answer.as_skip()
    return answer


async def _together(trial: Trial, alone: list[Answer]) -> list[Answer]:
    timeout = trial.server.client.target.timeout
    together = await _at_once(trial, alone)
    if flaky := next(filter(_has_failed, together), None):
        together = await _at_once(trial, alone)
        if not any(map(_has_failed, together)):
            trial.flag("request-flaky", flaky, trouble=flaky.trouble)
    for answer in together:
        if answer.is_refusal or _is_busy(answer):
            raise Skip(f"the server takes one request at a time: {answer.trouble}", Verdict.UNSUPPORTED)
        trial.keep(answer)
        if answer.timed_out:
            await trial.expect_alive(answer, certain=False)
            if sum(one.seconds for one in alone) < timeout / 10:
                trial.flag("request-stalled", answer, "together", timeout=f"{timeout:g}")
            raise Skip(f"a queued request was not answered within {timeout:g} s; raise --timeout")
        if answer.is_failure:
            trial.flag("request-failed", answer, "together", trouble=answer.trouble)
        if not answer.is_reply:
            raise answer.as_skip()
    ids = [found[1] for answer in together if (found := _ID.search(answer.capture.response.body))]
    if len(set(ids)) < len(ids):
        trial.flag("reply-id-reused", together[0], id=Counter(ids).most_common(1)[0][0].decode(errors="replace"))
    return together


async def _at_once(trial: Trial, alone: list[Answer]) -> list[Answer]:
    return await asyncio.gather(*(trial.probe(one.prompt, stream=True, fresh=True) for one in alone))


def _is_busy(answer: Answer) -> bool:
    return answer.status in BUSY or bool(_BUSY_WORDS.search(answer.reply.error or ""))


def _has_failed(answer: Answer) -> bool:
    return answer.is_failure and not _is_busy(answer)


def _signs_of_mixing(alone: list[Answer], together: list[Answer]) -> Iterator[tuple[Answer, str, Json]]:
    is_conserved = Counter("".join(map(_output, alone))) == Counter("".join(map(_output, together)))
    for before, after in zip(alone, together, strict=True):
        if _output(before) == _output(after):
            continue
        for rule in _SIGNS_OF_DAMAGE:
            if after.breaks(rule) and not before.breaks(rule):
                yield after, "rule", {"rule": rule}
        if _has_words_of_another(before, after, alone) or is_conserved or _is_resized(before, after):
            yield after, "default", {"together": _output(after), "alone": _output(before)}


def _has_words_of_another(before: Answer, after: Answer, alone: list[Answer]) -> bool:
    """Whether a reply has words from the other requests or their replies, which sampling would not explain."""
    own = [_output(before), before.prompt.question, *(example.question for example in before.prompt.examples)]
    new = _words(_output(after)) - _words(" ".join(own))
    told = {word for other in alone for word in _words(other.prompt.question) if len(word) > 6}
    return bool(new & told) or (len(new) > 1 and new <= _words(" ".join(map(_output, alone))))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _is_resized(before: Answer, after: Answer) -> bool:
    """Whether text was only added or only removed, although the token count stayed the same."""
    short, long = sorted((_output(before), _output(after)), key=len)
    spent_alike = bool(before.usage.output) and before.usage.output == after.usage.output
    return spent_alike and len(long) - len(short) > 3 and is_subsequence(short, long)


async def _risky_limits(trial: Trial, whole: Answer) -> list[int]:
    """Limits that cut near the start, in the arguments, in the closing marker, and at the first held token."""
    length = whole.usage.output or 2 * _ROUNDS
    limits, shown = {2, length * 2 // 3, length - 2}, ""
    for limit in range(1, min(length, _SEARCHED)):
        output = _output(await trial.query(replace(whole.prompt, limit=limit), stream=whole.stream))
        if output == shown or output.rstrip().endswith(("<", "[")):
            limits.add(limit)
            break
        shown = output
    return sorted(limit for limit in limits if 0 < limit < length)


async def _corrupted_by(trial: Trial, cut: Prompt, usual: Answer) -> tuple[Answer, Answer] | None:
    """Check whether the truncated request `cut` changes the next reply, in the same way each time.

    If so, return that reply and the control that follows it.
    """
    rounds: list[tuple[Answer, Answer]] = []
    for number in range(2 * _ROUNDS if trial.server.varies else _ROUNDS + 1):
        await trial.query(cut, stream=usual.stream, fresh=True)
        after = await repeat(trial, usual)
        if not after.is_reply or (not rounds and _is_like(after, usual)):
            return None
        # Vary the number of controls, so that a server which merely alternates between two replies falls out of step.
        controls = [await repeat(trial, usual) for _ in range(1 + number % 2)]
        rounds.append((after, controls[0]))
        if _is_like(after, controls[0]) or not all(_is_like(control, rounds[0][1]) for control in controls):
            return None
        if not _is_like(after, rounds[0][0]):
            return None
    return rounds[0]


def _is_like(one: Answer, other: Answer) -> bool:
    return _output(one) == _output(other)


def _output(answer: Answer) -> str:
    choice = answer.choice
    return (choice.reasoning and f"({choice.reasoning}) ") + choice.text + format_calls(choice.calls)
