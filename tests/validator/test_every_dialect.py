"""Every rule in every dialect: it fires where the catalogue says, and so does its repair."""

import copy
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import yaml

from tests.support.streams import exchange, run
from wirelint.validator import Request, rules
from wirelint.validator.captures.examples import build_example
from wirelint.validator.dialects.registry import DIALECTS
from wirelint.validator.faults import FAULTS, Wire

MORE_EXAMPLES = yaml.safe_load(Path(__file__).with_name("dialect_examples.yaml").read_text())
RULES = [rule for rule in rules().values() if rule.example and rule.family != "requests"]  # See requests/.


@cache
def sound_replies(dialect):
    shapes = [["sound"], ["body"], *([["call", "called"]] if dialect != "completions" else [])]
    return [exchange(*pieces, dialect=dialect) for pieces in shapes]


def candidates(rule, dialect):
    """Exchanges that may break the rule: examples, in this dialect's pieces, and sound replies with its faults."""
    more = [example for example in MORE_EXAMPLES.get(rule.id, []) if dialect in example["in"]]
    for example in [*more, rule.example]:
        with suppress(KeyError, IndexError, TypeError):  # It is made of pieces that this dialect lacks.
            yield build_example(rule.id, example | {"dialect": dialect}, example["wrong"])
    for fault in FAULTS.values():
        for capture in sound_replies(dialect) if fault.rule == rule.id else ():
            if fault.inject(wire := Wire.of(copy.deepcopy(capture))):
                yield replace(capture, request=Request(body=wire.request), response=wire.to_response())


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_a_rule_and_its_repair_hold_in_the_dialects_that_are_declared(rule, dialect):
    repairs = {"*": False} | ({rule.id: True} if rule.repair else {})
    fired, repaired = False, False
    for capture in candidates(rule, dialect):
        result = run(capture, repairs=repairs)
        assert "internal-error" not in result.rules
        if finding := next((finding for finding in result.findings if finding.rule == rule.id), None):
            assert (result.delivered != capture) == bool(finding.repair)
            fired, repaired = True, repaired or bool(finding.repair)
    assert (fired, repaired) == (rule.applies_to(dialect), rule.applies_to(dialect) and rule.repairs_in(dialect))
