"""Checks how a server handles a prompt that is too long for its context.

If the context length is known, one prompt settles it. Otherwise a clean finish may only mean a large context, and a
huge prompt could cost real money or keep a server busy for hours. So the prompt grows in steps, only while the server
is quick, and not far if it needs a key. A clean finish is flagged only with evidence that the prompt was not read.
"""

from dataclasses import replace

from ...puppet import FILLER
from ...validator.protocol import Conversation, Part, Turn
from ..scenarios import GREETING, Skip
from ..server import Answer
from ..trials import Trial

_STEPS = (600, 5_000, 10_000, 20_000, 40_000, 80_000, 160_000, 300_000)
_PAID_STEPS = _STEPS[:2]
_LARGEST_CONTEXT = 2_100_000
_TOO_LARGE = (413, 429)
_WORDS_A_TURN = 100
_UNKNOWN = "the context's length is not known; give --context-length"


async def overflow(trial: Trial) -> None:
    trial.tolerated |= {"reply-failed", "length-below-limit", "finish-at-limit"}
    if (words := _too_many_words(trial)) is None:
        await _climb(trial, in_turns=False)
        return
    for stream in (True, False):
        if (answer := await _send(trial, words, stream=stream, in_turns=False)).is_reply:
            trial.flag("overflow-unreported", answer, words=words, context=trial.server.context_length)


async def long_history(trial: Trial) -> None:
    """Overflow the context with many turns. A server may refuse one long message, yet drop the oldest of many."""
    await _climb(trial, in_turns=True)


def _too_many_words(trial: Trial) -> int | None:
    context = trial.server.context_length
    if context and context > _LARGEST_CONTEXT:
        raise Skip(f"a context of {context:,} tokens is too large to overflow")
    return context and context + context // 4 + 16


async def _climb(trial: Trial, *, in_turns: bool) -> None:
    server, too_many = trial.server, _too_many_words(trial)
    if server.hides_context:
        raise Skip(_UNKNOWN)
    steps = (_STEPS[0], too_many) if too_many else _PAID_STEPS if server.client.target.redactor.has_secrets else _STEPS
    small = await (trial.probe if in_turns else trial.query)(GREETING, stream=True)
    rate = 0.5  # A lower bound on tokens per word, until the first step has measured it.
    for words in steps:
        answer = await _send(trial, words, stream=True, in_turns=in_turns)
        if _sign_of_loss(answer, small, words, rate) or not answer.is_reply:
            for one in (answer, await _send(trial, words, stream=False, in_turns=in_turns)):
                if case := _sign_of_loss(one, small, words, rate):
                    rule, part = (
                        ("prompt-lost", {"part": "the start of a long history"})
                        if in_turns
                        else ("overflow-unreported", {})
                    )
                    trial.flag(rule, one, case, words=words, read=one.usage.prompt, **part)
            if in_turns and answer.is_failure and answer.status != 200:
                raise answer.as_skip()
            return
        if words == steps[0]:
            rate = max(rate, 0.9 * (answer.usage.prompt - small.usage.prompt) / words)
        if answer.seconds > server.client.target.timeout / 30 and not too_many:  # The next takes four times as long.
            break
    if not too_many:
        server.hides_context = True
        raise Skip(_UNKNOWN)


def _sign_of_loss(answer: Answer, small: Answer, words: int, rate: float) -> str | None:
    if not answer.is_reply:
        return None
    read = answer.usage.prompt
    if read and read < words * rate and read != small.usage.prompt:  # A count that never changes is a placeholder.
        return "truncated"
    is_empty = not answer.has_output and not answer.usage.output
    return "empty" if is_empty and small.has_output and (not read or words == _STEPS[-1]) else None


async def _send(trial: Trial, words: int, *, stream: bool, in_turns: bool) -> Answer:
    def filler(count: int) -> str:
        return " ".join(FILLER[number % len(FILLER)] for number in range(count))

    # The start differs from one request to the next, so that no cache holds it.
    start = f"{trial.server.client.spent['requests']} "
    prompt = replace(trial.scenario.prompt, question=f"{start}{filler(words)}\nSay OK.", recital=None)
    if in_turns:
        texts = [start + filler(_WORDS_A_TURN)] * (-(-words // _WORDS_A_TURN // 2) * 2) + ["Say OK."]
        turns = [Turn("assistant" if n % 2 else "user", [Part("text", text)]) for n, text in enumerate(texts)]
        prompt = replace(prompt, question="", history=Conversation(turns))
    answer = await trial.probe(prompt, stream=stream)
    if answer.timed_out or not answer.status or answer.status in _TOO_LARGE:
        # A gateway may turn the request away by its size, in its own way, before the server sees it.
        if not answer.status and not answer.timed_out:
            await trial.expect_alive(answer)
        if answer.status != 413 or answer.findings:
            trial.server.hides_context = True
            raise Skip(f"a prompt of {words:,} words got no verdict: {answer.trouble}")
    if in_turns:  # `overflow` judges the reply's form.
        return answer
    trial.keep(answer)
    if answer.status >= 500:
        trial.flag("bad-request-as-server-error", answer, trouble=answer.trouble)
    return answer
