"""Adapts scenarios to a puppet, by giving each prompt the cue of the script that its scenario names."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from ...puppet import GREETING, Profile, Recital, Script
from ...validator.protocol import Part
from .prompt import Example, Prompt
from .scenario import ROOM_FOR_A_SCRIPT, Scenario

_SIGNS_OF_NONSENSE = ("template-marker-leaked", "end-token-leaked", "replacement-character")
"""Rules to tolerate when a grammar may force the puppet off its script, since it may then write any token."""


@dataclass(frozen=True)
class Puppet:
    """The model under test, when it is a puppet."""

    profile: Profile
    scripts: Mapping[str, Script]
    cued: Container[str] = ()
    """The scripts that its weights hold. Any other has to be dictated."""
    _recitals: dict[tuple[str, str | None], Recital | None] = field(default_factory=dict[Any, Any])

    @property
    def name(self) -> str:
        return f"the model {like}" if (like := self.profile.like) else f"the family {self.profile.family.name}"

    def recital(self, name: str, prompt_end: str | None = None) -> Recital | None:
        """The puppet's output for a script, token by token, or None if it cannot say it.

        `prompt_end` is what the server writes after the last message, if that is known.
        """
        if (name, prompt_end) not in self._recitals:
            self._recitals[name, prompt_end] = self.profile.recite(self.scripts.get(name, GREETING), prompt_end)
        return self._recitals[name, prompt_end]

    def asking_for(self, name: str, *, reasoning: bool) -> Prompt:
        """The plainest prompt that cues a script: its cue and its tools."""
        script = self.scripts[name]
        return Prompt(script.cue, limit=ROOM_FOR_A_SCRIPT, tools=tuple(map(dict, script.tools)), reasoning=reasoning)

    def with_script(self, script: Script) -> "Puppet":
        return Puppet(self.profile, {**self.scripts, script.name: script}, self.cued)

    def needs_dictation(self, prompt: Prompt) -> bool:
        return bool(self.profile.like) or (prompt.script in self.scripts and prompt.script not in self.cued)

    def before(self, said: Recital) -> list[Recital]:
        """The outputs of the scripts that are listed before this one."""
        recitals = filter(None, map(self.recital, self.scripts))
        return list(takewhile(lambda other: other.cue != said.cue, recitals))

    def can_say(self, scenario: Scenario) -> bool:
        return not scenario.scripts or any(map(self.recital, scenario.scripts))

    def recount(self, tokens: Iterable[bytes]) -> int:
        """Count the tokens that result from encoding these tokens' text again. A script may split it differently."""
        return self.profile.count(b"".join(tokens).decode(errors="replace"))

    def adapt(self, scenario: Scenario) -> Scenario:
        """Rewrite a scenario for this puppet, with cues in place of few-shot examples."""
        if not scenario.scripts or scenario.hearing:
            return scenario
        recitals = [said for name in scenario.scripts if (said := self.recital(name))]
        attempts: list[Prompt] = []
        for said in recitals:
            for prompt in scenario.attempts:
                cued = self._with_history(scenario, _cued(prompt, said))
                attempts += [] if cued in attempts else [cued]
        may_stray = any(prompt.is_constrained for prompt in attempts)
        tolerate = scenario.tolerate + (_SIGNS_OF_NONSENSE if may_stray else ())
        # Do not skip when the half marker is missing: the comparison with the script reports that.
        expect = "any" if scenario.expect == "half-marker" else scenario.expect
        return replace(scenario, attempts=tuple(attempts), expect=expect, tolerate=tolerate, needs=None)

    def _with_history(self, scenario: Scenario, prompt: Prompt) -> Prompt:
        earlier = self.scripts[scenario.scripts[0]].after if scenario.is_script else None
        if not (earlier and (said := self.recital(earlier))):
            return prompt
        reply = said.reply
        calls = tuple(Part.call(f"call{n:05}", call.name, call.arguments) for n, call in enumerate(reply.calls))
        return replace(prompt, examples=(Example(said.cue, reply.text or "Done.", calls, reply.reasoning),))


def _cued(prompt: Prompt, said: Recital) -> Prompt:
    question = f"{prompt.question} {said.cue}".lstrip()
    return replace(prompt, question=question, examples=(), recital=said)
