"""The requests of Claude Code and Codex: tools that come and go in a conversation, and settings that it changes."""

import json

import openai
import pytest

from wirelint.backend.conversation import Call, Message
from wirelint.backend.errors import ApiError
from wirelint.backend.requests import CountRequest, MessagesRequest, ResponsesRequest
from wirelint.validator import check

from .harness import serving
from .test_dialects import CLOCK, PATCH, ask, both_modes, respond, responses_sdk

HI = {"role": "user", "content": "Hi"}
REPLY = {"role": "assistant", "content": "Yes?"}
QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
SEARCH = {"type": "tool_search", "execution": "client", "description": "Finds tools", "parameters": QUERY}


def tool(name, **more):
    return {"name": name, "input_schema": {"type": "object"}} | more


def system(*content, **more):
    return {"role": "system", "content": list(content)} | more


def change(kind, name):
    return {"type": f"tool_{kind}", "tool": {"type": "tool_reference", "name": name}}


def used(name, *result):
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": name, "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": list(result)}]},
    ]


def messages(*later, kind=MessagesRequest, **fields):
    body = {"messages": [HI, *later], "max_tokens": 9, "tools": [tool("find"), tool("draw", defer_loading=True)]}
    return kind.decode(json.dumps(body | fields).encode()).conversation()


def responses(*items, **fields):
    return ResponsesRequest.decode(json.dumps({"input": list(items)} | fields).encode()).conversation()


def names(conversation):
    return [one.name for one in conversation.tools]


REFERENCE = {"type": "tool_reference", "tool_name": "draw"}
INLINE = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": tool("sing")}}
HOSTED_SEARCH = {"type": "tool_search_tool_regex_20251119", "name": "tool_search_tool_regex"}


@pytest.mark.parametrize(
    ("later", "fields", "offered"),
    [
        ([], {}, ["find"]),
        (used("find", REFERENCE), {}, ["find", "draw"]),
        (used("draw"), {}, ["find", "draw"]),
        ([], {"tool_choice": {"type": "tool", "name": "draw"}}, ["find", "draw"]),
        ([], {"tools": [HOSTED_SEARCH, tool("draw", defer_loading=True)]}, ["draw"]),
        ([system(change("addition", "draw"), change("removal", "find"))], {}, ["draw"]),
        ([system(change("removal", "find")), *used("find")], {}, []),
        ([system(change("removal", "find")), REPLY, HI, system(change("addition", "find"))], {}, ["find"]),
        ([system(INLINE, clear_at="next_user_message"), REPLY, HI], {}, ["find", "sing"]),
    ],
)
def test_messages_offers_the_tools_that_are_loaded_by_its_end(later, fields, offered):
    assert names(messages(*later, **fields)) == offered


def test_a_tool_reference_is_told_to_the_model():
    result = messages(*used("find", {"type": "text", "text": "One match."}, REFERENCE)).messages[-1]
    assert result == Message("tool", "One match.\nYou can now call: draw.", call_id="a")


def test_a_system_message_is_cleared_by_the_next_user_message():
    passing = {"role": "system", "content": "Hurry.", "clear_at": "next_user_message"}
    lasting = {"role": "system", "content": "Be kind."}
    assert [one.text for one in messages(passing).messages] == ["Hi", "Hurry."]
    assert [one.text for one in messages(passing, lasting, REPLY, HI).messages] == ["Hi", "Be kind.", "Yes?", "Hi"]


def test_a_system_message_can_set_only_the_effort():
    update = {"role": "system", "output_config": {"effort": "low"}}
    read = messages(update, output_config={"effort": "high"}, thinking={"type": "adaptive"})
    assert read.messages == [Message("user", "Hi")]
    assert read.template_options == {"reasoning_effort": "low", "enable_thinking": True}


@pytest.mark.parametrize(
    ("later", "fields", "param"),
    [
        ([], {"thread": {"type": "create"}}, "thread"),
        ([], {"thread": {"type": "continue", "previous_message_id": "msg_1"}}, "thread"),
        ([], {"compaction": {"type": "summarize"}}, "compaction"),
        ([], {"resumption": {"type": "enabled", "token": "t"}}, "resumption"),
        ([], {"tools": [tool("find"), tool("find")]}, "tools"),
        ([], {"tools": [tool([])]}, "tools[0].name"),
        ([{"role": "assistant", "content": [{"type": "compaction"}]}], {}, "messages[1].content[0].type"),
        ([{"role": "user"}], {}, "messages[1].content"),
        ([HI | {"clear_at": "next_user_message"}], {}, "messages[1]"),
        ([system({"type": "tool_removal"})], {}, "messages[1].content[0].tool"),
        (used("find", {"type": "tool_reference"}), {}, "messages[2].content[0].content[0].tool_name"),
    ],
)
def test_messages_refuses_stored_state_and_malformed_changes(later, fields, param):
    with pytest.raises(ApiError) as refusal:
        messages(*later, **fields)
    assert (refusal.value.status, refusal.value.param) == (400, param)


