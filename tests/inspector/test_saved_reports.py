"""A test's JSON report, read back."""

import json

import pytest

from tests.released.surface import FILES
from tests.support.cli import wirelint
from wirelint.cli.reports.gate import overview_of, run_from_json


def released():
    return json.loads((FILES / "report.json").read_text(encoding="utf-8"))


def standings(report):
    overview = overview_of(run_from_json(report))
    return overview["result"], {cause["standing"] for cause in overview["causes"]}


def test_the_verdict_is_the_reports_own_whatever_level_failed_it():
    report = released()
    assert standings(report) == ("fail", {"new"})
    for finding in (finding for scenario in report["scenarios"] for finding in scenario["findings"]):
        finding |= {"level": "warning", "rule": "of-a-later-release"}
    assert standings(report) == ("fail", {"new"})
    report["summary"]["result"] = "pass"
    assert standings(report)[0] == "pass"


@pytest.mark.parametrize(
    ("change", "words"), [({"version": 99}, "upgrade wirelint"), ({"scenarios": [{"id": 1}]}, "scenarios[0].id")]
)
def test_a_report_that_cannot_be_read_is_refused_by_name(tmp_path, change, words):
    (tmp_path / "a.json").write_text(json.dumps(released() | change))
    result = wirelint("inspect", tmp_path / "a.json", "--output", tmp_path / "a.html")
    assert (result.exit_code, "a.json" in result.output, words in result.output) == (2, True, True)
