"""The GitHub Action: its script runs here, and actionlint reads it where that is installed."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from aiohttp.test_utils import unused_port

from tests.puppet.models import bpe_model
from tests.support.cli import COMMAND

from .test_launch import ROOT, server_command

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def run_test_step(folder, **given):
    step = ACTION["runs"]["steps"][-1]
    inputs = {name: declared.get("default", "") for name, declared in ACTION["inputs"].items()} | given
    inputs.setdefault("libraries", "")  # The install step's output.
    env = {name: inputs[re.fullmatch(r"\$\{\{ \S+\.(\S+) }}", value)[1]] for name, value in step["env"].items()}
    env |= {"RUNNER_TEMP": str(folder), "GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_OUTPUT": "output"}
    (folder / "wirelint").mkdir()
    (folder / "wirelint/bin").symlink_to(Path(sys.executable).parent)
    shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(shell, cwd=folder, env=os.environ | env, capture_output=True, text=True)


@pytest.mark.parametrize(("faults", "status", "result"), [([], 0, "pass"), (["done-missing"], 1, "fail")])
def test_the_test_step_runs_the_gate_and_leaves_its_reports(tmp_path, faults, status, result):
    port = unused_port()
    process = run_test_step(
        tmp_path,
        url=f"http://127.0.0.1:{port}",
        launch=server_command(port, *faults),
        reports="my reports",
        args="--only=chat/natural-stop\n\n  --header=X-Note: $(touch injected) *\n",
    )

    assert process.returncode == status, process.stdout
    assert re.fullmatch(rf"::stop-commands::(\w+)\n.*{result.upper()}: .*\n::\1::\n", process.stdout, re.S)
    assert (tmp_path / "output").read_text() == f"result={result}\n"
    assert (tmp_path / "summary.md").read_text().startswith(f"## wirelint: {result}")
    assert json.loads((tmp_path / "my reports/report.json").read_text())["summary"]["scenarios"] == 1
    assert {path.name for path in (tmp_path / "my reports").iterdir()} == {
        "report.json",
        "junit.xml",
        "exchanges.jsonl",
    }
    assert not (tmp_path / "injected").exists()


def test_the_launch_command_gets_a_puppet_of_the_family_with_the_users_scripts(tmp_path):
    (tmp_path / "my scripts.yaml").write_text("scripts: {mine: {summary: Mine., writes: [{text: Hello.}]}}")
    launch = 'cp "$PUPPET/tokenizer.json" seen.json; exit 3'
    url = f"http://127.0.0.1:{unused_port()}"
    process = run_test_step(tmp_path, url=url, launch=launch, family="gemma4", scripts="my scripts.yaml")
    assert "exited with status 3" in process.stdout
    tokens = {token["content"] for token in json.loads((tmp_path / "seen.json").read_text())["added_tokens"]}
    assert {"<|channel>", "@@mine@@"} <= tokens


def test_a_python_that_misses_its_library_gets_it_and_the_server_does_not(tmp_path, monkeypatch):
    python, pip = tmp_path / "cache/bin/python", tmp_path / "install/wirelint/bin/pip"
    for path, script in ((python, f'[ "$LD_LIBRARY_PATH" = {tmp_path}/cache/lib:/own ]'), (pip, 'echo "$@"')):
        path.parent.mkdir(parents=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
    monkeypatch.setenv("LD_LIBRARY_PATH", "/own")
    env = {"PYTHON": str(python), "RUNNER_TEMP": "install", "GITHUB_ACTION_PATH": "here", "GITHUB_OUTPUT": "found"}
    shell = ["bash", "-eo", "pipefail", "-c", ACTION["runs"]["steps"][1]["run"]]
    installed = subprocess.check_output(shell, cwd=tmp_path, env=os.environ | env, text=True)
    assert installed == "install --quiet --constraint here/constraints.txt here\n"

    libraries = (tmp_path / "found").read_text().strip().removeprefix("libraries=")
    launch = 'echo "$LD_LIBRARY_PATH" > seen; exit 3'
    run_test_step(tmp_path, url=f"http://127.0.0.1:{unused_port()}", launch=launch, libraries=libraries)
    assert (libraries, (tmp_path / "seen").read_text()) == (f"{tmp_path}/cache/lib:/own", "/own\n")


def test_a_models_name_is_all_that_the_gate_needs(tmp_path):
    bpe_model(tmp_path / "my model")
    port = unused_port()
    launch = f'{shlex.join(COMMAND)} backend --model "$PUPPET" --port {port}'
    url, args = f"http://127.0.0.1:{port}", "--only=chat/prompt-system"
    process = run_test_step(tmp_path, url=url, launch=launch, like="my model", args=args)
    assert process.returncode == 0, process.stdout
    summary = json.loads((tmp_path / "wirelint-reports/report.json").read_text())["summary"]
    assert (summary["puppet"], summary["pass"]) == ("my model", 1)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"family": "qwen3"}, "needs 'launch'"),
        ({"like": "--help", "launch": "touch launched"}, "no such file"),
        ({"family": "--help", "launch": "touch launched"}, "is not one of"),
    ],
)
def test_without_a_puppet_to_serve_the_job_is_incomplete(tmp_path, inputs, cause):
    process = run_test_step(tmp_path, url=f"http://127.0.0.1:{unused_port()}", **inputs)
    assert (process.returncode, (tmp_path / "output").read_text()) == (2, "result=incomplete\n")
    assert cause in process.stdout
    assert not (tmp_path / "launched").exists()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_action_its_steps_and_the_example_in_the_docs(tmp_path):
    """It reads only workflows, so the steps are put in one."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    example = re.search(r"```yaml\n(on:.*?)```", (ROOT / "docs/guide/ci.md").read_text(), re.S)[1]
    (workflows := tmp_path / ".github/workflows").mkdir(parents=True)
    (workflows / "steps.yml").write_text(json.dumps({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}}))
    (workflows / "example.yml").write_text(example)
    (tmp_path / ".git").mkdir()
    (tmp_path / "wirelint").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path / "wirelint")
    process = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (process.returncode, process.stdout + process.stderr) == (0, "")
