"""Checks whether the server runs a parser at all. Without one, every script would fail for that one cause."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from ...puppet import NO_CUE
from ..scenarios import Puppet, Scenario, Skip
from ..server import Answer, Session
from ..trials import Trial

NOUNS = {"call": "calls", "reasoning": "reasoning"}
"""What messages call each kind of output. Each key is also the name of a script that has such output."""


async def find_unparsed(sessions: Sequence[Session], puppet: Puppet) -> set[str]:
    """The kinds of output that arrive as text in every dialect and mode. The scripts report lesser failures."""
    chatting = [session for session in sessions if not session.spec.as_prompt]
    return {kind for kind in filter(puppet.recital, NOUNS) if await _always_comes_as_text(chatting, puppet, kind)}


def needs_parser(scenario: Scenario, puppet: Puppet) -> set[str]:
    """The kinds of output that the server must parse for this scenario.

    If the format puts markup before all text, such as empty reasoning, even plain text needs the reasoning parser.
    """
    ending = puppet.profile.template.prompt_end(True) if puppet.profile.like else None
    recitals = [said for name in scenario.scripts if (said := puppet.recital(name))]
    kinds = {part.kind for said in recitals for part in said.reply.parts}
    plain = puppet.recital(NO_CUE, ending)
    return {*kinds, *(["reasoning"] if recitals and plain and plain.steps[0].kind == "marker" else [])}


async def parsers(trial: Trial) -> None:
    puppet = trial.server.puppet
    assert puppet
    for kind in sorted(trial.server.unparsed):
        answer = await trial.measure(puppet.asking_for(kind, reasoning=kind == "reasoning"))
        trial.flag("parser-missing", answer.capture, kind, part=kind, text=answer.choice.text)


async def _always_comes_as_text(sessions: Sequence[Session], puppet: Puppet, kind: str) -> bool:
    """Whether this kind of output arrives unparsed in every reply. Requests with no reply do not count."""
    has_reply = False
    prompt = puppet.asking_for(kind, reasoning=kind == "reasoning")
    for session, stream in product(sessions, (True, False)):
        with suppress(Skip):
            answer = await session.send(f"{session.spec.name}/parsers", prompt, stream=stream)
            if answer.is_reply and not _is_unparsed(answer, puppet, kind):
                return False
            has_reply |= answer.is_reply
    return has_reply


def _is_unparsed(answer: Answer, puppet: Puppet, kind: str) -> bool:
    got, [part, *_] = answer.choice, puppet.scripts[kind].parts
    return not any(one.kind == kind and one.text for one in got.parts) and (part.name or part.text) in got.text
