"""Whether a server's grammar for calls keeps a puppet from saying what it was told.

A family's puppet then loses its place, and the token count shows it. One that takes dictation writes another token
and goes on, so only the tokens themselves can show it, where the server gives them with their log probabilities.
"""

from dataclasses import replace

from ...validator.protocol import as_object, as_text, objects_in, parse, quote
from ..scenarios import Prompt, Skip, Verdict
from .trial import Trial


async def forced_token(trial: Trial) -> Skip | None:
    """The grammar is the same in every dialect, so what the main one shows holds for all."""
    prompt, known = trial.scenario.prompt, trial.server.forced
    if not (prompt.recital and prompt.recital.reply.calls):
        return None
    key = repr([prompt.recital.cue, prompt.tools, prompt.tool_choice])
    if key not in known and (session := trial.server.main):
        known[key] = await _ask(trial if trial.session is session else Trial(trial.scenario, session), prompt)
    return known.get(key)


async def _ask(trial: Trial, prompt: Prompt) -> Skip | None:
    try:
        answer = await trial.measure(replace(prompt, logprobs=1, n=None))
    except Skip:  # The server may not offer that dialect.
        return None
    if not (answer.is_reply and (said := answer.prompt.dictated)):
        return None
    choices = objects_in(as_object(parse(answer.capture.response.body)).get("choices"))
    entries = [entry for one in choices for entry in objects_in(as_object(one.get("logprobs")).get("content"))]
    if len(entries) < len(said.steps):  # Some servers give them for the text alone.
        return None
    for token, entry in zip(said.tokens, entries, strict=False):
        # Servers spell special tokens, spaces and parts of characters in many ways, or not at all.
        meant, got = token.decode(errors="replace"), as_text(entry.get("token"))
        if got and (meant + got).isascii() and meant.strip() != got.strip() and not got.startswith("<0x"):
            reason = f"the server does not let the model keep to the script: it gets {quote(got)} for {quote(meant)}"
            return Skip(reason, Verdict.UNSUPPORTED)
    return None
