"""--launch starts the server, waits for it, and always stops it."""

import json
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from aiohttp.test_utils import unused_port

from tests.support.cli import COMMAND, wirelint

ROOT = Path(__file__).parents[2]


def server_command(port: int, *faults: str) -> str:
    return (
        f"cd {shlex.quote(str(ROOT))} && {shlex.join([sys.executable, '-m', 'tests.gate.server', str(port), *faults])}"
    )


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize(("faults", "ending", "status"), [([], "", 0), (["done-missing"], " &", 1)])
def test_the_server_is_started_and_stopped_even_from_the_background(faults, ending, status):
    port = unused_port()
    command = server_command(port, *faults) + ending
    result = wirelint("test", f"127.0.0.1:{port}", "--only=chat/natural-stop", "--launch", command)
    assert (result.exit_code, is_listening(port)) == (status, False), result.output


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGQUIT])
def test_a_signal_stops_the_server_and_leaves_a_report_of_the_run_so_far(number, tmp_path):
    port, path, baseline = unused_port(), tmp_path / "report.json", tmp_path / "known.yaml"
    path.write_text('{"summary": {"result": "pass"}}')
    arguments = ["test", f"127.0.0.1:{port}", "--launch", server_command(port, "tool-body-stalls")]
    arguments += ["--format=json", f"--output={path}", f"--baseline={baseline}", "--update-baseline"]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        assert "natural-stop" in process.stderr.readline()
        assert is_listening(port)
        assert json.loads(path.read_text())["summary"]["result"] == "incomplete"  # As SIGKILL would leave it.
        process.send_signal(number)
        assert "interrupted" in process.stderr.read()
    assert (process.returncode, is_listening(port), baseline.exists()) == (2, False, False)
    report = json.loads(path.read_text())
    assert (report["summary"]["result"], report["summary"]["stopped"]) == ("incomplete", "interrupted")
    assert (report["scenarios"][0]["verdict"], report["scenarios"][-1]["verdict"]) == ("pass", "inconclusive")


@pytest.mark.parametrize(
    ("command", "patience", "complaint"),
    [
        ("echo No such model >&2; exit 3", 60, "status 3 before the server answered\n  | No such model"),
        ("true", 60, "exited before the server answered"),
        ("sleep 60", 0.3, "did not answer"),
    ],
)
def test_a_server_that_does_not_come_up_is_explained(command, patience, complaint):
    result = wirelint("test", f"127.0.0.1:{unused_port()}", "--launch", command, "--launch-timeout", patience)
    assert (result.exit_code, complaint in result.stderr) == (2, True), result.stderr


def test_another_server_on_the_port_is_not_tested_in_its_place(serve):
    result = wirelint("test", serve(), "--launch", "sleep 60")
    assert (result.exit_code, "already listens" in result.stderr) == (2, True)


def test_a_server_that_is_not_there_is_explained():
    result = wirelint("test", f"127.0.0.1:{unused_port()}")
    assert (result.exit_code, "Connection refused" in result.stderr) == (2, True)
