"""A masked capture has the same faults and none of the text."""

import json
import re
from dataclasses import replace

import pytest

from tests.support.streams import exchange, piece, raw, text
from wirelint.validator import Request, Response, check, read_captures, rules
from wirelint.validator.captures.examples import wrong_example
from wirelint.validator.captures.sharing import mask

SECRET = "Zq87"


def faults_of(capture):
    return [(finding.rule, finding.event, finding.count) for finding in check(capture).findings]


@pytest.mark.parametrize("rule", [rule.id for rule in rules().values() if rule.example])
def test_each_rule_still_fires(rule):
    capture = wrong_example(rules()[rule])
    (masked,) = read_captures(mask(capture).to_line())
    assert faults_of(masked) == faults_of(capture)
    assert not re.search(rb"Hello|Paris", masked.to_line())


@pytest.mark.parametrize(
    "capture",
    [
        exchange("role", text(f"a {SECRET}"), text("Zq"), text("87 Жук 猫"), "stopped"),
        exchange("role", {"text": {"delta.reasoning_content": SECRET, "x_vendor": {"note": SECRET}}}),
        exchange("role", "opener", piece(f'{{"name":"{SECRET}","{SECRET}":87}}'), "called"),
        exchange("role", {"text": {"choice.logprobs": {"content": [{"token": SECRET, "bytes": [90, 87]}]}}}),
        exchange("role", raw(f': {SECRET}\n{SECRET}\ndata: {{"choices":[{{"delta":{{"content":"{SECRET}')),
        exchange({"refusal": {"error.message": f"Cannot read {SECRET}"}}, status=400),
        exchange({"body": {"content": [{"type": "tool_use", "input": {"id": SECRET}}]}}, dialect="messages"),
        exchange("sound", request={"messages": [{"role": "user", "name": SECRET, "content": SECRET}], "user": SECRET}),
        exchange("sound", request={"metadata": {"user_id": SECRET}, "system": SECRET}, dialect="messages"),
        exchange("sound", request={"input": [{"type": "function_call_output", "output": SECRET}]}, dialect="responses"),
        exchange({"body": {"output": [{"type": "code_interpreter_call", "code": "f(87)"}]}}, dialect="responses"),
        exchange("sound", request={"prompt": [87, 87]}, dialect="completions"),
        exchange("sound", request={"logit_bias": {"87": 1}, "tools.0.function.description": SECRET}),
        replace(exchange("sound"), request=Request("POST", f"/v1/chat/completions?user={SECRET}", SECRET)),
        replace(exchange("sound"), response=Response(200, {"x-user": SECRET}, json.dumps({"text": SECRET}).encode())),
    ],
)
def test_no_text_remains(capture):
    assert re.search(rb"Zq|87", capture.to_line())
    assert not re.search("Zq|87|Ж|猫|u0416", mask(capture).to_line().decode())
