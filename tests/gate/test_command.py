"""`wirelint test`, as a user runs it."""

import base64
import gzip
import json
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.support.cli import wirelint
from wirelint import specs
from wirelint.gate.scenarios.scenario import BUILT_IN
from wirelint.validator import End

from .harness import scenarios
from .model import generate
from .server import Refusal

FEW = "--only=chat/natural-stop,chat/max-tokens"
KEY = "sk-test-0123456789abcdef"


def report(*arguments) -> dict:
    return json.loads(wirelint("test", *arguments, "--format=json").stdout)


def verdicts(document: dict) -> dict:
    return {scenario["id"]: scenario["verdict"] for scenario in document["scenarios"]}


def refuses_tools(request, body):
    if "tools" in body:
        raise Refusal("Tools are not supported.")


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/chat/completions"])
def test_a_pass_is_on_the_last_line_after_what_it_cost(serve, suffix):
    result = wirelint("test", serve() + suffix, FEW)
    *_, cost, last = result.stdout.splitlines()
    assert (result.exit_code, last) == (0, "PASS: 2 passed")
    assert cost.endswith("output tokens")
    assert "[2/2] pass" in result.stderr


def test_failures_come_first_by_cause_with_the_event_and_a_curl_line_that_reproduces_them(serve):
    result = wirelint("test", serve("finish-reason-missing", "tail-lost"), FEW)
    lines = result.stdout.splitlines()
    assert (result.exit_code, lines[-1]) == (1, "FAIL: 2 failed")
    heads = [number for number, line in enumerate(lines) if line.startswith("error: ")]
    assert [lines[number].split()[1].rstrip(":") for number in heads] == ["finish-reason-missing", "twins-differ"]
    assert heads[0] == 0
    assert all(lines[number + 1].startswith("    | ") for number in heads)
    curl = next(line for line in lines if line.startswith("    curl"))
    reply = subprocess.run(curl, shell=True, capture_output=True, check=True, env={"PATH": "/usr/bin:/bin"}).stdout
    assert "finish-reason-missing" in wirelint("check", "-", stdin=reply).stdout


def test_one_run_writes_every_format_and_keeps_text_from_the_wire_as_text(serve, tmp_path):
    def shouts(wire):
        if wire.is_stream:
            wire.edit_text(lambda text: f"{text}\x1b[2J\x00</failure>\n```\n# owned")

    pairs = [
        f"--{flag}={value}"
        for name in ("json", "junit", "markdown")
        for flag, value in (("format", name), ("output", tmp_path / name))
    ]
    result = wirelint("test", serve(edit=shouts, vet=refuses_tools), FEW, "--only=chat/tool-auto,models", *pairs)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.endswith("FAIL: 2 failed, 1 passed, 1 unsupported\n")
    document = json.loads((tmp_path / "json").read_text())
    assert (document["version"], document["summary"]["result"]) == (1, "fail")
    assert {"rule", "level", "message", "event", "count", "repair"} <= set(document["scenarios"][0]["findings"][0])
    suites = ElementTree.parse(tmp_path / "junit").getroot()
    assert [suites.get(key) for key in ("tests", "failures", "skipped")] == ["4", "2", "1"]
    markdown = (tmp_path / "markdown").read_text()
    assert markdown.startswith("## wirelint: fail")
    assert "\x1b" not in markdown and "\n# owned" not in markdown


def test_the_record_holds_every_exchange_and_no_credential_is_written(serve, tmp_path, monkeypatch):
    def echoes_the_key(request, body):
        if "tools" in body:
            raise Refusal(f"Failed for {request.headers['authorization']} {request.headers['x-token']}", 500)

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    record, url = tmp_path / "record.jsonl", serve("role-missing", vet=echoes_the_key)
    result = wirelint(
        "test", url, FEW, "--only=chat/tool-auto", "--header=X-Token: hunter2222", "--record", record, "--format=json"
    )
    assert len(record.read_text().splitlines()) == json.loads(result.stdout)["summary"]["requests"]
    assert "role-missing" in wirelint("check", record).stdout
    assert "$OPENAI_API_KEY" in result.stdout
    assert not any(secret in result.output + record.read_text() for secret in (KEY, "hunter2222"))


