"""With an ordinary model: a scenario that states its reply, has a system message, or shows reasoning by example."""

import json
from dataclasses import replace

import pytest

from wirelint.gate import GateError, Plan, Target, load_scenarios, parse_url, run_gate
from wirelint.specs import DocumentError

from .dialects import DIALECTS
from .harness import broken, gate, verdicts
from .model import generate, write
from .server import Server

WEATHER = "prompt: weather, expect: call, reply: {calls: [{name: get_weather, arguments: {city: %s}}]}"


def load(tmp_path, entry):
    path = tmp_path / "own.yaml"
    path.write_text(f"scenarios:\n  own: {{summary: Mine., {entry}}}")
    return load_scenarios([path])


async def run_own(tmp_path, entry, server):
    async with server.running():
        return await run_gate(Target(parse_url(server.url)), Plan(load(tmp_path, entry), only=["own"]))


@pytest.mark.parametrize(
    ("entry", "rules"),
    [
        ("prompt: capital, reply: {text: It is Paris., reasoning: '', calls: []}", set()),
        ("prompt: capital, reply: {text: 'It is Paris. <'}", {"output-lost"}),
        ("prompt: capital, reply: {text: Paris.}", {"output-added"}),
        ("prompt: capital, request: {limit: 3}, reply: {calls: []}", {"output-changed"}),
        ("prompt: capital, expect: call, reply: {calls: [{name: get_time}]}", {"output-lost"}),
        (WEATHER % "Tokyo", set()),
        (WEATHER % "Paris", {"output-changed"}),
    ],
)
async def test_a_stated_reply_is_compared_in_what_it_states(tmp_path, entry, rules):
    run = await run_own(tmp_path, entry, Server())
    assert broken(run) == rules
    assert set(verdicts(run).values()) == {"fail" if rules else "pass"}


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("verify: refusal, reply: {text: a}", "reads no reply"),
        ("reply: {txet: a}", "txet"),
        ("fallbacks: [{prompt: captial}]", "no prompt 'captial'"),
        ("request: {prompt: capital}", "prompt|capital"),
    ],
)
def test_a_wrong_scenario_is_refused_with_its_cause(tmp_path, entry, complaint):
    with pytest.raises((GateError, DocumentError), match=complaint):
        load(tmp_path, entry)


async def test_a_system_message_goes_where_each_dialect_has_it(tmp_path):
    await run_own(tmp_path, "prompt: capital, request: {system: Be brief.}", server := Server())
    last = {wire.dialect: wire.request for wire in server.sent}
    assert last["chat"]["messages"][0] == {"role": "system", "content": "Be brief."}
    assert last["completions"]["prompt"].startswith("<|im_start|>system\nBe brief.<|im_end|>")
    assert (last["responses"]["instructions"], last["messages"]["system"]) == ("Be brief.", "Be brief.")


async def test_reasoning_is_judged_on_a_model_that_only_follows_examples():
    shown = []

    def imitates(job):
        return generate(job, write(replace(job, thinks=shown[-1] >= 3)))

    server = Server(vet=lambda _, body: shown.append(json.dumps(body).count("<think>Easy.</think>")), speak=imitates)
    run = await gate(server, "*reasoning*")
    assert set(verdicts(run).values()) == {"pass"}
    assert {id.partition("/")[0] for id in verdicts(run)} == set(DIALECTS) - {"completions"}
