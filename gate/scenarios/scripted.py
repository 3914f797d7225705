"""Scenarios on a puppet: one for each script, and the others with the cue of the script that they name."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ...puppet import Family, Recital, Script, recital, repertoire
from ...validator.protocol import Call
from .prompt import Example, Prompt
from .scenario import Scenario

_SIGNS_OF_NONSENSE = ("template-marker-leaked", "end-token-leaked", "replacement-character")
"""A puppet that a grammar has forced off its script may write any token at all."""


@dataclass(frozen=True)
class Puppet:
    """The model under test, where it is a puppet."""

    family: Family
    scripts: Mapping[str, Script]

    @cached_property
    def greeting(self) -> Recital:
        """What it says to a request without a cue."""
        return repertoire(self.family, {})["no-cue"]

    def recital(self, name: str) -> Recital | None:
        return recital(self.family, self.scripts[name])

    def adapt(self, scenario: Scenario) -> Scenario | None:
        """The scenario with cues in place of examples. None if the family can say none of its scripts."""
        if not scenario.scripts:
            return scenario
        recitals = [said for name in scenario.scripts if (said := self.recital(name))]
        attempts: list[Prompt] = []
        for said in recitals:
            for prompt in scenario.attempts:
                cued = self._with_history(scenario, _cued(prompt, said))
                attempts += [] if cued in attempts else [cued]
        may_stray = any(prompt.is_constrained for prompt in attempts)
        tolerate = scenario.tolerate + (_SIGNS_OF_NONSENSE if may_stray else ())
        return replace(scenario, attempts=tuple(attempts), tolerate=tolerate, needs=None) if attempts else None

    def _with_history(self, scenario: Scenario, prompt: Prompt) -> Prompt:
        earlier = self.scripts[scenario.scripts[0]].after if scenario.needs_puppet else None
        if not (earlier and (said := self.recital(earlier))):
            return prompt
        reply = said.reply
        calls = tuple(Call(f"call{n:05}", call.name, call.arguments) for n, call in enumerate(reply.calls))
        return replace(prompt, examples=(Example(said.cue, reply.text or "Done.", calls, reply.reasoning),))


def _cued(prompt: Prompt, said: Recital) -> Prompt:
    question = f"{prompt.question} {said.cue}".lstrip()
    return replace(prompt, question=question, examples=(), recital=said)
