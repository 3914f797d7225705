"""How the answers in one trial differ from the scripts that their requests cued."""

import re
from dataclasses import replace

from ...puppet import NO_CUE, Recital
from ..scenarios import GREETING, Prompt, Skip, Verdict
from ..scripts import Mismatch, compare_recital, compare_usage
from ..server import Answer, Session

OFF_SCRIPT = "the server does not let the model keep to the script"


class ScriptCheck:
    """Compares a trial's answers with their scripts, unless the puppet was forced off its script.

    A server's grammar for calls or JSON can do that, and then no parser is to blame. The complete reply's token count
    shows it, if the server counts plain text correctly. That reply comes first, and decides whether the truncated ones
    are compared.
    """

    def __init__(self, session: Session, *, scripts_fit: bool) -> None:
        """`scripts_fit` says that the scripts satisfy their requests' constraints, such as a schema."""
        self._session = session
        self._scripts_fit = scripts_fit
        self.off_script: Skip | None = None
        """Set once the model has been seen to leave its script."""
        self.has_other_output = False
        """Whether anything but the token count has differed since the model left its script."""

    def expected(self, prompt: Prompt) -> Recital | None:
        """The puppet's scripted output for this prompt. None if a stop string or a constraint should change it."""
        # Stop strings have their own verifiers, which compare with a reply that was already checked here.
        if prompt.stop or (prompt.is_constrained and not self._scripts_fit):
            return None
        return prompt.recital

    def mismatches(self, answer: Answer) -> list[Mismatch]:
        prompt, recital = answer.prompt, self.expected(answer.prompt)
        if recital is None or not answer.is_reply:
            return []
        found = _mismatches(answer, recital, prompt.limit)
        if self.is_recounted(answer):
            found = [replace(one, rule="usage-recounted") if one.part == "usage" else one for one in found]
        elif found and prompt.limit > len(recital.steps) + 1 and self._is_off_script(answer, recital):
            self.off_script = _off_script(answer.usage.output, len(recital.steps))
        elif found and answer.breaks("usage-over-limit"):
            # The server has ignored the limit, which has its finding. What it then sent can still be judged.
            spent = (answer.usage.output or 0) // len(answer.reply.choices)
            found = min(found, _mismatches(answer, recital, spent), key=len)
        if not self.off_script:
            return found
        self.has_other_output |= any(one.part != "usage" for one in found)
        return []

    def is_recounted(self, answer: Answer) -> bool:
        """Whether the usage is wrong in just the way that encoding the output text again would explain."""
        puppet, recital, spent = self._session.server.puppet, answer.prompt.recital, answer.usage.output
        limit, choices = answer.prompt.limit, len(answer.reply.choices)
        if not (puppet and recital and spent and compare_usage(recital, limit, spent, choices)):
            return False
        count = puppet.recount(recital.tokens[:limit])
        ends = self._end_tokens(stream=answer.stream) if limit > len(recital.steps) else (0,)
        return count != len(recital.steps[:limit]) and any(spent == (count + end) * choices for end in ends)

    def _is_off_script(self, answer: Answer, recital: Recital) -> bool:
        if not (recital.reply.calls or answer.prompt.is_constrained or answer.prompt.is_loose):
            return False
        if answer.prompt.dictated and answer.prompt.is_constrained and _has_other_words(answer, recital):
            return True  # The count proves nothing: dictation keeps its length whatever a grammar forces.
        ends, spent = self._end_tokens(stream=answer.stream), answer.usage.output
        if not (ends and spent):
            return answer.prompt.is_constrained
        return all(spent != (len(recital.steps) + end) * len(answer.reply.choices) for end in ends)

    def _end_tokens(self, *, stream: bool) -> tuple[int, ...]:
        """How many tokens the server may count for the end token, going by the greeting. Empty if unknown.

        A server that leaves it out for plain text may still count it in a request with tools, which takes another path.
        """
        greeting, puppet = self._session.cached(GREETING, stream=stream), self._session.server.puppet
        if not (greeting and greeting.usage.output and puppet):
            return ()
        said = greeting.prompt.dictated or puppet.recital(NO_CUE)
        return {0: (0, 1), 1: (1,)}.get(greeting.usage.output - len(said.steps if said else ()), ())


def beginning_of(prompt: Prompt) -> str | None:
    """A cache key for a truncated request: all that a parser sees of it and of its output.

    Many scripts begin alike, and so can share one request. None if this one cannot be shared.
    """
    recital, limit = prompt.recital, prompt.limit
    if recital is None or prompt.examples or prompt.prior_reply or prompt.is_constrained:
        return None
    said = b"".join(recital.tokens[:limit])
    # A tool's schema can matter only once the reply has named it.
    tools = tuple(tool for tool in prompt.tools if tool["name"].encode() in said)
    request = replace(prompt, question="", recital=None, tools=tools, postscript="", dictated=None)
    following = [step.kind for step in recital.steps[limit : limit + 2]]
    return repr([request, bool(prompt.tools), recital.has_known_cuts, recital.steps[:limit], following])


def _has_other_words(answer: Answer, recital: Recital) -> bool:
    """Whether the reply has words that the script lacks. A parser may lose or repeat words, but invents none."""
    said, written = b"".join(recital.tokens).decode(errors="replace"), answer.choice.parts
    return any(word not in said for part in written for word in re.findall(r"[A-Za-z]{3,}", part.text))


def _off_script(spent: int | None, length: int) -> Skip:
    count = (
        f": it writes {spent} tokens, and the script has {length}"
        if spent and spent not in (length, length + 1)
        else ""
    )
    return Skip(OFF_SCRIPT + count, Verdict.UNSUPPORTED)


def _mismatches(answer: Answer, recital: Recital, limit: int) -> list[Mismatch]:
    spec, choices = answer.spec, answer.reply.choices
    found: list[Mismatch] = []
    for choice in choices:
        may_hide = spec.shows_reasoning_if_asked and not answer.prompt.reasoning and not choice.reasoning
        found += compare_recital(recital, limit, choice, is_parsed=not spec.as_prompt, shows_reasoning=not may_hide)
    if answer.usage.output and not answer.breaks("usage-omits-reasoning"):
        found += compare_usage(recital, limit, answer.usage.output, len(choices))
    return found
