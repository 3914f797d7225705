"""The parts of `just servers` that need no real server."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from scripts.servers import matrix
from scripts.servers.hosts import host
from wirelint.specs import families
from wirelint.validator.findings import describe, rules


def finding(rule, case="default", part="text"):
    facts = {"part": part, "expected": "a <", "got": "a", "limit": 2}
    return {
        "rule": rule,
        "level": "error",
        "part": part,
        "repeated": False,
        "message": describe(rules()[rule], case, facts),
    }


def script(name, *findings, reason=None):
    return {"id": f"chat/script-{name}", "reason": reason, "findings": findings}


def test_a_cell_counts_what_was_read_of_what_was_judged():
    scenarios = [
        script("text", finding("output-changed", part="usage")),
        script("call", finding("output-lost", "cut")),
        script("text-angle", finding("output-lost")),
        script("reasoning", reason="too slow"),
        script("slip-call-unclosed", finding("output-lost"), reason="the stream was refused"),
    ]
    assert matrix.entry({"scenarios": scenarios}) == "2/3, 0/1"
    assert matrix.entry({"scenarios": [*scenarios, script("text-lines", reason="the run had stopped")]}) == "unfinished"


@pytest.mark.parametrize(
    ("name", "server", "version"),
    [("vllm-mlx-0.2.6", "vllm-mlx", "0.2.6"), ("vllm-0.21.0", "vllm", "0.21.0"), ("vllm-mlx", "vllm-mlx", "0.6.0")],
)
def test_any_release_can_be_named(name, server, version):
    assert (host(name).server, host(name).version) == (server, version)


def test_ollama_has_its_model_before_it_opens_the_gates_port_and_sees_no_secret(tmp_path):
    (program := tmp_path / "ollama").write_text('#!/bin/sh\necho "$1 $OLLAMA_HOST$SECRET"\n')
    program.chmod(0o755)
    ollama = replace(host("ollama"), install=lambda *_: tmp_path)
    line = ollama.launch_line(None, families()["hermes"], Path("my puppet"), tmp_path)
    said = subprocess.run(f"SECRET=key {line}", shell=True, capture_output=True, text=True).stdout.splitlines()
    assert "create 127.0.0.1:8001" in said
    assert said[-1] == "serve 127.0.0.1:8000"
