"""What a Chat server is sent."""

import re

import pytest

from tests.support.translation import ASK, CLIENTS, request_in, to_chat
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.requests import known_parameters
from wirelint.validator.translation import Untranslatable, translate

from .samples import CITY, LOOKUP, PATCH, PNG, SAMPLES, TICKETS


def call(id, name, arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def names(body):
    return [tool["function"]["name"] for tool in body.get("tools", ())]


def findings(dialect, request):
    return {one.rule: one.subject for one in translate(DIALECTS[dialect], request).findings}


def test_a_request_of_codexs():
    body = to_chat("responses", SAMPLES["responses"])
    image = {"type": "image_url", "image_url": {"url": PNG}}
    assert body.pop("messages") == [
        {"role": "system", "content": "Be brief.\n\nBe kind."},
        {
            "role": "user",
            "content": [{"type": "text", "text": "Look."}, image | {"image_url": {"url": PNG, "detail": "low"}}],
        },
        {
            "role": "assistant",
            "content": "",
            "reasoning_content": "Search first.",
            "tool_calls": [call("a", "tool_search", '{"city":"Oslo"}')],
        },
        {"role": "tool", "tool_call_id": "a", "content": "You can now call: mcp__tickets__lookup."},
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [call("b", "mcp__tickets__lookup", "{}"), call("c", "patch", '{"input":"+mop"}')],
        },
        {"role": "tool", "tool_call_id": "c", "content": "Patched."},
        {"role": "tool", "tool_call_id": "b", "content": ""},
        {"role": "user", "content": [{"type": "text", "text": "The result of the call b came with this:"}, image]},
        {"role": "user", "content": "Hurry."},
    ]
    search, patch, lookup = (tool["function"] for tool in body.pop("tools"))
    assert search == {"name": "tool_search", "description": "Find tools.", "parameters": CITY}
    assert (patch["parameters"]["required"], "start: /.+/" in patch["description"]) == (["input"], True)
    assert lookup["description"] == "Find one.\n\nAbout the mcp__tickets tools: Our tickets."
    assert body == {
        "model": "m",
        "tool_choice": "auto",
        "parallel_tool_calls": False,
        "reasoning_effort": "high",
        "response_format": {"type": "json_schema", "json_schema": {"name": "place", "strict": True, "schema": CITY}},
        "max_tokens": 64,
        "stream": True,
        "stream_options": {"include_usage": True},
        "seed": 7,
    }
    assert findings("responses", SAMPLES["responses"]) == {
        "request-translated": "responses to chat, without reasoning.summary, include",
        "left-out-in-translation": 'tools of the type "web_search"',
    }


def test_a_request_of_claude_codes():
    body = to_chat("messages", SAMPLES["messages"])
    texts = [{"type": "text", "text": text} for text in ("Notes", "Buy milk.")]
    assert body.pop("messages") == [
        {"role": "system", "content": "Be brief.\n\nBe kind."},
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": PNG}}, *texts]},
        {
            "role": "assistant",
            "content": "",
            "reasoning_content": "Search first.",
            "tool_calls": [call("a", "find", '{"city":"Oslo"}'), call("b", "find", "{}")],
        },
        {"role": "tool", "tool_call_id": "a", "content": "You can now call the tool late."},
        {"role": "tool", "tool_call_id": "b", "content": "The tool failed.\n\nNo city."},
        {"role": "user", "content": "Go on."},
        {"role": "user", "content": "You can now call the tool new.\n\nDo not call the tool find."},
    ]
    assert names(body) == ["late", "new"]
    assert {key: value for key, value in body.items() if key != "tools"} == {
        "model": "m",
        "tool_choice": "required",
        "parallel_tool_calls": False,
        "reasoning_effort": "low",
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": CITY}},
        "stop": ["END"],
        "max_tokens": 64,
    }


@pytest.mark.parametrize(
    ("dialect", "asked", "effort"),
    [
        ("messages", {}, None),
        ("messages", {"thinking": {"type": "enabled", "budget_tokens": 1024}}, "low"),
        ("messages", {"thinking": {"type": "enabled", "budget_tokens": 10_000}}, "medium"),
        ("messages", {"thinking": {"type": "adaptive"}}, "high"),
        ("messages", {"thinking": {"type": "disabled"}, "output_config": {"effort": "high"}}, "none"),
        ("responses", {"reasoning": {"effort": "none"}}, "none"),
    ],
)
def test_thinking_switches(dialect, asked, effort):
    body = to_chat(dialect, request_in(dialect, **asked))
    assert body.get("reasoning_effort") == effort
    assert body.get("chat_template_kwargs") == ({"enable_thinking": False} if effort == "none" else None)


@pytest.mark.parametrize(
    ("choice", "sent", "offered"),
    [
        ("none", "none", 3),
        ("required", "required", 3),
        ({"type": "custom", "name": "patch"}, "patch", 3),
        ({"type": "function", "namespace": "mcp__tickets", "name": "lookup"}, "mcp__tickets__lookup", 3),
        ({"type": "allowed_tools", "mode": "auto", "tools": [{"type": "function", "name": "lookup"}]}, "auto", 1),
        ({"type": "allowed_tools", "mode": "required", "tools": [PATCH, LOOKUP]}, "required", 2),
    ],
)
def test_the_choice_of_tools(choice, sent, offered):
    body = to_chat("responses", request_in("responses", tools=[LOOKUP, PATCH, TICKETS], tool_choice=choice))
    assert body["tool_choice"] in (sent, {"type": "function", "function": {"name": sent}})
    assert len(body["tools"]) == offered


