"""Files that the last release wrote, or that were written for it, still mean the same."""

import json

import pytest

from tests.gate.server import Server
from tests.support.cli import wirelint
from wirelint.validator import check, read_captures

from .surface import CAPTURES, FILES


@pytest.fixture(params=["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def saved(request, tmp_path):
    """Copies a file, in each encoding that editors and shells save text in."""

    def copy(name):
        (tmp_path / name).write_text((FILES / name).read_text(encoding="utf-8"), encoding=request.param)
        return tmp_path / name

    return copy


def test_a_capture_is_read_whole(saved):
    captures = read_captures(saved("captures.jsonl").read_bytes())
    assert [capture.to_json() for capture in captures] == list(map(json.loads, CAPTURES.read_bytes().splitlines()))
    assert {finding.rule for finding in check(captures[0]).findings} == {"role-missing", "done-missing"}


def test_a_configuration_takes_effect(saved):
    result = wirelint("check", "-", "--config", saved("wirelint.yaml"), stdin=CAPTURES.read_bytes().splitlines()[0])
    [exchange] = json.loads(result.stdout)["exchanges"]
    assert [(finding["rule"], finding["level"]) for finding in exchange["findings"]] == [("role-missing", "note")]
    assert result.exit_code == 1


def test_a_baseline_excuses_its_failures(saved):
    with Server(["role-missing", "done-missing"]).in_a_thread() as server:
        command = ("test", server.url, "--only=chat/natural-stop,chat/max-tokens", "--format=json")
        result = wirelint(*command, "--baseline", saved("baseline.yaml"))
    summary = json.loads(result.stdout)["summary"]
    assert (result.exit_code, summary["known"], summary["stale"]) == (0, 1, [])


def test_a_scenario_file_sends_the_same_requests(saved, tmp_path):
    """requests.json has the first request of each scenario, as the release sent it."""
    record, sent = tmp_path / "record.jsonl", {}
    with Server().in_a_thread() as server:
        result = wirelint(
            "test", server.url, "--scenarios", saved("scenarios.yaml"), "--only=own-*", "--record", record
        )
    for capture in read_captures(record.read_bytes()):
        if "/own-" in capture.name:
            sent.setdefault(capture.name.rpartition("/")[0], capture.request.body)
    assert (result.exit_code, sent) == (0, json.loads((FILES / "requests.json").read_text()))