@pytest.mark.parametrize("format_", ["text", "json", "markdown", "junit", "html"])
def test_no_report_shows_the_value_of_a_short_header(serve, format_):
    def echoes_the_header(request, body):
        if "tools" in body:
            raise Refusal(f"Failed for {request.headers['x-team']}", 500)

    url = serve("role-missing", vet=echoes_the_header)
    shown = wirelint("test", url, FEW, "--only=chat/tool-auto", "--header=X-Team: q7-z2", "--format", format_).output
    shown += "".join(gzip.decompress(base64.b64decode(part)).decode() for part in re.findall(r'"(H4sI[^"]+)"', shown))
    assert ("x-team: [redacted]" in shown, "q7-z2" in shown) == (True, False)


def test_a_baseline_holds_known_failures_fails_new_ones_and_reports_stale_ones(serve, tmp_path):
    path = tmp_path / "known.yaml"
    options = (FEW, "--baseline", path)
    assert wirelint("test", serve("role-missing"), *options, "--update-baseline").exit_code == 0
    known = [{"rule": "role-missing", "in": {"chat": ["*"]}}]
    assert yaml.safe_load(path.read_text())["known"] == known

    same = wirelint("test", serve("role-missing"), *options)
    assert (same.exit_code, same.stdout.splitlines()[-1]) == (0, "PASS: 1 known to fail, 1 passed")
    assert wirelint("test", serve("role-missing", "done-missing"), *options).exit_code == 1
    fixed = wirelint("test", serve(), *options)
    assert (fixed.exit_code, fixed.stdout.count("stale: ")) == (0, 1)

    wirelint("test", serve(), "--only=chat/max-tokens", "--baseline", path, "--update-baseline")
    assert yaml.safe_load(path.read_text())["known"] == known


def test_a_skip_is_not_a_pass_and_require_fails_it(serve):
    url, options = serve(vet=refuses_tools), (FEW, "--only=chat/tool-auto")
    plain = wirelint("test", url, *options)
    assert (plain.exit_code, plain.stdout.splitlines()[-1]) == (0, "PASS: 2 passed, 1 unsupported")
    assert wirelint("test", url, *options, "--require=max-*").exit_code == 0
    for require in ("--require", "--require=tool-*"):
        assert verdicts(report(url, *options, require))["chat/tool-auto"] == "fail"
    assert wirelint("test", url, "--only=chat/tool-auto").exit_code == 2


def test_a_required_dialect_must_be_offered(serve):
    result = wirelint("test", serve(dialects=["chat"]), "--quick", "--require=messages/*")
    assert (result.exit_code, "messages is required" in result.stderr) == (2, True)


def test_warnings_fail_only_when_asked_and_rules_can_be_ignored(serve):
    assert wirelint("test", serve("role-repeated"), FEW).exit_code == 0
    assert wirelint("test", serve("role-repeated"), FEW, "--fail-on=warning").exit_code == 1
    assert wirelint("test", serve("tail-lost"), FEW, "--ignore=twins-differ").exit_code == 0


@pytest.mark.parametrize(
    "fault", ["finish-reason-missing", "length-overwritten", "tail-lost", "terminal-chunk-repeated"]
)
def test_quick_runs_what_it_lists_and_finds_the_commonest_faults(serve, fault):
    listing = ("test", "--list", "--dialect=chat", *(f"--skip={one.name}" for one in scenarios() if one.needs_puppet))
    listed = [line.split()[0] for line in wirelint(*listing, "--quick").stdout.splitlines()]
    document = report(serve(fault), "--quick", "--dialect=chat")
    assert (list(verdicts(document)), document["summary"]["result"]) == (listed, "fail")
    assert len(listed) < len(wirelint(*listing).stdout.splitlines()) / 3


