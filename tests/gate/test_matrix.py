"""The parts of `just servers matrix` that need no real server."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from scripts.servers import matrix
from scripts.servers.cells import Cell, Result
from scripts.servers.grid import as_markdown
from scripts.servers.hosts import HOSTS
from wirelint.specs import Launch, families
from wirelint.validator.findings import describe, rules

LLAMA_CPP, OLLAMA = HOSTS["llama.cpp-9222"], HOSTS["ollama-0.24.0"]


def finding(rule, case="default", part="text"):
    facts = {"part": part, "expected": "a <", "got": "a", "limit": 2}
    return {"rule": rule, "level": "error", "part": part, "message": describe(rules()[rule], case, facts)}


def script(*findings, reason=None):
    return {"reason": reason, "findings": findings}


def saved(folder, family, *scenarios, options=(), stopped=None, host=LLAMA_CPP):
    summary = {
        "pass": 0,
        "fail": len(scenarios),
        "unsupported": 0,
        "inconclusive": 0,
        "stopped": stopped,
        "requests": 9,
    }
    cell = Cell(families()[family], host, folder)
    scenarios = [one | {"id": f"chat/script-{number}"} for number, one in enumerate(scenarios)]
    cell.folder.mkdir(parents=True)
    result = Result(list(options), 1.0, {"scenarios": scenarios, "summary": summary})
    (cell.folder / "cell.json").write_text(json.dumps(vars(result)))
    return cell


def test_the_matrix_tells_what_was_read_from_what_was_not_run(tmp_path):
    lost, lost_at_a_cut, added = finding("output-lost"), finding("output-lost", "cut"), finding("output-added")
    miscounted = finding("output-changed", part="usage")
    refused = replace(families()["kimi"], servers={"llama.cpp": Launch(unsupported="It has no parser.")})
    page = as_markdown(
        [
            saved(
                tmp_path, "hermes", script(miscounted), script(lost_at_a_cut), script(lost), script(reason="too slow")
            ),
            saved(tmp_path, "qwen3", script(lost, added), options=["--sample"]),
            saved(tmp_path, "glm", script(), stopped="the server died"),
            Cell(families()["llama"], LLAMA_CPP, tmp_path),
            Cell(refused, LLAMA_CPP, tmp_path),
        ]
    )
    lines = page.splitlines()
    assert lines[2:7] == [
        "| `hermes` | 2/4 | 2/4 |",
        "| `qwen3` | 0/1 (a) | 0/1 |",
        "| `glm` | unfinished | none |",
        "| `llama` | not run | none |",
        "| `kimi` | cannot run | none |",
    ]
    assert {"- (a) Run with `--sample`.", "With every family that was run: `output-lost`."} <= set(lines)
    assert all(cause in page for cause in ("| `output-added` |", "the server died", "It has no parser."))


def test_a_script_that_no_server_read_is_named(tmp_path):
    lost = script(finding("output-lost"))
    cells = [
        saved(tmp_path, "hermes", script(), lost, lost),
        saved(tmp_path, "hermes", lost, script(), lost, host=OLLAMA),
    ]
    assert {"| `hermes` | 1/3 | 1/3 | 2/3 |", "- No server read these of `hermes`: `2`."} <= set(
        as_markdown(cells).splitlines()
    )


def test_only_a_finished_run_that_covers_the_options_is_kept(tmp_path):
    cells = [
        saved(tmp_path, "hermes"),
        saved(tmp_path, "qwen3", options=["--sample"]),
        saved(tmp_path, "glm", stopped="interrupted"),
    ]
    assert [cell.is_due(["--sample"]) for cell in cells] == [False, False, True]
    assert [cell.is_due([]) for cell in cells] == [False, True, True]


def test_writing_changes_only_the_matrix_on_the_page(tmp_path, monkeypatch):
    before = matrix.PAGE.read_text()
    (page := tmp_path / "page.md").write_text(before)
    monkeypatch.setattr(matrix, "PAGE", page)
    monkeypatch.setattr(matrix.signal, "signal", lambda *_: None)
    assert matrix.main(["--no-run", "--write", "--cache", str(tmp_path)]) == 0
    after = page.read_text()
    assert f"| `hermes` |{' not run |' * sum(not host.is_outdated for host in HOSTS.values())} none |" in after
    assert after.partition("writes from here")[0] == before.partition("writes from here")[0]
    assert after.partition("<!-- to here -->")[2] == before.partition("<!-- to here -->")[2] != ""


def test_an_unknown_name_is_refused(capsys):
    with pytest.raises(SystemExit):
        matrix.main(["qwen4"])
    assert "there is no family or server 'qwen4'" in capsys.readouterr().err


def test_ollama_has_its_model_before_it_opens_the_gates_port_and_sees_no_secret(tmp_path):
    (program := tmp_path / "ollama").write_text('#!/bin/sh\necho "$1 $OLLAMA_HOST$SECRET"\n')
    program.chmod(0o755)
    host = replace(OLLAMA, install=lambda *_: tmp_path)
    line = host.launch_line(None, families()["hermes"], Path("my puppet"), tmp_path)
    said = subprocess.run(f"SECRET=key {line}", shell=True, capture_output=True, text=True).stdout.splitlines()
    assert "create 127.0.0.1:8001" in said
    assert said[-1] == "serve 127.0.0.1:8000"
