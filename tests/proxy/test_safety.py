"""Rescue mode does no harm: what reaches the server, how often, and that conversations stay apart."""

import asyncio
import json
import random
import re
from dataclasses import replace

import openai
import pytest
import yaml

from tests.support.sdk import openai_client
from tests.support.streams import exchange
from tests.support.upstream import proxied, upstream
from tests.validator.requests import samples
from tests.validator.requests.test_causes import CASES
from tests.validator.rescue.replies import DIALECTS as NAMES
from tests.validator.rescue.replies import HERMES, PARIS, read, sent
from wirelint.validator import End, Response, check
from wirelint.validator.dialects import DIALECTS

from .harness import CHAT, REQUEST, SOUND, command
from .test_rescue import PICKY, SSE, in_turn, picky, post, refusal, rescuing

MCP = {"type": "mcp", "server_label": "pay", "server_url": "https://mcp.example"}
OUTAGES = [refusal("Oops", 500), refusal("Busy", 503), Response(200, SSE, b"", End.CUT), Response(200, SSE, b"")]
REFUSALS = [refusal(message, status or 400) for status, message, *_ in CASES] + 30 * [refusal("Unknown role")]
seeds = pytest.mark.parametrize("seed", range(6))


def a_request(chance):
    s = samples
    body = chance.choice(
        [
            s.chat(s.SYSTEM, s.DEVELOPER, s.ASK, s.CALLING, s.RESULT, max_completion_tokens=32000, store=False),
            s.responses(s.DEVELOPER, s.ASK, s.REASONING, s.ITEM, s.OUTPUT, store=False, reasoning={"effort": "low"}),
            s.messages(s.ASK, s.USING, s.ANSWERING, thinking={"type": "disabled"}, temperature=1),
        ]
    )
    return body | {"stream": True}, s.dialect_of(body)


@seeds
async def test_a_request_that_is_accepted_arrives_unchanged_whatever_befalls_the_others(session, seed):
    """All share a key and a model, and run at once. Only the header tells the server which to take."""
    chance, got = random.Random(seed), {}

    async def answer(seen):
        name = seen.headers["x-name"]
        got.setdefault(name, []).append(seen.body)
        is_taken = name.startswith("taken") or chance.random() < 0.4
        dialect = name.split()[1]
        await seen.play(exchange("sound", dialect=dialect).response if is_taken else chance.choice(OUTAGES + REFUSALS))

    async def client(number):
        for turn in range(16):
            body, dialect = a_request(chance)
            name, data = f"{chance.choice(['taken', 'troubled'])} {dialect} {number} {turn}", json.dumps(body).encode()
            await post(session, rig, None, DIALECTS[dialect].path, data=data, headers={"x-name": name})
            assert got[name][: None if name.startswith("taken") else 1] == [data]

    async with rescuing(answer) as rig:
        await asyncio.gather(*map(client, range(4)))
    assert any(len(set(bodies)) > 1 for bodies in got.values()), "nothing was edited"


@seeds
async def test_reasoning_goes_back_only_into_its_own_conversation(session, seed):
    """The server gives every call the same id and arguments, as Kimi may."""
    chance, entry = random.Random(seed), {"id": "functions.get_weather:0", "type": "function"}
    entry["function"] = {"name": "get_weather", "arguments": '{"city":"Paris"}'}

    def owner(messages):
        return " ".join(one["content"] for one in messages if one["role"] != "assistant")

    async def answer(seen):
        messages = json.loads(seen.body)["messages"]
        turns = [(at, one) for at, one in enumerate(messages) if one["role"] == "assistant"]
        if any("reasoning_content" not in one for _, one in turns):
            return await seen.play(refusal("The reasoning_content must be passed back"))
        restored.extend((one["reasoning_content"], owner(messages[:at])) for at, one in turns)
        thought = {"text": {"choice.delta": {"reasoning_content": owner(messages)}}}
        opener = {"opener": {"call.id": entry["id"]}}
        return await seen.play(exchange("role", thought, opener, "city", "paris", "called").response)

    async def client(number):
        """Conversations differ in just one place."""
        said = ["Be brief.", "Weather?", "4 C"]
        said[chance.randrange(3)] += f" #{number}"
        messages = [{"role": "system", "content": said[0]}, {"role": "user", "content": said[1]}]
        for _ in range(3):
            await asyncio.sleep(chance.random() / 100)
            assert (await post(session, rig, REQUEST | {"messages": messages}))[0] == 200
            result = {"role": "tool", "tool_call_id": entry["id"], "content": said[2]}
            messages = [*messages, {"role": "assistant", "tool_calls": [entry]}, result]

    restored = []
    async with rescuing(answer) as rig:
        await asyncio.gather(*map(client, range(5)))
    assert len(restored) == 15 and all(thought == prompt for thought, prompt in restored)


