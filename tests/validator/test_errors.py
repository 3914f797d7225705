"""A failed reply ends so that a client sees the cause, and can tell whether to try again."""

import json
import re
import time
from dataclasses import replace

import aiohttp
import openai
import pytest

from tests.support.sdk import openai_client, responses_result
from tests.support.streams import by_event, exchange, raw, run
from tests.support.upstream import proxied
from wirelint.validator import End, Limits

READS_AS_TRANSIENT = re.compile(r"server.error|\b5\d\d\b|timeout|overloaded", re.I)
CAUSE = {"code": "server_error", "message": "GPU out of memory"}
FAILED = {"completed": {"type": "response.failed", "response.status": "failed", "response.error": CAUSE}}
dialects = pytest.mark.parametrize("dialect", ["chat", "completions", "responses", "messages"])


def error_in(result):
    return next(event["error"] for event in result.events if "error" in event)


def responses(*pieces):
    return exchange(*pieces, dialect="responses")


@dialects
@pytest.mark.parametrize("mode", ["repair", "strict"])
@pytest.mark.parametrize(("end", "code"), [("cut", "ECONNRESET"), ("clean", "ECONNRESET"), ("open", "ETIMEDOUT")])
def test_a_crash_reads_as_transient(dialect, mode, end, code):
    error = error_in(run(exchange("hello", dialect=dialect, end=end), mode))
    assert error["message"].startswith("wirelint: server error: ")
    assert error["message"].endswith("[stream-truncated]")
    assert error["code"] == code


@dialects
def test_a_verdict_or_a_limit_reads_as_permanent(dialect):
    sound = exchange("sound", dialect=dialect)
    late = run(exchange("hello", raw("data: {]\n\n"), "stopped", dialect=dialect), "strict")
    past_limit = run(sound, "strict", reads=by_event(sound), limits=Limits(stream=len(by_event(sound)[0])))
    for result in (late, past_limit):
        error = error_in(result)
        assert not READS_AS_TRANSIENT.search(error["message"])
        assert (error["type"], error["code"]) == ("invalid_request_error", result.rules[0])
        if dialect == "responses":
            assert result.events[-1]["response"]["error"]["code"] == "invalid_prompt"
    assert run(sound, "strict", limits=Limits(event=10)).delivered.response.status == 400


@pytest.mark.parametrize("before", [[], ["created"], ["hello"]])
def test_a_failed_response_keeps_its_bytes_behind_an_error_event(before):
    capture = responses(*before, FAILED)
    result = run(capture)
    *start, error, failed = by_event(result.delivered)
    assert [*start, failed] == by_event(capture)
    assert error.startswith(b"event: error\n") and error_in(result)["message"] == CAUSE["message"]
    assert (result.delivered.response.status, result.delivered.response.end) == (200, End.CLEAN)


def test_an_error_event_and_its_failed_response_pass_untouched():
    capture = responses("hello", "error", FAILED)
    for reads in (None, by_event(capture)):
        result = run(capture, reads=reads)
        assert (result.delivered, [finding.repair for finding in result.findings]) == (capture, [None])


@pytest.mark.parametrize("after", [[], [raw("data: [DONE]\n\n")], ["stopped"]])
def test_a_lone_error_event_gains_a_failed_response(after):
    result = run(responses("hello", "error", *after))
    assert by_event(result.delivered)[:-1] == by_event(responses("hello", "error"))
    response = result.events[-1]["response"]
    assert (response["id"], response["status"], response["error"]["message"]) == ("resp_1", "failed", "Out of memory")
    assert result.delivered.response.end is End.CLEAN


@pytest.mark.parametrize(
    ("labels", "code"),
    [
        ({"error.type": "rate_limit_error"}, "rate_limit_exceeded"),
        ({"error.type": "invalid_request_error"}, "invalid_prompt"),
        ({"error.code": "context_length_exceeded"}, "context_length_exceeded"),
        ({"error.code": "gpu_fell_over"}, "server_error"),
    ],
)
def test_a_failed_response_has_a_code_that_codex_acts_on(labels, code):
    assert run(responses({"error": labels})).events[-1]["response"]["error"]["code"] == code


@pytest.mark.parametrize(
    ("pieces", "cause"),
    [([FAILED], "GPU out of memory"), (["hello", FAILED], "GPU out of memory"), (["hello"], "stream-truncated")],
)
async def test_the_sdk_raises_with_the_cause_of_a_failed_response(pieces, cause):
    capture = responses(*pieces)
    async with proxied(capture.response) as rig, openai_client(rig.url) as client:
        assert cause in (await responses_result(rig.url, capture.request.body))["error"]
        with pytest.raises(openai.APIError, match=cause):
            async for _ in await client.responses.create(**capture.request.body):
                pass


async def test_a_client_has_time_to_read_an_error_before_the_cut():
    capture = exchange("hello")
    async with proxied(capture.response) as rig, aiohttp.ClientSession() as session:
        began = time.monotonic()
        response = await session.post(f"{rig.url}/v1/chat/completions", json=capture.request.body)
        await response.content.readuntil(b"[stream-truncated]")
        with pytest.raises(aiohttp.ClientPayloadError):
            await response.read()
        assert time.monotonic() - began >= 0.45


def test_a_status_given_as_the_code_stays_a_number_in_a_stream():
    capture = exchange("role", {"error": {"error.code": 500}})
    result = run(capture)
    assert (result.rules, result.body) == (["error-field-invalid"], capture.response.body)


@pytest.mark.parametrize(("dialect", "status"), [("messages", 529), ("chat", 503)])
def test_an_overload_gets_its_vendors_status(dialect, status):
    result = run(exchange({"error": {"error.type": "overloaded_error"}}, dialect=dialect))
    assert (result.delivered.response.status, json.loads(result.body)["error"]["type"]) == (status, "overloaded_error")


def test_a_bare_end_names_the_flags_that_its_dialect_has():
    unasked = exchange("hello", "done", request={"stream_options": None})
    assert re.search("--ask-usage.*--trust-done", error_in(run(unasked))["message"])
    for dialect in ("chat", "messages"):
        message = error_in(run(exchange("hello", "done", dialect=dialect)))["message"]
        assert "--trust-done" in message and "--ask-usage" not in message


@pytest.mark.parametrize("status", [401, 429, 500])
def test_a_refusal_may_be_json_sent_as_plain_text(status):
    capture = exchange("refusal", status=status)
    capture = replace(capture, response=replace(capture.response, headers={"content-type": "text/plain"}))
    result = run(capture)
    assert (result.rules, result.delivered) == (["model-unknown" if status == 500 else "access-refused"], capture)
