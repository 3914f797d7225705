"""A prompt that the server has cut, and one whose start defeats its cache."""

import re
from dataclasses import replace

import pytest

from tests.support.streams import exchange, run
from wirelint.gate.upstream import ScriptedReply, respond
from wirelint.validator import Capture, Request, check, in_sequence
from wirelint.validator.captures import mask
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.protocol import Part

from .samples import ASK, chat, dialect_of, messages, responses

LONG = "Keep each change small.\n" * 1500  # 6,000 words
ANSWER = {"role": "assistant", "content": "Cold."}


def answered(body, tokens, **usage):
    """An exchange whose usage counts so many tokens of the prompt."""
    spec = DIALECTS[dialect_of(body)]
    response = respond(spec.name, body, ScriptedReply((Part("text", "Hi"),), 1))
    more = "".join(f', "{key}": {count}' for key, count in usage.items())
    spent = check(Capture("", Request(), response, spec.name)).reply.usage
    text = re.sub(rf'(?<=_tokens": ){spent.input}', f"{tokens}{more}", response.body.decode())
    text = re.sub(r'(?<="total_tokens": )\d+', str(tokens + spent.output), text)
    return Capture("test", Request("POST", f"/v1{spec.path}", body), replace(response, body=text.encode()), spec.name)


def user(text):
    return {"role": "user", "content": text}


def rules_of(capture):
    return [finding.rule for finding in check(capture).findings]


EACH_DIALECT = [chat(user(LONG), stream_options={"include_usage": True}), responses(user(LONG)), messages(user(LONG))]


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("body", EACH_DIALECT, ids=dialect_of)
def test_a_cut_prompt_is_reported_and_on_request_becomes_the_error_for_a_full_context(body, stream):
    body = body | {"stream": stream}
    cut = answered(body, 2048)
    assert (rules_of(cut), rules_of(answered(body, 6100))) == (["prompt-truncated"], [])
    assert run(cut, "rescue").body == cut.response.body
    failed = run(cut, repairs={"prompt-truncated": True})
    assert failed.delivered.response.status == (200 if stream else 400)
    assert b"context_length_exceeded" in failed.body and b"prompt is too long" in failed.body
    assert {choice.finish for choice in check(failed.delivered).reply.choices} <= {None}


@pytest.mark.parametrize(
    ("body", "tokens", "usage"),
    [
        (messages(user(LONG)), 3, {"cache_read_input_tokens": 3000, "cache_creation_input_tokens": 3100}),
        (messages(user(LONG)), 0, {}),
        (messages(user(LONG), context_management={"edits": [{"type": "clear_tool_uses_20250919"}]}), 50, {}),
        (messages(user(LONG), ANSWER | {"content": [{"type": "compaction", "content": "Hi"}]}, ASK), 50, {}),
        (responses(user(LONG), truncation="auto"), 50, {}),
        (responses(user(LONG), {"type": "compaction", "encrypted_content": "x"}, ASK), 50, {}),
        (chat(ASK, ANSWER | {"reasoning_content": LONG}, ASK, stream=False), 50, {}),
        (chat(user(" " * 9000 + "Hi"), stream=False), 50, {}),
        (messages(tools=[{"name": "f", "description": LONG, "input_schema": {}, "defer_loading": True}]), 50, {}),
    ],
)  # fmt: skip
def test_what_the_model_need_not_read_is_not_counted(body, tokens, usage):
    capture = answered(body, tokens, **usage)
    assert (rules_of(capture), rules_of(mask(capture))) == ([], [])


def test_text_without_spaces_is_counted_too():
    body = chat(user("保持每次修改都很小。" * 3000), stream=False)
    assert [rules_of(answered(body, tokens)) for tokens in (2048, 12000)] == [["prompt-truncated"], []]


def test_a_lost_question_is_a_cut_only_if_the_request_had_one():
    refusal = {"refusal": {"error.message": "no user query found in messages", "error.param": None}}
    failed = run(exchange(refusal, status=500), repairs={"prompt-truncated": True})
    assert (failed.rules, failed.delivered.response.status) == (["prompt-truncated"], 400)
    assert failed.findings[0].repair and b"context_length_exceeded" in failed.body
    unasked = exchange(refusal, status=500, request={"messages": [{"role": "system", "content": "Hi"}]})
    assert rules_of(unasked) == ["role-order-refused"]


def turn(number, header, **usage):
    system = [{"type": "text", "text": header}, {"type": "text", "text": LONG}]
    return answered(messages(*[ASK, ANSWER] * (number - 1), ASK, system=system), 6100, **usage)


def test_a_changing_line_is_named_with_its_place():
    first, second = in_sequence([turn(1, "x-anthropic-billing-header: a1"), turn(2, "x-anthropic-billing-header: b2")])
    (found,) = check(second).findings
    assert (rules_of(first), found.rule, found.place, found.blame) == ([], "prefix-cache-missed", "system[0]", "client")
    assert "header: b2" in found.message and found.fix.endswith("CLAUDE_CODE_ATTRIBUTION_HEADER=0")
    masked = mask(second)
    assert (rules_of(masked), b"billing" in masked.to_line()) == (["prefix-cache-missed"], False)


def test_tools_in_another_order_are_named():
    tools = [{"name": name, "input_schema": {}} for name in "fg"]
    bodies = [messages(user(LONG), tools=tools), messages(user(LONG), ANSWER, ASK, tools=tools[::-1])]
    *_, second = in_sequence(answered(body, 6100) for body in bodies)
    assert [(one.rule, one.place) for one in check(second).findings] == [("prefix-cache-missed", "tools")]


@pytest.mark.parametrize(
    "captures",
    [
        lambda: [turn(1, "a"), turn(2, "a")],
        lambda: [turn(1, "a"), turn(1, "b")],
        lambda: [turn(1, "a"), turn(1, "b"), turn(2, "a"), turn(2, "b")],
        lambda: [turn(1, "a"), turn(2, "b", cache_read_input_tokens=60000)],
        lambda: [turn(1, "a\nb\nc\nd"), turn(2, "e\nf\ng\nh")],
    ],
    ids=["steady", "two starts", "two conversations", "the server strips it", "another agent takes over"],
)
def test_no_other_change_is_taken_for_one(captures):
    assert [rule for capture in in_sequence(captures()) for rule in rules_of(capture)] == []


def test_clearing_old_thinking_does_not_excuse_a_cut_prompt():
    body = messages(user(LONG), context_management={"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]})
    assert DIALECTS["messages"].read_request(body).words >= len(LONG.split())
