"""One cell of the puppet matrix: the gate's run on one server with one family, and the files that it leaves."""

import json
import os
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from wirelint.specs import Family

from .hosts import PORT, Host
from .install import Cache, InstallError
from .subjects import WIRELINT

SAMPLE = ("--quick", "--only=chat/script-*")


@dataclass(frozen=True)
class Result:
    """`options` are those of the recipe that narrowed the run. Without a `report`, `error` says why there is none."""

    options: list[str]
    seconds: float
    report: dict | None
    error: str = ""

    @property
    def is_finished(self) -> bool:
        return self.report is not None and not self.report["summary"]["stopped"]


@dataclass(frozen=True)
class Cell:
    family: Family
    host: Host
    results: Path

    @property
    def folder(self) -> Path:
        return self.results / self.host.name / self.family.name

    @property
    def unsupported(self) -> str | None:
        return self.family.servers[self.host.server].unsupported

    def result(self) -> Result | None:
        saved = self.folder / "cell.json"
        return Result(**json.loads(saved.read_text())) if saved.exists() else None

    def is_due(self, options: list[str]) -> bool:
        """A finished run is kept if it had these options, or was a whole one."""
        result = self.result()
        return not self.unsupported and not (result and result.is_finished and result.options in ([], options))

    def run(self, cache: Cache, options: list[str]) -> Result:
        """An earlier result stays until this one is complete, so an interrupt loses nothing."""
        work = self.folder.with_name(f"{self.family.name}.running")
        shutil.rmtree(work, ignore_errors=True)
        (home := work / "home").mkdir(parents=True)
        puppet, report = home / "puppet", work / "gate.json"
        written = subprocess.run([*WIRELINT, "puppet", self.family.name, puppet], capture_output=True, text=True)
        if written.returncode:
            raise InstallError(f"the {self.family.name} puppet was not written: {written.stderr.strip()}")
        launch = f"{self.host.launch_line(cache, self.family, puppet, home)} >{shlex.quote(str(work))}/server.log 2>&1"
        gate = [*WIRELINT, "test", f"http://127.0.0.1:{PORT}", "--launch", launch, "--record", work / "gate.jsonl"]
        gate += ["--format=json", "--output", report, "--format=text", "--output", work / "gate.txt"]
        gate += ["--model", self.host.model] if self.host.model else []
        for option in options:
            gate += SAMPLE if option == "--sample" else [option.removeprefix("--gate=")]
        started = time.monotonic()
        with (log := work / "gate.log").open("w") as output:
            subprocess.run(isolated(gate), stdout=output, stderr=output, env={}, cwd=work)
        seconds = round(time.monotonic() - started, 1)
        if report.exists():
            result = Result(options, seconds, json.loads(report.read_text()))
        else:
            result = Result(options, seconds, None, log.read_text().strip().rpartition("\n")[2])
        (work / "cell.json").write_text(json.dumps(vars(result)))
        shutil.rmtree(home)
        shutil.rmtree(self.folder, ignore_errors=True)
        work.rename(self.folder)
        return result


def isolated(command: list) -> list:
    """With no network but loopback, in a process namespace that takes every child with it."""
    unshare, ip = shutil.which("unshare"), shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    if not (unshare and ip):
        raise InstallError("Linux's unshare and ip are needed, to keep the servers off the network")
    namespaces = [*(["--map-root-user"] if os.geteuid() else []), "--net", "--pid", "--mount-proc", "--kill-child"]
    # The shell stays as the first process, to reap the workers that a server leaves behind.
    return [unshare, *namespaces, "/bin/sh", "-c", '"$0" link set lo up && "$@"; exit', ip, *command]
