"""`--tool` finds a tool wherever a Responses request declares it, and the call comes in that tool's shape."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.cli import wirelint

from .test_clients import findings, report

AGENT = [sys.executable, "-IS", Path(__file__).with_name("responses_agent.py")]
FREE_FORM = ["--tool=run", '--arguments={"input": "say \\"hi\\""}']
RUN = {"type": "custom_tool_call", "namespace": "functions", "name": "run", "input": 'say "hi"'}
NOW = {"type": "function_call", "namespace": "clock", "name": "now", "arguments": "{}"}
SEARCH = {"type": "tool_search_call", "execution": "client", "arguments": {"query": "time"}}


def calls_in(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


@pytest.mark.parametrize(
    ("options", "call"),
    [
        (FREE_FORM, RUN),
        (["--tool=now"], NOW),
        (["--tool=clock__now"], NOW),
        (["--tool=tool_search", '--arguments={"query": "time"}'], SEARCH),
    ],
)
def test_the_call_has_the_declared_shape(options, call, tmp_path):
    only = "--only=call,calls-parallel,call-at-limit,closed-mid-call"
    status, scenarios = report(*options, only, command=[*AGENT, tmp_path / "log"])
    assert (status, [one["verdict"] for one in scenarios.values()]) == (0, ["pass"] * 4)
    assert calls_in(tmp_path / "log") == [call] * 3


def test_free_form_input_is_never_cut(tmp_path):
    _, scenarios = report(*FREE_FORM, "--only=call-cut,call-at-limit", command=[*AGENT, tmp_path / "log", "hasty"])
    assert scenarios["responses/call-cut"]["verdict"] == "unsupported"
    assert "cut-call-run error" in findings(scenarios["responses/call-at-limit"])
    assert calls_in(tmp_path / "log") == [RUN] * 2


def test_a_call_that_is_sent_back_without_its_namespace_has_changed(tmp_path):
    _, scenarios = report("--tool=now", "--only=call", command=[*AGENT, tmp_path / "log", "drops-namespace"])
    assert "output-changed error" in findings(scenarios["responses/call"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--tool=reset"], "clock__reset, timer__reset"),
        (["--tool=zzz"], "It declares run, clock__now"),
        (["--tool=run", '--arguments={"code": "x"}'], "takes free-form text"),
    ],
)
def test_a_call_that_fits_no_one_tool_is_explained(options, words, tmp_path):
    result = wirelint("test-client", *options, "--", *AGENT, tmp_path / "log")
    assert (result.exit_code, words in result.output, (tmp_path / "log").exists()) == (2, True, False)
