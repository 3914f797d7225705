"""`wirelint backend` and `bundled_backend`, as real processes."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import urlopen

import pytest
from yarl import URL

from tests.support.cli import wirelint
from wirelint.cli.commands.bundled import bundled_backend
from wirelint.cli.errors import CliError

BACKEND = [sys.executable, "-m", "wirelint.cli", "backend"]

# Holds the backend, outlasts Ctrl-C as a draining proxy does, and says when it has had one.
PARENT = """
import signal, sys
from wirelint.cli.commands.bundled import bundled_backend
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
with bundled_backend(sys.argv[1]) as url:
    print(url, flush=True)
    sys.stdin.read()
"""


@contextmanager
def process(*command: str):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as running:
        try:
            yield running
        finally:
            running.kill()


def answers(url: str) -> bool:
    try:
        with urlopen(f"{url}/v1/models") as response:
            return response.status == 200
    except OSError:
        return False


def test_the_command_prints_its_address_and_stops_cleanly(tiny_model):
    with process(*BACKEND, "--model", tiny_model, "--port", "0") as server:
        url = server.stdout.readline().split()[-1].removesuffix("/v1")
        assert URL(url).host == "127.0.0.1"
        assert answers(url)
        server.send_signal(signal.SIGINT)
        _, errors = server.communicate()
    assert server.returncode == 0
    assert "Traceback" not in errors


def test_a_port_in_use(tiny_model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = wirelint("backend", "--model", tiny_model, "--port", port)
    assert result.exit_code == 2
    assert result.stderr.endswith(f"Error: cannot listen on '127.0.0.1', port {port}: Address already in use\n")


def test_the_bundled_backend_stops_with_its_block(tiny_model):
    with pytest.raises(KeyError), bundled_backend(tiny_model) as url:
        assert answers(url)
        raise KeyError
    assert not answers(url)


def test_the_bundled_backend_is_spared_ctrl_c_but_dies_with_its_parent(tiny_model):
    with process(sys.executable, "-c", PARENT, tiny_model) as parent:
        url = parent.stdout.readline().strip()
        os.killpg(parent.pid, signal.SIGINT)
        assert parent.stdout.readline() == "interrupted\n"
        time.sleep(0.5)  # room for a backend that did get the signal to go
        assert answers(url)
        parent.kill()
        parent.stderr.read()  # the backend shares this pipe, so it ends when both have
    assert not answers(url)


def test_a_model_that_is_not_there(tmp_path):
    result = wirelint("backend", "--model", tmp_path / "absent")
    assert (result.exit_code, "there is no such folder" in result.stderr) == (2, True)


def test_a_model_that_cannot_be_loaded(tmp_path, capfd):
    with pytest.raises(CliError, match=r"cannot load the model .*config\.json"), bundled_backend(str(tmp_path)):
        pass
    assert "Traceback" not in capfd.readouterr().err


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "mlx_lm", None)
    with pytest.raises(CliError, match=r'pip install "\.\[mlx\]"'), bundled_backend(None):
        pass


def test_the_command_line_imports_nothing_heavy():
    code = "import sys, wirelint.cli.commands.bundled; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"mlx", "mlx_lm", "transformers", "aiohttp", "numpy"}.isdisjoint(loaded)


def test_an_intel_mac_is_told_that_it_has_no_mlx(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    result = wirelint("backend")
    assert (result.exit_code, "Intel Macs" in result.stderr) == (2, True)
