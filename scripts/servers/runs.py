"""One run of the gate on a real server with a puppet, and the files that it leaves."""

import functools
import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from wirelint.specs import Family

from ..isolation import isolated
from .hosts import PORT, Host
from .install import Cache, InstallError
from .subjects import WIRELINT

_WRITING = Lock()


def new_puppet(work: Path, *arguments: object) -> str:
    """Empty the folder, write `puppet` in it, and return what `wirelint puppet` printed."""
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    written = subprocess.run([*WIRELINT, "puppet", *arguments, work / "puppet"], capture_output=True, text=True)
    if written.returncode:
        raise InstallError(written.stderr.strip().removeprefix("Error: "))
    return written.stdout


def copy_puppet(work: Path, family: Family) -> None:
    """As `new_puppet`, for a recipe that needs one family's many times."""
    with _WRITING:
        original = _original(family.name)
    shutil.rmtree(work, ignore_errors=True)
    shutil.copytree(original.name, work)


@functools.cache
def _original(family: str) -> TemporaryDirectory:
    new_puppet(Path((folder := TemporaryDirectory()).name), family)
    return folder


def gate(
    host: Host, family: Family | None, work: Path, options: Sequence[str], cache: Cache, front: str = ""
) -> dict | None:
    """The JSON report, if the gate could start. `front` is a command that serves in front, on the next port but one.

    The reports, the recording and the server's log stay in `work`.
    """
    puppet, home = work / "puppet", work / "home"
    home.mkdir(exist_ok=True)
    launch = f"{host.launch_line(cache, family, puppet, home)} >{shlex.quote(str(work / 'server.log'))} 2>&1"
    command = [*WIRELINT, "test", f"127.0.0.1:{PORT + 2 * bool(front)}", "--puppet", puppet, *options]
    command += ["--launch", f"{launch} & {front}" if front else launch, "--record", work / "gate.jsonl"]
    command += ["--format=json", "--output", work / "gate.json", "--format=text", "--output", work / "gate.txt"]
    command += ["--model", host.model] if host.model else []
    with (work / "gate.log").open("w") as log:
        subprocess.run(isolated(command), stdout=log, stderr=log)
    shutil.rmtree(home)
    if report := saved_report(work):
        return report
    print((work / "gate.log").read_text().strip()[-2000:], file=sys.stderr)
    return None


def saved_report(work: Path) -> dict | None:
    report = json.loads(file.read_text()) if (file := work / "gate.json").exists() else {}
    return report if report.get("scenarios") else None


def findings(report: dict) -> Iterator[dict]:
    return (found | {"scenario": one["id"]} for one in report["scenarios"] for found in one["findings"])
