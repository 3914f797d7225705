"""Past a limit there is one finding that names it, and no byte is lost. Schemas in requests cannot do harm."""

import re
import socket
from dataclasses import replace

import pytest

from tests.support.client import ApiError, receive
from tests.support.streams import by_event, exchange, piece, raw, run, text
from wirelint.validator import End, Limits
from wirelint.validator.checks.request_schema import breach_of
from wirelint.validator.wire.stream import StreamReader


def nested(depth):
    return "[" * depth + "]" * depth


def with_field(value):
    capture = exchange("role", text("Hi", extra="HERE"), "stopped")
    body = capture.response.body.replace(b'"HERE"', value.encode())
    return replace(capture, response=replace(capture.response, body=body))


CASES = {
    "event": (exchange("role", "text", "text", "text", text("x" * 900), "stopped"), 800),
    "body": (exchange({"body": {"message.content": "x" * 900}}), 800),
    "stream": (exchange("role", *["text"] * 9, "stopped"), 800),
    "nesting": (with_field(nested(20)), 20),
    "choices": (
        exchange(
            "hello",
            {"role": {"choice.index": 1, "delta.content": "Hi"}},
            "stop",
            {"stop": {"choice.index": 1}},
            "usage",
            "done",
            request={"n": 2},
        ),
        1,
    ),
    "calls": (exchange("role", "opener", "city", "paris", "second", "tool_calls", "usage", "done"), 1),
    "held": (exchange("role", "text", "stop", "usage", "done"), 1),
}


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit_the_reply_is_relayed_with_one_finding(name):
    capture, limit = CASES[name]
    body, limits = capture.response.body, Limits(**{name: limit})
    assert run(capture).rules == []
    for reads in (None, [body[at : at + 7] for at in range(0, len(body), 7)], by_event(capture) or None):
        result = run(capture, reads=reads, limits=limits)
        assert (result.rules, result.delivered) == (["limit-exceeded"], capture)
        assert f"--limit {name}=" in result.findings[0].message
    assert b"[limit-exceeded]" in run(capture, "strict", limits=limits).body


@pytest.mark.parametrize("dialect", ["responses", "messages"])
def test_blocks_and_items_count_as_calls(dialect):
    assert run(exchange("sound", dialect=dialect), limits=Limits(calls=0)).rules == ["limit-exceeded"]


@pytest.mark.parametrize(("depth", "rules"), [(199, []), (200, ["limit-exceeded"]), (100_000, ["limit-exceeded"])])
def test_nesting(depth, rules):
    result = run(with_field(nested(depth)))
    assert (result.rules, result.delivered) == (rules, with_field(nested(depth)))


def test_arguments_too_deep_to_parse_are_not_called_broken():
    capture = exchange("role", "opener", piece(f'{{"city":{nested(100_000)}}}'), "tool_calls", "usage", "done")
    assert run(capture).rules == ["limit-exceeded"]


def test_an_endless_line_ends_at_the_limit():
    capture = exchange("role", raw("data: " + "x" * 5000))
    assert run(capture, limits=Limits(event=1000)).rules == ["limit-exceeded", "stream-truncated"]


def broken_off(capture, cause, monkeypatch, **options):
    """The capture through repair mode, with checks that break off at its third event or thereabouts."""
    if cause == "limit":
        limits = Limits(stream=len(b"".join(by_event(capture)[:2])))
        return run(capture, reads=by_event(capture), limits=limits, **options)
    read = StreamReader._read_event
    with monkeypatch.context() as patch:
        patch.setattr(StreamReader, "_read_event", lambda self, event: read(self, event) if event.number < 3 else 1 / 0)
        return run(capture, **options)


causes = pytest.mark.parametrize("cause", ["limit", "bug"])
dialects = pytest.mark.parametrize("dialect", ["chat", "responses", "messages"])


@causes
@dialects
@pytest.mark.parametrize("pieces", [["sound"], ["call", "called"]])
def test_unchecked_a_whole_reply_passes_and_a_cut_one_fails(pieces, dialect, cause, monkeypatch):
    capture = exchange(*pieces, dialect=dialect)
    result = broken_off(capture, cause, monkeypatch)
    assert result.rules == ["limit-exceeded" if cause == "limit" else "internal-error"]
    assert result.delivered == capture
    events = by_event(capture)
    finish = len(events) - {"chat": 3, "responses": 1, "messages": 2}[dialect]
    for count in range(3, finish + 1):
        for marker in (b"", b"data: [DONE]\n\n"):
            cut = replace(capture, response=replace(capture.response, body=b"".join(events[:count]) + marker))
            with pytest.raises(ApiError, match="could not be checked is not whole"):
                receive(broken_off(cut, cause, monkeypatch).delivered)


