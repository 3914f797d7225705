"""Replies that their vendors document get no error, and repair leaves what they say."""

import pytest

from tests.support.streams import exchange, run
from wirelint.validator import Level
from wirelint.validator.dialects.messages.stop import UNFINISHED
from wirelint.validator.dialects.registry import dialect_of_route


def messages(*pieces, **request):
    return exchange(*pieces, dialect="messages", request=request)


def responses(*pieces, **request):
    return exchange(*pieces, dialect="responses", request=request)


def ending(reason, tokens=3):
    return [{"stop": {"delta.stop_reason": reason, "usage.output_tokens": tokens}}, "done"]


def audio(**fields):
    return {"text": {"choice.delta": {"audio": fields}, "choice.finish_reason": "$absent"}}


def search(call_id):
    return {"id": "ts_1", "type": "tool_search_call", "call_id": call_id, "arguments": {}}


ADDITION = [{"role": "system", "content": [{"type": "tool_addition", "tool": {}}]}]
QUIET = {
    **{reason: messages("start", "opener", "city", *ending(reason)) for reason in UNFINISHED},
    "a call cut at the limit": messages("start", "opener", "city", *ending("max_tokens", 50)),
    "a call cut before its input": messages("start", "opener", *ending("max_tokens", 50)),
    "a block that a fallback replaces": messages(
        "start", "opener", "city", {"block_stop": {"incomplete": True}}, "block_start", "text", "block_stop", "stopped"
    ),
    "a fallback's own limit": messages("hello", *ending("end_turn", 90), fallbacks=[{"model": "n"}]),
    "a server tool's turns": messages("hello", *ending("end_turn", 50), tools=[{"type": "web_search", "name": "s"}]),
    "a toolset": messages("call", "called", tools=[{"type": "browser_toolset_20260801"}]),
    "a tool that a message adds": messages("call", "called", tools=[], messages=ADDITION),
    "a tool that an item adds": responses(
        "call", "called", tools=[], input=[{"type": "additional_tools", "tools": []}]
    ),
    "a tool of an earlier response": responses("call", "called", tools=[], previous_response_id="resp_0"),
    "a prewarm": responses({"body": {"output": []}}, tool_choice="required", prompt_cache_options={"prewarm": True}),
    "a search's last call id": responses(
        "created",
        {"opener": {"item": search("first")}},
        {"call_done": {"item": search("last")}},
        {"completed": {"response.output": [search("last")]}},
    ),
    "audio without a finish": exchange("role", audio(data="AAAA"), audio(expires_at=1), "usage", "done"),
    "audio after its finish": exchange("role", audio(data="AAAA"), "stop", audio(expires_at=1), "usage", "done"),
    "rejected predictions": exchange("body", request={"max_tokens": 2, "prediction": {"content": "x"}}),
    "embedded prompts": exchange(
        *("text", {"text": {"choice.index": 1}}, "stop", {"stop": {"choice.index": 1}}, "usage", "done"),
        dialect="completions",
        request={"prompt": "$absent", "prompt_embeds": ["AA==", "AA=="]},
    ),
}


@pytest.mark.parametrize("name", QUIET)
def test_a_legal_reply_passes_untouched(name):
    result = run(QUIET[name])
    assert (result.rules, result.delivered) == ([], QUIET[name])


def test_audio_that_never_ends_is_still_an_error():
    assert run(exchange("role", audio(data="AAAA"), "done")).rules == ["finish-reason-missing"]


def test_a_cut_call_is_not_closed_when_its_stop_reason_is_corrected():
    result = run(messages("start", "opener", "city", *ending("tool_use", 50)))
    assert result.rules == ["length-overwritten"]
    assert (b"content_block_stop" in result.body, b'"max_tokens"' in result.body) == (False, True)


def test_the_verdicts_of_an_asynchronous_filter_are_no_error():
    verdict = {"choice.delta": "$absent", "choice.content_filter_offsets": {"check_offset": 5}}
    result = run(
        exchange(
            "hello",
            {"text": verdict},
            "stop",
            {"stop": verdict | {"choice.finish_reason": "content_filter"}},
            "usage",
            "done",
        )
    )
    assert {finding.level for finding in result.findings} == {Level.WARNING}
    assert [choice["finish_reason"] for event in result.events for choice in event["choices"]][-2:] == [
        None,
        "content_filter",
    ]


@pytest.mark.parametrize(
    "pieces",
    [
        [{"body": {"choice.finish_reason": "repetition"}}],
        ["hello", {"stop": {"choice.finish_reason": "repetition"}}, "usage", "done"],
    ],
)
def test_an_unknown_finish_keeps_its_text_and_its_word(pieces):
    result = run(capture := exchange(*pieces))
    assert [(finding.rule, finding.level) for finding in result.findings] == [("finish-reason-unknown", Level.WARNING)]
    assert result.delivered == capture


@pytest.mark.parametrize(("dialect", "level"), [("responses", Level.WARNING), ("messages", Level.ERROR)])
def test_a_wrong_event_name_is_an_error_only_where_clients_read_it(dialect, level):
    opening = {"responses": "created", "messages": "start"}[dialect]
    assert run(exchange({opening: {"$event": "other"}}, dialect=dialect)).findings[0].level is level


@pytest.mark.parametrize(
    ("path", "body", "dialect"),
    [
        ("/v1/completions", {}, "completions"),
        ("/openai/deployments/gpt/completions?api-version=1", {}, "completions"),
        ("/completions", {"model": "m"}, "completions"),
        ("/completions", {"prompt": "Hi", "n_predict": 4}, None),
        ("/v1/fim/completions", {"model": "m"}, None),
        ("/v1/prompts/greeting/completions", {}, None),
    ],
)
def test_other_protocols_end_in_completions_too(path, body, dialect):
    assert dialect_of_route("POST", path, body) == dialect
