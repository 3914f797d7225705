"""No input is a bug in wirelint, and a bug in wirelint is never swallowed."""

import json
import random

import pytest

from tests.support.mutations import mutate
from tests.support.streams import by_event, exchange, raw, run, text
from wirelint.validator import rules
from wirelint.validator.captures.examples import wrong_example
from wirelint.validator.dialects.chat.message import Message

EXAMPLES = [wrong_example(rule) for rule in rules().values() if rule.example]


@pytest.mark.parametrize("seed", range(8))
def test_values_of_any_type_in_any_place_break_no_rule(seed):
    chance = random.Random(seed)
    for capture in EXAMPLES * 2:
        mutant = mutate(capture, chance)
        result = run(mutant, repairs={"*": True} if chance.random() < 0.3 else {})
        assert "internal-error" not in result.rules, (result.findings[-1].message, mutant)


@pytest.fixture
def broken_rule(monkeypatch):
    read = Message.read
    monkeypatch.setattr(
        Message, "read", lambda self, event, part: 1 / 0 if "!" in json.dumps(part) else read(self, event, part)
    )


@pytest.mark.usefixtures("broken_rule")
def test_a_bug_in_a_rule_is_reported_and_the_rest_relayed():
    capture = exchange("role", text("!"), "text", "stopped")
    for reads in (None, by_event(capture)):
        result = run(capture, reads=reads)
        assert (result.rules, result.delivered) == (["internal-error"], capture)
    assert "ZeroDivisionError" in result.findings[0].message
    assert b"[internal-error]" in run(capture, "strict").body


def test_the_shortcut_stops_where_the_full_path_does():
    renamed = text("a", id="other")
    capture = exchange("role", renamed, raw("data: }\n\n"), renamed)
    assert run(capture).findings == run(capture, shortcut=False).findings
