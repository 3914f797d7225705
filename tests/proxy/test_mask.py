"""A masked capture has the same faults and none of the text."""

import json
import re
import time
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.streams import exchange, piece, raw, text
from wirelint.validator import Request, Response, check, read_captures, rules
from wirelint.validator.captures.examples import wrong_example
from wirelint.validator.captures.sharing import mask
from wirelint.validator.privacy.vocabulary import KEYS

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
        exchange("sound", request={"input": [{"role": "user", "name": SECRET}]}, dialect="responses"),
        exchange("sound", request={"messages": [{"role": "tool", "content": {"id": SECRET, "name": SECRET}}]}),
        exchange("sound", request={"prompt": {"id": SECRET, "variables": {"type": SECRET}}}, dialect="responses"),
        exchange("role", {"text": {"choice.token_ids": [87], "choice.token_id": 87, "choice.stop_reason": 87}}),
        exchange("role", {"text": {"choice.logprobs": {"content": [{"id": 87, "top_logprobs": [{"id": 87}]}]}}}),
        exchange("role", {"text": {SECRET: {"id": SECRET, "type": SECRET, "index": 87}, "user_id": SECRET}}),
        exchange({"body": {"choices": [{"logprobs": {"top_logprobs": [{SECRET: -1}]}}]}}, dialect="completions"),
        replace(exchange("sound"), request=Request("POST", f"/v1/chat/completions?{SECRET}")),
        replace(exchange("sound"), request=Request("POST", f"/v1/chat/completions?user={SECRET}", SECRET)),
        replace(exchange("sound"), response=Response(200, {"x-user": SECRET}, json.dumps({"text": SECRET}).encode())),
    ],
)
def test_no_text_remains(capture):
    assert re.search(rb"Zq|87", capture.to_line())
    assert not re.search("Zq|87|Ж|猫|u0416", mask(capture).to_line().decode())


def test_a_token_is_masked_even_if_it_is_spelt_like_a_key_of_the_protocol():
    logprobs = {"top_logprobs": [{"status": -1, "name": -2}]}
    capture = exchange({"body": {"choices": [{"logprobs": logprobs}]}}, dialect="completions")
    assert not re.search(rb"status|name", mask(capture).response.body)


@pytest.mark.parametrize("dialect", ["chat", "completions", "responses", "messages", "common"])
def test_masking_knows_every_key_that_a_schema_checks(dialect):
    keys = set()
    schema = (Path(__file__).parents[2] / "specs" / "schemas" / f"{dialect}.json").read_text()
    json.loads(
        schema, object_hook=lambda part: keys.update(part.get("properties", ()), part.get("required", ())) or part
    )
    assert keys and keys - KEYS == set()


@pytest.mark.parametrize(
    "body",
    [
        b'{"url":"data:image/png;base64,%b"}' % (b"iVBORw0KGgo+AAA/" * 650_000),
        b'{"delta":' * 30_000 + b'"a",' * 30_000,
        b'{"delta":{' + b'"index":0,"text":"a",' * 30_000,
        b'{"text":"%b"}' % (b"1" * 1_000_000 + b" "),
        b'"' + b" " * 1_000_000,
    ],
    ids=["image", "nesting", "indexes", "digits", "spaces"],
)
def test_masking_takes_linear_time(body):
    began = time.process_time()
    masked = mask(replace(exchange("sound"), response=Response(body=body)))
    assert time.process_time() - began < 3
    assert len(masked.response.body) == len(body)
