"""A baseline excuses what it lists, and nothing else."""

import json
import re
from pathlib import Path

import pytest
import yaml

from tests.support.cli import wirelint

from .harness import scenarios
from .model import generate
from .test_command import FEW, refuses_tools


@pytest.fixture
def path(tmp_path):
    return tmp_path / "known.yaml"


@pytest.fixture
def run(path):
    return lambda url, *options: wirelint("test", url, "--baseline", path, *options)


def never_calls(job):
    return generate(job, "No.")


def adds_a_mark(wire):
    if wire.is_stream:
        wire.edit_text(lambda text: f"{text}!")


def test_require_fails_a_scenario_that_has_only_known_errors_and_no_call(serve, run):
    url, options = serve("done-missing", speak=never_calls), ("--only=chat/tool-auto", "--require")
    assert run(url, *options, "--update-baseline").exit_code == 1
    result = run(url, *options)
    assert (result.exit_code, "error: scenario-skipped" in result.stdout) == (1, True)
    assert "not judged in full: chat/tool-auto: the model did not" in run(url, options[0]).stdout


def test_a_known_difference_does_not_excuse_a_loss(serve, run):
    run(serve(edit=adds_a_mark), FEW, "--update-baseline")
    assert run(serve(edit=adds_a_mark), FEW).exit_code == 0
    assert run(serve("tail-lost"), FEW).exit_code == 1


def test_a_fault_that_is_known_in_one_mode_is_new_in_the_other(serve, run):
    def unfinished(*modes):
        return lambda wire: [part.update(finish_reason=None) for _, part in wire.parts if wire.is_stream in modes]

    run(serve(edit=unfinished(True)), FEW, "--update-baseline")
    assert [run(serve(edit=unfinished(True, also)), FEW).exit_code for also in (True, False)] == [0, 1]


@pytest.mark.parametrize(("pattern", "status"), [("*", 0), ("chat/*", 0), ("max-*", 1), ("messages/*", 1)])
def test_a_fault_may_be_known_everywhere(serve, run, path, pattern, status):
    path.write_text(json.dumps({"version": 2, "known": {pattern: ["done-missing"]}}))
    assert run(serve("done-missing"), FEW).exit_code == status


def test_an_update_keeps_a_pattern_until_all_of_its_scenarios_are_fixed(serve, run, path):
    path.write_text("{version: 2, known: {'*': [done-missing]}}")
    for url, only in ((serve("done-missing"), FEW), (serve(), "--only=chat/max-tokens")):
        run(url, only, "--update-baseline")
        assert yaml.safe_load(path.read_text())["known"] == [{"rule": "done-missing", "in": {"*": ["*"]}}]
    assert "stale: * no longer fails done-missing" in run(serve(), FEW).stdout
    assert "baseline: dropped done-missing from *" in run(serve(), FEW, "--update-baseline").stdout
    assert yaml.safe_load(path.read_text())["known"] == []


@pytest.mark.parametrize("change", [{"vet": refuses_tools}, {"speak": never_calls}, {"dialects": ["chat"]}])
def test_a_pass_that_turns_unjudged_fails_until_it_is_accepted(serve, run, change):
    only, url = "--only=chat/natural-stop,messages/tool-auto", serve(**change)
    run(serve(), only, "--update-baseline")
    result = run(url, only)
    assert (result.exit_code, "judged when the baseline was written" in result.stdout) == (1, True)
    assert run(url, "--only=natural-stop").exit_code == 0
    assert run(url, only, "--ignore=scenario-skipped").exit_code == 0
    assert "messages/tool-auto need no longer be judged" in run(url, only, "--update-baseline").stdout
    assert run(url, only).exit_code == 0


@pytest.mark.parametrize("name", ["known.yaml", "known.json"])
def test_an_update_narrows_the_entries_of_version_1_that_it_has_judged(serve, tmp_path, name):
    known = {"chat/natural-stop": ["twins-differ"], "chat/tool-auto": ["done-missing"]}
    (path := tmp_path / name).write_text(json.dumps({"version": 1, "known": known}))
    command = ("test", serve("tail-lost"), "--only=chat/natural-stop", "--baseline", path)
    assert [wirelint(*command, *more).exit_code for more in ([], ["--update-baseline"], [])] == [0, 0, 0]
    assert yaml.safe_load(path.read_text()) == {
        "version": 3,
        "known": [
            {"rule": "done-missing", "in": {"chat": ["tool-auto"]}},
            {
                "rule": "twins-differ",
                "mode": "stream",
                "part": "text",
                "change": "lost",
                "in": {"chat": ["natural-stop"]},
            },
        ],
        "judged": {"chat": ["natural-stop"]},
    }


