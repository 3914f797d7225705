"""`--upstream-dialect chat`, through real sockets and SDKs."""

import asyncio
import json
from dataclasses import replace

import aiohttp
import anthropic
import pytest

from tests.gate.gateways.test_gateways import gate_on
from tests.gate.harness import broken, verdicts
from tests.support.cli import saved, wirelint
from tests.support.sdk import READERS
from tests.support.streams import by_event, exchange
from tests.support.translation import ASK, CLIENTS, request_in
from tests.support.upstream import proxied, proxy_to
from tests.validator.translation.samples import CITY, LOOKUP, PATCH, TICKETS
from wirelint.gate.gateways import Upstream
from wirelint.gate.upstream import ScriptedReply, respond
from wirelint.validator import Level, Response, check
from wirelint.validator.captures import mask
from wirelint.validator.protocol import Part

both = pytest.mark.parametrize("dialect", CLIENTS)
TOOLS = {"responses": [LOOKUP], "messages": [{"name": "lookup", "input_schema": CITY}]}
OSLO = Part.call("", "lookup", '{"city": "Oslo"}')


def translating(answer, mode="repair", **settings):
    return proxied(answer, mode, upstream_dialect="chat", **settings)


def saying(*parts, dialect="chat"):
    return lambda seen: seen.play(respond(dialect, json.loads(seen.body), ScriptedReply(parts)))


def refusal(message, status=400, **more):
    return Response(
        status, {"content-type": "application/json"}, json.dumps({"error": {"message": message, **more}}).encode()
    )


@pytest.mark.parametrize("mode", ["repair", "rescue"])
async def test_the_gateway_test_finds_no_fault(mode):
    upstream = Upstream(0, 30)
    async with upstream.serving(), proxy_to(upstream.origin, mode, upstream_dialect="chat", retry_pause=0) as rig:
        run = await gate_on(rig.url, upstream, dialects=CLIENTS, skip=["stall"])
    assert (broken(run, Level.WARNING), set(verdicts(run).values())) == (set(), {"pass"})


@both
async def test_an_sdk_gets_a_call_that_rescue_mode_has_lifted(dialect):
    text = 'Wait.<tool_call>{"name": "lookup", "arguments": {"city": "Oslo"}}</tool_call>'
    async with translating(saying(Part("text", text)), "rescue") as rig:
        got = await READERS[dialect](rig.url, request_in(dialect, tools=TOOLS[dialect]))
    assert got == {
        "text": "Wait.",
        "tool_calls": [{"name": "lookup", "arguments": {"city": "Oslo"}}],
        "finish": "tool_calls",
    }
    (seen,) = rig.requests
    assert (seen.target, seen.headers["authorization"]) == ("/v1/chat/completions", "Bearer sk-test")
    assert {"x-api-key", "anthropic-version"}.isdisjoint(seen.headers)


async def test_a_chat_request_passes_as_it_came(session):
    capture = exchange("sound")
    async with (
        translating(capture.response) as rig,
        session.post(f"{rig.url}/v1/chat/completions", json=capture.request.body) as got,
    ):
        assert (await got.read(), await rig.rules()) == (capture.response.body, [])


@both
async def test_a_slow_prefill_and_a_held_call_are_bridged_with_events(dialect, session):
    has_pinged = asyncio.Event()

    async def answer(seen):
        *call, finish, usage, done = by_event(
            replace(exchange("sound"), response=respond("chat", json.loads(seen.body), ScriptedReply((OSLO,))))
        )
        await has_pinged.wait()
        await seen.head()
        await seen.send(b"".join(call))
        has_pinged.clear()
        await has_pinged.wait()
        await seen.send(finish + usage + done)
        await seen.end()

    request, body = request_in(dialect, tools=TOOLS[dialect], stream=True), b""
    async with (
        translating(answer, translated_keep_alive=0.02) as rig,
        session.post(f"{rig.url}/v1/{dialect}", json=request) as got,
    ):
        async for line in got.content:
            body += line
            if line in (b"event: ping\n", b"event: keepalive\n"):
                has_pinged.set()
    result = check(body, request=request)
    assert (result.findings, result.reply.choices[0].calls[0].meaning) == ((), OSLO.meaning)


@both
async def test_a_refusal_after_a_keep_alive_is_an_error_in_the_stream(dialect):
    async def answer(seen):
        await asyncio.sleep(0.2)
        await seen.play(refusal("the request exceeds the available context size"))

    async with translating(answer, translated_keep_alive=0.02) as rig:
        assert "prompt is too long" in (await READERS[dialect](rig.url, request_in(dialect)))["error"]


@both
async def test_a_server_that_is_down_is_an_error_in_the_clients_dialect(dialect):
    async with proxy_to("http://127.0.0.1:1", upstream_dialect="chat") as rig:
        assert "cannot reach" in (await READERS[dialect](rig.url, request_in(dialect)))["error"]


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/v1/responses", request_in("responses", previous_response_id="resp_1"), 400, "previous_response_id"),
        ("/v1/messages", "not an object", 400, "not a JSON object"),
        ("/v1/messages/count_tokens?beta=true", request_in("messages"), 404, "makes up no count"),
        ("/v1/responses/input_tokens", request_in("responses"), 404, "makes up no count"),
        ("/v1/responses/compact", request_in("responses"), 404, "stores nothing"),
    ],
)
async def test_what_a_chat_server_cannot_do_gets_a_clear_error(session, path, body, status, words):
    async with translating(refusal("unused")) as rig, session.post(rig.url + path, json=body) as got:
        error = await got.json()
    assert (got.status, words in error["error"]["message"], "type" in error) == (status, True, "messages" in path)
    assert rig.requests == []


