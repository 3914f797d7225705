"""What a client gets for a Chat reply."""

import json

import pytest

from tests.support.sdk_views import FAILED, views
from tests.support.translation import CLIENTS, for_client, request_in, to_chat
from wirelint.gate.upstream import ScriptedReply
from wirelint.validator import Capture, Level, Request, Response, check
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.protocol import Conversation, Part, Turn
from wirelint.validator.translation import Restorer, Translator, translate
from wirelint.validator.wire import objects_of

from .samples import PATCH, SAMPLES, SEARCH, TICKETS

both = pytest.mark.parametrize("dialect", CLIENTS)
USAGE = {"prompt_tokens": 50, "completion_tokens": 9, "total_tokens": 59}
DECLARED = [{"type": "namespace", "name": "functions", "tools": [PATCH]}, TICKETS, SEARCH]
CALLS = [
    ("patch", '{"input": "+mop\\n"}'),
    ("mcp__tickets__lookup", '{"city": "Oslo"}'),
    ("tool_search", '{"city": "Rome"}'),
]
RESTORED = [
    {"type": "custom_tool_call", "namespace": "functions", "name": "patch", "input": "+mop\n"},
    {"type": "function_call", "namespace": "mcp__tickets", "name": "lookup", "arguments": '{"city": "Oslo"}'},
    {"type": "tool_search_call", "execution": "client", "arguments": {"city": "Rome"}},
]


def frame(delta, finish=None, **more):
    return (
        b"data: %s\n\n"
        % json.dumps({"choices": [{"index": 0, "delta": delta, "finish_reason": finish, **more}]}).encode()
    )


def stream(*deltas, finish="stop", usage=USAGE, **more):
    counts = b"data: %s\n\n" % json.dumps({"choices": [], "usage": usage}).encode()
    body = b"".join([*map(frame, deltas), frame({}, finish, **more), counts, b"data: [DONE]\n\n"])
    return Capture("chat", Request(body={"stream": True}), Response(body=body))


def calling(name, arguments, index=0, **more):
    function = {"name": name, "arguments": arguments}
    return {"tool_calls": [{"index": index, "id": f"c{index}", "type": "function", "function": function, **more}]}


def whole(capture):
    return DIALECTS[capture.dialect].gather(objects_of(capture.response.body))


def shapes(response):
    return [
        {key: value for key, value in item.items() if key not in ("id", "call_id", "status")}
        for item in response["output"]
    ]


def errors(capture):
    return [finding.rule for finding in check(capture).findings if finding.level is Level.ERROR]


@both
def test_text_is_not_held_and_a_call_waits_for_the_finish(dialect):
    translator = Translator(translate(DIALECTS[dialect], request_in(dialect, stream=True)), "0a", 1)
    for delta, word in (({"reasoning": "Hm"}, b"Hm"), ({"content": "Well"}, b"Well"), ({"content": " then"}, b" then")):
        assert word in translator.feed(frame(delta))
    assert translator.feed(frame(calling("get_time", "{}")) + frame({}, "tool_calls")) == b""
    assert b"get_time" in translator.feed(b"data: [DONE]\n\n")


@both
def test_a_comment_becomes_an_event_that_the_sdks_take(dialect):
    chat = stream({"content": "a"}, {"content": "b"})
    got = for_client(
        dialect, chat, reads=[b": keep-alive\n" + one + b"\n\n" for one in chat.response.body.split(b"\n\n")[:-1]]
    )
    assert sum(event["type"] in ("ping", "keepalive") for event in objects_of(got.response.body)) == 5
    assert (errors(got), {view is not FAILED and view.text for view in views(got).values()}) == ([], {"ab"})


def test_calls_come_back_in_the_shape_that_was_declared():
    chat = stream(*(calling(*one, index) for index, one in enumerate(CALLS)), finish="tool_calls")
    got = for_client("responses", chat, request_in("responses", tools=DECLARED, stream=True))
    assert (shapes(whole(got)), errors(got)) == (RESTORED, [])


@pytest.mark.parametrize("streams", [True, False])
def test_so_do_those_of_a_responses_server_that_was_sent_functions(streams):
    spec, request = DIALECTS["responses"], request_in("responses", tools=DECLARED, stream=streams)
    said = ScriptedReply((Part("text", "On it."), *(Part.call("", *one) for one in CALLS)))
    response = said.write(spec, spec.plain_tools(request).plain(request)).to_response()
    restorer = Restorer(spec.plain_tools(request), streams=streams)
    if streams:
        body = b"".join(restorer.feed(response.body[at : at + 7]) for at in range(0, len(response.body), 7))
        response = Response(200, response.headers, body + restorer.close(response.end)[0])
    got = Capture("client", Request(body=request), response if streams else restorer.whole(response), "responses")
    final = whole(got) if streams else json.loads(got.response.body)
    assert (shapes(final)[1:], final["tools"], check(got).findings) == (RESTORED, DECLARED, ())


