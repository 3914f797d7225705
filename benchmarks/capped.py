"""Runs wirelint under caps on memory and time, and says what it used. For Linux."""

import os
import re
import resource
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from processes import WIRELINT

MOST_MEMORY = 2 * 10**9
MOST_CPU_SECONDS = 60
MOST_SECONDS = 300

_SIGNS_OF_A_CRASH = ("Traceback (most recent call last)", "MemoryError", "internal-error", "out of memory")


@dataclass(frozen=True)
class Run:
    """`seconds` is CPU time."""

    seconds: float
    megabytes: float
    output: str
    problem: str | None
    outcome: str = ""

    def expecting(self, outcomes: Mapping[str, str | None]) -> "Run":
        """The first key that is in the output decides. Its value names the outcome, or is None for a wrong one."""
        outcome = next((outcome for text, outcome in outcomes.items() if text in self.output), None)
        problem = self.problem or (None if outcome else f"the outcome is wrong: {self.output[-300:]}")
        return replace(self, outcome=outcome or "", problem=problem)


class Capped:
    def __init__(self, arguments: Sequence[object], folder: Path, *, keeps_stdout: bool = True) -> None:
        self._log = folder / "output"
        with self._log.open("wb") as log:
            stdout = log if keeps_stdout else subprocess.DEVNULL
            command = [*WIRELINT, *map(str, arguments)]
            self.process = subprocess.Popen(command, stdout=stdout, stderr=log, preexec_fn=_set_caps)
        self._deadline = time.monotonic() + MOST_SECONDS

    @property
    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def wait(self) -> Run:
        pid, peak, is_late = self.process.pid, 0, False
        while not (ended := os.wait4(pid, os.WNOHANG))[0]:
            # The peak in rusage would count this process's own memory, which the child had before its exec.
            with suppress(OSError):
                found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
                peak = int(found[1]) if found else peak
            if is_late := time.monotonic() > self._deadline:
                os.kill(pid, signal.SIGKILL)
            time.sleep(0.005)
        status = self.process.returncode = os.waitstatus_to_exitcode(ended[1])
        output, seconds = self.output, ended[2].ru_utime + ended[2].ru_stime
        problem = next((f"the output has {sign!r}" for sign in _SIGNS_OF_A_CRASH if sign in output), None)
        if status < 0:
            problem = (
                f"it took more than {MOST_SECONDS} s"
                if is_late
                else f"it died of signal {-status} after {seconds:.0f} s of CPU"
            )
        return Run(seconds, peak * 1024 / 1e6, output, problem)


def run_capped(arguments: Sequence[object], folder: Path) -> Run:
    return Capped(arguments, folder, keeps_stdout=arguments[0] != "repair").wait()


def _set_caps() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
