"""A prompt that is too long for the context.

Where the context's length is known, one prompt settles it. Elsewhere a clean finish may only mean a large context,
and a huge prompt could cost real money or keep a server busy for hours. So the prompt grows in steps, only while
the server is quick, not far if it needs a key, and a finish counts only with evidence that the prompt was not read.
"""

from dataclasses import replace

from ..scenarios import GREETING, Skip
from ..server import Answer
from ..trials import Trial

_STEPS = (600, 5_000, 36_000, 240_000)
_PAID_STEPS = _STEPS[:2]
_QUICK_STEP = 1.0
_LARGEST_CONTEXT = 2_100_000
_TOO_LARGE = (413, 429)
_WORDS = ("cat", "dog", "sun", "map", "red", "box", "sea")
_UNKNOWN = "the context's length is not known; give --context-length"


async def overflow(trial: Trial) -> None:
    trial.tolerated |= {"reply-failed", "length-below-limit", "finish-at-limit"}
    context = trial.server.context_length
    if context is None:
        if trial.server.hides_context:
            raise Skip(_UNKNOWN)
        await _climb(trial)
    elif context > _LARGEST_CONTEXT:
        raise Skip(f"a context of {context:,} tokens is too large to overflow")
    else:
        words = context + context // 4 + 16
        for stream in (True, False):
            if (answer := await _send(trial, words, stream=stream)).is_reply:
                trial.flag("overflow-unreported", answer, words=words, context=context)


async def _climb(trial: Trial) -> None:
    small = await trial.query(GREETING, stream=True)
    for words in _PAID_STEPS if trial.server.client.target.redactor.has_secrets else _STEPS:
        answer = await _send(trial, words, stream=True)
        evidence = _sign_of_loss(answer, small, words)
        if evidence or not answer.is_reply:
            body = await _send(trial, words, stream=False)
            for one in (answer, body):
                if case := _sign_of_loss(one, small, words):
                    trial.flag("overflow-unreported", one, case, words=words, read=one.usage.input)
            return
        if answer.seconds > _QUICK_STEP:
            break
    trial.server.hides_context = True
    raise Skip(_UNKNOWN)


def _sign_of_loss(answer: Answer, small: Answer, words: int) -> str | None:
    if not answer.is_reply:
        return None
    read = answer.usage.input
    # A word is a token at least. A count that never changes is a placeholder, and Messages leaves the cache out.
    if read and read < words // 2 and read != small.usage.input and answer.spec.counts_cached_tokens:
        return "truncated"
    is_empty = not answer.has_output and not answer.usage.output
    return "empty" if is_empty and small.has_output and (not read or words == _STEPS[-1]) else None


async def _send(trial: Trial, words: int, *, stream: bool) -> Answer:
    # The start differs from one request to the next, so that no cache holds it.
    filler = " ".join(_WORDS[number % len(_WORDS)] for number in range(words))
    question = f"{trial.server.client.spent['requests']} {filler}\nSay OK."
    prompt = replace(trial.scenario.prompt, question=question, recital=None)
    answer = await trial.probe(prompt, stream=stream)
    if answer.timed_out or not answer.status or answer.status in _TOO_LARGE:
        # A gateway may turn the request away by its size, in its own way, before the server sees it.
        if not answer.status and not answer.timed_out:
            await trial.expect_alive(answer)
        if answer.status != 413 or answer.findings:
            trial.server.hides_context = True
            raise Skip(f"a prompt of {words:,} words got no verdict: {answer.trouble}")
    trial.keep(answer)
    if answer.status >= 500:
        trial.flag("bad-request-as-server-error", answer, trouble=answer.trouble)
    return answer