def test_each_tool_gets_a_legal_name_of_its_own():
    spaces = ["mcp__tickets", "a.b", "a_b", "x" * 80, "x" * 81]
    tools = [TICKETS | {"name": name} for name in spaces] + [LOOKUP | {"name": "mcp__tickets__lookup"}]
    found = names(to_chat("responses", request_in("responses", tools=tools)))
    assert (len(set(found)), found[2], found[-1]) == (6, "a_b__lookup", "mcp__tickets__lookup")
    assert all(re.fullmatch(r"[\w-]{1,64}", name) for name in found)


@pytest.mark.parametrize(
    ("dialect", "asked", "named"),
    [
        ("responses", {"previous_response_id": "resp_1"}, "previous_response_id"),
        ("responses", {"conversation": "conv_1"}, "conversation"),
        ("responses", {"background": True}, "background"),
        ("responses", {"input": [{"type": "item_reference", "id": "msg_1"}, ASK]}, "item_reference"),
        ("responses", {"input": [{"type": "compaction", "encrypted_content": "x"}, ASK]}, "compaction"),
        ("responses", {"input": [ASK, {"type": "compaction_trigger"}]}, "compaction_trigger"),
        ("responses", {"input": [{"role": "user", "content": [{"type": "input_file", "file_id": "f"}]}]}, "input_file"),
        (
            "responses",
            {"tools": [LOOKUP, {"type": "web_search"}], "tool_choice": {"type": "web_search"}},
            "tool_choice",
        ),
        ("responses", {"tools": [{"type": "web_search"}], "tool_choice": "required"}, "tool_choice"),
        ("responses", {"input": None}, "input"),
        ("messages", {"thread": {"type": "create"}}, "thread"),
        ("messages", {"compaction": {}}, "compaction"),
        (
            "messages",
            {"messages": [{"role": "assistant", "content": [{"type": "compaction", "content": "x"}]}, ASK]},
            "compaction",
        ),
        (
            "messages",
            {"tools": [{"type": "web_search_1", "name": "w"}], "tool_choice": {"type": "tool", "name": "w"}},
            "tool_choice",
        ),
        (
            "messages",
            {"messages": [{"role": "user", "content": [{"type": "document", "source": {"type": "url", "url": "u"}}]}]},
            "document",
        ),
    ],
)
def test_what_the_reply_depends_on_is_refused_by_name(dialect, asked, named):
    with pytest.raises(Untranslatable, match=named):
        to_chat(dialect, request_in(dialect) | asked)


@pytest.mark.parametrize(
    ("dialect", "asked", "named"),
    [
        ("responses", {"store": True}, "store"),
        ("responses", {"truncation": "auto"}, "truncation"),
        ("responses", {"include": ["message.output_text.logprobs"]}, "top_logprobs"),
        ("responses", {"input": [ASK, {"type": "web_search_call", "id": "w"}, ASK]}, "web_search_call"),
        (
            "responses",
            {"input": [ASK, {"type": "reasoning", "summary": [], "encrypted_content": "x"}, ASK]},
            "encrypted",
        ),
        (
            "responses",
            {
                "input": [
                    {"type": "function_call_output", "call_id": "a", "output": [{"type": "input_file", "file_id": "f"}]}
                ]
            },
            "input_file",
        ),
        ("messages", {"mcp_servers": [{"url": "u"}]}, "mcp_servers"),
        ("messages", {"context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}}, "context_management"),
        ("messages", {"messages": [ASK, {"role": "assistant", "content": "{"}]}, "go on from"),
    ],
)
def test_what_changes_the_reply_is_left_out_with_a_warning(dialect, asked, named):
    assert named in findings(dialect, request_in(dialect) | asked)["left-out-in-translation"]


@pytest.mark.parametrize("dialect", CLIENTS)
def test_no_parameter_of_the_api_goes_in_silence(dialect):
    spec, plain = DIALECTS[dialect], request_in(dialect, tools=SAMPLES[dialect]["tools"])
    handled = {*spec.conversation_keys, "tools", "tool_choice", "output_format"}
    for name in known_parameters(spec).keys() - handled:
        value = {"edits": [{}]} if name in (*spec.bridge.groups, "context_management") else 7
        try:
            translation = translate(spec, plain | {name: value})
        except Untranslatable as error:
            assert name in str(error)
        else:
            assert translation.body != to_chat(dialect, plain) or name in str(translation.findings), name


def test_a_second_result_joins_the_first():
    outputs = [{"type": "function_call_output", "call_id": "a", "output": text} for text in ("One.", "Two.")]
    request = request_in(
        "responses", ASK, {"type": "function_call", "call_id": "a", "name": "f", "arguments": ""}, *outputs
    )
    assert to_chat("responses", request)["messages"][2:] == [
        {"role": "tool", "tool_call_id": "a", "content": "One.\n\nTwo."}
    ]


def test_a_sub_agent_gets_its_task():
    content = [
        {"type": "input_text", "text": "New task:"},
        {"type": "encrypted_content", "encrypted_content": "Count."},
    ]
    request = request_in("responses", {"type": "agent_message", "author": "/root", "content": content})
    assert to_chat("responses", request)["messages"] == [{"role": "user", "content": "New task:\n\nCount."}]
