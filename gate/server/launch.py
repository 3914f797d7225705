"""Starts the server under test, waits for it, and always stops it."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from typing import IO

from ...validator import Request
from ..scenarios import GateError
from .client import Client
from .target import Target

_GRACE = 10.0
_POLL = 0.1
_LOG_LINES = 15
_STILL_LOADING = (None, 502, 503)


@asynccontextmanager
async def launched(command: str, target: Target, patience: float) -> AsyncGenerator[None]:
    if await _is_listening(target):
        raise GateError(f"something already listens at {target.address()}, so the launched server would not be tested")
    with tempfile.TemporaryFile() as log:
        process = _start(command, log)
        try:
            if problem := await _wait_until_ready(process, target, patience):
                raise GateError(problem + _log_tail(log, target))
            yield
        finally:
            _stop(process)


def _start(command: str, log: IO[bytes]) -> subprocess.Popen[bytes]:
    """Start the command in its own process group, so that its workers can be stopped with it."""
    return subprocess.Popen(
        command, shell=True, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
    )


async def _is_listening(target: Target) -> bool:
    try:
        _, writer = await asyncio.wait_for(asyncio.open_connection(target.url.host, target.url.port), target.timeout)
    except OSError:
        return False
    writer.close()
    return True


async def _wait_until_ready(process: subprocess.Popen[bytes], target: Target, patience: float) -> str | None:
    """Return why the server is not ready, if it never is."""
    request = Request("GET", f"{target.bases[0]}/models")
    try:
        async with aclosing(Client(replace(target, timeout=patience))) as client, asyncio.timeout(patience):
            while (await client.send("launch", request)).capture.response.status in _STILL_LOADING:
                # A command that succeeds may have left the server running in the background.
                if status := process.poll():
                    return f"the launch command exited with status {status} before the server answered"
                if status == 0 and not _is_running(process):
                    return "the launch command exited before the server answered"
                await asyncio.sleep(_POLL)
    except TimeoutError:
        return f"the launched server did not answer at {target.address()} within {patience:g} s"
    return None


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Stop the server's process group. It blocks, so a second interrupt or a cancellation cannot skip the kill."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
        return
    deadline = time.monotonic() + _GRACE
    try:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)
        while _is_running(process) and time.monotonic() < deadline:
            time.sleep(_POLL / 5)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _is_running(process: subprocess.Popen[bytes]) -> bool:
    """Whether the command, or anything that it started, is left."""
    if process.poll() is None:
        return True
    if sys.platform == "win32":
        return False
    try:
        os.killpg(process.pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _log_tail(log: IO[bytes], target: Target) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - 20_000))
    lines = target.redactor.hide_in_text(log.read().decode(errors="replace")).splitlines()[-_LOG_LINES:]
    return "".join(f"\n  | {line}" for line in lines)
