"""Every rule has an example that fires it and nothing else, and a near miss that stays quiet."""

import re
import string

import pytest

from tests.support.streams import cut_at, run
from wirelint.validator import rules
from wirelint.validator.captures.examples import right_example, wrong_example
from wirelint.validator.dialects.registry import DIALECTS
from wirelint.validator.findings.catalogue import Safety

WITH_EXAMPLES = [rule for rule in rules().values() if rule.example]
each_example = pytest.mark.parametrize("rule", WITH_EXAMPLES, ids=lambda rule: rule.id)


def about(rule, result):
    """A refusal always has a finding for its cause, beside any for the form of its error."""
    return [one for one in result.findings if rule.family != "errors" or rules()[one.rule].family != "requests"]


def test_only_what_no_response_can_show_lacks_an_example():
    shown = (rule for rule in rules().values() if rule.family != "checker" and not rule.needs_a_test)
    lacking = {rule.id for rule in shown if not rule.example and not (rule.family == "requests" and rule.repair)}
    assert lacking == {"no-response", "prefix-cache-missed", "request-translated", "left-out-in-translation"}


def test_entries_are_well_formed():
    for rule in rules().values():
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)+", rule.id)
        assert rule.basis in ("schema", "documented", "recorded", "heuristic", "wirelint"), rule.id
        assert set(rule.dialects) <= set(DIALECTS), rule.id
        assert set(rule.explains) <= set(rules()), rule.id
        assert (rule.repair is None) == (rule.safety is Safety.NONE), rule.id
        assert all(list(string.Formatter().parse(message)) for message in rule.messages.values()), rule.id


def test_heuristics_are_warnings_at_most_and_their_repairs_opt_in():
    heuristics = [rule for rule in rules().values() if rule.basis == "heuristic"]
    assert heuristics
    assert [rule.id for rule in heuristics if rule.level == "error" or rule.safety is Safety.SAFE] == []


@each_example
def test_the_wrong_example_fires_only_its_rule(rule):
    example = wrong_example(rule)
    body = example.response.body
    whole = run(example)
    finding, *others = about(rule, whole)
    assert (finding.rule, [other.rule for other in others]) == (rule.id, rule.example.get("also", []))
    assert bool(finding.repair) == (rule.safety is Safety.SAFE)
    bytewise = run(example, reads=cut_at(body, range(len(body))))
    assert (bytewise.findings, bytewise.delivered) == (whole.findings, whole.delivered)


@each_example
def test_the_near_miss_stays_quiet(rule):
    example = right_example(rule)
    result = run(example)
    assert (about(rule, result), result.delivered) == ([], example)


@pytest.mark.parametrize("rule", [rule for rule in WITH_EXAMPLES if rule.repair], ids=lambda rule: rule.id)
def test_the_repair_can_be_switched_on_and_off(rule):
    example = wrong_example(rule)
    assert run(example, repairs={"*": False}).delivered == example
    assert run(example, repairs={"*": False, rule.id: True}).delivered != example
    once = run(example, repairs={rule.id: True})
    twice = run(once.delivered, repairs={rule.id: True})
    assert (twice.delivered, [finding for finding in twice.findings if finding.repair]) == (once.delivered, [])
