"""The request's side against real requests and refusals."""

import json
import re

import aiohttp
import pytest

from tests.support.upstream import proxied
from wirelint.gate.upstream import ScriptedReply, respond
from wirelint.validator import Checker, End, Level, check, in_sequence, read_captures, rules
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.protocol import Part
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


CAUSES = {
    "beta-header-refused": ("parameter-refused", "server"),
    "cache-ttl-refused": ("item-refused", "server"),
    "thinking-off-with-effort": ("parameter-refused", "server"),
    "limit-plus-prompt-over-window": ("context-exceeded", "client"),
    "nonce-breaks-prefix-cache": ("prefix-cache-missed", "client"),
    "namespace-refused": ("tool-refused", "server"),
    "namespace-dotted-name": ("tool-name-polluted", "server"),
    "custom-call-in-history": ("item-refused", "server"),
    "no-responses-route": ("route-missing", "server"),
    "empty-text-part": ("item-refused", "server"),
    "tool-named-xml": ("tool-call-in-text", "server"),
    "null-arguments-piece": ("tool-field-blank", "server"),
    "responses-body-on-chat-route": ("request-dialect-wrong", "client"),
    "cut-arguments-in-history": ("history-call-malformed", "client"),
    "prompt-silently-trimmed": ("prompt-truncated", "server"),
    "json-in-reasoning": ("json-in-reasoning", "server"),
    "additional-tools-emptied": ("item-refused", "server"),
    "additional-tools-swallows-instructions": ("role-order-refused", "server"),
    "external-web-access-false-dropped": ("parameter-refused", "server"),
    "transient-500-teaches-edits": ("server-failed", "server"),
    "cache-control-too-many": ("request-invalid", "client"),
    "thinking-disabled-refused-then-adaptive": ("model-unfit", "model"),
    "one-bad-file-search": ("request-invalid", "client"),
    "store-true-refused-then-false-dropped": ("parameter-refused", "server"),
    "strict-dropped": ("parameter-refused", "server"),
    "openai-async-call-pending": None,
    "deepseek-answer-after-call": ("reasoning-not-sent-back", "client"),
    "vllm-limit-over-model-len": ("parameter-refused", "server"),
    "vllm-anthropic-web-search": ("tool-refused", "server"),
    "retry-after-ms": ("server-failed", "server"),
    "retry-mcp-in-additional-tools": ("server-failed", "server"),
    "retry-code-interpreter": ("server-failed", "server"),
    "new-param-blame": ("parameter-refused", "server"),
    "prefill-refused": ("model-unfit", "model"),
}
"""Model-labelled. The cases named markup-* are all calls in the text."""


def test_each_reported_case_gets_its_cause_its_blame_and_a_fix():
    for case in captures("faults/requests.jsonl"):
        earlier = case.extra.get("earlier")
        *_, case = in_sequence([*(read_captures(json.dumps(earlier).encode()) if earlier else ()), case])
        found = {(one.rule, one.blame): one.fix for one in check(case).findings}
        expected = ("tool-call-in-text", "server") if case.name.startswith("markup-") else CAUSES[case.name]
        assert found.get(expected) if expected else found == {}, (case.name, found)


async def test_rescue_mode_gives_what_each_reported_case_expects():
    """A server that has refused the first try takes the next only if that has lost what it objects to."""
    objections = {
        "beta-header-refused": lambda seen: "caching-scope" in seen.headers.get("anthropic-beta", ""),
        "cache-ttl-refused": lambda seen: b'"ttl"' in seen.body,
        "thinking-off-with-effort": lambda seen: b'"effort"' in seen.body,
        "limit-plus-prompt-over-window": lambda seen: json.loads(seen.body)["max_tokens"] > 2755,
        "empty-text-part": lambda seen: re.search(b'"text": ?""', seen.body),
        "cut-arguments-in-history": lambda seen: b'\\"not"' in seen.body,
        "namespace-refused": lambda seen: b'"namespace"' in seen.body,
        "custom-call-in-history": lambda seen: b"custom_tool_call" in seen.body,
        "no-responses-route": lambda seen: seen.target.endswith("/responses"),
    }
    for case in (one for one in captures("faults/requests.jsonl") if "expect" in one.extra):
        expect, served = case.extra["expect"], "chat" if case.response.status == 404 else None

        def answer(seen, case=case, expect=expect, served=served):
            if case.response.status == 200 or objections[case.name](seen):
                return seen.play(case.response)
            body = json.loads(seen.body)
            parts = [Part("text", expect["text"])] * bool(expect["text"])
            for call in expect["tool_calls"]:
                name = next(tool["name"] for tool in body["tools"] if tool["name"].endswith(call["name"]))
                parts.append(Part.call("", name, json.dumps(call["arguments"])))
            return seen.play(respond(served or case.dialect, body, ScriptedReply(tuple(parts))))

        async with proxied(answer, "rescue", upstream_dialect=served) as rig, aiohttp.ClientSession() as http:
            headers = case.request.extra.get("headers")
            async with http.post(rig.url + case.request.path, json=case.request.body, headers=headers) as response:
                body = await response.read()
        (got,) = check(body, request=case.request.body).reply.choices
        calls = [{"name": call.name, "arguments": json.loads(call.arguments)} for call in got.calls]
        for call, wanted in zip(calls, expect["tool_calls"], strict=True):
            call |= {"namespace": got.calls[0].source["namespace"]} if "namespace" in wanted else {}
        assert {"text": got.text.strip(), "tool_calls": calls, "finish": got.finish} == expect, case.name
