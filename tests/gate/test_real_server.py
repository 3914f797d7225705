"""The whole gate on real MLX: a puppet, mlx_lm.server's own parsers, and the comparison with the script."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from aiohttp.test_utils import unused_port

from tests.support.cli import wirelint
from wirelint.puppet import start_commands
from wirelint.specs import families

pytest.importorskip("mlx_lm")


def test_mlx_lm_reads_a_puppets_reasoning_and_call_and_is_caught_losing_half_a_marker(tmp_path):
    port, puppet = unused_port(), tmp_path / "puppet"
    assert wirelint("puppet", "qwen3", str(puppet)).exit_code == 0
    [serve] = start_commands(families()["qwen3"], "mlx-lm", puppet, port)
    environment = [f"PATH={Path(sys.executable).parent}", f"HOME={tmp_path}", "HF_HUB_OFFLINE=1"]
    result = wirelint(
        "test",
        f"127.0.0.1:{port}",
        f"--launch={shlex.join(['env', '-i', *environment, *serve])}",
        "--model=default_model",
        "--only=chat/script-call-after-reasoning,chat/script-text-angle",
        "--format=json",
    )

    call, angle = json.loads(result.stdout)["scenarios"]
    assert (call["reason"], against_the_script(call)) == (None, set())
    assert against_the_script(angle) == {("output-lost", "text", True), ("output-lost", "text", False)}


def against_the_script(scenario):
    findings = [found for found in scenario["findings"] if found["rule"].startswith(("output-", "length-"))]
    return {(found["rule"], found["part"], found["stream"]) for found in findings}
