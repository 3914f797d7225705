import json
from pathlib import Path

import pytest

from tests.support.cli import wirelint
from tests.support.streams import exchange, text
from wirelint.cli.options import parse_size

FAULTY = exchange(
    "role", text("a", id="b", **{"delta.role": "assistant"}), "done", request={"stream_options": "$absent"}
)
ALL = {"id-changed": "error", "role-repeated": "warning", "finish-reason-missing": "error"}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("input").write_bytes(FAULTY.to_line())


def findings(*options, config=None) -> list[dict]:
    if config is not None:
        Path("wirelint.yaml").write_text(config)
    return json.loads(wirelint("check", "input", "--format=json", *options).stdout)["exchanges"][0]["findings"]


@pytest.mark.parametrize(
    ("options", "config", "levels"),
    [
        ([], "", ALL),
        (["--select=envelope", "--ignore=role-*"], None, {"id-changed": "error"}),
        ([], "select: [envelope]\nignore: [role-*]", {"id-changed": "error"}),
        (["--ignore=id-changed,finish"], "ignore: [role-repeated]", {}),
        (["--level", "id-changed=note"], "levels: {id-changed: warning}", ALL | {"id-changed": "note"}),
        ([], "levels: {role-repeated: error}", ALL | {"role-repeated": "error"}),
    ],
)
def test_rules_are_selected_ignored_and_levelled(options, config, levels):
    assert {finding["rule"]: finding["level"] for finding in findings(*options, config=config)} == levels


def test_a_flag_overrides_the_files_choice_of_repairs():
    repairs = {f["rule"]: f["repair"] for f in findings("--repair=id-changed", config="repairs: {envelope: off}")}
    assert (repairs["id-changed"], repairs["role-repeated"]) == ("keep the first id", None)


def test_any_flag_can_come_from_the_file_or_the_environment(monkeypatch):
    assert "inferred" in findings(config="trust-done: true")[-1]["repair"]
    Path("other.yaml").write_text("fail-on: never\ncheck: {format: json}")
    result = wirelint("check", "input", "--config=other.yaml")
    assert (result.exit_code, json.loads(result.stdout)["version"]) == (0, 1)
    monkeypatch.setenv("WIRELINT_CHECK_FAIL_ON", "note")
    assert wirelint("check", "input", "--config=other.yaml").exit_code == 1


@pytest.mark.parametrize(
    ("options", "config", "cause"),
    [
        (["--ignore=role-repeted"], "", "Did you mean 'role-repeated'?"),
        (["--level=id-changed=warn"], "", "Did you mean 'warning'?"),
        (["--level=id-changed"], "", "such as role-repeated=note"),
        (["--limit=events=1"], "", "Did you mean 'event'?"),
        (["--limit=event=-1"], "", "expected a number above 0"),
        ([], "limits: {calls: many}", "expected a number above 0"),
        (["--repair=stray-line"], "", "has no repair"),
        (["--config=missing.yaml"], "", "cannot read missing.yaml"),
        ([], "ignores: [role-repeated]", "Did you mean 'ignore'?"),
        ([], "trust_done: true", "Did you mean 'trust-done'?"),
        ([], "check: {formt: json}", "Did you mean 'format'?"),
        ([], "repairs: {done-mising: false}", "Did you mean 'done-missing'?"),
        ([], "ignore: role-repeated", "wirelint.yaml: ignore: 'role-repeated' is not of type 'array'"),
        ([], "fail-on: warnings", "wirelint.yaml: fail-on"),
        ([], "ignore: [", "wirelint.yaml is not valid YAML"),
        ([], "- ignore", "is not of type 'object'"),
    ],
)
def test_a_bad_setting_is_status_2_with_a_suggestion(options, config, cause):
    Path("wirelint.yaml").write_text(config)
    result = wirelint("check", "input", *options)
    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


def test_a_limit_is_changed_by_the_file_and_the_flag_wins():
    Path("wirelint.yaml").write_text("limits: {event: 20}")
    assert "limit event=20," in wirelint("check", "input").stdout
    assert "limit-exceeded" not in wirelint("check", "input", "--limit=event=1KiB").stdout


@pytest.mark.parametrize(
    ("size", "count"),
    [
        *((size, 32 * 2**20) for size in ("32mb", "32MB", "32M", "32 MiB", 32 * 2**20)),
        ("1.5k", 1536),
        *((size, None) for size in ("0", "-1", "1.5", "1t", "k", "", "٣", True)),
    ],
)
def test_sizes(size, count):
    assert parse_size(size) == count


def test_a_limit_takes_the_sizes_that_the_proxy_flags_take():
    assert findings("--limit=event=32mb", config="limits: {body: 1.5g}") == findings(config="")
