"""Rescue mode's side of the request, through real sockets."""

import asyncio
import gzip
import json
from dataclasses import replace

import pytest

from tests.support.cli import wirelint
from tests.support.streams import by_event, cut_at, exchange
from tests.support.upstream import proxied, upstream
from wirelint.proxy.transport.request_json import TooLarge, parse_request, zstd
from wirelint.validator import End, Policy, Response, check, read_captures
from wirelint.validator.captures import mask
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.requests import DeclaredEdits, RequestRepairs

from .harness import CHAT, REQUEST, ROLE, SOUND, TEXT, command, read_all

PICKY = REQUEST | {"store": False, "messages": [{"role": "developer", "content": "Be brief."}, *REQUEST["messages"]]}
SSE = {"content-type": "text/event-stream"}


def refusal(message, status=400, **headers):
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": None}
    return Response(status, {"content-type": "application/json"} | headers, json.dumps({"error": error}).encode())


def in_turn(*responses):
    """The last one is given for ever."""
    left = list(responses)
    return lambda seen: seen.play(left.pop(0) if left[1:] else left[0])


async def picky(seen):
    body = json.loads(seen.body)
    if "store" in body:
        await seen.play(refusal("Unknown field 'store'"))
    else:
        await seen.play(refusal("Unknown role") if body["messages"][0]["role"] == "developer" else SOUND.response)


def rescuing(answer, **settings):
    return proxied(answer, "rescue", **{"retry_pause": 0} | settings)


async def post(session, rig, body=REQUEST, path=CHAT, **options):
    async with session.post(rig.url + path, json=body, **options) as response:
        return response.status, (await read_all(response))[0]


async def test_a_sound_exchange_passes_byte_for_byte_both_ways(session):
    sent = json.dumps(REQUEST, indent=1).encode()
    async with rescuing(SOUND.response, keep_captures=True) as rig:
        assert await post(session, rig, None, data=sent) == (200, SOUND.response.body)
        relayed = await rig.relayed()
    assert ([seen.body for seen in rig.requests], relayed.verdict) == ([sent], "clean")
    assert "tries" not in relayed.capture.extra


async def test_a_refused_request_is_adapted_and_the_next_goes_as_it_was_written(session):
    async with rescuing(picky) as rig:
        for key, total in (("a", 3), ("a", 6)):
            assert await post(session, rig, PICKY, headers={"Authorization": key}) == (200, SOUND.response.body)
            assert len(rig.requests) == total
        assert await rig.rules() == ["parameter-refused", "role-refused", "parameter-dropped", "role-renamed"]
        assert json.loads(rig.requests[3].body) == PICKY


@pytest.mark.parametrize("mode", ["report", "strict", "repair"])
async def test_other_modes_name_the_cause_and_send_nothing_again(session, mode):
    async with proxied(picky, mode) as rig:
        assert await post(session, rig, PICKY) == (400, refusal("Unknown field 'store'").body)
        assert (await rig.rules(), len(rig.requests)) == (["parameter-refused"], 1)


async def test_repair_mode_makes_just_the_edits_that_are_switched_on(session):
    async with proxied(picky, policy=Policy(repairs={"parameter-dropped": True})) as rig:
        assert (await post(session, rig, REQUEST | {"store": False}))[0] == 200
        assert await post(session, rig, PICKY) == (400, refusal("Unknown field 'store'").body)


async def test_a_credential_that_an_edit_adds_is_not_in_the_tries(session):
    edits = [DeclaredEdits.from_json({"set": {"api_key": "hunter2", "extra_headers.X-Team": "blue"}})]
    async with rescuing(SOUND.response, keep_captures=True, edits=edits) as rig:
        await post(session, rig)
        (one,) = (await rig.relayed()).capture.extra["tries"]
    assert json.loads(rig.requests[0].body)["api_key"] == "hunter2"
    assert [one["parameters"][key] for key in ("api_key", "extra_headers")] == ["[redacted]", {"X-Team": "[redacted]"}]


async def test_the_capture_has_both_requests_and_each_try_and_is_judged_alike(session):
    async with rescuing(picky, keep_captures=True) as rig:
        await post(session, rig, PICKY)
        relayed = await rig.relayed()
    (capture,) = read_captures(relayed.capture.to_line())
    assert (capture.request.body, capture.sent.body) == (PICKY, json.loads(rig.requests[-1].body))
    assert [(one["status"], one.get("message"), len(one["changes"])) for one in capture.extra["tries"]] == [
        (400, "Unknown field 'store'", 0),
        (400, "Unknown role", 1),
        (200, None, 2),
    ]
    assert check(capture).findings == relayed.result.findings
    assert [one.rule for one in check(mask(capture)).findings] == [one.rule for one in relayed.result.findings]
    assert b"Unknown" not in mask(capture).to_line()


