"""Runs the bundled backend as a child process, for commands that are given no upstream."""

import json
import subprocess
import sys
from collections.abc import Generator, Iterable
from contextlib import contextmanager

from ..errors import CliError
from .backend import require_mlx

_EXIT_SECONDS = 5


@contextmanager
def bundled_backend(model: str | None) -> Generator[str]:
    """Start the backend on a free loopback port, and yield its base URL, without /v1, once it answers.

    The child shows its progress on this process's standard error, and does not outlive this process.
    """
    require_mlx()
    # -P keeps modules in the working directory from shadowing the child's imports.
    command = [sys.executable, "-P", "-m", "wirelint.cli", "backend", "--supervised", "--port=0"]
    if model is not None:
        command.append(f"--model={model}")
    # In a session of its own the child does not get the terminal's Ctrl-C, so the parent can drain first.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as child:
        assert child.stdin and child.stdout
        try:
            url = _announced_url(child.stdout)
            if url is None:
                raise CliError(f"the bundled backend ended with status {child.wait()} while starting")
            yield url
        finally:
            child.stdin.close()
            try:
                child.wait(_EXIT_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()


def _announced_url(output: Iterable[bytes]) -> str | None:
    for line in output:  # libraries may print here too
        if line.startswith(b'{"url"'):
            return json.loads(line)["url"]
        if line.startswith(b'{"error"'):
            raise CliError(json.loads(line)["error"])
    return None