async def test_a_websocket_gets_a_426(session):
    async with translating(refusal("unused")) as rig:
        with pytest.raises(aiohttp.WSServerHandshakeError, match="426"):
            await session.ws_connect(f"{rig.url}/v1/responses")


async def test_each_client_can_read_the_list_of_models(session):
    listing = json.dumps({"object": "list", "data": [{"id": "m", "object": "model", "created": 86400}]}).encode()
    async with translating(Response(200, {"content-type": "application/json"}, listing)) as rig:
        async with anthropic.AsyncAnthropic(base_url=rig.url, api_key="sk-test") as client:
            (model,) = [one async for one in client.models.list()]
        async with session.get(f"{rig.url}/v1/models") as plain:
            assert await plain.read() == listing
    assert (model.id, model.type, model.created_at.day, rig.requests[0].headers["authorization"]) == (
        "m",
        "model",
        2,
        "Bearer sk-test",
    )


async def test_a_call_that_is_cut_with_no_limit_is_an_error_to_retry():
    async with translating(saying(replace(OSLO, text='{"ci'))) as rig:
        got = await READERS["responses"](rig.url, request_in("responses", tools=[LOOKUP]))
    assert "server error" in got["error"] and "length-overwritten" in got["error"]


@pytest.mark.parametrize("calls", [1, 2])
async def test_the_proxy_keeps_to_one_call_for_a_server_that_lacks_the_parameter(calls):
    def answer(seen):
        if b"parallel_tool_calls" in seen.body:
            return seen.play(refusal("Unknown parameter: 'parallel_tool_calls'", param="parallel_tool_calls"))
        return saying(*[OSLO, replace(OSLO, text='{"city": "Rome"}')][:calls])(seen)

    async with translating(answer, "rescue") as rig:
        got = await READERS["responses"](rig.url, request_in("responses", tools=[LOOKUP], parallel_tool_calls=False))
    assert len(got["tool_calls"]) == 1 if calls == 1 else "parallel-calls-ignored" in got["error"]


async def test_a_responses_server_that_takes_only_functions_keeps_the_users_tools(session):
    def answer(seen):
        odd = [at for at, tool in enumerate(json.loads(seen.body)["tools"]) if tool["type"] != "function"]
        calls = replace(OSLO, name="mcp__tickets__lookup"), Part.call("", "patch", '{"input": "+mop"}')
        return (
            seen.play(refusal("Invalid", param=f"tools.{odd[0]}.type"))
            if odd
            else saying(*calls, dialect="responses")(seen)
        )

    request = request_in("responses", tools=[TICKETS, PATCH, {"type": "web_search"}], stream=True)
    async with proxied(answer, "rescue") as rig, session.post(f"{rig.url}/v1/responses", json=request) as got:
        result, rules = check(await got.read(), request=request), await rig.rules()
    lookup, patch = result.reply.choices[0].calls
    assert (lookup.source["namespace"], lookup.name, patch.free_form, patch.text) == (
        "mcp__tickets",
        "lookup",
        True,
        "+mop",
    )
    assert (result.findings, rules) == ((), ["tool-refused", "tools-reworded", "tool-dropped"])


async def test_a_capture_holds_both_sides_and_no_credential(session, tmp_path):
    tools = [{"type": "mcp", "server_label": "x", "authorization": "tok-0123456789abcdef"}]
    request = request_in("responses", ASK | {"content": "Private words"}, tools=tools, stream=True)
    async with translating(saying(Part("text", "Hello sk-0123456789abcdef")), keep_captures=True) as rig:
        async with session.post(
            f"{rig.url}/v1/responses", json=request, headers={"Authorization": "Bearer sk-0123456789abcdef"}
        ) as got:
            await got.read()
        relayed = await rig.relayed()
    capture, side = relayed.capture, relayed.capture.client_side
    assert (capture.dialect, side.dialect, side.request.body["input"]) == ("chat", "responses", request["input"])
    assert check(side).reply.choices[0].text == check(capture).reply.choices[0].text != ""
    assert b"0123456789abcdef" not in capture.to_line()
    assert b"Private" not in mask(capture).to_line()
    for one in (capture, mask(capture)):
        report = json.loads(wirelint("check", saved(tmp_path / "both.jsonl", one), "--format=json").stdout)
        found = [(each["dialect"], [finding["rule"] for finding in each["findings"]]) for each in report["exchanges"]]
        assert found == [("chat", [finding.rule for finding in relayed.result.findings])]
        assert [report["exchanges"][0]["client_side"][key] for key in ("dialect", "findings")] == ["responses", []]
    assert "as the client got it, in responses: clean" in wirelint("check", tmp_path / "both.jsonl").stdout


def test_the_flag_needs_a_mode_that_repairs():
    assert (
        "needs --mode repair or rescue" in wirelint("proxy", "--upstream=127.0.0.1:1", "--upstream-dialect=chat").stderr
    )
