"""What is particular to Completions, Responses and Messages."""

import json
from functools import partial

import pytest

from tests.support.client import ApiError, Said, receive
from tests.support.streams import exchange, raw, run
from wirelint.validator import check
from wirelint.validator.dialects.registry import DIALECTS, dialect_of_route

completions = partial(exchange, dialect="completions")
responses = partial(exchange, dialect="responses")
messages = partial(exchange, dialect="messages")

PARIS = [["get_weather", '{"city":"Paris"}']]
CUT = '{"city":'


def said(capture, **policy) -> Said:
    return receive(run(capture, **policy).delivered)[0]


@pytest.mark.parametrize(
    ("method", "path", "dialect"),
    [
        ("POST", "/openai/deployments/d/chat/completions?api-version=1", "chat"),
        ("POST", "/v1/completions/", "completions"),
        ("POST", "/gateway/v1/responses", "responses"),
        ("POST", "/anthropic/v1/messages?beta=true", "messages"),
        ("GET", "/v1/chat/completions", None),
        ("POST", "/v1/messages/count_tokens", None),
        ("POST", "/v1/threads/t/messages", None),
        ("POST", "/v1/responses/r/cancel", None),
    ],
)
def test_the_dialect_comes_from_the_route(method, path, dialect):
    assert dialect_of_route(method, path) == dialect


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("shape", ["sound", "body"])
def test_the_dialect_comes_from_the_bytes_when_there_is_no_route(dialect, shape):
    result = check(exchange(shape, dialect=dialect).response.body)
    assert (result.dialect, result.findings, result.reply.choices[0].text) == (dialect, (), "Hello")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_stream_and_a_body_are_each_delivered_as_asked(dialect):
    hello = Said("Hello", finish="stop")
    for capture in (
        exchange("body", dialect=dialect, request={"stream": True}),
        exchange("sound", dialect=dialect, request={"stream": False}),
    ):
        assert said(capture) == hello
        assert [finding for finding in run(run(capture).delivered).findings if finding.repair] == []


def test_completions_may_finish_with_text_and_answer_several_prompts_in_one_chunk():
    both = [{"index": index, "text": "Hi", "finish_reason": "stop"} for index in (0, 1)]
    assert run(completions({"text": {"choices": both}}, "usage", "done", request={"prompt": ["a", "b"]})).rules == []


@pytest.mark.parametrize(
    "items",
    [
        ["sound", raw("data: [DONE]\n\n")],
        [
            "hello",
            {"text": {"type": "response.novelty.delta"}},
            {"error": {"type": "keepalive", "error": None}},
            "stopped",
        ],
    ],
)
def test_responses_accepts_open_responses_and_unknown_events(items):
    capture = responses(*items)
    result = run(capture)
    assert (result.rules, result.delivered) == ([], capture)


def test_open_responses_spelling_of_reasoning_is_read():
    item = {"id": "rs_1", "type": "reasoning", "summary": []}
    whole = item | {"content": [{"type": "reasoning_text", "text": "Hello"}]}
    capture = responses(
        "created",
        {"item_added": {"item": item}},
        {"text": {"type": "response.reasoning.delta", "item_id": "rs_1"}},
        {"text_done": {"type": "response.reasoning.done", "item_id": "rs_1"}},
        {"item_done": {"item": whole}},
        {"completed": {"response.output": [whole]}},
    )
    result = check(capture)
    assert ([one.rule for one in result.findings], result.reply.choices[0].reasoning) == (["reply-empty"], "Hello")


def test_bare_deltas_and_a_terminal_event_become_a_whole_response():
    assert said(responses("text", "completed")) == Said("Hello", finish="stop")
    assert said(responses("created", "call_completed")).calls == PARIS
    assert said(responses("hello", {"completed": {"response.output": []}})).text == "Hello"


