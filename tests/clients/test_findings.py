"""Findings quote the measured clients, and --client fails on just what breaks one."""

import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import aiohttp
import pytest

from tests.gate.server import Server
from tests.support.cli import proxy_process, wirelint
from tests.support.upstream import upstream
from wirelint import specs
from wirelint.validator import End, Level, Policy, check, rules
from wirelint.validator.captures.examples import build_example, wrong_example
from wirelint.validator.findings.clients import Form, Setting, clients, measurements

NO_FINISH = wrong_example(rules()["finish-reason-missing"])
NO_ROLE = wrong_example(rules()["role-missing"])


def outcomes(capture):
    (finding,) = check(capture).findings
    return {reaction.client: reaction.outcome for reaction in finding.clients}


def level(rule_id, *names, **settings):
    (finding,) = check(wrong_example(rules()[rule_id]), policy=Policy(clients=names, **settings)).findings
    return finding.level


def test_a_report_quotes_who_raises_and_who_is_silently_wrong():
    text = wirelint("check", "-", stdin=NO_FINISH.to_line()).stdout
    assert 'pi-ai raises "Stream ended without finish_reason"' in text
    assert "silently wrong finish: openai-python," in text


def test_json_has_each_clients_reaction():
    report = json.loads(wirelint("check", "-", "--format", "json", stdin=NO_FINISH.to_line()).stdout)
    quoted = report["exchanges"][0]["findings"][0]["clients"]
    assert {"client": "pi-ai", "outcome": "raises", "words": "Stream ended without finish_reason"} in quoted
    speak_chat = [client.name for client in clients().values() if "chat" in client.dialects]
    # pydantic-ai is harmed by only some of this fault's specimens.
    assert {entry["client"] for entry in quoted} == set(speak_chat) - {"pydantic-ai"}


def test_the_quote_is_for_the_dialect():
    cut = {dialect: build_example("cut", {"dialect": dialect}, ["hello"]) for dialect in ("chat", "messages")}
    assert ["anthropic-python" in outcomes(capture) for capture in cut.values()] == [False, True]


def test_the_quote_is_for_how_the_stream_ended():
    example = wrong_example(rules()["done-missing"])
    ended = {
        end: replace(example, response=replace(example.response, end=end)) for end in (End.CLEAN, End.CUT, End.OPEN)
    }
    assert [outcomes(capture)["pi-ai"] for capture in ended.values()] == ["ok", "raises", "hangs"]


def test_the_quote_is_for_the_case_of_the_rule():
    assert outcomes(wrong_example(rules()["separator-missing"]))["pi-ai"] == "ok"
    (finding,) = check(NO_ROLE.response.body.replace(b"\n\n", b"\n"), policy=Policy(select=["separator-*"])).findings
    assert {reaction.client: reaction.outcome for reaction in finding.clients}["pi-ai"] == "raises"


@pytest.mark.parametrize("has_request", [True, False])
def test_a_client_that_only_streams_is_not_quoted_on_a_body(has_request):
    body = build_example("body", {}, [{"body": {"choice.finish_reason": None}}])
    quoted = outcomes(body if has_request else body.response.body)
    assert ("pi-ai" in quoted, "openai-node" in quoted) == (False, True)


@pytest.mark.parametrize(
    ("rule_id", "names", "expected"),
    [
        ("role-missing", ["openai-node"], Level.ERROR),
        ("role-missing", ["pi-ai"], Level.NOTE),
        ("role-missing", ["pi-ai", "openai-node"], Level.ERROR),
        ("role-missing", ["anthropic-python"], Level.NOTE),
        ("role-missing", ["openai"], Level.ERROR),
        ("tool-id-repeated", ["openai-python-stream"], Level.ERROR),
        ("tool-index-missing", ["@ai-sdk/openai"], Level.ERROR),
        ("usage-repeated", ["LangChain"], Level.WARNING),
    ],
)
def test_a_level_says_what_the_fault_does_to_the_client(rule_id, names, expected):
    assert level(rule_id, *names) is expected


def test_a_level_that_the_user_sets_wins():
    assert level("role-missing", "pi-ai", levels={"role-*": "error"}) is Level.ERROR
    assert level("role-missing", "openai-node", levels={"role-missing": "note"}) is Level.NOTE


def test_what_was_not_measured_keeps_its_level_if_the_client_can_meet_it():
    policy, stream = Policy(clients=["pi-ai"]), Setting("chat", Form.STREAM)
    assert policy.level_of("request-stalled", stream) is Level.ERROR
    assert policy.level_of("request-stalled", Setting("completions", Form.STREAM)) is Level.NOTE
    assert policy.level_of("bad-request-accepted", stream) is Level.NOTE
    assert policy.level_of("twin-usage-differs", stream) is Level.WARNING
    assert policy.level_of("limit-exceeded", Setting("completions", Form.STREAM)) is Level.ERROR


@pytest.mark.parametrize(
    ("client", "status", "line"), [("pi-ai", 0, "unharmed: pi-ai"), ("openai-node", 1, "missing role")]
)
def test_check_fails_on_just_what_breaks_the_client(client, status, line):
    result = wirelint("check", "-", "--client", client, stdin=NO_ROLE.to_line())
    assert (result.exit_code, line in result.stdout, "openai-python" in result.stdout) == (status, True, False)


