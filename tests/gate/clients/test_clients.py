"""`wirelint test-client` passes a careful client, names each flaw of a careless one, and leaves nothing running."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.cli import COMMAND, wirelint
from wirelint.gate.clients import pointed_at
from wirelint.validator import read_captures

AGENT = [sys.executable, "-IS", "-Xutf8", Path(__file__).with_name("agent.py")]
TOOL = ["--tool=read", '--arguments={"path": "a/b.txt"}']
THREE_LINES = """import openai
for chunk in openai.OpenAI().chat.completions.create(model="m", messages=[], stream=True):
    print(chunk.choices[0].delta.content or "", end="")"""


def report(*options, command=AGENT, flaws=()):
    result = wirelint("test-client", "--format=json", *options, "--", *command, *flaws)
    return result.exit_code, {one["id"].removeprefix("chat/"): one for one in json.loads(result.stdout)["scenarios"]}


def findings(scenario):
    return [f"{finding['rule']} {finding['level']}" for finding in scenario["findings"]]


def test_a_careful_client_passes_and_is_sent_only_the_call_that_was_given(tmp_path):
    status, scenarios = report(*TOOL, "--require", "--jobs=8", "--record", tmp_path / "run.jsonl", flaws=["titles"])
    assert (status, len(scenarios) > 30) == (0, True)
    found = {finding for scenario in scenarios.values() for finding in findings(scenario)}
    assert found == {"client-stopped note", "client-misled warning"}
    assert findings(scenarios["call-resent"]) == ["client-misled warning"]
    requests = [capture.request.body for capture in read_captures((tmp_path / "run.jsonl").read_bytes(), "run")]
    calls = [call for request in requests for message in request["messages"] for call in message.get("tool_calls", ())]
    assert {tuple(call["function"].values()) for call in calls} == {
        ("read", '{"path": "a/b.txt"}'),
        ("read", '{"path": "a/b.txt'),
    }


@pytest.mark.parametrize(
    ("flaws", "scenario", "wanted"),
    [
        ("first-choice", "no-choices", "reply-rejected error"),
        ("lf-only", "crlf", "reply-rejected error"),
        ("ascii", "text-split-bytes", "output-lost error"),
        ("ignores-index", "calls-interleaved", "output-changed error"),
        ("first-call-only", "calls-parallel", "output-lost error"),
        ("wrong-id", "call", "result-without-call error"),
        ("trusting", "closed-mid-text", "failure-accepted error"),
        ("trusting titles", "error-mid-text", "failure-accepted error"),
        ("trusting titles no-tools", "closed-mid-text", "failure-accepted error"),
        ("trusting", "text-at-limit", "failure-accepted warning"),
        ("joins-tries", "closed-mid-text", "output-added warning"),
        ("mends-json", "call-cut", "cut-call-run error"),
        ("mends-json trusting", "call-at-limit", "cut-call-run error"),
        ("no-retry", "status-500", "retry-wrong warning"),
        ("retries-all", "status-400", "retry-wrong warning"),
    ],
)
def test_the_flaw_is_named(flaws, scenario, wanted):
    status, scenarios = report(*(() if "no-tools" in flaws else TOOL), "--only", scenario, flaws=flaws.split())
    assert (list(scenarios), status) == ([scenario], int(wanted.endswith("error")))
    assert wanted in findings(scenarios[scenario])
    assert {finding["blame"] for finding in scenarios[scenario]["findings"]} == {"client"}


def test_three_lines_on_the_openai_package_accept_a_cut_stream():
    status, scenarios = report("--only=closed-mid-text", command=[sys.executable, "-c", THREE_LINES])
    assert (status, findings(scenarios["closed-mid-text"])) == (1, ["failure-accepted error"])


def test_no_call_is_made_unless_a_tool_is_named(tmp_path):
    status, scenarios = report("--only=text,call*,fault-*", "--inject=tool-index-gap", "--record", tmp_path / "run")
    assert (status, {one["verdict"] for name, one in scenarios.items() if name != "text"}) == (0, {"unsupported"})
    assert b"tool_calls" not in (tmp_path / "run").read_bytes()


def test_a_fault_that_would_change_the_call_is_not_played():
    faults = "tool-undeclared,tool-name-polluted,tool-arguments-invalid,tool-index-gap"
    _, scenarios = report(*TOOL, "--only=fault-*", "--inject", faults)
    assert [one["verdict"] for one in scenarios.values()] == ["unsupported"] * 3 + ["pass"]


def test_a_baseline_holds_a_clients_failures(tmp_path):
    options = ["--only=closed-mid-text,done-mid-text", "--baseline", tmp_path / "known.yaml"]
    assert report(*options, "--skip=done-mid-text", "--update-baseline", flaws=["trusting"])[0] == 0
    assert [report(*options, *more, flaws=["trusting"])[0] for more in (["--skip=done-mid-text"], [])] == [0, 1]


@pytest.mark.parametrize("format_", ["text", "junit", "markdown", "html"])
def test_every_format_names_the_failure(format_):
    result = wirelint("test-client", "--only=closed-mid-text", "--format", format_, *AGENT, "trusting")
    assert (result.exit_code, "failure-accepted" in result.stdout) == (1, True)


@pytest.mark.parametrize("after", ["> /dev/null", "; exit 3"])
def test_a_client_that_fails_a_plain_answer_is_given_no_more(after):
    status, scenarios = report(command=["sh", "-c", f'"$@" {after}', "sh", *AGENT])
    assert (status, [one["verdict"] for one in scenarios.values()]) == (1, ["fail"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["sh", "-c", "echo no such flag >&2; exit 3"], "status 3 and sent no request|OPENAI_BASE_URL|| no such flag"),
        (["no-such-program"], "cannot run no-such-program"),
        (["--dialect=messages", *AGENT], "the client speaks chat"),
        (["--tool=raed", *AGENT], "Did you mean 'read'?"),
        (["--arguments={}", *AGENT], "--arguments needs --tool"),
        (["--tool=read", "--arguments=[]", *AGENT], "takes a JSON object"),
        (["--inject=done-mising", *AGENT], "Did you mean 'done-missing'?"),
        ([], "Missing COMMAND"),
    ],
)
def test_what_cannot_be_tested_is_explained(arguments, words):
    result = wirelint("test-client", *arguments)
    assert (result.exit_code, [part for part in words.split("|") if part not in result.output]) == (2, [])


def test_the_command_gets_the_url_and_only_dummy_keys(tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OTHER_VENDOR_API_KEY", "DB_PASS", "GH_PAT"):
        monkeypatch.setenv(name, "sk-must-not-be-seen")
    wirelint("test-client", "sh", "-c", f"(echo URL={{url}}; env) > {tmp_path}/seen")
    text = (tmp_path / "seen").read_text()
    seen = dict(line.split("=", 1) for line in text.splitlines() if "=" in line)
    assert ("sk-must-not" in text, seen["ANTHROPIC_API_KEY"]) == (False, "dummy")
    assert seen["URL"] == seen["OPENAI_BASE_URL"] == seen["ANTHROPIC_BASE_URL"] + "/v1"


@pytest.mark.parametrize(
    ("name", "value", "passed"),
    [
        *(
            (name, "hunter2", "dummy")
            for name in ("DB_PASS_2", "SSHPASS", "MYSQL_PWD", "GH_PAT", "GHTOKEN", "API_KEYS")
        ),
        ("ANYTHING", "ghp_a1B2c3D4e5F6g7H8i9J0", "dummy"),
        ("ANYTHING", "-----BEGIN PRIVATE KEY-----\nabc", "dummy"),
        ("DB", "me:hunter2@tcp(db)/app", "dummy"),
        ("DB", "postgres://me:hun/ter2@db/app", "dummy"),
        ("DB", "postgres://me:hunter2@db:5432/app", "postgres://dummy@db:5432/app"),
        ("DB", "redis://:hunter2@a,redis://:hunter2@b", "redis://dummy@a,redis://dummy@b"),
        ("DB", "Server=db;Pwd=hunter2;Port=1", "Server=db;Pwd=dummy;Port=1"),
        ("HOOK", "https://h.test/a/a1B2c3D4e5F6g7H8i9J0?sig=abc", "https://h.test/a/dummy?sig=dummy"),
        ("HEADERS", "Authorization: Bearer abc", "Authorization: dummy"),
        ("JAVA_TOOL_OPTIONS", "-Xmx1g -Dhttp.proxyPassword=abc", "-Xmx1g -Dhttp.proxyPassword=dummy"),
        ("CONFIG", '{"a": {"apiKey": "abc", "auth": true}}', '{"a": {"apiKey": "dummy", "auth": true}}'),
    ],
)
def test_a_credential_is_found_by_its_name_or_its_form(monkeypatch, name, value, passed):
    monkeypatch.setenv(name, value)
    assert pointed_at([], "http://127.0.0.1:1").environment[name] == passed


def test_ordinary_settings_are_passed_on(monkeypatch):
    settings = {
        "PATH": "/nix/store/0a1b2c3d4e5f6g7h8i9j-node/bin:/opt/python@3.11/bin:/My Secrets:/usr/bin",
        "PWD": "/home/me",
        "OLDPWD": "/home",
        "LANG": "en_US.UTF-8",
        "VIRTUAL_ENV": "/home/me/.cache/app-a1B2c3D4e5F6-py3.11",
        "PYTHONPATH": "src/application2/lib",
        "NODE_OPTIONS": "--max-old-space-size=16384",
        "GIT_ASKPASS": "/bin/ask",
        "GIT_CONFIG_KEY_0": "user.name",
        "HTTPS_PROXY": "http://proxy.test:3128",
        "AUTH_URL": "http://auth:8080/login",
        "AGENT_MODEL": "HuggingFaceTB/SmolLM2-135M",
        "MAX_TOKENS": "100",
        "MY_SETTING": "plain",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    environment = pointed_at([], "http://127.0.0.1:1").environment
    assert {name: environment[name] for name in settings} == settings


def lingering(tmp_path, then):
    """A command that answers, and leaves a child that ignores SIGTERM and holds a pipe open for as long as it lives."""
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    script = f"trap '' TERM; exec 3> {tmp_path}/pipe; sleep 300 & \"$@\"; touch {tmp_path}/answered; {then}"
    os.set_blocking(pipe, True)
    return ["sh", "-c", script, "sh", *map(str, AGENT)], pipe


def test_a_child_that_outlives_the_command_is_stopped(tmp_path):
    command, pipe = lingering(tmp_path, "exit")
    assert report("--only=text", command=command)[0] == 0
    assert os.read(pipe, 1) == b""


def test_a_command_that_never_exits_is_stopped(tmp_path):
    command, pipe = lingering(tmp_path, "wait")
    status, scenarios = report("--timeout=2", command=command)
    assert (status, findings(scenarios["text"])) in [(1, ["client-hung error"]), (2, [])]  # The second on a busy host.
    assert os.read(pipe, 1) == b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_command_too(tmp_path, number):
    command, pipe = lingering(tmp_path, "wait")
    with subprocess.Popen([*COMMAND, "test-client", "--", *command], stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "answered").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == ("Error: interrupted\n", 2)
    assert os.read(pipe, 1) == b""
