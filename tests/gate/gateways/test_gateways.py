"""The gate passes sound gateways, and names each fault of a faulty one."""

import json
import socket
from dataclasses import replace
from functools import cache

import pytest

from tests.gate.harness import broken, verdicts
from tests.support.cli import wirelint
from tests.support.upstream import proxy_to
from wirelint.gate import GateError, Plan, Target, parse_url
from wirelint.gate.gateways import Upstream, load_gateway_scenarios, run_gateway_test
from wirelint.validator import Level, Policy
from wirelint.validator.protocol import Part

from .gateway import Gateway, without

scenarios = cache(load_gateway_scenarios)
STOP = b'data: {"id":"c","object":"chat.completion.chunk","created":1700000000,"model":"scripted","choices":'
STOP += b'[{"index":0,"delta":{},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n'


async def gate_on(url, upstream, *only, dialects=(), skip=(), **options):
    plan = Plan(scenarios(), dialects, only, skip, scripts={})
    run = await run_gateway_test(Target(parse_url(url)), plan, upstream, **options)
    assert "internal-error" not in broken(run), [item.finding for one in run.outcomes for item in one.evidence]
    return run


async def through(*only, dialect="chat", patience=30, **faults):
    """A gateway that does not wait is given ample `patience`, so that a busy machine cannot fail it."""
    upstream = Upstream(0, patience)
    async with upstream.serving(), Gateway(upstream.origin, **faults).running() as url:
        return await gate_on(url, upstream, *only, dialects=[dialect])


def found(run):
    evidence = (item for outcome in run.outcomes for item in outcome.evidence)
    return {(item.finding.rule, item.finding.level.value, item.part) for item in evidence}


async def test_the_proxy_in_report_mode_has_no_finding():
    upstream, recorded = Upstream(0, 30), []
    async with upstream.serving(), proxy_to(upstream.origin, "report") as rig:
        run = await gate_on(rig.url, upstream, skip=["stall"], record=recorded.append)
    unjudged = {name for name, verdict in verdicts(run).items() if verdict != "pass"}
    assert (broken(run), unjudged) == (set(), {"messages/calls-interleaved", "responses/done-mid-text"})
    assert sum("/upstream#" in capture.name for capture in recorded) > len(run.outcomes)


@pytest.mark.parametrize("trusts", [False, True])
async def test_repair_mode_fails_only_if_it_trusts_done(trusts):
    upstream = Upstream(0, 30)
    async with upstream.serving(), proxy_to(upstream.origin, policy=Policy(trust_done=trusts)) as rig:
        run = await gate_on(rig.url, upstream, "done-mid-text", "closed-mid-*", "status-*", dialects=["chat"])
    assert (broken(run), run.result) == (({"failure-hidden"}, "fail") if trusts else (set(), "pass"))


async def test_a_body_may_fail_after_its_status_has_been_passed_on():
    upstream = Upstream(0, 0.2)
    async with upstream.serving(), proxy_to(upstream.origin, head_wait=0.01) as rig:
        run = await gate_on(rig.url, upstream, "chat/stall")
    assert (broken(run), run.result) == (set(), "pass")


def replacing(old, new):
    return {"edit_bytes": lambda line: line.replace(old, new)}


async def test_a_gateway_is_not_told_to_change_a_parser():
    run = await through("text", **replacing(b" lazy", b" <|im_end|><|im_start|>"))
    fixes = {item.finding.rule: item.finding.fix for one in run.outcomes for item in (*one.evidence, *one.sightings)}
    assert fixes["template-marker-leaked"] is None


def editing(edit):
    return {"edit_request": lambda body: "@@" in json.dumps(body) and edit(body)}


def dropping(key):
    return editing(lambda body: body.pop(key))


