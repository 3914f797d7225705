"""How a chat reply ends: the rule that fires, and what the client gets."""

import pytest

from tests.support.client import ApiError, receive
from tests.support.streams import by_event, exchange, raw, run, text

AT_LIMIT, FAR_FROM_LIMIT, OVER_LIMIT = ({"max_tokens": limit} for limit in (3, 50, 2))
NAMED = {"tool_choice": {"type": "function", "function": {"name": "get_weather"}}}
CUT_CALL = ["role", "opener", "city"]
USAGE = {"prompt_tokens": 5, "completion_tokens": 3, "total_tokens": 8}
CALL = {"id": "a", "type": "function", "function": {"name": "get_weather", "arguments": '{"city":'}}


def finish(reason, index=0):
    return {"stop": {"choice.finish_reason": reason, "choice.index": index}}


def second(piece):
    return {piece: {"choice.index": 1}}


def outcome(result) -> str:
    try:
        return ",".join(said.finish for said in receive(result.delivered))
    except ApiError as error:
        return f"error: {error}"


@pytest.mark.parametrize(
    ("items", "request_", "rules", "expected"),
    [
        (["hello", "usage", "done"], {}, ["finish-reason-missing"], "stop"),
        (["call", "usage", "done"], {}, ["finish-reason-missing"], "tool_calls"),
        (["hello", "usage", "done"], AT_LIMIT, ["finish-reason-missing"], "length"),
        ([*CUT_CALL, "usage", "done"], {}, ["finish-reason-missing"], "length"),
        (["hello", "done"], {}, ["finish-reason-missing"], "--trust-done"),
        (["hello", finish(None), "done"], {}, ["finish-reason-missing"], "--trust-done"),
        (["role", text("a", usage=USAGE), "usage", "done"], {}, ["usage-early", "finish-reason-missing"], "error"),
        ([{"role": {"usage": USAGE}}, "done"], {}, ["usage-early", "finish-reason-missing"], "error"),
        (["done"], {}, ["finish-reason-missing"], "error"),
        (["hello", "usage"], {}, ["stream-truncated"], "error"),
        (["role", "stop", "text"], {}, ["content-after-finish", "stream-truncated"], "error"),
        (["hello", "stop", raw('data: {"error": {"mess')], {}, ["stream-truncated"], "error"),
        (["hello", "stop", raw('data: {"id": "ch')], {}, ["done-missing"], "stop"),
        (["hello", "length", "stopped"], {}, ["terminal-chunk-repeated"], "length"),
        (
            ["hello", "stop", finish("content_filter"), "usage", "done"],
            {},
            ["terminal-chunk-repeated"],
            "content_filter",
        ),
        (["hello", "stop", finish("abort"), "done"], {}, ["finish-reason-failure"], "abort"),
        ([*CUT_CALL, "called"], {}, ["length-overwritten"], "length"),
        ([*CUT_CALL, "called"], AT_LIMIT, ["length-overwritten"], "length"),
        ([*CUT_CALL, "called"], FAR_FROM_LIMIT, ["length-overwritten"], "was not reached"),
        ([*CUT_CALL, "stopped"], AT_LIMIT | NAMED, ["length-overwritten"], "length"),
        (["role", "opener", "called"], AT_LIMIT, ["length-overwritten"], "length"),
        (["call", "called"], AT_LIMIT, ["finish-at-limit"], "length"),
        (["sound"], AT_LIMIT, ["finish-at-limit"], "stop"),
        (["call", "stopped"], {}, ["stop-after-tool-calls"], "tool_calls"),
        (["call", "stopped"], NAMED, [], "stop"),
        (["call", "called"], NAMED, [], "tool_calls"),
        (["hello", "called"], {}, ["tool-calls-finish-without-call"], "stop"),
        (["hello", "called"], AT_LIMIT, ["tool-calls-finish-without-call"], "length"),
        (["hello", "called"], {"tool_choice": "required"}, ["tool-calls-finish-without-call"], "holds no call"),
        (["sound"], OVER_LIMIT, ["usage-over-limit"], "stop"),
        (["role", "length", "usage", "done"], AT_LIMIT | {"tool_choice": "required"}, [], "length"),
        (["hello", "stop", "error", "done"], {}, ["reply-failed"], "Out of memory"),
        ([{"body": {"choice.finish_reason": None}}], {}, ["finish-reason-missing"], "stop"),
        ([{"body": {"choice.finish_reason": "$absent"}}], AT_LIMIT, ["finish-reason-missing"], "length"),
        (
            [{"body": {"choice.finish_reason": None, "choice.error": {"message": "Boom"}}}],
            {},
            ["error-under-200"],
            "Boom",
        ),
        ([{"body": {"choice.finish_reason": "abort"}}], {}, ["finish-reason-failure"], "abort"),
        (
            [{"body": {"choice.finish_reason": "tool_calls", "message.tool_calls": [CALL]}}],
            {},
            ["length-overwritten"],
            "length",
        ),
        (
            ["hello", second("role"), second("text"), "stop", "usage", "done"],
            {"n": 2},
            ["finish-reason-missing"],
            "stop,stop",
        ),
        (["hello", second("role"), "stop"], {"n": 2}, ["stream-truncated"], "1 of 2"),
        (
            ["hello", "stop", second("role"), "length", second("stop"), "usage", "done"],
            {"n": 2},
            ["terminal-chunk-repeated"],
            "error",
        ),
    ],
)
def test_ending(items, request_, rules, expected):
    result = run(exchange(*items, request=request_))
    assert result.rules == rules
    got = outcome(result)
    assert expected in got if got.startswith("error") else got == expected


