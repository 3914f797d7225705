"""How an answer differs from the script that its request cued."""

from ..scripts import Mismatch, compare_recital, compare_usage
from ..server import Answer


def script_mismatches(answer: Answer) -> list[Mismatch]:
    """A stop string has verifiers of its own, which compare with a reply that has been through here."""
    prompt = answer.prompt
    if prompt.stop or not answer.is_reply or (prompt.is_constrained and not prompt.fits_constraints):
        return []
    found = _mismatches(answer, prompt.limit)
    if found and answer.breaks("usage-over-limit"):
        # The server has ignored the limit, which has its finding. What it then sent can still be judged.
        return min(found, _mismatches(answer, (answer.usage.output or 0) // len(answer.reply.choices)), key=len)
    return found


def _mismatches(answer: Answer, limit: int) -> list[Mismatch]:
    prompt, dialect, choices = answer.prompt, answer.capture.dialect, answer.reply.choices
    if prompt.recital is None or prompt.recital.cue not in prompt.question:
        return []
    found: list[Mismatch] = []
    for choice in choices:
        # These dialects show reasoning only to a client that asks for it.
        may_hide = dialect in ("responses", "messages") and not prompt.reasoning and not choice.reasoning
        compared = compare_recital(prompt.recital, limit, choice, is_parsed=dialect != "completions")
        found += [mismatch for mismatch in compared if not (may_hide and mismatch.part == "reasoning")]
    if answer.usage.output and not answer.breaks("usage-omits-reasoning"):
        found += compare_usage(prompt.recital, limit, answer.usage.output, len(choices))
    return found
