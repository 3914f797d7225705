"""Finds out whether the model is a puppet, and which."""

from collections.abc import Mapping, Sequence

from ...puppet import IDENTITY_CUE, Identity, Profile, Script, family_profile, identity, parse_identity
from ...specs import families
from ...validator.protocol import quote
from ..scenarios import GREETING, GateError, Prompt, Puppet, Skip
from ..scripts import is_subsequence
from .answer import Answer
from .readback import sounds_like_a_puppet
from .session import Session

_MAY_BE_LOST = 8
"""How many characters of the identity line a server may lose. That still leaves part of its digest."""


async def find_puppet(sessions: Sequence[Session], scripts: Mapping[str, Script]) -> Puppet | None:
    """Identify the model if it is a puppet.

    It is asked only if its greeting sounded like one, so an ordinary model costs no request.
    """
    likeness = {
        (session, stream): sounds_like_a_puppet(answer)
        for session in sessions
        for stream in (False, True)
        if (answer := session.cached(GREETING, stream=stream))
    }
    heard, answers = list[str](), list[Answer]()
    for session, stream in filter(likeness.get, likeness):
        answer = await session.send(f"{session.spec.name}/identity", Prompt(IDENTITY_CUE), stream=stream)
        answers.append(answer)
        heard.append(answer.choice.reasoning + answer.choice.text)
        if found := parse_identity(heard[-1]):
            return _puppet(found, scripts)
    # Recognise a damaged identity line too, since a server that loses output is what the gate must report.
    for text in heard:
        for family in (family for name, family in families().items() if name in text.split()):
            for own in (identity(family, held) for held in _may_hold(scripts)):
                if is_subsequence(text.strip(), str(own)) and len(str(own)) - len(text.strip()) <= _MAY_BE_LOST:
                    return _puppet(own, scripts)
    if max(likeness.values(), default=0) < 2:
        return None
    if all(sounds_like_a_puppet(answer) > 1 for answer in answers):
        raise GateError(
            "the model is a puppet that knows no cue, as one made with --like; give its folder with --puppet"
        )
    said = sessions[0].server.client.target.redactor.hide_in_text(heard[0])
    raise GateError(f"the model greets like a puppet, but when asked which it is, the reply is {quote(said, 160)}")


async def adopt_likeness(sessions: Sequence[Session], likeness: Profile, scripts: Mapping[str, Script]) -> Puppet:
    """Check that the server runs the puppet given with --puppet, and return it. Raises GateError if not."""
    sessions[0].server.puppet = puppet = Puppet(likeness, scripts)
    problems: list[str] = []
    for session in sessions:
        try:
            await session.ending_of(f"{session.spec.name}/identity", GREETING)
            for stream in (False, True):
                await session.greet(stream=stream)
        except Skip as skip:
            problems.append(skip.reason)
    if len(problems) == len(sessions):
        raise GateError(
            f"the model does not answer as the puppet in --puppet does: {problems[0]}; start the server on that folder"
        )
    return puppet


def _may_hold(scripts: Mapping[str, Script]) -> tuple[Mapping[str, Script], ...]:
    """The sets of scripts that the puppet may have been made from: with the user's, or only the built-in ones."""
    return scripts, {name: script for name, script in scripts.items() if script.is_built_in}


def _puppet(found: Identity, scripts: Mapping[str, Script]) -> Puppet:
    family = families().get(found.family)
    for held in _may_hold(scripts):
        if family and identity(family, held) == found:
            return Puppet(family_profile(family, held), scripts, held)
    raise GateError(
        f"this puppet ({found}) was made by another version of wirelint, or with other scripts; "
        "run `wirelint puppet` again, or give `wirelint test` the same --scripts"
    )