def test_counting_ignores_compaction_as_anthropic_does():
    assert messages(kind=CountRequest, compaction={"type": "summarize"}) == messages()


def test_responses_describes_a_namespace_and_leaves_the_default_one_unnamed():
    spaces = [CLOCK | {"name": "functions", "tools": [PATCH]}, CLOCK | {"description": "All in UTC."}]
    call = {"type": "custom_tool_call", "call_id": "a", "namespace": "functions", "name": "apply_patch", "input": "x"}
    read = responses({"type": "additional_tools", "role": "developer", "tools": spaces}, HI, call)
    assert names(read) == ["apply_patch", "clock__now"]
    assert read.tools[1].description == "About the clock tools: All in UTC."
    assert read.messages[-1].calls == (Call("a", "apply_patch", '{"input": "x"}'),)


def test_responses_reads_a_clients_search_as_a_call_and_offers_no_hosted_one():
    shared = {"call_id": "a", "execution": "client"}
    call = {"type": "tool_search_call", "arguments": {"query": "time"}, **shared}
    read = responses(HI, call, {"type": "tool_search_output", "tools": [CLOCK], **shared}, tools=[SEARCH])
    assert names(read) == ["tool_search", "clock__now"]
    assert read.messages[1:] == [
        Message("assistant", calls=(Call("a", "tool_search", '{"query": "time"}'),)),
        Message("tool", "You can now call: clock__now.", call_id="a"),
    ]
    assert names(responses(HI, tools=[{"type": "tool_search"}, {"type": "web_search"}])) == []


def test_responses_items_that_change_settings_or_speak_for_others():
    task = [{"type": "input_text", "text": "Task:"}, {"type": "encrypted_content", "encrypted_content": "Go."}]
    answer = {"format": {"type": "json_schema", "schema": QUERY}}
    read = responses(
        {"type": "configuration_update", "reasoning": {"effort": "high"}},
        {"type": "configuration_update", "text": answer},
        {"type": "agent_message", "author": "a", "recipient": "b", "content": task},
        {"type": "function_call_output", "name": "timer", "output": "Time is up."},
        reasoning={"effort": "low"},
    )
    assert (read.template_options["reasoning_effort"], read.answer.content) == ("high", QUERY)
    assert read.messages == [Message("user", "From a:\nTask:\nGo."), Message("user", "From timer:\nTime is up.")]
    with pytest.raises(ApiError, match=r"input\[1\]\.tools"):
        responses(HI, {"type": "configuration_update", "tools": {"add": [CLOCK]}})


@both_modes
async def test_responses_a_search_and_a_call_of_what_it_found(puppet, stream):
    declared = {
        "type": "additional_tools",
        "role": "developer",
        "tools": [CLOCK | {"name": "functions", "tools": [PATCH]}],
    }
    async with serving(puppet("qwen3-xml")) as client, responses_sdk(client) as sdk:
        first = await respond(sdk, stream, input=[ask("search-call")], tools=[SEARCH])
        (search,) = first.output
        found = {"type": "tool_search_output", "call_id": search.call_id, "execution": "client", "tools": [CLOCK]}
        (clock,) = (
            await respond(sdk, stream, input=[HI, search, found, ask("namespaced-call")], tools=[SEARCH])
        ).output
        (patch,) = (await respond(sdk, stream, input=[declared, ask("custom-call")])).output
        request = {"input": [ask("search-call")], "tools": [SEARCH], "stream": stream}
        async with client.post("/v1/responses", **request) as response:
            assert check(await response.read(), request=request).findings == ()
    openai.types.responses.Response.model_validate(first.model_dump(warnings=False))
    assert (search.type, search.execution, search.arguments) == ("tool_search_call", "client", {"query": "time"})
    assert (clock.type, clock.namespace, clock.name) == ("function_call", "clock", "now")
    assert (patch.type, patch.namespace, patch.name) == ("custom_tool_call", "functions", "apply_patch")


@pytest.mark.parametrize(("headers", "status"), [({"Upgrade": "websocket"}, 426), ({}, 405)])
async def test_a_websocket_is_declined_with_426(client, headers, status):
    async with client.session.get(f"{client.url}/v1/responses", headers=headers) as response:
        assert response.status == status
