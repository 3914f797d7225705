"""`--inject` stands between the upstream and the checker."""

import gzip

import pytest

from tests.support.cli import wirelint
from tests.support.sdk import chat_result
from tests.support.streams import exchange
from tests.support.upstream import proxied
from wirelint.proxy.replay import Schedule
from wirelint.validator import Limits, Policy, Response, check
from wirelint.validator.captures.sharing import mask
from wirelint.validator.faults import FAULTS, Wire, faults_named

from .harness import CHAT, HELLO, PLAIN, REQUEST, SOUND, pausing, read_all


def injecting(answer, names: str, mode="report", **settings):
    return proxied(answer, mode, faults=tuple(faults_named([names])), **settings)


@pytest.mark.parametrize("dialect", ["chat", "completions", "responses", "messages"])
@pytest.mark.parametrize("pieces", [["sound"], ["body"], ["call", "called"]])
async def test_the_client_gets_each_fault_just_as_the_catalogue_makes_it(session, dialect, pieces):
    sound = exchange(*(["sound"] if dialect == "completions" and "call" in pieces else pieces), dialect=dialect)
    wires = {name: wire for name, fault in FAULTS.items() if fault.inject(wire := Wire.of(sound))}
    assert len(wires) > 5
    for name, wire in wires.items():
        wanted = wire.to_response()
        async with injecting(sound.response, name) as rig:
            response = await session.post(rig.url + sound.request.path, json=sound.request.body)
            assert await read_all(response) == (wanted.body, wanted.end == "clean"), name
            assert (response.status, response.content_type) == (wanted.status, wanted.headers["content-type"]), name
            assert (await rig.rules())[0] == "fault-injected"


@pytest.mark.parametrize("mode", ["repair", "strict"])
async def test_the_mode_acts_on_the_fault(mode):
    async with injecting(SOUND.response, "finish-reason-missing", mode) as rig:
        result = await chat_result(rig.url, REQUEST)
        assert await rig.rules() == ["fault-injected", "finish-reason-missing"]
    assert result == HELLO if mode == "repair" else "[finish-reason-missing]" in result["error"]


async def test_a_capture_has_the_fault_and_says_whose_it_is(session):
    async with injecting(SOUND.response, "done-missing, tool-index-missing", keep_captures=True) as rig:
        await (await session.post(rig.url + CHAT, json=REQUEST)).read()
        relayed = await rig.relayed()
    injected, skipped, found = relayed.result.findings
    assert ("done-missing" in injected.message, "tool-index-missing" in skipped.message) == (True, True)
    assert (relayed.capture.extra["injected"], check(relayed.capture).findings) == (
        ["done-missing"],
        (injected, skipped, found),
    )
    assert mask(relayed.capture).extra["injected"] == ["done-missing"]


@pytest.mark.parametrize("sent", [SOUND.response, exchange("hello", end="cut").response])
async def test_a_reply_with_no_place_for_the_fault_passes_as_it_came(session, sent):
    async with injecting(sent, "tool-index-missing") as rig:
        response = await session.post(rig.url + CHAT, json=REQUEST)
        assert await read_all(response) == (sent.body, sent.end == "clean")
        assert (await rig.rules())[0] == "fault-not-injected"


async def test_other_routes_are_left_alone(session):
    async with injecting(PLAIN, "content-type-wrong") as rig:
        assert await (await session.get(rig.url + "/v1/models")).read() == PLAIN.body
        assert await rig.rules() == []


async def test_a_compressed_reply_gets_its_fault(session):
    packed = Response(200, SOUND.response.headers | {"content-encoding": "gzip"}, gzip.compress(SOUND.response.body))
    async with injecting(packed, "done-missing") as rig:
        body = await (await session.post(rig.url + CHAT, json=REQUEST)).read()
    assert (b"Hello" in body, b"[DONE]" in body) == (True, False)


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"silence_timeout": 0.1}, "--silence-timeout"), ({"policy": Policy(limits=Limits(body=99))}, "--limit body=")],
)
async def test_a_reply_is_held_only_so_long(settings, words):
    async with injecting(pausing(), "done-missing", **settings) as rig:
        assert words in (await chat_result(rig.url, REQUEST))["error"]


@pytest.mark.parametrize(
    ("schedule", "struck"), [(Schedule(once=True), [True, False, False]), (Schedule(turn=2), [False, True, False])]
)
async def test_a_fault_strikes_once_or_on_its_turn(session, schedule, struck):
    earlier = [{"role": "assistant", "content": "Hello"}, {"role": "user", "content": "Again"}]
    async with injecting(SOUND.response, "done-missing", fault_schedule=schedule) as rig:
        for turns, is_struck in enumerate(struck):
            request = REQUEST | {"messages": REQUEST["messages"] + earlier * turns}
            body = await (await session.post(rig.url + CHAT, json=request)).read()
            rules = ["fault-injected", "done-missing"] if is_struck else []
            assert (b"[DONE]" not in body, await rig.rules()) == (is_struck, rules)


def test_a_command_lists_the_faults():
    listed = [line.split()[0] for line in wirelint("faults").output.splitlines()]
    for_messages = wirelint("faults", "--dialect=messages").output
    assert (listed, "blocks-overlap" in for_messages, "tool-index-gap" in for_messages) == (sorted(FAULTS), True, False)
    assert "`wirelint faults` lists them" in wirelint("proxy", "--upstream=127.0.0.1:1", "--inject=list").output