@pytest.mark.parametrize("name", ["text", "markdown"])
def test_an_update_shows_the_evidence_for_what_it_adds(serve, run, name):
    result = run(serve("tail-lost"), FEW, "--update-baseline", f"--format={name}")
    assert result.exit_code == 0
    assert all(words in result.stdout for words in ("the stream's text is", "curl -sN", "baseline: added 2 findings"))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{version: 4, known: []}", "version"),
        ("{version: 3, known: [{rule: b}]}", "'in' is a required"),
        ("{version: 3, known: [{rule: b, in: [chat]}]}", "is not of type 'object'"),
        ("{version: 2, known: {a: [{rule: b, mode: both}]}}", "'both' is not one of"),
        ("{version: 2, known: {a: [{rule: b, mood: body}]}}", "'mood'"),
        ("{version: 2, known: {a: [{mode: body}]}}", "'rule' is a required"),
    ],
)
def test_a_bad_baseline_is_explained(serve, run, path, text, complaint):
    path.write_text(text)
    result = run(serve())
    assert (result.exit_code, complaint in result.stderr) == (2, True), result.stderr


def test_the_baseline_in_the_docs_is_valid(serve, run, path):
    page = (Path(__file__).parents[2] / "docs/reference/runs.md").read_text()
    path.write_text(re.search(r"```yaml\n(version.*?)```", page, re.S)[1])
    assert run(serve("done-missing", "half-marker-dropped"), "--only=chat/natural-stop,chat/sweep-call").exit_code == 0


def test_a_baseline_of_a_puppet_is_not_met_by_another_model(serve, run, path):
    script = next(f"chat/{scenario.name}" for scenario in scenarios() if scenario.needs_puppet)
    path.write_text(json.dumps({"version": 2, "known": {}, "judged": [script]}))
    others = ",".join(one.name for one in scenarios() if not one.needs_puppet and one.name != "natural-stop")
    result = run(serve(), "--dialect=chat", f"--skip={others}")
    assert (result.exit_code, "not a puppet" in result.stdout) == (1, True)


def test_a_fault_on_every_reply_fails_one_scenario_and_hides_no_loss(serve, run, path):
    only = "--only=chat/natural-stop,chat/max-tokens,chat/tool-auto,chat/sweep-call"
    report = json.loads(wirelint("test", serve("done-missing"), only, "--format=json").stdout)
    assert [one["id"] for one in report["scenarios"] if one["verdict"] == "fail"] == ["chat/natural-stop"]
    run(serve("done-missing"), only, "--update-baseline")
    assert yaml.safe_load(path.read_text())["known"] == [
        {"rule": "done-missing", "mode": "stream", "in": {"chat": ["*"]}}
    ]
    assert run(serve("done-missing"), "--only=chat/tool-auto").exit_code == 0
    assert run(serve("done-missing", "half-marker-dropped"), only).exit_code == 1


def test_entries_of_version_2_for_a_fault_on_every_reply_still_hold_and_are_not_stale(serve, run, path):
    known = {name: [{"rule": "done-missing", "mode": "stream"}] for name in ("chat/natural-stop", "chat/max-tokens")}
    path.write_text(json.dumps({"version": 2, "known": known, "judged": list(known)}))
    result = run(serve("done-missing"), f"--only={','.join(known)}")
    assert (result.exit_code, "stale" in result.stdout, "error" in result.stdout) == (0, False, False)


def test_lost_output_comes_first_and_missing_fields_last_in_one_list(serve):
    url = serve("sequence-number-missing", "required-field-missing", "role-missing", "half-marker-dropped")
    result = wirelint("test", url, "--only=chat/natural-stop,responses/natural-stop,chat/sweep-call")
    headlines = re.findall(r"(?m)^error: (missing fields|[\w-]+)", result.stdout)
    assert headlines == ["twins-differ", "role-missing", "missing fields"]