async def test_if_nothing_works_the_client_gets_the_first_refusal(session):
    first = refusal("Unknown field 'store'", 422)
    async with rescuing(in_turn(first, refusal("Unknown role"), refusal("No."))) as rig:
        assert await post(session, rig, PICKY) == (422, first.body)
        findings = (await rig.relayed()).result.findings
    assert 3 <= len(rig.requests) <= 7
    assert [finding.rule for finding in findings if finding.repair] == []
    assert "parameter-refused" in [finding.rule for finding in findings]


@pytest.mark.parametrize("second", [refusal("Slow down", 429), refusal("The prompt exceeds the context length")])
async def test_but_it_gets_a_later_one_that_it_can_act_on(session, second):
    async with rescuing(in_turn(refusal("Unknown field 'store'"), second)) as rig:
        assert await post(session, rig, PICKY) == (second.status, second.body)
    assert len(rig.requests) == 2


@pytest.mark.parametrize("message", ["Unknown field 'stream_options'", "No."])
async def test_the_proxy_takes_back_its_own_request_for_usage(session, message):
    plain, reply = {key: REQUEST[key] for key in REQUEST if key != "stream_options"}, exchange("hello", "stop", "done")

    async def answer(seen):
        await seen.play(refusal(message) if b"stream_options" in seen.body else reply.response)

    policy = Policy(repairs={"parameter-dropped": False})
    async with rescuing(answer, request_repairs=RequestRepairs(usage=True), policy=policy) as rig:
        for total in (2, 4):
            assert (await post(session, rig, plain), len(rig.requests)) == ((200, reply.response.body), total)
        assert await rig.rules() in (["parameter-refused"], ["request-refused"])


FAILURES = {
    "cut": lambda opening: Response(200, SSE, opening, End.CUT),
    "closed": lambda opening: Response(200, SSE, opening),
    "done": lambda opening: Response(200, SSE, opening + b"data: [DONE]\n\n"),
    "event": lambda opening: Response(200, SSE, opening + b'event: error\ndata: {"error":{"message":"Oops"}}\n\n'),
    "gzip": lambda opening: Response(200, SSE | {"content-encoding": "gzip"}, gzip.compress(opening), End.CUT),
    "status": lambda _: refusal("Oops", 503),
}


@pytest.mark.parametrize("dialect", ["chat", "responses", "messages"])
@pytest.mark.parametrize("failure", FAILURES)
async def test_a_failure_before_any_output_is_retried(session, dialect, failure):
    sound = exchange("sound", dialect=dialect)
    async with rescuing(in_turn(FAILURES[failure](by_event(sound)[0]), sound.response)) as rig:
        assert await post(session, rig, sound.request.body, DIALECTS[dialect].path) == (200, sound.response.body)
        assert (await rig.rules())[-1] == "request-retried"
    assert rig.requests[0].body == rig.requests[1].body


async def test_a_connection_that_closes_unanswered_is_retried_a_bounded_number_of_times(session):
    async def hang_up(seen):
        seen.writer.close()

    async with rescuing(hang_up, retries=3) as rig:
        assert (await post(session, rig))[0] == 502
        assert (await rig.rules(), len(rig.requests)) == (["request-retried", "no-response"], 4)