def test_a_users_scenario_runs_in_every_dialect_that_has_words_for_it(serve, tmp_path):
    (path := tmp_path / "own.yaml").write_text(
        "scenarios:\n  own-stop: {summary: Mine., request: {ask: 'Repeat: a b c', stop: [b]}, expect: text}\n"
        "  own-refusal: {summary: Mine., verify: refusal, request: {body: {top_p: 7}}, dialects: [chat]}"
    )
    assert verdicts(report(serve(), "--scenarios", path, "--only=own-*")) == {
        "chat/own-stop": "pass",
        "chat/own-refusal": "fail",
        "completions/own-stop": "pass",
        "messages/own-stop": "pass",
    }


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_built_in_scenarios_keep_to_the_schema(name, tmp_path):
    document = specs.load(f"scenarios/{name}.yaml")
    (path := tmp_path / "copy.json").write_text(json.dumps(document, ensure_ascii=False))
    assert specs.validate(specs.read_document(path), "scenarios.schema.json", path) == document


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("scenarios: [", "not valid YAML"),
        ("scenarios: {a: {}}", "'summary' is a required property"),
        ("scenarios: {a: {summary: x, prompt: wether}}", "weather"),
        ("scenarios: {a: {summary: x, tolerate: [no-such]}}", "no rule 'no-such'"),
        ("scenarios: {a: {summary: x, needs: tool-ato}}", "tool-auto"),
        ("scenarios: {a: {summary: x, verify: sweep}}", "cuts"),
        ("scenarios: {a: {summary: x, request: {body: {day: 2024-01-01}}}}", "date"),
        ("scenarios: {models: {summary: x}}", "two scenarios named"),
    ],
)
def test_a_bad_scenario_file_is_explained(tmp_path, text, complaint):
    (path := tmp_path / "own.yaml").write_text(text)
    result = wirelint("test", "--list", "--scenarios", path)
    assert (result.exit_code, complaint in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--only=tool-ato", "tool-auto"),
        ("--skip=*", "leave no scenario"),
        ("--header=plain", "NAME: VALUE"),
        ("--extra-body=[1]", "JSON object"),
        ("--api-key-env=NOT_SET_ANYWHERE", "environment variable"),
        ("--baseline=no-such.yaml", "cannot read"),
        ("--update-baseline", "needs --baseline"),
        ("--record=no/such/folder", "cannot write"),
        ("--model=other", "no such model"),
    ],
)
def test_a_bad_option_is_explained(serve, option, complaint):
    result = wirelint("test", serve(), option)
    assert (result.exit_code, complaint in result.stderr) == (2, True), result.stderr


def test_a_server_that_never_answers_costs_only_its_time_outs(serve):
    url = serve(edit=lambda wire: wire.withhold(End.OPEN))
    result = wirelint("test", url, "--timeout=0.2", "--model=toy")
    assert (result.exit_code, "timed out" in result.stderr) == (2, True), result.stderr


def test_the_scenario_in_the_docs_runs(serve, tmp_path):
    page = (Path(__file__).parents[2] / "docs/reference/gate.md").read_text()
    (path := tmp_path / "own.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    url = serve(speak=lambda job: generate(job, r'<tool_call>note={"text": "\"done\""}</tool_call>'))
    assert list(verdicts(report(url, "--scenarios", path, "--only=quoted-*")).values()) == ["pass"] * 3


def test_dialects_that_were_not_tested_are_on_the_last_line_and_in_junit(serve, tmp_path):
    formats = ("--format=junit", "--output", tmp_path / "junit", "--format=text")
    result = wirelint("test", serve(dialects=["chat", "completions"]), "--only=natural-stop", *formats)
    assert result.stdout.splitlines()[-1] == "PARTIAL PASS: 2 passed; not offered, so not tested: responses, messages"
    assert ElementTree.parse(tmp_path / "junit").getroot().get("skipped") == "2"


@pytest.mark.parametrize("option", ["--model=other", "--only=no-such", "--ignore=no-such", "--baseline=no-such.yaml"])
def test_a_run_that_cannot_test_leaves_no_earlier_pass_in_place(serve, tmp_path, option):
    names, url = ("text", "json", "junit", "markdown", "html"), serve()
    outputs = [word for name in names for word in (f"--format={name}", f"--output={tmp_path / name}")]
    assert [wirelint("test", url, FEW, *outputs, *more).exit_code for more in ([], [option])] == [0, 2]
    text, document, junit, markdown, html = ((tmp_path / name).read_text() for name in names)
    assert text.splitlines()[-1] == "INCOMPLETE: nothing was tested"
    assert re.search("no.such", json.loads(document)["summary"]["stopped"])
    assert ElementTree.fromstring(junit).get("errors") == "1"
    assert markdown.startswith("## wirelint: incomplete")
    assert ('"result":"incomplete"' in html, '"result":"pass"' in html) == (True, False)
