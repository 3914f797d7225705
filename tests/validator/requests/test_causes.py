"""From a refusal and its request to the cause, the place and the blame."""

# ruff: noqa: E501
# A case is easiest to read on one line.

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.responses import ResponseInputItem
from pydantic import ValidationError, create_model

from tests.support.streams import exchange
from wirelint.validator import check, rules
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.requests import diagnose
from wirelint.validator.requests.refusal import table

from .samples import (
    ANSWERING,
    ASK,
    CALL,
    CALLING,
    DEVELOPER,
    ITEM,
    OUTPUT,
    REASONING,
    RESULT,
    SYSTEM,
    THINKING,
    TOOL_USE,
    USING,
    chat,
    dialect_of,
    messages,
    responses,
)

PARTS = {"role": "user", "content": [{"type": "text", "text": "Hi"}]}
PICTURE = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}
THOUGHT = CALLING | {"reasoning_content": "Easy."}
CUT = CALLING | {"tool_calls": [CALL | {"function": {"name": "weather", "arguments": '{"days":'}}]}
SIGNED = {"role": "assistant", "content": [THINKING, TOOL_USE]}
CODEX = responses(DEVELOPER, ASK, others=[{"type": "custom", "name": "patch"}, {"type": "web_search"}], store=False)


def pydantic(*complaints):
    return json.dumps(
        [{"type": "x", "loc": ["body", *loc], "msg": msg, "input": echo} for loc, msg, echo in complaints]
    )