@pytest.mark.parametrize(
    "response",
    [
        Response(200, SSE, ROLE + TEXT, End.CUT),
        refusal("Slow down", 429),
        refusal("Oops", 503, **{"retry-after": "60"}),
        refusal("Oops", 503, **{"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}),
        refusal("Oops", 504),
    ],
    ids=["after output", "rate limit", "long pause", "far date", "time-out"],
)
async def test_what_is_not_retried(session, response):
    async with rescuing(response) as rig:
        assert b'"error"' in (await post(session, rig))[1]
    assert len(rig.requests) == 1


@pytest.mark.parametrize("then", [SOUND.response, refusal("Oops", 503)], ids=["reply", "failure"])
async def test_a_late_crash_is_retried_within_the_stream_that_has_begun(session, then):
    has_head = asyncio.Event()

    async def answer(seen):
        if has_head.is_set():
            await seen.play(then)
            return
        await seen.head()
        await seen.send(ROLE)
        await has_head.wait()
        seen.writer.close()

    async with rescuing(answer, head_wait=0) as rig, session.post(rig.url + CHAT, json=REQUEST) as response:
        has_head.set()
        body, is_whole = await read_all(response)
    assert response.content_type == "text/event-stream"
    assert (body, is_whole) == (then.body, True) if then.status == 200 else body.startswith(b'data: {"error"')


async def test_a_slow_servers_keep_alives_still_reach_the_client(session):
    has_head = asyncio.Event()

    async def answer(seen):
        await seen.head()
        await has_head.wait()
        await seen.send(b": ping\n")
        await seen.send(ROLE)
        await seen.until_closed()

    async with rescuing(answer, head_wait=0) as rig, session.post(rig.url + CHAT, json=REQUEST) as response:
        has_head.set()
        assert await response.content.readany()


async def test_silence_before_any_output_times_out(session):
    async with rescuing(Response(200, SSE, ROLE, End.OPEN), silence_timeout=0.05) as rig:
        status, body = await post(session, rig)
    assert (status, b"--silence-timeout" in body, len(rig.requests)) == (504, True, 1)


@pytest.mark.parametrize("keeps_id", [True, False], ids=["the server's id", "an id from repair"])
async def test_reasoning_and_a_signature_are_put_back_from_the_reply(session, keeps_id):
    signed = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    opener = {"call.extra_content": signed["extra_content"]} | ({} if keeps_id else {"call.id": "$absent"})
    thought = {"text": {"choice.delta": {"reasoning_content": "Easy."}}}
    first = exchange("role", thought, {"opener": opener}, "city", "paris", "called").response
    async with rescuing(
        in_turn(replace(first, end=End.OPEN), refusal("A thought_signature is missing"), SOUND.response)
    ) as rig:
        async with session.post(rig.url + CHAT, json=REQUEST) as response:
            (call,) = check(await response.content.readuntil(b"[DONE]\n\n")).reply.choices[0].calls
        entry = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": '{"city": "Paris"}'}}
        turn = [{"role": "assistant", "tool_calls": [entry]}, {"role": "tool", "tool_call_id": call.id, "content": "4"}]
        assert (await post(session, rig, REQUEST | {"messages": REQUEST["messages"] + turn}))[0] == 200
    expected = {"role": "assistant", "reasoning_content": "Easy.", "tool_calls": [entry | signed]}
    assert json.loads(rig.requests[-1].body)["messages"][1] == expected


@pytest.mark.parametrize(("coding", "compress"), [("zstd", zstd.compress), ("gzip", gzip.compress)])
async def test_a_compressed_request_is_read_and_adapted(session, coding, compress):
    async def answer(seen):
        await (seen.play(refusal("Unknown field 'store'")) if "content-encoding" in seen.headers else picky(seen))

    packed = compress(json.dumps(PICKY).encode())
    async with rescuing(answer) as rig:
        assert (await post(session, rig, None, data=packed, headers={"Content-Encoding": coding}))[0] == 200
    assert rig.requests[0].body == packed


def test_zstd_is_inflated_only_up_to_the_limit():
    assert parse_request(gzip.compress(zstd.compress(b"[1") + zstd.compress(b"]")), "zstd, gzip") == [1]
    assert parse_request(zstd.compress(b"[1]")[:-1], "zstd") is None
    with pytest.raises(TooLarge):
        parse_request(zstd.compress(bytes(2**24)) * 1000, "zstd")


async def test_edits_in_the_configuration_are_made_in_repair_mode(session, tmp_path):
    (config := tmp_path / "wirelint.yaml").write_text("edits:\n  - {drop: [store], roles: {developer: system}}\n")
    async with upstream(picky) as (url, seen), command("--upstream", url, "--mode=repair", "--config", config) as proxy:
        async with session.post(proxy.url + CHAT, json=PICKY) as response:
            assert (response.status, await response.read(), len(seen)) == (200, SOUND.response.body, 1)
        (line,) = await proxy.logged("exchange")
    assert [finding["rule"] for finding in line["findings"]] == ["request-edited"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("{drop: ['messages[']}", "is not a path"),
        ("{drop: [stream]}", "--upstream-stream"),
        ("{set: {day: 2026-01-01}}", "day"),
        ("{rewrite: [one-sytem]}", "one-system"),
        ("{dorp: [store]}", "dorp"),
    ],
)
def test_a_wrong_edit_is_named(tmp_path, entry, words):
    (config := tmp_path / "wirelint.yaml").write_text(f"edits: [{entry}]")
    result = wirelint("check", "--config", str(config), str(config))
    assert (result.exit_code, words in result.output) == (2, True), result.output


@pytest.mark.parametrize("reads", [1, 2, 7])
async def test_an_error_body_under_200_is_retried_in_however_many_reads_it_comes(session, reads):
    error, seen_so_far = refusal("GPU out of memory").body.replace(b"invalid_request", b"server"), []

    async def answer(seen):
        seen_so_far.append(seen)
        if seen_so_far[1:]:
            return await seen.play(SOUND.response)
        await seen.head(200, {"content-type": "application/json"})
        for piece in cut_at(error, range(0, len(error), len(error) // reads + 1)):
            await seen.send(piece)
            await asyncio.sleep(0.01)
        return await seen.end()

    async with rescuing(answer) as rig:
        assert await post(session, rig) == (200, SOUND.response.body)
        assert "request-retried" in await rig.rules()
