"""Detects that a server's tool-call grammar has forced a puppet off its script.

A cued puppet then usually loses its place, which the token count shows. A puppet that takes dictation writes a
different token and goes on, and a failed reply has no count. In those cases only the tokens themselves show it, if the
server returns them as logprobs.
"""

import re
from contextlib import suppress
from dataclasses import replace

from ...puppet import Recital
from ...validator.protocol import Json, as_object, as_text, objects_in, parse, quote
from ..scenarios import Prompt, Skip, Verdict
from ..scripts import is_subsequence
from ..server import Answer
from .recitals import OFF_SCRIPT
from .trial import Trial

_ALPHANUMERIC = re.compile("[A-Za-z0-9]")


async def forced_token(trial: Trial) -> Skip | None:
    """Return a Skip if the server's grammar changes a token of the scenario's script.

    It asks only Chat Completions, since the grammar is the same in every dialect.
    """
    prompt, known, session = trial.scenario.prompt, trial.server.forced, trial.server.main
    if not (session and prompt.recital and prompt.recital.reply.calls):
        return None
    if (key := repr([prompt.recital.cue, prompt.tools, prompt.tool_choice])) not in known:
        known[key] = None
        with suppress(Skip):  # The server may not offer that dialect.
            answer = await _with_logprobs(trial if trial.session is session else Trial(trial.scenario, session), prompt)
            known[key] = _first_forced(answer, answer.prompt.dictated or prompt.recital)
    return known[key]


async def _with_logprobs(trial: Trial, prompt: Prompt) -> Answer:
    """Request the reply with logprobs, lowering the limit while that fails: a parser may raise on forced output."""
    answer = await trial.measure(replace(prompt, logprobs=1, n=None))
    said = answer.prompt.dictated or prompt.recital
    for limit in range(len(said.with_end) if said else 0, 0, -1):
        if answer.timed_out or not answer.is_failure:
            break
        answer = await trial.measure(replace(prompt, logprobs=1, n=None, limit=limit))
    return answer


def _first_forced(answer: Answer, said: Recital) -> Skip | None:
    choices = objects_in(as_object(parse(answer.capture.response.body)).get("choices"))
    entries = [entry for one in choices for entry in objects_in(as_object(one.get("logprobs")).get("content"))]
    if any(map(_was_second_choice, entries)):
        return Skip(OFF_SCRIPT, Verdict.UNSUPPORTED)
    # Servers spell special tokens, spaces and parts of characters in many ways, or not at all.
    tokens = ["" if (text := as_text(entry.get("token"))).startswith("<0x") else text for entry in entries]
    script = [token.decode(errors="replace") for token in said.with_end]
    if len(tokens) < min(len(said.steps), answer.usage.output or answer.prompt.limit):
        # Some give logprobs only for text, or per whole character. Then only an unexpected letter or digit shows it.
        is_kept = is_subsequence(_ALPHANUMERIC.findall("".join(tokens)), _ALPHANUMERIC.findall("".join(script)))
        return None if is_kept else Skip(OFF_SCRIPT, Verdict.UNSUPPORTED)
    for meant, got in zip(script, tokens, strict=False):
        if got and (meant + got).isascii() and meant.strip() != got.strip():
            return Skip(f"{OFF_SCRIPT}: it gets {quote(got)} for {quote(meant)}", Verdict.UNSUPPORTED)
    return None


def _was_second_choice(entry: Json) -> bool:
    """Whether the written token was far less likely than another. At temperature 0 only a grammar causes that."""
    written, *others = (one.get("logprob") for one in (entry, *objects_in(entry.get("top_logprobs"))))
    return isinstance(written, float | int) and any(
        isinstance(one, float | int) and one > written + 1 for one in others
    )