def test_calls_with_no_id_or_index_that_all_close_at_the_end_are_told_apart_by_their_call_id():
    calls = [
        {"type": "function_call", "call_id": city, "name": "get_weather", "arguments": json.dumps({"city": city})}
        for city in ("Tokyo", "Paris")
    ]
    events = []
    for call in calls:
        events.append({"type": "response.output_item.added", "item": call | {"arguments": ""}})
        events.append(
            {"type": "response.function_call_arguments.delta", "item_id": call["call_id"], "delta": call["arguments"]}
        )
    events += [{"type": "response.output_item.done", "item": call} for call in calls]
    frames = [raw(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n") for event in events]
    capture = responses("created", *frames, {"call_completed": {"response.output": calls}})
    assert said(capture).calls == [["get_weather", call["arguments"]] for call in calls]
    assert {"tool-id-duplicate", "done-differs-from-deltas", "final-output-differs"}.isdisjoint(run(capture).rules)


def cut_call_response(**request):
    ending = [{"arguments_done": {"arguments": CUT}}, {"call_done": {"item.arguments": CUT}}]
    last = {"call_completed": {"response.output.0.arguments": CUT}}
    return responses("created", "opener", "city", *ending, last, request=request)


def test_a_cut_call_is_marked_incomplete_before_an_agent_can_run_it():
    *_, done, last = run(cut_call_response(max_output_tokens=3)).events
    assert (done["item"]["status"], last["type"]) == ("incomplete", "response.incomplete")
    assert last["response"]["incomplete_details"] == {"reason": "max_output_tokens"}
    with pytest.raises(ApiError, match="was not reached"):
        said(cut_call_response(max_output_tokens=50))


def test_a_failed_response_raises_with_its_cause():
    failed = {"response.status": "failed", "response.error": {"code": "server_error", "message": "Boom"}}
    with pytest.raises(ApiError, match="Boom"):
        said(responses("hello", {"completed": failed | {"type": "response.failed"}}))
    with pytest.raises(ApiError, match="Boom"):
        said(responses({"body": {"status": "failed", "error": {"message": "Boom"}}}))


def test_a_background_response_is_not_finished_yet():
    queued = {"body": {"status": "queued", "output": [], "usage": None}}
    assert run(responses(queued, request={"background": True})).rules == []
    with pytest.raises(ApiError, match="terminal-status-wrong"):
        said(responses(queued))


def test_text_sent_to_a_tool_block_gets_a_block_of_its_own():
    capture = messages("start", "opener", "city", "text", "paris", "block_stop", "called")
    assert said(capture) == Said("Hello", calls=PARIS, finish="tool_calls")


def test_input_for_a_block_that_never_started_is_an_error():
    with pytest.raises(ApiError, match="never gets a name"):
        said(messages("start", "city", "paris", "block_stop", "called"))


def test_content_after_the_stop_reason_is_kept_before_it():
    capture = messages("start", "block_start", "text", "stop", "text", "block_stop", "done")
    assert said(capture) == Said("HelloHello", finish="stop")


@pytest.mark.parametrize("reason", ["pause_turn", "refusal", "model_context_window_exceeded", "compaction"])
def test_the_list_of_stop_reasons_is_open(reason):
    assert run(messages("hello", {"stop": {"delta.stop_reason": reason}}, "done")).rules == []


def test_token_counts_are_made_up_only_on_request():
    capture = messages({"start": {"message.usage": "$absent"}}, "block_start", "text", "block_stop", "stopped")
    assert run(capture).events[0]["message"]["usage"] == {}
    assert run(capture, repairs={"message-usage-missing": True}).events[0]["message"]["usage"] == {"input_tokens": 0}


def test_errors_take_the_shape_of_messages():
    assert run(messages("hello")).body.splitlines()[-3] == b"event: error"
    refusal = run(messages(raw('{"detail": "No such model"}'), status=404)).body
    assert refusal == b'{"type":"error","error":{"type":"not_found_error","message":"No such model"}}'


def test_a_repair_is_reported_even_where_it_only_mends_a_symptom():
    result = run(exchange("hello", "closed", {"text": {"delta": "!"}}, "completed", dialect="responses"))
    assert result.rules == ["delta-after-done", "done-differs-from-deltas"]
    assert result.events[-1]["response"]["output"][0]["content"][0]["text"] == "Hello!"


def test_a_response_that_repair_marks_as_cut_has_a_reason():
    def reason(**fields):
        last = {"completed": {"response.status": "incomplete", **fields}}
        return run(exchange("hello", "closed", last, dialect="responses")).events[-1]["response"]["incomplete_details"]

    assert reason() == {"reason": "max_output_tokens"}
    assert reason(**{"response.incomplete_details": {"reason": "content_filter"}}) == {"reason": "content_filter"}


def test_an_id_that_comes_only_after_its_item_opened_is_missing_and_has_not_changed():
    late = ["created", {"opener": {"item.id": "$absent"}}, "city", "paris", "called"]
    assert (run(responses(*late)).rules, said(responses(*late)).calls) == (["item-id-missing"], PARIS)
    changed = check(responses(*late[:3], {"paris": {"item_id": "fc_2"}}, "called")).findings[-1]
    assert changed.message == '"item_id" is "fc_2"; the item opened with "fc_1"'


def test_the_id_of_an_item_that_a_repair_opened_is_never_quoted():
    assert "item-id-changed" not in run(responses("created", {"text": {"item_id": "$absent"}}, "stopped")).rules


def test_a_delta_for_a_block_that_only_a_repair_has_stopped_is_no_second_fault():
    thinking = {"block_start": {"content_block": {"type": "thinking", "thinking": "", "signature": ""}}}
    answer = [{"block_start": {"index": 1}}, {"text": {"index": 1}}]
    signature = {"text": {"delta": {"type": "signature_delta", "signature": "c2ln"}}}
    capture = messages("start", thinking, *answer, signature, "block_stop", {"block_stop": {"index": 1}}, "stopped")
    assert (run(capture).rules, said(capture).text) == (["closing-event-missing"], "Hello")


@pytest.mark.parametrize(("last", "rules"), [([], ["tool-choice-ignored"]), ([{"type": "compaction_trigger"}], [])])
def test_a_request_for_compaction_needs_no_call(last, rules):
    request = {"tool_choice": "required", "input": [{"role": "user", "content": "Hi"}, *last]}
    assert run(responses("sound", request=request)).rules == rules
