"""Runs a client's command, and always stops it."""

import asyncio
import os
import re
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL

from ...validator.privacy import clean_variable
from ..scenarios import GateError

_DUMMY_KEY = "dummy"
_KEPT_OUTPUT = 2**20
_GRACE = 1.0
_ESCAPE_SEQUENCE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))")


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    environment: Mapping[str, str]
    folder: Path | None = None


@dataclass(frozen=True)
class Exit:
    """How a command ended, with the tail of its output. `status` is None if it timed out."""

    status: int | None
    stdout: str
    stderr: str


def pointed_at(arguments: Sequence[str], origin: str) -> Command:
    """Build the command with its base URLs set to `origin`, and each credential in the environment made a dummy."""
    url = f"{origin}/v1"
    environment = {name: clean_variable(name, value, _DUMMY_KEY) for name, value in os.environ.items()}
    environment |= {"OPENAI_BASE_URL": url, "OPENAI_API_BASE": url, "ANTHROPIC_BASE_URL": origin}
    environment |= dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), _DUMMY_KEY)
    unproxied = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    environment |= dict.fromkeys(("no_proxy", "NO_PROXY"), unproxied)
    return Command([argument.replace("{url}", url) for argument in arguments], environment)


class _Output(asyncio.SubprocessProtocol):
    """Collects a command's output. Its exit and the pipes' end are separate, as a child may hold them open."""

    def __init__(self) -> None:
        self.streams = {1: bytearray(), 2: bytearray()}
        self.exited = asyncio.Event()
        self.ended = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        self.streams[fd] += data
        del self.streams[fd][:-_KEPT_OUTPUT]

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended.set()


async def run_command(command: Command, seconds: float) -> Exit:
    """Run a command in its own process group, which is always killed afterwards. Raises GateError."""
    try:
        transport, output = await asyncio.get_running_loop().subprocess_exec(
            _Output,
            *command.arguments,
            stdin=DEVNULL,
            env=command.environment,
            cwd=command.folder,
            start_new_session=True,
        )
    except OSError as error:
        raise GateError(f"cannot run {command.arguments[0]}: {error.strerror}") from None
    group = transport.get_pid()
    try:
        await _wait(output.exited, seconds)
        status = transport.get_returncode()
    finally:
        try:
            _signal(group, signal.SIGTERM)
            await _wait(output.ended, _GRACE)
        finally:
            _signal(group, signal.SIGKILL)
            await _wait(output.exited, _GRACE)
            transport.close()
    return Exit(status, *(_ESCAPE_SEQUENCE.sub("", kept.decode(errors="replace")) for kept in output.streams.values()))


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


def _signal(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
