"""What the client gets says what the server said, and what the server gets says what the client asked."""

import json
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.support.client import receive
from tests.support.mutations import places
from tests.support.replies import TOOLS, chat, parameters
from tests.support.streams import cut_at, run
from tests.support.translation import CLIENTS, check_reply, check_request, for_client, request_in, to_chat
from tests.validator.test_promises import inject
from wirelint.validator import Capture, End, Request, Response, check
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.faults import Effect
from wirelint.validator.protocol import Conversation, Part, Tool, Turn
from wirelint.validator.translation import Untranslatable

from .samples import SAMPLES

pytestmark = pytest.mark.parametrize("dialect", CLIENTS)
scripts = chat().filter(lambda script: len(script.choices) == 1)
texts = st.text(st.sampled_from('abcdé😀"\\\n '), min_size=1, max_size=8)


@given(script=scripts, splits=st.lists(st.integers(0, 10_000), max_size=12))
def test_a_valid_reply_arrives_whole_however_it_is_split(dialect, script, splits):
    capture, (said,) = script.capture, script.choices
    got = for_client(dialect, capture)
    assert for_client(dialect, capture, reads=cut_at(capture.response.body, splits)) == got
    check_reply(capture, dialect)
    if dialect == "responses" or capture.request.body["stream"] or said.finish != "length":
        assert receive(got) == [said]


@given(script=scripts, data=st.data(), mode=st.sampled_from(["repair", "rescue"]))
def test_a_faulty_reply_arrives_as_the_checker_has_left_it(dialect, script, data, mode):
    inject(data, script, list(Effect))
    check_reply(run(script.capture, mode).delivered, dialect)


@given(script=scripts, at=st.integers(0, 10_000), end=st.sampled_from([End.CLEAN, End.CUT]))
def test_a_reply_that_stops_before_its_finish_is_a_failure_with_no_call(dialect, script, at, end):
    response = script.capture.response
    finish = response.body.rindex(script.choices[0].finish.encode())
    cut = replace(script.capture, response=replace(response, body=response.body[: at % finish], end=end))
    reply = check(for_client(dialect, cut)).reply
    assert reply.error
    assert [choice.calls for choice in reply.choices if choice.calls] == []


@given(script=scripts)
def test_the_server_gets_back_what_it_said(dialect, script):
    (said,), spec = script.choices, DIALECTS[dialect]
    assume(said.finish != "length")
    response = for_client(dialect, script.capture).response
    events = [json.loads(line[6:]) for line in response.body.split(b"\n") if line.startswith(b"data: ")]
    (choice,) = spec.read_reply(spec.gather(events) if events else json.loads(response.body)).choices
    request = spec.write_conversation(Conversation([Turn("user", [Part("text", "Hi")]), *choice.turns]))
    _, message = to_chat(dialect, request)["messages"]
    calls = [[call["function"]["name"], call["function"]["arguments"]] for call in message.get("tool_calls", ())]
    assert (message["content"], message.get("reasoning_content", ""), calls) == (said.text, said.reasoning, said.calls)


@st.composite
def conversations(draw):
    turns = [Turn("user", [Part("text", draw(texts))])]
    for number in range(draw(st.integers(0, 4))):
        names = draw(st.lists(st.sampled_from(list(TOOLS)), max_size=3))
        calls = [Part.call(f"c{number}x{at}", name, json.dumps({"a": draw(texts)})) for at, name in enumerate(names)]
        prose = [Part(kind, draw(texts)) for kind in ("reasoning", "text") if draw(st.booleans())]
        results = [Part("result", draw(texts), call.id) for call in draw(st.permutations(calls))]
        turns += [Turn("assistant", prose + calls)] * bool(prose or calls) + [Turn("tool", results)] * bool(calls)
        roles = draw(st.lists(st.sampled_from(["user", "system"]), max_size=2))
        turns += [
            Turn(role, [Part("text", one) for one in draw(st.lists(texts, min_size=1, max_size=2))]) for role in roles
        ]
    instructions = Turn("system", [Part("text", draw(texts))]) if draw(st.booleans()) else None
    return Conversation(turns, instructions, [Tool(name, parameters(name), draw(texts)) for name in TOOLS])


@given(conversation=conversations())
def test_a_conversation_reaches_the_server(dialect, conversation):
    check_request(dialect, request_in(dialect) | DIALECTS[dialect].write_conversation(conversation))


def test_any_value_anywhere_in_a_request_is_translated_or_refused(dialect):
    request, tried = json.loads(json.dumps(SAMPLES[dialect])), 0
    for holder, key in list(places(request)):
        sound = holder[key]
        for holder[key] in (None, 7, "x", True, [], {}, [None], [{"type": []}], {"type": {}}):
            with suppress(Untranslatable):
                json.dumps(to_chat(dialect, request))
                tried += 1
        holder[key] = sound
    assert tried > 500


def test_any_value_anywhere_in_a_reply_ends_it_in_the_clients_dialect(dialect):
    call = {"index": 0, "id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    delta = {"content": "a", "reasoning": "b", "reasoning_details": [{"text": "b"}], "tool_calls": [call]}
    usage = {
        "prompt_tokens": 1,
        "completion_tokens": 1,
        "total_tokens": 2,
        "prompt_tokens_details": {"cached_tokens": 1},
    }
    chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}], "usage": usage}
    capture = Capture("odd", Request(body={"stream": True}), Response())
    for holder, key in list(places(chunk)):
        sound = holder[key]
        for holder[key] in (None, 7, "x", True, [], {}, [None], {"type": {}}):
            body = f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()
            got = for_client(dialect, replace(capture, response=Response(body=body))).response.body
            assert got.split(b"event: ")[-1].startswith(
                (b"error", b"message_stop", b"response.completed", b"response.failed")
            )
        holder[key] = sound
