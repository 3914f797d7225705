"""Output, truncations and failures that are on the wire, but not where a client looks, are never lost."""

import json
from dataclasses import replace

import pytest

from tests.support.client import ApiError, receive
from tests.support.streams import by_event, exchange, raw, run, text
from wirelint.validator.faults import FAULTS, Wire

SOUND = exchange("sound")
HELLO = by_event(SOUND)[1].decode().removeprefix("data: ").strip()
CALL = {"index": 0, "id": "a", "type": "function", "function": {"name": "get_time", "arguments": "{}"}}


def unfinished(**fields):
    return {"stop": {"choice.finish_reason": None, **fields}}


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        (f"data: data: {HELLO}", "event-wrapped"),
        (f"data: {json.dumps(HELLO)}", "event-wrapped"),
        (f"data: {json.dumps(f'data: {HELLO}')}", "event-wrapped"),
        (f"data: [{HELLO}]", "event-wrapped"),
        (f'data: {{"data": {HELLO}}}', "event-wrapped"),
        (f" data: {HELLO}", "data-prefix-missing"),
        (f"Data : {HELLO}", "data-prefix-missing"),
        (f"\ufeffdata: {HELLO}", "data-prefix-missing"),
    ],
)
def test_a_chunk_in_disguise_is_delivered(line, rule):
    result = run(exchange("role", raw(line + "\n\n"), "stopped"))
    assert (result.rules, receive(result.delivered)) == ([rule], receive(SOUND))


@pytest.mark.parametrize("marker", ["[done]", '"[DONE]"', "DONE", "[ DONE ]"])
def test_a_misspelt_end_marker_ends_the_stream(marker):
    result = run(exchange("hello", "stop", "usage", raw(f"data: {marker}\n\n")))
    assert (result.rules, result.body) == (["done-misspelt"], SOUND.response.body)


@pytest.mark.parametrize(
    ("fields", "rule"),
    [
        ({"delta.content": {"type": "text", "text": "Hello"}}, "content-not-a-string"),
        ({"choices": json.loads(HELLO)["choices"][0]}, "choices-not-a-list"),
        ({"choice.finish_reason": False}, "finish-reason-empty"),
    ],
)
def test_a_value_of_a_neighbouring_type_is_read(fields, rule):
    result = run(exchange("role", {"text": fields}, "stopped"))
    assert (result.rules, receive(result.delivered)) == ([rule], receive(SOUND))


@pytest.mark.parametrize("place", [{"choice.tool_calls": [CALL]}, {"choice.message": {"tool_calls": [CALL]}}])
def test_a_call_beside_the_delta_is_delivered_once(place):
    result = run(exchange("hello", {"tool_calls": place}, "usage", "done"))
    assert (result.rules[0], len(receive(result.delivered)[0].calls)) == ("output-misplaced", 1)
    assert run(exchange("call", {"tool_calls": place}, "usage", "done")).rules == []


@pytest.mark.parametrize("message", [{"content": "Hello"}, {"content": "Hello", "tool_calls": [CALL]}])
def test_misplaced_output_leaves_no_copy_behind(message):
    body = run(exchange("role", {"stop": {"choice.message": {"role": "assistant", **message}}}, "usage", "done")).body
    assert (body.count(b"Hello"), b'"message"' in body) == (1, False)


@pytest.mark.parametrize("key", ["delta.finish_reason", "finish_reason", "choice.finishReason", "choice.stop_reason"])
@pytest.mark.parametrize("ending", [["usage", "done"], ["done"]])
def test_a_finish_under_another_key_is_believed(key, ending):
    def result(word):
        return run(exchange("hello", unfinished(**{key: word}), *ending))

    assert result("max_tokens").rules[0] == "finish-reason-missing"
    assert [receive(result(word).delivered)[0].finish for word in ("max_tokens", "stop")] == ["length", "stop"]
    with pytest.raises(ApiError, match="aborted"):
        receive(result("aborted").delivered)


def test_a_finish_under_another_key_says_nothing_of_later_output():
    with pytest.raises(ApiError):
        receive(run(exchange("hello", unfinished(finish_reason="stop"), "text", "done")).delivered)


def test_the_providers_own_reason_outranks_a_gateways_natural_end():
    def result(**fields):
        return run(
            exchange("hello", {"stop": {f"choice.{key}": word for key, word in fields.items()}}, "usage", "done")
        )

    assert receive(result(native_finish_reason="MAX_TOKENS").delivered)[0].finish == "length"
    assert result(native_finish_reason="MALFORMED_FUNCTION_CALL").rules == ["finish-reason-failure"]
    # Beside a finish, vLLM's "stop_reason" is the stop string.
    assert result(native_finish_reason="end_turn", stop_reason="error").rules == []


def test_a_finish_on_every_chunk_is_no_proof_of_the_end():
    pieces = ["role", *(text(word, **{"choice.finish_reason": "stop"}) for word in "abc")]
    assert "stream-truncated" in run(exchange(*pieces)).rules
    assert receive(run(exchange(*pieces, "usage")).delivered)[0].text == "abc"