async def calls_by_the_sdk(url, requests, body):
    before = len(requests)
    async with openai_client(url, max_retries=openai.DEFAULT_MAX_RETRIES) as client:
        client._calculate_retry_timeout = lambda *_: 0
        try:
            reply = await client.responses.create(**body)
            if body["stream"]:
                async for _ in reply:
                    pass
        except Exception:  # Only the count matters.
            pass
    return len(requests) - before


def failures(stream):
    failed = exchange("body", dialect="responses").response
    data = json.loads(failed.body) | {"status": "failed", "error": {"code": "server_error", "message": "Oops"}}
    data["output"] = [{"type": "mcp_call", "id": "mcp_1", "server_label": "pay", "name": "send", "arguments": "{}"}]
    under_200 = [replace(failed, body=json.dumps(data).encode()), replace(OUTAGES[0], status=200)]
    return [*OUTAGES[: 4 if stream else 2], *under_200, refusal("No."), refusal("Slow down", 429)]


@pytest.mark.parametrize("mode", ["repair", "rescue"])
@pytest.mark.parametrize("stream", [True, False])
async def test_a_request_with_effects_runs_as_often_as_with_no_proxy(mode, stream):
    body = {"model": "m", "input": [{"role": "developer", "content": "Pay."}], "tools": [MCP], "stream": stream}
    for response in failures(stream):
        async with proxied(response, mode, retry_pause=0) as rig:
            direct = await calls_by_the_sdk(rig.upstream_url, rig.requests, body)
            assert await calls_by_the_sdk(rig.url, rig.requests, body) == direct, response


@seeds
async def test_retries_are_added_to_a_call_once_and_the_clients_own_remain(seed):
    chance = random.Random(seed)
    retries, body = chance.randrange(4), {"model": "m", "input": "Hi", "stream": chance.random() < 0.5}
    async with rescuing(lambda seen: seen.play(chance.choice(OUTAGES[:2])), retries=retries) as rig:
        assert await calls_by_the_sdk(rig.url, rig.requests, body) == 3 + retries


async def test_a_client_that_does_not_count_its_retries_is_known_by_its_request(session):
    busy = refusal("Busy", 503)
    async with rescuing(in_turn(*[busy] * 7, SOUND.response, busy)) as rig:
        for body, total in [(REQUEST, 3), (REQUEST, 4), (REQUEST | {"seed": 1}, 7), (REQUEST, 8), (REQUEST, 11)]:
            await post(session, rig, body)
            assert len(rig.requests) == total


@pytest.mark.parametrize(("wanted", "tries"), [("30000", 1), ("1", 3)])
async def test_retry_after_ms_comes_before_retry_after(session, wanted, tries):
    async with rescuing(
        refusal("Busy", 503, **{"retry-after-ms": wanted, "retry-after": "60" * (tries > 1) or "0"})
    ) as rig:
        await post(session, rig)
    assert len(rig.requests) == tries


async def test_a_retry_after_date_that_has_come_is_no_pause(session):
    async with rescuing(refusal("Busy", 503, **{"retry-after": "Sat, 01 Jan 2000 00:00:00 GMT"})) as rig:
        await post(session, rig)
    assert len(rig.requests) == 3


async def test_an_outage_after_an_edit_reaches_the_client_as_an_outage(session):
    async with rescuing(in_turn(refusal("Unknown field 'store'"), refusal("Oops", 500))) as rig:
        assert (await post(session, rig, PICKY))[0] == 500


@pytest.mark.parametrize("dialect", NAMES)
@pytest.mark.parametrize(("days", "passes"), [("2", True), ('"2"', True), ('"many"', False)])
async def test_where_strict_is_dropped_the_proxy_checks_the_arguments(session, dialect, days, passes):
    capture = sent("", dialect, calls=[("get_weather", f'{{"days": {days}}}')])
    tool = capture.request.body["tools"][0]
    tool.get("function", tool)["strict"] = True
    place = "tools[0].function.strict" if dialect == "chat" else "tools[0].strict"
    async with rescuing(in_turn(refusal(f"Unknown parameter: '{place}'."), capture.response)) as rig:
        _, body = await post(session, rig, capture.request.body, DIALECTS[dialect].path)
    assert b"strict" not in rig.requests[1].body
    assert (check(body).reply.error is None) == passes