CASES = [
    (400, "Unexpected message role.", CODEX, "role-refused", "input[0].role"),
    (400, "messages[0].role: unknown variant `developer`, expected one of `system`, `user`", chat(DEVELOPER, ASK), "role-refused", "messages[0].role"),
    (422, pydantic((["messages", 1], "Input tag 'developer' found using 'role' does not match", DEVELOPER)), chat(SYSTEM, DEVELOPER), "role-refused", "messages[1].role"),
    (500, "System role not supported", chat(SYSTEM, ASK), "role-refused", "messages[0].role"),
    (400, "role must be one of system, user, assistant", chat(SYSTEM, ASK, CALLING, RESULT), "role-refused", "messages[3].role"),
    (500, "While executing CallExpression: raise_exception('image... Error: Jinja Exception: System message must be at the beginning.", chat(SYSTEM, ASK, SYSTEM), "role-order-refused", "messages[2].role"),
    (400, "System message must be at the beginning.", responses(DEVELOPER, ASK, instructions="Hi"), "role-order-refused", "input[0].role"),
    (500, "After the optional system message, conversation roles must alternate except for tool calls and results.", chat(SYSTEM, ASK, ASK), "role-order-refused", "messages[2].role"),
    (400, "Unexpected role 'user' after role 'tool'", chat(ASK, CALLING, RESULT, ASK), "role-order-refused", "messages[3].role"),
    (400, "Unexpected role 'tool' after role 'user'", chat(ASK, RESULT), "result-without-call", "messages[1].tool_call_id"),
    (400, "Not the same number of function calls and responses", chat(ASK, CALLING, ASK), "call-unanswered", "messages[1].tool_calls[0]"),
    (400, "messages.1: `tool_use` ids were found without `tool_result` blocks: call_a", messages(ASK, USING, ASK), "call-unanswered", "messages[1].content[0]"),
    (500, "Failed to parse tool call arguments as JSON: parse error", chat(ASK, CUT, RESULT), "history-call-malformed", "messages[1].tool_calls[0].function.arguments"),
    (400, "Expecting value: line 1 column 9 (char 8)", chat(ASK, CUT, RESULT), "history-call-malformed", "messages[1].tool_calls[0].function.arguments"),
    (500, "Failed to parse tool call arguments as JSON: parse error", chat(ASK, CALLING, RESULT), "server-failed", None),
    (400, "thinking is enabled but reasoning_content is missing in assistant tool call message", chat(ASK, CALLING, RESULT), "reasoning-not-sent-back", "messages[1]"),
    (400, "Function call is missing a thought_signature in functionCall parts.", chat(ASK, CALLING, RESULT), "reasoning-not-sent-back", "messages[1]"),
    (400, "messages.1.content.0.type: Expected `thinking` or `redacted_thinking`, but found `tool_use`.", messages(ASK, USING, ANSWERING), "reasoning-not-sent-back", "messages[1].content[0].type"),
    (400, "Item 'fc_1' of type 'function_call' was provided without its required 'reasoning' item: 'rs_1'.", responses(ASK, ITEM, OUTPUT), "reasoning-not-sent-back", "input[1]"),
    (400, "Item 'rs_1' of type 'reasoning' was provided without its required following item.", responses(ASK, REASONING, ASK), "reasoning-refused", "input[1]"),
    (400, "messages.1.content.0: Invalid `signature` in `thinking` block", messages(ASK, SIGNED, ANSWERING), "reasoning-refused", "messages[1].content[0]"),
    (422, pydantic((["messages", 1, "assistant", "reasoning_content"], "Extra inputs are not permitted", "a missing image")), chat(ASK, THOUGHT, RESULT), "reasoning-refused", "messages[1].reasoning_content"),
    (400, "'messages.1' : for 'role:assistant' the following must be satisfied[('messages.1' : property 'reasoning_content' is unsupported)]", chat(ASK, THOUGHT, RESULT), "reasoning-refused", "messages[1]"),
    (400, "'messages.0' : for 'role:user' the following must be satisfied[('messages.0' : property 'timestamp' is unsupported)]", chat(ASK | {"timestamp": 1}), "item-refused", "messages[0].timestamp"),
    (400, "messages.0.content.0.text.cache_control: Extra inputs are not permitted", messages(ASK | {"content": [{"type": "text", "text": "Hi", "cache_control": {}}]}), "item-refused", "messages[0].content[0].cache_control"),
    (400, "json: cannot unmarshal array into Go struct field ChatRequest.messages.content of type string", chat(SYSTEM, PARTS), "item-refused", "messages[1].content"),
    (400, "Tool call id was call_a but must be a-z, A-Z, 0-9, with a length of 9.", chat(ASK, CALLING, RESULT), "item-refused", "messages[1]"),
    (400, "Invalid 'input[1].call_id': string too long. Expected a string with maximum length 64", responses(ASK, ITEM, OUTPUT), "item-refused", "input[1].call_id"),
    (400, "invalid message content type: <nil>", chat(ASK, CALLING, RESULT), "item-refused", "messages[1].content"),
    (400, "Unknown input type: web_search_call", responses(ASK, {"type": "web_search_call"}, ASK), "item-refused", "input[1]"),
    (400, "'type' of tool must be 'function'", CODEX, "tool-refused", "tools[1].type"),
    (400, "tools[2].type: unknown variant `web_search`, expected `function`", CODEX, "tool-refused", "tools[2].type"),
    (400, "registry/library/gemma:latest does not support tools", chat(), "tool-refused", "tools"),
    (400, '"auto" tool choice requires --enable-auto-tool-choice to be set', chat(), "tool-refused", "tools"),
    (400, "Unknown name \"exclusiveMinimum\" at 'tools[0].function_declarations[0].parameters.properties[1].value'", chat(), "schema-refused", "tools[0].function.parameters.properties.days.exclusiveMinimum"),
    (400, "Unable to generate parser for this template. JSON schema conversion failed:\nPattern must start with '^'", chat(), "schema-refused", "tools[0].function.parameters.properties.pattern.pattern"),
    (400, "Failed to initialize samplers: failed to parse grammar", messages(), "schema-refused", "tools"),
    (400, "Invalid schema for function 'weather'", chat(tools=[{"type": "function", "function": {"parameters": {"type": "dict"}}}]), "request-invalid", "tools[0].function.parameters"),
    (400, 'Invalid JSON payload received. Unknown name "store": Cannot find field.', chat(store=False), "parameter-refused", "store"),
    (400, "litellm.UnsupportedParamsError: ollama does not support parameters: ['reasoning_effort'], for model=m", chat(reasoning_effort="low"), "parameter-refused", "reasoning_effort"),
    (400, "Unrecognized request argument supplied: stream_options", chat(stream_options={"include_usage": True}), "parameter-refused", "stream_options"),
    (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", chat(max_tokens=32000), "parameter-refused", "max_tokens"),
    (400, "tools.0.custom.strict: Extra inputs are not permitted", messages(tools=[{"name": "a", "input_schema": {}, "strict": True}]), "parameter-refused", "tools[0].strict"),
    (422, pydantic((["metadata"], "Extra inputs are not permitted", {"note": "rate limit, context length"})), chat(metadata={}), "parameter-refused", "metadata"),
    (400, "temperature: out of range", chat(temperature=7), "request-invalid", "temperature"),
    (400, "The model `qwen-vision-thinking` does not exist.", chat(PICTURE, model="qwen-vision-thinking"), "model-unknown", "model"),
    (500, "image input is not supported", chat(PICTURE), "model-unfit", "messages[0].content[0]"),
    (400, "API key not valid. Please pass a valid API key.", chat(), "access-refused", None),
    (403, "", chat(), "access-refused", None),
    (429, "Too many tokens", chat(), "access-refused", None),
    (400, "the request exceeds the available context size", chat(), "context-exceeded", "messages"),
    (422, pydantic((["messages", 1, "role"], "Input should be 'user' or 'assistant'", "system")), messages(ASK, SYSTEM), "role-refused", "messages[1].role"),
    (400, json.dumps([{"path": [0, "function", "parameters", "type"], "message": "Invalid discriminator value"}], indent=2), chat(), "schema-refused", "tools[0].function.parameters.type"),
    (422, json.dumps([{"msg": "Not permitted", "input": {"context_window": 1}, "loc": ["body", "store"]}]), chat(store=False), "parameter-refused", "store"),
    (400, '"gemma" does not support thinking', chat(reasoning_effort="low"), "model-unfit", "reasoning_effort"),
    (400, "Developer instruction is not enabled for this one", chat(SYSTEM, ASK, CALLING, RESULT), "role-refused", "messages[0].role"),
    (400, "Argument not supported: reasoningEffort", chat(reasoning_effort="low"), "parameter-refused", "reasoning_effort"),
    (400, "`max_tokens` must be less than `8192`, which is below the `context_window`", chat(max_tokens=32000), "parameter-refused", "max_tokens"),
    (400, "Invalid 'messages[1].tool_calls': empty array.", chat(ASK, CALLING | {"tool_calls": []}), "history-call-malformed", "messages[1].tool_calls"),
    (400, "This model only supports single tool-calls at once!", chat(), "item-refused", None),
    (500, "Cannot use tools with stream", chat(), "tool-refused", "stream"),
    (404, "Previous response with id 'resp_1' not found.", responses(previous_response_id="resp_1"), "parameter-refused", "previous_response_id"),
    (400, "Instructions are required", responses(), "parameter-refused", None),
    (400, "The prompt has triggered the content management policy.", chat(), "access-refused", None),
    (404, "Not Found", responses(), "route-missing", None),
    (None, "Unexpected endpoint or method. (POST /chat/completions)", chat(), "route-missing", None),
    (503, "Loading model", chat(), "server-failed", None),
    (400, "No.", chat(), "request-refused", None),
]  # fmt: skip


@pytest.mark.parametrize(("status", "message", "body", "rule", "place"), CASES, ids=[case[1][:50] for case in CASES])
def test_the_cause_and_its_place(status, message, body, rule, place):
    found = diagnose(status, message, body, DIALECTS[dialect_of(body)])
    assert (found.rule, found.place) == (rule, place)


@pytest.mark.parametrize(
    ("text", "rule", "place"),
    [
        ("BadRequestError: 422 {'detail': [{'type': 'extra_forbidden', 'loc': ('body', 'store'), 'msg': 'Extra inputs are not permitted', 'input': False}]}", "parameter-refused", "store"),
        ("Unsupported parameter: 'max_tokens' is not supported here. Use 'max_completion_tokens' instead.", "parameter-refused", "max_tokens"),
        ("messages[0].role: unknown variant `developer`", "role-refused", "messages[0].role"),
        ("An assistant message with 'tool_calls' must be followed by tool messages", "call-unanswered", None),
        ("The reasoning_content in the thinking mode must be passed back to the API.", "reasoning-not-sent-back", None),
        ('Unknown name "$schema" at \'tools[0].function_declarations[0].parameters\'', "schema-refused", "tools[0].function_declarations[0].parameters"),
        ("unexpected status 404 Not Found, url: http://localhost:8080/v1/responses", "route-missing", None),
        ("The weather is fine.", "request-refused", None),
    ],
)  # fmt: skip
def test_pasted_text_is_read_without_its_request(text, rule, place):
    found = diagnose(None, text)
    assert (found.rule, found.place) == (rule, place)


@pytest.mark.parametrize(
    ("message", "body", "blame"),
    [
        ("Unknown role", chat(DEVELOPER), "server"),
        ("Unknown role", chat({"role": "narrator", "content": "Hi"}), "client"),
        ("Unknown field 'store'", chat(store=False), "server"),
        ("Unknown field 'top_k'", chat(top_k=3), "client"),
        ("Unknown field 'top_k'", messages(top_k=3), "server"),
    ],
)
def test_the_server_is_blamed_only_for_refusing_what_the_api_allows(message, body, blame):
    assert diagnose(400, message, body, DIALECTS[dialect_of(body)]).blame == blame


@pytest.mark.parametrize("dialect", ["chat", "completions", "responses", "messages"])
@pytest.mark.parametrize("status", [400, 401, 404, 418, 429, 500, 503])
def test_a_refusal_is_never_clean_and_shows_the_servers_words(dialect, status):
    capture = exchange({"raw": "Go away"}, dialect=dialect, status=status)
    (finding,) = [one for one in check(capture).findings if rules()[one.rule].family == "requests"]
    assert finding.message.endswith(f'The server answered {status}: "Go away"')
    assert finding.level != "error"


def test_the_noise_of_a_real_union_is_seen_through():
    body = responses(
        DEVELOPER,
        ASK,
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hi"}]},
        ASK,
    )
    with pytest.raises(ValidationError) as refused:
        create_model("Request", input=(str | list[ResponseInputItem], ...))(input=body["input"])
    found = diagnose(400, str(refused.value.errors()), body, DIALECTS["responses"])
    assert (found.rule, found.place[:8]) == ("item-refused", "input[2]")


def test_a_refusal_under_status_200_is_diagnosed_too():
    error = {"error": {"error.message": "Error rendering the template: roles must alternate"}}
    assert "role-order-refused" in [finding.rule for finding in check(exchange(error)).findings]
    assert "role-order-refused" not in [finding.rule for finding in check(exchange("hello", error)).findings]


KEYS = st.sampled_from(["role", "type", "content", "tool_calls", "function", "id", "parameters", "text", "reasoning"])
ANY = st.recursive(
    st.none() | st.integers(0, 2) | st.sampled_from(["user", "assistant", "tool", "system", "reasoning", "\ud83d"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)
ODD_BODIES = st.dictionaries(
    st.sampled_from(["messages", "input", "tools", "system", "store"]), st.lists(ANY, max_size=3) | ANY
)


@settings(max_examples=30)
@given(ODD_BODIES, st.sampled_from(list(table()["parameters"])))
def test_any_request_gets_a_diagnosis(body, dialect):
    for status, message, *_ in CASES:
        assert diagnose(status, message, body, DIALECTS.get(dialect)).message
