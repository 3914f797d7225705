"""Whatever a server sends twice, the client gets once or gets an error."""

import pytest

from tests.support.client import ApiError, Said, receive
from tests.support.streams import by_event, exchange, piece, run, text

HELLO = [Said("Hello", finish="stop")]
PARIS = [Said(calls=[["get_weather", '{"city":"Paris"}']], finish="tool_calls")]
AGAIN = {"call.index": 1}
NO_INDEX = {"output_index": "$absent"}


def at(index, *pieces):
    return [{name: {"index": index}} for name in pieces]


@pytest.mark.parametrize(
    ("dialect", "pieces", "said"),
    [
        ("chat", ["call", {"opener": AGAIN | {"function.arguments": '{"city": "Paris"}'}}, "called"], PARIS),
        ("responses", ["created", "opened", "part_added", "text", "stopped"], HELLO),
        ("responses", ["created", "item_added", "text", "part_added", "stopped"], HELLO),
        ("responses", ["created", "opened", "text_done", "text", "part_done", "item_done", "completed"], HELLO),
        ("responses", ["created", "city", "opener", "paris", "called"], PARIS),
        (
            "responses",
            ["call", *({"call_done": NO_INDEX | {"item.id": one}} for one in ("fc_2", "fc_3")), "call_completed"],
            PARIS,
        ),
        ("messages", ["start", "opener", "opener", "city", "paris", "block_stop", "called"], PARIS),
        ("messages", ["start", "text", "block_start", "block_stop", "stopped"], HELLO),
        ("messages", ["hello", "done", "stop"], HELLO),
    ],
)
def test_a_repeat_that_has_one_reading_is_dropped(dialect, pieces, said):
    assert receive(run(exchange(*pieces, dialect=dialect)).delivered) == said


@pytest.mark.parametrize("resent", [slice(2, 3), slice(3, 4), slice(2, 4)])
def test_deltas_that_are_resent_with_their_numbers_are_dropped(resent):
    capture = exchange("call", "called", dialect="responses")
    events = by_event(capture)
    result = run(capture, reads=[*events[:4], *events[resent], *events[4:]])
    assert (result.rules, result.body) == (["event-repeated"], capture.response.body)


def test_equal_deltas_are_kept_where_the_numbers_mean_nothing():
    pieces = [{name: {"sequence_number": 0}} for name in ("created", "item_added", "part_added", "text", "text")]
    result = run(exchange(*pieces, dialect="responses"))
    assert [event["delta"] for event in result.events if "delta" in event] == ["Hello", "Hello"]


def test_a_doubled_delta_does_not_spoil_the_whole_text():
    result = run(exchange("hello", "text", "stopped", dialect="responses"))
    assert result.events[-1]["response"]["output"][0]["content"][0]["text"] == "Hello"


@pytest.mark.parametrize(
    ("dialect", "pieces", "rule"),
    [
        ("chat", ["call", {"opener": AGAIN}, "text", piece('{"city":"Paris"}', 1), "called"], "tool-call-resent"),
        ("chat", ["call", "opener", piece('{"city":"Rome"}'), "called"], "tool-piece-ambiguous"),
        ("chat", ["hello", "text", "sound"], "reply-restarted"),
        ("chat", ["hello", {"role": {"id": "other"}}, text("Hi", id="other"), "stopped"], "reply-restarted"),
        ("responses", ["hello", "sound"], "reply-restarted"),
        ("responses", ["call", "call_done", "opener", "city", "paris", "called"], "tool-call-resent"),
        ("messages", ["start", "block_start", "text", "sound"], "reply-restarted"),
        ("messages", ["call", *at(1, "opener", "city", "paris", "block_stop"), "called"], "tool-call-resent"),
    ],
)
def test_a_repeat_that_has_partly_gone_out_is_an_error(dialect, pieces, rule):
    result = run(exchange(*pieces, dialect=dialect))
    with pytest.raises(ApiError, match=rule):
        receive(result.delivered)
    assert result.body.count(b"event: response.output_item.done") + result.body.count(b"event: content_block_stop") <= 1


def test_a_role_that_only_marks_a_new_kind_of_output_is_no_restart():
    result = run(exchange("role", {"text": {"choice.delta": {"reasoning_content": "Hello"}}}, "sound"))
    assert (result.rules, receive(result.delivered)) == (["role-repeated"], [Said("Hello", "Hello", finish="stop")])


def test_equal_calls_with_ids_of_their_own_are_two():
    again = {"opener": AGAIN | {"call.id": "call_b", "function.arguments": '{"city":"Paris"}'}}
    assert receive(run(exchange("call", again, "called")).delivered)[0].calls == PARIS[0].calls * 2


@pytest.mark.parametrize(("dialect", "opening"), [("chat", "role"), ("messages", "start")])
def test_a_finish_for_calls_with_neither_a_call_nor_text_is_an_error(dialect, opening):
    with pytest.raises(ApiError, match="tool-calls-finish-without-call"):
        receive(run(exchange(opening, "called", dialect=dialect)).delivered)


@pytest.mark.parametrize("status", ["completed", "incomplete"])
def test_no_limit_is_claimed_for_a_response_that_had_none(status):
    call = {"type": "function_call", "call_id": "a", "name": "get_weather", "arguments": '{"city":', "status": status}
    result = run(capture := exchange({"body": {"output": [call]}}, dialect="responses"))
    assert (len(result.findings), result.delivered) == (1, capture)