@pytest.mark.parametrize(
    "error",
    [
        {"status": "error", "message": "boom"},
        {"success": False, "errors": [{"message": "boom"}]},
        {"code": 500, "msg": "boom"},
        {"error_code": 17, "error_msg": "boom"},
        {"choices": [{"index": 0, "delta": {"error": {"message": "boom"}}}]},
    ],
)
def test_a_gateways_error_is_not_passed_over(error):
    with pytest.raises(ApiError, match="boom"):
        receive(run(exchange("hello", raw(f"data: {json.dumps(error)}\n\n"), "stopped")).delivered)


@pytest.mark.parametrize("event", ['event: tool\ndata: {"status": "error"}', 'data: {"code": 0, "msg": "ok"}'])
def test_a_side_event_that_resembles_one_is(event):
    assert run(exchange("hello", raw(event + "\n\n"), "stopped")).rules == ["foreign-event"]


@pytest.mark.parametrize("fields", [{"stop_reason": "max_tokens"}, {"delta.finish_reason": "length"}])
def test_a_stop_reason_under_another_key_is_believed(fields):
    ending = {"stop": {"delta.stop_reason": None, **fields}}
    assert receive(run(exchange("hello", ending, "done", dialect="messages")).delivered)[0].finish == "length"


@pytest.mark.parametrize(
    ("dialect", "items"),
    [
        ("messages", ["start", "block_start", {"text": {"delta.type": "$absent"}}, "block_stop", "stopped"]),
        ("responses", ["created", "item_added", {"part_added": {"part.type": "text"}}, "text", "stopped"]),
        ("responses", ["hello", "closed", {"completed": {"response.output.0.content.0.type": "text"}}]),
    ],
)
def test_text_of_another_dialects_type_is_delivered_once(dialect, items):
    result = run(exchange(*items, dialect=dialect))
    assert (result.rules, receive(result.delivered)[0].text) == (["text-type-wrong"], "Hello")


def test_a_tools_input_sent_as_an_object_becomes_text():
    items = ["start", "opener", {"city": {"delta.partial_json": {"city": "Paris"}}}, "block_stop", "called"]
    [said] = receive(run(exchange(*items, dialect="messages")).delivered)
    assert said.calls == [["get_weather", '{"city":"Paris"}']]


def test_a_response_whose_last_item_is_incomplete_was_cut():
    ending = [{"item_done": {"item.status": "incomplete"}}, {"completed": {"response.output.0.status": "incomplete"}}]
    result = run(exchange("hello", "text_done", "part_done", *ending, dialect="responses"))
    assert (result.rules, receive(result.delivered)[0].finish) == (["terminal-status-wrong"], "length")


def test_an_event_with_only_its_name_is_no_keep_alive():
    stop, ping = (raw(f"event: {name}\ndata: {{}}\n\n") for name in ("message_stop", "ping"))
    assert run(exchange("hello", "stop", stop, dialect="messages")).rules == ["event-type-missing"]
    assert run(exchange("hello", ping, "stopped", dialect="messages")).rules == ["keepalive-as-data"]


@pytest.mark.parametrize(("asked", "first_texts"), [(1, ["Hello"]), (2, ["Hello", "Hello"])])
def test_a_body_made_into_a_stream_puts_only_the_choices_asked_for_first(asked, first_texts):
    wire = Wire.of(exchange("body", stream=False))
    assert FAULTS["choice-unexpected"].inject(wire)
    request = replace(SOUND.request, body=SOUND.request.body | {"n": asked})
    result = run(replace(SOUND, request=request, response=wire.to_response()))
    deltas = [event["choices"][0]["delta"] for event in result.events if event["choices"]]
    assert [delta["content"] for delta in deltas if delta] == first_texts
    again = run(result.delivered)
    assert (again.rules, again.delivered) == (["choice-unexpected"] * (asked == 1), result.delivered)


def test_a_block_that_starts_without_an_index_gets_the_events_that_have_it():
    whole = exchange("start", "opener", "city", "paris", "block_stop", "called", dialect="messages")
    opener = {"opener": {"index": "$absent"}}
    result = run(exchange("start", opener, "city", "paris", "block_stop", "called", dialect="messages"))
    assert (result.rules, receive(result.delivered)) == (["index-wrong"], receive(whole))


def test_a_wrapped_failure_is_replaced_even_if_other_events_stay_wrapped():
    wire = Wire.of(sound := exchange("sound", dialect="responses"))
    assert FAULTS["response-failed"].inject(wire)
    wire.reframe = lambda frame: frame.replace(b"data: ", b"data: data: ", 1)
    once = run(replace(sound, response=wire.to_response()), repairs={"event-wrapped": False})
    assert [event["type"] for event in once.events] == ["error", "response.failed"]
    assert run(once.delivered, repairs={"event-wrapped": False}).delivered == once.delivered