def test_stop_at_the_limit_becomes_length_only_on_request():
    capture = exchange("sound", request=AT_LIMIT)
    assert run(capture).findings[0].repair is None
    assert outcome(run(capture, repairs={"finish-at-limit": True})) == "length"


def test_a_supplied_finish_is_called_an_inference_and_no_limit_is_claimed_where_none_is_set():
    assert "inferred" in run(exchange("hello", "usage", "done")).findings[0].repair
    assert "limit" not in run(exchange(*CUT_CALL, "called")).findings[0].message


def test_a_held_finish_goes_when_another_choice_arrives():
    capture = exchange("hello", "stop", second("role"), second("stop"), "usage", "done", request={"n": 2})
    frames = by_event(capture)
    assert run(capture, reads=frames).outputs[2:4] == [b"", frames[2] + frames[3]]


def test_a_failed_reply_shows_no_finish_but_keeps_the_text_beside_the_error():
    last = text(" there", error={"message": "Boom", "code": 500}, **{"choice.finish_reason": "error"})
    *chunks, error = run(exchange("hello", last, "done")).events
    assert [(c["choices"][0]["delta"]["content"], c["choices"][0]["finish_reason"]) for c in chunks] == [
        ("", None),
        ("Hello", None),
        (" there", None),
    ]
    assert error == {"error": {"message": "Boom", "type": "server_error", "param": None, "code": 500}}


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ('[{"error": {"message": "Quota", "code": 429, "status": "EXHAUSTED"}}]', 429, "Quota"),
        ('{"object": "error", "message": "Too long for the context window"}', 400, "Too long for the context window"),
        ('{"error": "Bad Request", "message": "No model", "status": 404}', 404, "No model"),
        ('{"detail": [{"msg": "Field required"}]}', 502, '[{"msg":"Field required"}]'),
        ('{\n  "error": {\n    "message": "Boom"\n  }\n}\n\ndata: [DONE]\n\n', 502, "Boom"),
        ("event: error\ndata: Boom\n\n", 502, "Boom"),
    ],
)
def test_an_error_before_any_event_gets_its_real_status(body, status, message):
    result = run(exchange(raw(body)))
    assert (result.delivered.response.status, outcome(result)) == (status, f"error: {message}")


def test_an_error_page_keeps_its_status_and_its_words():
    page = "<html><script>var x</script><h1>502 Bad &amp; Gateway</h1></html>"
    result = run(exchange(raw(page), status=502, content_type="text/html"))
    assert (result.delivered.response.status, outcome(result)) == (502, "error: 502 Bad & Gateway")


@pytest.mark.parametrize(("silence", "rules"), [(1, []), (60, ["client-left-in-silence"])])
def test_a_client_that_leaves_is_no_fault_of_the_servers(silence, rules):
    assert run(exchange("hello", end="client-left", silence=silence)).rules == rules


@pytest.mark.parametrize(("late", "is_whole"), [(1, True), (2, False)])
def test_usage_that_came_with_an_early_finish_vouches_for_one_late_chunk_only(late, is_whole):
    finish = {"stop": {"usage": {"prompt_tokens": 5, "completion_tokens": 9, "total_tokens": 14}}}
    assert ("stream-truncated" not in run(exchange("hello", finish, *["text"] * late)).rules) == is_whole


def test_output_after_two_finishes_is_not_called_repaired_while_the_first_finish_stays():
    capture = exchange("role", "text", "stop", "stop", "text", "usage", "done")
    result = run(capture, repairs={"terminal-chunk-repeated": False})
    assert [(one.rule, one.repair) for one in result.findings] == [("terminal-chunk-repeated", None)]
    assert result.body == capture.response.body