@pytest.mark.parametrize("dialect", NAMES)
async def test_a_servers_own_call_teaches_that_its_parser_works_for_that_model_alone(session, dialect):
    shown, parsed = sent(f"Like this:\n{HERMES}", dialect), sent("", dialect, calls=[("get_time", "{}")])

    async def calls(model):
        _, body = await post(session, rig, shown.request.body | {"model": model}, DIALECTS[dialect].path)
        return read(replace(shown, response=replace(shown.response, body=body))).calls

    async with rescuing(in_turn(shown.response, shown.response, parsed.response, shown.response)) as rig:
        assert [await calls(model) for model in "aaaab"] == [[PARIS], [PARIS], [("get_time", {})], [], [PARIS]]


@pytest.mark.parametrize("dialect", NAMES)
@pytest.mark.parametrize("stream", [True, False])
async def test_an_empty_turn_after_a_result_is_retried_and_passes_if_that_is_empty_too(session, dialect, stream):
    s, path = samples, DIALECTS[dialect].path
    empty, answer = sent("", dialect, stream=stream), sent("Done.", dialect, stream=stream).response
    response, body = empty.response, empty.request.body
    if dialect == "chat" and stream:
        response = exchange("role", "stop", "usage", "done").response
    spent = re.sub(rb'(tion_tokens|output_tokens)": ?3', rb'\1":45', response.body)
    response = replace(response, body=re.sub(rb'total_tokens": ?8', b'total_tokens":50', spent))
    history = {"chat": [s.CALLING, s.RESULT], "responses": [s.ITEM, s.OUTPUT], "messages": [s.USING, s.ANSWERING]}
    body |= {DIALECTS[dialect].input_key: [s.ASK, *history[dialect]]}
    body |= {"stream_options": {"include_usage": True}} if dialect == "chat" and stream else {}
    async with rescuing(in_turn(response, answer, response), retries=1) as rig:
        assert await post(session, rig, body, path) == (200, answer.body)
        assert await post(session, rig, body, path) == (200, response.body)
        assert (len(rig.requests), "tokens-not-delivered" in await rig.rules() + await rig.rules()) == (4, True)
        assert (await post(session, rig, body, path), len(rig.requests)) == ((200, response.body), 5)


async def test_a_bare_end_marker_is_worth_one_retry_and_names_the_flag_that_is_left(session):
    async with rescuing(exchange("hello", "done").response) as rig:
        errors = [json.loads((await post(session, rig))[1].rpartition(b"data: ")[2])["error"] for _ in range(2)]
    assert [error["type"] for error in errors] == ["server_error", "invalid_request_error"]
    assert all("--trust-done" in error["message"] and "--ask-usage" not in error["message"] for error in errors)


async def test_the_log_gives_once_the_entry_that_makes_the_edits_permanent(session, tmp_path):
    async with upstream(picky) as (url, seen):
        async with command("--upstream", url, "--mode=rescue") as proxy:
            for _ in range(2):
                await post(session, proxy, PICKY, CHAT)
            await proxy.logged("exchange", 2)
            (notice,) = await proxy.logged("notice")
        (config := tmp_path / "wirelint.yaml").write_text(notice["message"].partition("wirelint.yaml: ")[2])
        assert yaml.safe_load(config.read_text())["edits"][0]["drop"] == ["store"]
        seen.clear()
        async with command("--upstream", url, "--mode=repair", "--config", config) as proxy:
            assert (await post(session, proxy, PICKY, CHAT), len(seen)) == ((200, SOUND.response.body), 1)


@pytest.mark.parametrize("mode", ["repair", "rescue"])
async def test_a_client_can_ask_again_after_a_lost_call(mode):
    """Unaided, it would get an empty reply, after which some agents ask again. The SDK retries only a status."""
    lost, whole = exchange("role", "called", "usage", "done").response, sent("", "chat", calls=[("get_time", "{}")])
    async with (
        proxied(in_turn(lost, whole.response), mode, retries=0) as rig,
        openai.AsyncOpenAI(base_url=f"{rig.url}/v1", api_key="k") as client,
    ):
        client._calculate_retry_timeout = lambda *_: 0
        chunks = [chunk async for chunk in await client.chat.completions.create(**whole.request.body)]
    assert "get_time" in str(chunks) and len(rig.requests) == 2