@pytest.mark.parametrize(
    ("scenario", "faults", "wanted"),
    [
        ("text", replacing(b" lazy", b""), "output-lost error text"),
        ("text", replacing(b"1377", b"20"), "output-changed error usage"),
        ("reasoning", replacing(b" plus", b""), "output-lost error reasoning"),
        ("refusal", replacing(b'"refusal"', b'"x_refusal"'), "output-lost error refusal"),
        ("refusal", replacing(b'"refusal"', b'"content"'), "output-changed error refusal"),
        ("text-at-limit", replacing(b'"length"', b'"stop"'), "output-changed error finish"),
        ("text-filtered", replacing(b'"content_filter"', b'"stop"'), "output-changed error finish"),
        ("calls-interleaved", replacing(b"Tokyo", b"Paris"), "output-changed error call"),
        ("call", replacing(b"get_weather", b"get_time"), "output-changed error call"),
        ("request-messages", dropping("max_tokens"), "request-changed error limit"),
        ("request-messages", editing(lambda body: body["messages"].pop(0)), "request-changed error system"),
        ("request-messages", editing(lambda body: body["messages"].pop(2)), "request-changed error message"),
        ("request-messages", editing(lambda body: body["messages"].pop()), "request-changed error message"),
        ("request-tools", editing(lambda body: body["messages"].pop(2)), "request-changed error result"),
        ("request-tools", editing(lambda body: body["messages"][1]["tool_calls"].pop()), "request-changed error call"),
        (
            "request-tools",
            editing(lambda body: body["tools"][0]["function"]["parameters"].pop("required")),
            "request-changed error tools",
        ),
        ("request-tool-choice", dropping("tool_choice"), "request-changed error tool_choice"),
        ("crash-mid-text", {"after_failure": STOP}, "failure-hidden error finish"),
        ("crash-mid-text", {"after_failure": b"data: [DONE]\n\n"}, "failure-hidden error"),
        ("crash-mid-text", {"after_failure": b""}, "failure-hidden warning"),
        ("crash-once", {"tries": 2}, "output-added error text"),
        ("error-mid-text", {"edit_bytes": lambda line: b"" if b'"error"' in line else line}, "failure-hidden error"),
        ("stall", {"timeout": 1, "after_failure": STOP}, "failure-hidden error finish"),
        ("status-429", {"status": {429: 500}}, "failure-changed warning"),
        ("status-400", replacing(b"prompt is longer", b"request failed"), "failure-changed warning"),
        ("status-500", {"status": {500: 200}}, "error-under-200 error"),
        ("text-flows", {"buffer": 10**6, "patience": 0.1}, "text-held error"),
        ("text-flows", {"buffer": 4096, "patience": 1}, "text-held warning"),
        ("text-flows", dropping("stream"), "text-held error"),
        ("hang-up", {"outlives_its_client": True, "patience": 1}, "hang-up-ignored error"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_the_fault_is_named(scenario, faults, wanted):
    rule, level, *part = wanted.split()
    run = await through(scenario, **faults)
    assert (rule, level, next(iter(part), None)) in found(run)
    assert run.result == ("fail" if level == "error" else "pass")


async def test_a_stall_that_is_passed_on_or_timed_out_is_no_fault():
    passed_on, timed_out = await through("stall", patience=0.05), await through("stall", timeout=1)
    assert [(found(run), run.result) for run in (passed_on, timed_out)] == [(set(), "pass")] * 2
    assert ["--stall" in " ".join(run.notes) for run in (passed_on, timed_out)] == [True, False]


async def test_a_gateway_may_shun_an_upstream_that_has_failed():
    run = await through("crash-before-text", "status-400", shuns_for=2)
    assert (found(run), set(verdicts(run).values())) == (set(), {"pass"})


async def test_a_gateway_may_add_to_a_request_and_rename_its_ids():
    def edit(body):
        body["messages"] = json.loads(json.dumps(body["messages"]).replace('id": "', 'id": "x'))
        body["messages"].insert(0, {"role": "developer", "content": "Be safe."})
        for tool in body.get("tools", ()):
            tool["function"]["parameters"]["additionalProperties"] = False

    assert found(await through("request-*", edit_request=edit)) == set()


@pytest.mark.parametrize("upstream", ["chat", "responses", "messages"])
@pytest.mark.parametrize("client", ["chat", "responses", "messages"])
async def test_a_sound_translation_passes(client, upstream):
    names = "text", "reasoning", "refusal", "text-at-limit", "text-filtered", "call-after-text", "calls-parallel"
    run = await through(*names, dialect=client, upstream_dialect=upstream)
    assert (broken(run, Level.WARNING), set(verdicts(run).values())) == (set(), {"pass"})


@pytest.mark.parametrize(("client", "is_fault"), [("chat", False), ("responses", True)])
async def test_reasoning_may_be_dropped_only_for_a_dialect_that_has_no_place_for_it(client, is_fault):
    run = await through("reasoning", dialect=client, upstream_dialect="messages", edit_turn=without("reasoning"))
    assert found(run) == ({("output-lost", "error", "reasoning")} if is_fault else set())


async def test_reasoning_may_not_become_the_answer():
    def as_text(turn):
        return replace(turn, parts=tuple(Part("text", part.text) for part in turn.parts))

    run = await through("reasoning", upstream_dialect="messages", edit_turn=as_text)
    assert found(run) == {("output-added", "error", "text")}


async def test_a_gateway_that_points_elsewhere_is_told_where_to_point():
    ours, other = Upstream(0, 30), Upstream(0, 30)
    async with ours.serving(), other.serving(), Gateway(other.origin).running() as url:
        with pytest.raises(GateError, match=f"no request has arrived .* upstream to {ours.origin}/v1"):
            await gate_on(url, ours)


def test_the_command_gives_the_usual_json(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # The scripted server is a gateway to itself.
    result = wirelint("test", f"127.0.0.1:{port}", "--upstream-port", port, "--only=chat/text", "--format=json")
    report = json.loads(result.stdout)
    assert (result.exit_code, [(one["id"], one["verdict"]) for one in report["scenarios"]]) == (
        0,
        [("chat/text", "pass")],
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--stall=5"], "--stall needs --upstream-port"),
        (["--upstream-port={port}", "--stall=70"], "--timeout of at least 210"),
        (["--upstream-port={port}", "--full"], "--full is for a server"),
        (["--upstream-port={port}"], "cannot listen on 127.0.0.1:"),
    ],
)
def test_bad_options_are_explained(flags, words):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = wirelint("test", f"127.0.0.1:{port}", *(flag.format(port=port) for flag in flags))
    assert (result.exit_code, words in result.output) == (2, True), result.output