@pytest.mark.parametrize(("arguments", "finish"), [('{"input": "rm a', "length"), ('{"code": "rm a"}', "tool_calls")])
def test_a_raw_input_is_never_guessed(arguments, finish):
    request = request_in("responses", tools=[PATCH], stream=True)
    (item,) = whole(for_client("responses", stream(calling("patch", arguments), finish=finish), request))["output"]
    assert (item["input"], item["status"]) == (arguments, "incomplete" if finish == "length" else "completed")


@both
def test_reasoning_and_signatures_go_back_as_the_server_sent_them(dialect):
    spec, signature = DIALECTS[dialect], {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    pieces = [{"reasoning": text, "reasoning_details": [{"type": "reasoning.text", "text": text}]} for text in "ab"]
    got = for_client(dialect, stream(*pieces, calling("f", "{}", **signature), finish="tool_calls"))
    (choice,) = spec.read_reply(whole(got)).choices
    request = spec.write_conversation(Conversation([Turn("user", [Part("text", "Hi")]), *choice.turns]))
    assert to_chat(dialect, request)["messages"][1] == {
        "role": "assistant",
        "content": "",
        "reasoning": "ab",
        "reasoning_details": [{"type": "reasoning.text", "text": "ab"}],
        "tool_calls": [{"id": "c0", "type": "function", "function": {"name": "f", "arguments": "{}"}, **signature}],
    }
    assert errors(got) == []


@pytest.mark.parametrize(
    ("more", "ending"),
    [
        ({"stop_reason": "END"}, "END"),
        ({"matched_stop": "END"}, "END"),
        ({"matched_stop": 151645}, None),
        ({"stop_reason": "</s>"}, None),
    ],
)
def test_the_stop_sequence_is_named_if_the_server_names_it(more, ending):
    request = request_in("messages", stop_sequences=["END"], stream=True)
    message = whole(for_client("messages", stream({"content": "a"}, **more), request))
    assert (message["stop_reason"], message["stop_sequence"]) == ("stop_sequence" if ending else "end_turn", ending)


def test_usage():
    details = {"prompt_tokens_details": {"cached_tokens": 40}, "completion_tokens_details": {"reasoning_tokens": 4}}
    chat = stream({"content": "a"}, usage=USAGE | details)
    assert whole(for_client("messages", chat))["usage"] == {
        "input_tokens": 10,
        "cache_read_input_tokens": 40,
        "output_tokens": 9,
    }
    assert whole(for_client("responses", chat))["usage"] == {
        "input_tokens": 50,
        "input_tokens_details": {"cached_tokens": 40},
        "output_tokens": 9,
        "output_tokens_details": {"reasoning_tokens": 4},
        "total_tokens": 59,
    }
    assert whole(for_client("responses", stream({"content": "a"}, usage=None)))["usage"] is None


@both
def test_an_id_that_the_conversation_has_used_is_replaced(dialect):
    chat = stream(calling("f", "{}", id="a"), calling("f", "{}", 1), finish="tool_calls")
    (choice,) = check(for_client(dialect, chat, SAMPLES[dialect] | {"stream": True})).reply.choices
    assert [call.id for call in choice.calls] == ["call_0ax0", "c1"]


@both
@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(
    "said",
    [
        "This model's maximum context length is 4096 tokens. However, your request has 5000 input tokens.",
        "the request exceeds the available context size, try increasing it",
    ],
)
def test_a_full_context_is_the_error_on_which_the_agent_compacts(dialect, streams, said):
    refusal = Response(400, None, json.dumps({"error": {"message": said, "code": 400}}).encode())
    got = for_client(dialect, Capture("chat", Request(body={"stream": streams}), refusal))
    error = json.loads(got.response.body)["error"]
    assert got.response.status == 400
    assert (error["code"], said in error["message"], "prompt is too long" in error["message"]) == (
        "context_length_exceeded",
        True,
        True,
    )


@both
@pytest.mark.parametrize("status", [400, 401, 404, 429, 500, 503])
def test_any_other_refusal_keeps_its_status_and_its_words(dialect, status):
    got = for_client(
        dialect, Capture("chat", Request(body={"stream": True}), Response(status, None, b"<p>No can do</p>"))
    )
    assert (got.response.status, check(got).reply.error, errors(got)) == (status, "No can do", [])
