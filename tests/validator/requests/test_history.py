"""The client's faults are found in any request, refused or not."""

# ruff: noqa: E501
# A case is easiest to read on one line.

import pytest

from tests.support.streams import exchange
from wirelint.validator import check
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.requests import Outgoing

from .samples import (
    ANSWERING,
    ASK,
    CALL,
    CALLING,
    ITEM,
    OUTPUT,
    RESULT,
    THINKING,
    TOOL_USE,
    USING,
    chat,
    dialect_of,
    messages,
    responses,
)

SECOND = CALL | {"id": "call_b"}
BOTH = CALLING | {"tool_calls": [CALL, SECOND]}
UNSIGNED = {"role": "assistant", "content": [{"type": "thinking", "thinking": "Easy."}, TOOL_USE]}


@pytest.mark.parametrize(
    ("body", "rule", "place"),
    [
        (chat(ASK, CALLING, ASK), "call-unanswered", "messages[1].tool_calls[0]"),
        (chat(ASK, CALLING), "call-unanswered", "messages[1].tool_calls[0]"),
        (chat(ASK, BOTH, RESULT), "call-unanswered", "messages[1].tool_calls[1]"),
        (chat(ASK, RESULT), "result-without-call", "messages[1].tool_call_id"),
        (chat(ASK, CALLING, RESULT, ASK, RESULT), "result-without-call", "messages[4].tool_call_id"),
        (chat(ASK, CALLING | {"tool_calls": [CALL | {"id": ""}]}), "history-call-malformed", "messages[1].tool_calls[0]"),
        (responses(ASK, ITEM, ASK), "call-unanswered", "input[1]"),
        (responses(ITEM, ASK, previous_response_id="resp_1"), "call-unanswered", "input[0]"),
        (responses(ASK, OUTPUT), "result-without-call", "input[1].call_id"),
        (responses(ASK, ITEM | {"arguments": {}}, OUTPUT), "history-call-malformed", "input[1]"),
        (messages(ASK, USING, ASK), "call-unanswered", "messages[1].content[0]"),
        (messages(ANSWERING), "result-without-call", "messages[0].content[0].tool_use_id"),
        (messages(ASK, USING | {"content": [TOOL_USE | {"input": "{}"}]}, ANSWERING), "history-call-malformed", "messages[1].content[0]"),
        (messages(ASK, UNSIGNED, ANSWERING), "reasoning-not-sent-back", "messages[1].content[0]"),
    ],
)  # fmt: skip
def test_a_fault_is_found_although_the_server_answers(body, rule, place):
    capture = exchange("sound", dialect=dialect_of(body)).with_request(body)
    (found,) = [finding.to_json() for finding in check(capture).findings if finding.place]
    assert (found["rule"], found["place"], found["blame"]) == (rule, place, "client")
    assert found["message"].startswith(f"{place}: ")


@pytest.mark.parametrize(
    "body",
    [
        chat(ASK, BOTH, RESULT | {"tool_call_id": "call_b"}, RESULT, ASK),
        chat(ASK, CALLING, RESULT, CALLING, RESULT),
        chat(ASK, CALLING | {"tool_calls": [CALL | {"function": {"name": "sum", "arguments": "1 + 1"}}]}, RESULT),
        chat(ASK, CALLING | {"tool_calls": [{"id": "call_a", "type": "custom", "custom": {"name": "sh"}}]}, RESULT),
        responses(ASK, ITEM, ASK, OUTPUT),
        responses(OUTPUT, previous_response_id="resp_1"),
        responses(ASK, {"type": "item_reference", "id": "fc_1"}, OUTPUT),
        responses(ASK, {"type": "local_shell_call", "call_id": "call_a"}, OUTPUT),
        messages(ASK, USING, ANSWERING, ASK),
        messages(ASK, {"role": "assistant", "content": [THINKING, {"type": "server_tool_use", "id": "s"}]}, ASK),
    ],
)
def test_a_sound_history_has_none(body):
    assert Outgoing.of(DIALECTS[dialect_of(body)], body).faults == ()


def test_no_text_is_read():
    class Untouchable:
        def __getattribute__(self, name):
            raise AssertionError(name)

    body = chat(ASK | {"content": Untouchable()}, CALLING, RESULT | {"content": Untouchable()})
    assert check(exchange("sound", request={"stream_options": "$absent"}).with_request(body)).reply.choices
