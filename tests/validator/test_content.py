"""Text, usage and envelope repairs whose result the catalogue's examples do not spell out."""

import json

import pytest

from tests.support.client import Said, receive
from tests.support.streams import by_event, exchange, raw, run, text
from wirelint.validator import check


def said(capture, **policy):
    return receive(run(capture, **policy).delivered)[0]


def test_parts_become_text_and_reasoning_and_no_part_is_lost():
    image = {"type": "image_url", "image_url": "x"}
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}, {"type": "text", "text": "Hi"}, image]
    delta = run(exchange("role", text(parts), "stopped")).events[1]["choices"][0]["delta"]
    assert delta == {"content": "Hi", "reasoning_content": "Hm", "content_parts": [image]}


def test_a_stop_string_that_spans_chunks_is_cut_on_request():
    pieces = map(text, ["one E", "x two E", "N", "D three", " four"])
    capture = exchange("role", *pieces, "length", "usage", "done", request={"stop": "END"})
    assert said(capture).text == "one Ex two END three four"
    cut = said(capture, repairs={"stop-string-leaked": True})
    assert (cut.text, cut.finish) == ("one Ex two ", "stop")


def test_half_a_stop_string_is_let_go_at_the_end():
    capture = exchange("role", text("one EN"), "stopped", request={"stop": "END"})
    assert run(capture, repairs={"stop-string-leaked": True}).delivered == capture


def test_a_marker_that_the_request_holds_is_honest_text():
    request = {"messages": [{"role": "user", "content": "What is </think>?"}]}
    assert run(exchange("role", text("</think> ends a thought"), "stopped", request=request)).rules == []


def test_a_marker_inside_a_json_reply_is_data():
    request = {"response_format": {"type": "json_object"}}
    assert run(exchange("role", text('{"a": "</tool_call>"}'), "stopped", request=request)).rules == []


def test_legacy_logprobs_are_transposed():
    legacy = {"tokens": ["Hi"], "token_logprobs": [-0.5], "top_logprobs": [{"Ho": -2.0}]}
    chunk = run(exchange("role", text("Hi", **{"choice.logprobs": legacy}), "stopped")).events[1]
    rival = {"token": "Ho", "logprob": -2.0, "bytes": None}
    assert chunk["choices"][0]["logprobs"]["content"] == [
        {"token": "Hi", "logprob": -0.5, "bytes": None, "top_logprobs": [rival]}
    ]


@pytest.mark.parametrize("created", [1700000000123, 1700000000.9, "1700000000", "2023-11-14T22:13:20Z"])
def test_a_creation_time_becomes_seconds(created):
    assert run(exchange({"role": {"created": created}}, "stopped")).events[0]["created"] == 1700000000


def test_a_blank_first_chunk_takes_the_real_envelope():
    blank = {"usage": {"id": "", "object": "", "model": "", "created": 0, "usage": "$absent"}}
    assert run(exchange(blank, "sound")).events[0]["id"] == "chatcmpl-1"


def test_running_usage_is_sent_once_and_a_client_that_did_not_ask_gets_no_empty_choices():
    running = [text("a", usage={"prompt_tokens": 5, "completion_tokens": n, "total_tokens": 5 + n}) for n in (1, 2)]
    events = run(exchange("role", *running, "stop", "done", request={"stream_options": "$absent"})).events
    assert [(event.get("usage") or {}).get("completion_tokens") for event in events] == [None, None, None, 2]
    assert all(event["choices"] for event in events)


def test_running_usage_that_was_asked_for_is_no_fault():
    usage = {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 6}
    request = {"stream_options.continuous_usage_stats": True}
    assert run(exchange("role", text("a", usage=usage), "stopped", request=request)).rules == []


def test_a_repair_that_is_off_stays_off_in_a_chunk_that_another_mends():
    capture = exchange("role", text("a", id="other", **{"choice.finish_reason": "$absent"}), "stopped")
    chunk = run(capture, repairs={"id-changed": False}).events[1]
    assert (chunk["id"], chunk["choices"][0]["finish_reason"]) == ("other", None)


def test_half_a_surrogate_pair_survives_a_repair_of_its_chunk():
    result = run(exchange("role", text("$ud83d", id="other"), "stopped"))
    assert result.rules == ["surrogate-unpaired", "id-changed"]
    assert result.events[1]["choices"][0]["delta"]["content"] == "\ud83d"


def test_events_glued_on_one_line_are_parted():
    capture = exchange("sound")
    glued = b"".join(frame.strip() for frame in by_event(capture)) + b"\n\n"
    result = run(exchange(raw(glued.decode())))
    assert (result.rules, result.body) == (["separator-missing"], capture.response.body)


LEAKS = ["Hel", "lo<|im_", "end|>", " more"]


@pytest.mark.parametrize("dialect", ["responses", "messages"])
def test_an_end_token_across_pieces_is_cut_from_every_event(dialect):
    whole = "".join(LEAKS)
    if dialect == "messages":
        pieces = ["start", "block_start", *({"text": {"delta.text": one}} for one in LEAKS), "block_stop", "stopped"]
    else:
        repeats = {"text_done": "", "part_done": "part.", "item_done": "item.content.0."}
        repeats["completed"] = "response.output.0.content.0."
        pieces = ["created", "opened", *({"text": {"delta": one}} for one in LEAKS)]
        pieces += ({name: {f"{path}text": whole}} for name, path in repeats.items())
    result = run(exchange(*pieces, dialect=dialect), repairs={"end-token-leaked": True})
    assert (result.rules, receive(result.delivered)) == (["end-token-leaked"], [Said("Hello", finish="stop")])


def test_a_message_that_is_cut_at_a_stop_string_says_so():
    capture = exchange("sound", dialect="messages", request={"stop_sequences": ["ll"]})
    *_, delta, _, ending, _ = run(capture, repairs={"stop-string-leaked": True}).events
    assert (delta["delta"]["text"], ending["delta"]) == ("He", {"stop_reason": "stop_sequence", "stop_sequence": "ll"})


def test_reasoning_under_any_key_is_joined_when_a_stream_becomes_a_body():
    pieces = [{"text": {"delta.reasoning_text": words}} for words in ("one ", "two")]
    capture = exchange("role", *pieces, "text", "stopped")
    body = run(capture.with_request(capture.request.body | {"stream": False})).body
    assert json.loads(body)["choices"][0]["message"]["reasoning_text"] == "one two"


@pytest.mark.parametrize("key", ["reasoning_content", "reasoning", "reasoning_text"])
def test_reasoning_under_any_key_is_part_of_the_reply(key):
    pieces = [{"text": {f"delta.{key}": words, "delta.content": None}} for words in ("one ", "two ", "three ", "four")]
    result = check(exchange("role", *pieces, "stopped"))
    assert result.reply.choices[0].reasoning == "one two three four"
    assert "has only reasoning" in {finding.rule: finding.message for finding in result.findings}["reply-empty"]
