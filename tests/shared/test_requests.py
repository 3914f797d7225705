"""The request's side against real requests and refusals."""

import pytest

from wirelint.validator import Checker, End, Level, check, rules
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.requests import Outgoing

from . import captures

pytestmark = pytest.mark.shared

FIELD = {
    "non-function-tool-refused": ("tool-refused", "tools[3].type", "server"),
    "developer-role-refused": ("role-refused", "input[0].role", "server"),
    "store-and-new-limit-refused": ("parameter-refused", "store", "server"),
    "user-after-tool-refused": ("role-order-refused", "messages[3].role", "server"),
    "reasoning-not-sent-back": ("reasoning-not-sent-back", "messages[1]", "client"),
    "call-never-answered": ("call-unanswered", "messages[1].tool_calls[0]", "client"),
    "no-responses-route": ("route-missing", None, "server"),
}


def causes(capture):
    return [finding for finding in check(capture).findings if rules()[finding.rule].family == "requests"]


def refusals(name):
    return [one for one in captures(name) if (one.response.status or 0) >= 400 and one.dialect]


@pytest.mark.parametrize("name", ["reference", "reference-oddities"])
def test_no_fault_of_the_clients_in_a_request_that_openai_or_anthropic_accepted(name):
    accepted = [one for one in captures(f"recordings/{name}.jsonl.gz") if one.response.status == 200]
    assert len(accepted) > 30
    assert [one.name for one in accepted if Outgoing.of(DIALECTS[one.dialect], one.request.body).faults] == []


def test_each_refusal_from_the_field_has_its_cause_and_the_servers_words():
    cases = refusals("faults/field.jsonl")
    assert {case.name: [(f.rule, f.place, f.blame) for f in causes(case)] for case in cases} == {
        name: [expected] for name, expected in FIELD.items()
    }
    assert [case.name for case in cases if case.extra["expect"]["error"] not in causes(case)[0].message] == []


@pytest.mark.parametrize("name", ["reference", "providers", "local-servers"])
def test_no_refusal_is_clean_and_most_have_a_cause(name):
    found = [causes(one) for one in refusals(f"recordings/{name}.jsonl.gz")]
    assert len(found) > 30 and all(found)
    assert not any(finding.level is Level.ERROR for findings in found for finding in findings)
    assert sum(findings[-1].rule == "request-refused" for findings in found) < len(found) / 10


@pytest.mark.parametrize("name", ["reference", "providers", "local-servers"])
def test_no_reply_with_output_would_be_sent_again(name):
    retried = []
    for one in (one for one in captures(f"recordings/{name}.jsonl.gz") if one.response.status == 200 and one.dialect):
        checker = Checker(one.dialect, one.request.body)
        checker.start(200, one.response.headers)
        checker.feed(one.response.body)
        checker.close(End.CLEAN)
        retried += [one] if checker.early_failure else []
    said = [(one.name, choice) for one in retried for choice in check(one).reply.choices]
    assert [name for name, c in said if c.text or c.reasoning or c.calls or c.finish in ("stop", "length")] == []