@causes
@pytest.mark.parametrize(
    ("dialect", "pieces"),
    [
        ("chat", ["role", "opener", "city", "called"]),
        ("chat", ["hello", "text", {"stop": {"choice.finish_reason": "abort"}}, "done"]),
        ("messages", ["start", "opener", "city", "block_stop", "called"]),
        ("responses", ["created", "opener", "city", {"call_completed": {"response.output.0.arguments": '{"city":'}}]),
    ],
)
def test_unchecked_a_false_finish_is_not_delivered(dialect, pieces, cause, monkeypatch):
    result = broken_off(exchange(*pieces, dialect=dialect), cause, monkeypatch)
    assert not re.search(rb'_reason": ?"|response.completed', result.body)
    with pytest.raises(ApiError, match="it finishes"):
        receive(result.delivered)


@causes
def test_unchecked_a_call_that_is_said_to_be_cut_passes(cause, monkeypatch):
    capture = exchange("role", "opener", "city", "length", "usage", "done")
    assert broken_off(capture, cause, monkeypatch).delivered == capture


def test_unchecked_a_finish_quoted_in_text_does_not_count(monkeypatch):
    capture = exchange("hello", "text", text('"finish_reason": "stop"'), "done")
    assert broken_off(capture, "limit", monkeypatch).delivered.response.end is End.CUT


def test_arguments_that_open_brackets_for_ever_are_not_a_call():
    endless = '{"city":' + "[" * 100_000
    call = {"id": "call_a", "type": "function", "function": {"name": "get_weather", "arguments": endless}}
    body = {"body": {"message.tool_calls": [call], "choice.finish_reason": "tool_calls"}}
    for capture in (exchange("role", "opener", piece(endless), "called"), exchange(body)):
        with pytest.raises(ApiError, match="inside a call's arguments"):
            receive(run(capture).delivered)


def test_a_body_past_the_limit_cannot_stand_for_a_stream():
    capture = exchange({"body": {"message.content": "x" * 900}}, request={"stream": True})
    assert run(capture, limits=Limits(body=800)).delivered.response.status == 400


def test_a_huge_index_is_one_call():
    entries = [{name: {"call.index": 10**9}} for name in ("opener", "city", "paris")]
    result = run(exchange("role", *entries, "tool_calls", "usage", "done"), limits=Limits(calls=1))
    assert result.rules == ["tool-index-gap"]


def test_a_reference_is_never_fetched(tmp_path):
    (tmp_path / "schema.json").write_text('{"type": "string"}')
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for target in (f"http://127.0.0.1:{server.getsockname()[1]}/", (tmp_path / "schema.json").as_uri()):
            assert breach_of({"$ref": target}, 1) is None
            assert breach_of({"$defs": {"unused": {"$ref": target}}, "$schema": target}, 1) is None
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_pattern_cannot_run_away():
    assert 'match "^(a+)+$"' in breach_of({"pattern": "^(a+)+$"}, "a" * 10_000 + "!")
    assert breach_of({"pattern": r"^(a+)+\1(?=b)$"}, "a" * 10_000 + "!") is None


def test_references_cannot_run_away():
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)} | {"d60": {}}
    assert breach_of({"$defs": doubling, "$ref": "#/$defs/d0", "type": "string"}, 1) is None
    assert breach_of({"$ref": "#"}, 1) is None


def test_a_recursive_schema_is_applied():
    tree = {"type": "object", "properties": {"children": {"type": "array", "items": {"$ref": "#"}}}}
    assert breach_of(tree, {"children": [{"children": []}]}) is None
    assert breach_of(tree, {"children": [{"children": [1]}]}).startswith("children[0].children[0]: ")


def test_a_long_event_that_is_not_json_has_no_depth():
    assert run(exchange("role", {"raw": f"data: {{{'x' * 1000}\n\n"}, "stopped")).rules == ["json-invalid"]
