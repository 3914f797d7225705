"""The translation, on real requests and replies."""

import random
from contextlib import suppress

import pytest

from tests.support.mutations import mutate
from tests.support.streams import run
from tests.support.translation import CLIENTS, check_reply, check_request
from wirelint.validator.translation import Untranslatable

from . import captures

FILES = [f"recordings/{name}.jsonl.gz" for name in ("reference", "providers", "local-servers")]
pytestmark = pytest.mark.shared


def recorded(dialect, *more):
    found = (one for name in (*FILES, *more) for one in captures(name))
    return [one for one in found if one.dialect == dialect and isinstance(one.request.body, dict)]


def replies():
    """A translated request asks for one choice, and for no custom tool, sound or older form of call."""
    found = recorded("chat", "faults/chat.jsonl", "faults/harm.jsonl", "faults/field.jsonl")
    plain = (
        one
        for one in found
        if {"functions", "audio"}.isdisjoint(one.request.body) and one.request.body.get("n") in (1, None)
    )
    return [
        one for one in plain if not any(tool.get("type") == "custom" for tool in one.request.body.get("tools") or ())
    ]


def test_the_client_gets_what_the_server_said():
    chance = random.Random(1)
    mutants = [
        mutate(one, chance) for one in chance.sample([one for one in replies() if len(one.response.body) < 20_000], 400)
    ]
    for capture in (*replies(), *mutants):
        check_reply(run(capture).delivered, *CLIENTS)


@pytest.mark.parametrize("dialect", CLIENTS)
def test_the_server_gets_what_the_client_asked(dialect):
    found, translated = recorded(dialect), 0
    for capture in found:
        with suppress(Untranslatable):
            check_request(dialect, capture.request.body)
            translated += 1
    assert translated > 0.95 * len(found)
