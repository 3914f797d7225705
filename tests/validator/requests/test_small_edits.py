"""Refusals that one small edit cures, and those that it must leave alone."""

# ruff: noqa: E501
# A case is easiest to read on one line.

import pytest

from wirelint.validator.dialects import DIALECTS
from wirelint.validator.protocol import Failure
from wirelint.validator.requests import Next, Outgoing, diagnose

from .samples import ANSWERING, ASK, CALL, CALLING, ITEM, RESULT, USING, chat, dialect_of, messages, responses
from .test_adapter import adapter, sent_after

ANSWER = {"role": "assistant", "content": "Cold."}


def text(words, **more):
    return {"type": "text", "text": words} | more


@pytest.mark.parametrize(
    ("message", "limit"),
    [
        ("This model's maximum context length is 65536 tokens. However, you requested 72000 tokens (40000 in the messages, 32000 in the completion).", 25536),
        ("'max_tokens' or 'max_completion_tokens' is too large: 32000. This model's maximum context length is 32768 tokens and your request has 17459 input tokens (32000 > 32768 - 17459).", 15309),
        ("This model's maximum context length is 40960 tokens. However, you requested 32000 output tokens and your prompt contains 9000 input tokens, for a total of 41000 tokens.", 31960),
        ("This model's maximum context length is 40960 tokens. However, you requested 32000 output tokens and your prompt contains at least 8961 input tokens, for a total of at least 40961 tokens.", 16000),
        ("Requested token count exceeds the model's maximum context length of 40960 tokens. You requested a total of 52000 tokens: 20000 tokens from the input messages and 32000 tokens for the completion.", 20960),
        ("input length and `max_tokens` exceed context limit: 188240 + 32000 > 200000", 11760),
        ("This endpoint's maximum context length is 131072 tokens. However, you requested about 141000 tokens (100000 of text input, 9000 of tool input, 32000 in the output).", 22072),
        ("This model's maximum context length is 65536 tokens. However, you requested 97000 tokens (65000 in the messages, 32000 in the completion).", None),
        ("input length and `max_tokens` exceed context limit: 210000 + 32000 > 200000", None),
        ("prompt is too long: 210000 tokens > 200000 maximum", None),
    ],
)  # fmt: skip
def test_a_limit_is_lowered_to_what_the_prompt_leaves_if_that_is_enough(message, limit):
    assert [sent["max_tokens"] for sent in sent_after(message, messages(max_tokens=32000))] == [limit] * bool(limit)


def test_a_limit_for_one_prompt_is_not_offered_for_all_and_its_failure_shows_the_clients_own_numbers():
    one = adapter(messages(max_tokens=32000))
    assert (
        one.failed(400, Failure("input length and max_tokens exceed context limit: 188240 + 32000 > 200000"))
        is Next.ADAPT
    )
    assert one.cure == []
    assert (one.failed(400, Failure("No.")), one.failed(400, Failure("No.")), one.chosen)[1:] == (Next.DELIVER, 0)


def test_a_cache_markers_option_goes_from_every_marker_and_the_markers_stay():
    def request(**options):
        marker = {"cache_control": {"type": "ephemeral", **options}}
        return messages({"role": "user", "content": [text("Hi", **marker)]}, system=[text("Be brief.", **marker)], tools=[{"name": "f", "input_schema": {}} | marker])  # fmt: skip

    assert sent_after("system.0.cache_control.ephemeral.ttl: Extra inputs are not permitted", request(ttl="1h")) == [request()]  # fmt: skip
    assert sent_after("A maximum of 4 blocks with cache_control may be provided.", request()) == []


@pytest.mark.parametrize(("effort", "is_dropped"), [("max", True), ("low", False)])
def test_of_two_parameters_that_conflict_only_one_that_restricts_nothing_goes(effort, is_dropped):
    body = messages(thinking={"type": "disabled"})
    sent = sent_after("thinking cannot be disabled when output_config.effort is set", body | {"output_config": {"effort": effort}})  # fmt: skip
    assert sent == [body] * is_dropped


