"""Runs a translation with no sockets, and says whether its two sides agree."""

import json
import re
from dataclasses import replace

from wirelint.validator import Capture, Level, Request, check
from wirelint.validator.dialects import DIALECTS, MAIN
from wirelint.validator.dialects.chat.finish_reason import REASONS
from wirelint.validator.protocol import INSTRUCTING, Part, parse
from wirelint.validator.translation import Translator, translate

CLIENTS = ("responses", "messages")
ASK = {"role": "user", "content": "Hi"}


def request_in(dialect, *entries, **more):
    limit = {"max_tokens": 100_000} if dialect == "messages" else {}
    return {"model": "m", DIALECTS[dialect].input_key: list(entries or [ASK]), **limit, **more}


def to_chat(dialect, request):
    return translate(DIALECTS[dialect], request).body


def for_client(dialect, chat: Capture, request=None, reads=None) -> Capture:
    """What the client gets for a Chat response that has been through the checker."""
    request = request or request_in(dialect, stream=bool(chat.request.body.get("stream")))
    translator, response = Translator(translate(DIALECTS[dialect], request), "0a", 1700000000), chat.response
    if not (translator.streams and response.status == 200):
        return Capture("client", Request(body=request), translator.whole(response), dialect)
    body = b"".join(map(translator.feed, [response.body] if reads is None else reads))
    rest, end = translator.close(response.end)
    response = replace(response, headers={"content-type": "text/event-stream"}, body=body + rest, end=end)
    return Capture("client", Request(body=request), response, dialect)


def check_reply(chat: Capture, *dialects) -> None:
    """The client's reply says what the Chat one does, and breaks no rule of its own dialect that the Chat one keeps."""
    sent = check(chat)
    for dialect in dialects:
        _check_reply(dialect, chat, sent)


def _check_reply(dialect, chat: Capture, sent) -> None:
    client = for_client(dialect, chat)
    # A read that is one event may take the fast path.
    assert for_client(dialect, chat, reads=re.split(rb"(?<=\n\n)", chat.response.body)) == client, chat.name
    got = check(client)
    choice = sent.reply.choices[0] if sent.reply.choices else None
    if sent.reply.error is not None or choice is None or choice.finish not in REASONS:
        assert got.reply.error, chat.name
        return
    if got.reply.error and sent.reaches(Level.ERROR):  # No repair has cured it, so a clear error is right too.
        return
    is_cut = choice.finish in ("length", "content_filter")
    if dialect == "messages" and not client.request.body["stream"]:  # Such a body has no place for broken arguments.
        if any(not isinstance(parse(call.text or "{}"), dict) for call in choice.calls[: -1 if is_cut else None]):
            assert got.reply.error, chat.name
            return
        calls = (call if isinstance(parse(call.text), dict) else replace(call, text="{}") for call in choice.calls)
        choice = replace(choice, parts=(*(part for part in choice.parts if part.kind != "call"), *calls))
    (answer,) = got.reply.choices
    assert (answer.text + answer.refusal, answer.reasoning) == (choice.text + choice.refusal, choice.reasoning), (
        chat.name
    )
    assert [(one.id, one.meaning) for one in answer.calls] == [(one.id, one.meaning) for one in choice.calls], chat.name
    natural = "tool_calls" if choice.calls else "content_filter" if choice.refusal and dialect == "messages" else "stop"
    assert answer.finish == (choice.finish if is_cut else natural), chat.name
    if (usage := sent.reply.usage) and None not in (usage.input, usage.output):
        counts = [(one.prompt, one.output, one.cached or 0) for one in (usage, got.reply.usage)]
        assert counts[0] == counts[1], chat.name
    inherited = {finding.rule for finding in sent.findings}
    own = {one.rule for one in got.findings if one.level is Level.ERROR} - inherited
    assert own == set(), (chat.name, own)


def check_request(dialect, request) -> None:
    """The Chat request has each text, call, result and function of the client's, and has no fault that it lacks."""
    spec = DIALECTS[dialect]
    body = to_chat(dialect, request)
    asked, sent = spec.read_request(request), MAIN.read_request(json.loads(json.dumps(body)))
    before, after = asked.conversation(), sent.conversation()
    assert (sent.model, sent.limit, sent.stream, sent.stop) == (asked.model, asked.limit, asked.stream, asked.stop)
    assert (sent.json_format, sent.parallel_calls or not sent.listed_tools) == (
        asked.json_format,
        asked.parallel_calls or not sent.listed_tools,
    )
    assert sent.forces_call or not asked.forces_call
    for roles, turns in ((["assistant"], after.turns), (["user", *INSTRUCTING], after.turns)):
        wanted = [before.instructions] * bool(before.instructions and "user" in roles) + before.turns
        rest = "".join(turn.text for turn in turns if turn.role in roles)
        for part in (part for turn in wanted if turn.role in roles for part in turn.of_kind("text")):
            assert part.text in rest
            rest = rest.partition(part.text)[2] if part.text else rest
    assert "".join(one.text for one in after.parts("reasoning")) == "".join(
        one.text for one in before.parts("reasoning")
    )
    plain = [call for call in before.parts("call") if not (call.free_form or call.source.get("namespace"))]
    assert {_identity(call) for call in plain} <= {_identity(call) for call in after.parts("call")}
    for result in before.parts("result"):
        texts = [part.text for part in result.content or [result]]
        assert any(one.id == result.id and all(text in one.text for text in texts) for one in after.parts("result"))
    for tool in (tool for tool in before.tools if tool.kind == "function"):
        if asked.allowed_tools is None or tool.name in asked.allowed_tools:
            got = sent.listed_tools[tool.name]
            assert got.schema == tool.schema or not tool.schema
            assert (tool.description or "") in (got.description or "")
    is_paired = all(tie.call and tie.result for tie in before.ties)
    assert all(tie.call and tie.result for tie in after.ties) or not is_paired
    assert [turn.role for turn in after.turns[1:] if turn.role in INSTRUCTING] == []


def _identity(call: Part):
    return call.id, call.meaning