def test_the_file_names_the_client_and_the_flag_replaces_it(tmp_path):
    def status(setting, *flags):
        (tmp_path / "wirelint.yaml").write_text(setting)
        return wirelint("check", "-", "--config", tmp_path / "wirelint.yaml", *flags, stdin=NO_ROLE.to_line()).exit_code

    assert status("client: pi-ai") == status("check: {client: pi-ai}") == 0
    assert status("client: [pi-ai, openai-node]") == status("client: pi-ai", "--client=openai-node") == 1
    assert status("client: 7") == status("client: nobody") == 2


def test_a_misspelt_client_gets_a_suggestion():
    result = wirelint("check", "-", "--client", "langchian", stdin=NO_ROLE.to_line())
    assert (result.exit_code, "Did you mean 'langchain'?" in result.stderr) == (2, True)


def test_a_harmless_fault_is_still_repaired():
    repaired = wirelint("repair", "-", "--client", "pi-ai", stdin=NO_ROLE.to_line())
    assert (repaired.exit_code, "assistant" in repaired.stdout) == (0, True)


@pytest.mark.parametrize(("client", "status"), [("pi-ai", 0), ("openai-node", 1)])
async def test_strict_mode_stops_just_what_breaks_the_client(client, status):
    untyped = wrong_example(rules()["tool-type-missing"])
    async with upstream(untyped.response) as (url, _):
        with proxy_process("--upstream", url, "--mode=strict", "--client", client) as proxy:
            async with aiohttp.ClientSession() as session:
                async with session.post(f"{proxy.url}/v1/chat/completions", json=untyped.request.body) as response:
                    seen = b""
                    with suppress(aiohttp.ClientPayloadError):
                        async for piece in response.content.iter_any():
                            seen += piece
            assert (seen == untyped.response.body, proxy.stop()[0]) == (not status, status)


@pytest.mark.parametrize(
    ("fault", "client", "status"),
    [
        ("role-missing", "pi-ai", 0),
        ("role-missing", "openai-node", 1),
        ("id-changed", "openai-node", 0),
        ("finish-reason-missing", "pi-ai", 1),
    ],
)
def test_the_gate_fails_on_just_what_breaks_the_client(fault, client, status):
    with Server([fault]).in_a_thread() as server:
        asked = ("test", server.url, "--only=chat/natural-stop")
        chosen, unchosen = wirelint(*asked, "--client", client), wirelint(*asked)
    assert (chosen.exit_code, unchosen.exit_code) == (status, 1)
    assert (f'clients: {client} raises "' in chosen.stdout) == bool(status)


def test_each_rules_part_of_the_file_reads_as_the_whole_does():
    whole = specs.load("clients.yaml")
    assert list(whole.pop("clients")) == list(clients())
    assert set(whole) <= set(rules())
    for rule_id, entries in whole.items():
        expected = [sum(len(group["clients"]) for group in entry["direct"]) for entry in entries]
        assert [len(measurement.reactions) for measurement in measurements(rule_id)] == expected


def test_every_rule_with_an_example_is_measured():
    about_replies = [rule for rule in rules().values() if rule.example and rule.family != "requests"]
    unmeasured = [rule.id for rule in about_replies if not measurements(rule.id)]
    assert unmeasured == [], "run `just clients`"


def test_a_check_parses_only_the_rules_that_fire():
    script = (
        "import sys; from wirelint.validator import check; from wirelint.validator.findings.clients import *\n"
        "[finding.to_json() for finding in check(sys.stdin.buffer.read()).findings]\n"
        "print(measurements.cache_info().currsize, clients.cache_info().currsize)"
    )
    done = subprocess.run([sys.executable, "-P", "-c", script], input=NO_ROLE.response.body, capture_output=True)
    assert done.stdout.split() == [b"1", b"0"]


def test_a_client_is_named_only_for_the_field_that_it_was_measured_on():
    def lacking(piece, path):
        start, opener = ({one: {path: "$absent"} if one == piece else {}} for one in ("start", "opener"))
        return build_example("x", {"dialect": "messages"}, [start, opener, "city", "paris", "block_stop", "called"])

    assert outcomes(lacking("start", "message.content"))["anthropic-python"] == "raises"
    assert outcomes(lacking("opener", "content_block.input"))["anthropic-python"] == "ok"


@pytest.mark.parametrize(("status", "is_measured"), [(404, True), (502, False)])
def test_a_clients_words_on_one_status_are_not_quoted_for_another(status, is_measured):
    refusal = build_example("x", {"status": status}, [{"refusal": {"error": "No such model"}}])
    found = {finding.rule: finding for finding in check(refusal).findings}
    assert bool(found["error-malformed"].clients) == is_measured


def test_no_report_says_that_clients_are_unharmed_unless_they_were_named():
    line = wrong_example(rules()["finish-reason-key-missing"]).to_line()
    assert "unharmed" not in wirelint("check", "-", stdin=line).stdout