@pytest.mark.parametrize(
    ("message", "body", "cured"),
    [
        ("messages[1].content[1].text:不能为空", chat(ASK, ANSWER | {"content": [text("Cold."), text("")]}, ASK), chat(ASK, ANSWER | {"content": [text("Cold.")]}, ASK)),
        ("message content must not be empty", chat(ASK, ANSWER | {"content": ""}, ASK), chat(ASK, ASK)),
        ("messages.1: all messages must have non-empty content", messages(ASK, ANSWER | {"content": []}, ASK), messages(ASK, ASK)),
        ("messages: text content blocks must be non-empty", messages(ASK, USING | {"content": [text(" "), *USING["content"]]}, ANSWERING), messages(ASK, USING, ANSWERING)),
        ("messages[1].tool_calls 不能为空数组", chat(ASK, ANSWER | {"tool_calls": []}, ASK), chat(ASK, ANSWER, ASK)),
        ("messages[0].name: 参数非法", chat(ASK | {"name": "a b"}), chat(ASK)),
        ("messages[0].content 类型错误", chat(ASK | {"content": [text("Hi")]}), chat(ASK | {"content": "Hi"})),
        ("messages.2: all messages must have non-empty content", messages(ASK, ANSWER, ASK | {"content": ""}), None),
        ("message content must not be empty", chat(ASK, {"role": "assistant", "audio": {"id": "a"}}, ASK), None),
        ("message content must not be empty", chat(ASK, {"role": "function", "name": "f", "content": ""}, ASK), None),
        ("messages[2].content:不能为空", chat(ASK, CALLING, RESULT | {"content": ""}), None),
    ],
)  # fmt: skip
def test_what_is_empty_goes_in_any_language_unless_that_changes_the_question(message, body, cured):
    assert sent_after(message, body)[:1] == [cured] * bool(cured)


def test_cut_arguments_are_emptied_and_the_other_calls_stay():
    def history(arguments):
        cut = CALL | {"id": "call_b", "function": {"name": "weather", "arguments": arguments}}
        return chat(ASK, CALLING | {"tool_calls": [CALL, cut]}, RESULT, RESULT | {"tool_call_id": "call_b"})

    assert sent_after("Failed to parse tool call arguments as JSON", history('{"days": '), 500)[:1] == [history("{}")]


def test_reasoning_goes_beside_calls_first_and_then_on_every_answer():
    sent = sent_after("The reasoning_content must be passed back.", chat(ASK, CALLING, RESULT, ANSWER, ASK))
    assert [[at for at, turn in enumerate(one["messages"]) if "reasoning_content" in turn] for one in sent] == [
        [1],
        [1, 3],
    ]


@pytest.mark.parametrize("kind", ["function", "custom"])
def test_tools_that_an_item_declares_are_sent_as_functions(kind):
    tools = [{"type": kind, "name": "f"}]
    sent = sent_after("Cannot determine type of 'item'", {"model": "m", "input": [{"type": "additional_tools", "role": "developer", "tools": tools}, ASK]})  # fmt: skip
    assert (sent[0]["input"], [(tool["type"], tool["name"]) for tool in sent[0]["tools"]]) == (
        [ASK],
        [("function", "f")],
    )


def test_an_async_call_needs_no_result_yet():
    faults = [
        Outgoing.of(DIALECTS["responses"], responses(ASK, ITEM | {"async": flag}, ASK)).faults for flag in (True, False)
    ]
    assert [[fault.rule for fault in some] for some in faults] == [[], ["call-unanswered"]]


@pytest.mark.parametrize(
    ("dialect", "body", "place", "api"),
    [
        ("chat", responses(), "input", "Responses"),
        ("responses", chat(), "messages", "Chat Completions"),
        ("chat", {"model": "m", "contents": []}, "contents", "Gemini's API"),
        ("chat", chat(ASK, USING, ANSWERING), "messages[1].content[0]", "Messages"),
        ("chat", messages(), "tools[0]", "Messages"),
        ("chat", chat(tools=responses()["tools"]), "tools[0]", "Responses"),
        ("messages", messages(ASK, CALLING, RESULT), "messages[1]", "Chat Completions"),
        ("responses", responses(tools=chat()["tools"]), "tools[0]", "Chat Completions"),
    ],
)
def test_another_dialects_shape_is_the_clients_fault(dialect, body, place, api):
    fault = Outgoing.of(DIALECTS[dialect], body).faults[0]
    assert (fault.rule, fault.place, fault.blame) == ("request-dialect-wrong", place, "client")
    assert fault.message.endswith(f"as in {api}")


def test_a_model_that_takes_no_prefill_is_not_the_servers_fault():
    body = messages(ASK, ANSWER)
    found = diagnose(400, "This model does not support assistant message prefill.", body, DIALECTS[dialect_of(body)])
    assert (found.rule, found.blame) == ("model-unfit", "model")


@pytest.mark.parametrize(
    "message",
    ["Invalid URL (POST /v1/messages?beta=true)", "Invalid tool: it requires the anthropic-beta header x-2026-01-01"],
)
def test_not_every_mention_of_a_beta_refuses_one(message):
    assert diagnose(400, message, messages(), DIALECTS["messages"]).case != "beta"
