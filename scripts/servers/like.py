"""Runs the gate on real servers, with puppets that are like real models.

A MODEL is what `wirelint puppet --like` takes, or the name of a template or vocabulary in llama.cpp's source. By
default it is each of those templates. Reports and recordings stay in the cache, under like/.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wirelint.specs import families

from .cells import isolated
from .hosts import HOSTS, PORT
from .install import DEFAULT_CACHE, Cache
from .subjects import WIRELINT
from .templates import model_folder

BACKEND = "backend"


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("just servers like", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL")
    parser.add_argument("--host", choices=[*HOSTS, BACKEND], default="llama.cpp-9222")
    parser.add_argument("--gate", default="--quick", help="Options for `wirelint test`.")
    parser.add_argument("--jobs", type=int, default=1)
    options, cache = parser.parse_args(arguments), Cache(DEFAULT_CACHE)
    real = cache.llama_cpp_models()
    models = options.models or sorted(file.stem for file in real.glob("templates/*.jinja"))
    print("| Model | Scripts | Not learnt | Judged | Seconds | Findings on the prompt |\n|---|--:|---|--:|--:|---|")
    with ThreadPoolExecutor(options.jobs) as pool:
        for row in pool.map(lambda model: _row(model, options.host, shlex.split(options.gate), cache), models):
            print(f"| {' | '.join(row)} |", flush=True)
    return 0


def gate(host: str, family: str | None, puppet: Path, options: list[str], cache: Cache, front: str = "") -> dict | None:
    """The JSON report, which is left beside the puppet. `front` is a command that serves in front, on the next port."""
    work = puppet.parent
    if host == BACKEND:
        launch = shlex.join(
            ["env", "OPENBLAS_NUM_THREADS=1", *WIRELINT, "backend", f"--model={puppet}", f"--port={PORT}"]
        )
    else:
        launch = HOSTS[host].launch_line(cache, families().get(family or ""), puppet, work)
        options = [*options, *(["--model", HOSTS[host].model] if HOSTS[host].model else [])]
    launch = f"{launch} >{shlex.quote(str(work / 'server.log'))} 2>&1" + (f" & {front}" if front else "")
    command = [
        *WIRELINT,
        "test",
        f"127.0.0.1:{PORT + 2 * bool(front)}",
        "--launch",
        launch,
        "--puppet",
        puppet,
        *options,
    ]
    command += ["--record", work / "gate.jsonl", "--format=json", "--output", work / "gate.json"]
    (work / "gate.json").unlink(missing_ok=True)
    process = subprocess.run(isolated(command), capture_output=True, text=True)
    report = json.loads((work / "gate.json").read_text()) if (work / "gate.json").exists() else {}
    if not report.get("scenarios"):
        print(process.stderr.strip(), file=sys.stderr)
        return None
    return report


def prompt_findings(report: dict) -> list[dict]:
    return [found for one in report["scenarios"] for found in one["findings"] if found["rule"].startswith("prompt-")]


def _row(model: str, host: str, options: list[str], cache: Cache) -> list[str]:
    real, work = cache.llama_cpp_models(), cache.folder / "like" / host / Path(model).name
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    source = next(real.glob(f"ggml-vocab-{Path(model).name}.gguf"), model)
    if (template := real / "templates" / f"{model}.jinja").exists():
        source = model_folder(template, work / "model")
    written = subprocess.run([*WIRELINT, "puppet", "--like", source, work / "puppet"], capture_output=True, text=True)
    if written.returncode:
        return [model, "", written.stderr.strip().removeprefix("Error: "), "", "", ""]
    scripts, family = (re.search(one, written.stdout) for one in (r"can say (\d+)", r"flags are those of ([\w-]+)"))
    gaps = ", ".join(re.findall(r"Not learnt: (calls|reasoning|how a turn)", written.stdout)).replace(
        "how a turn", "all"
    )
    started = time.monotonic()
    report = gate(host, family and family[1], work / "puppet", options, cache)
    seconds = f"{time.monotonic() - started:.0f}"
    for folder in ("puppet", "model", ".ollama"):
        shutil.rmtree(work / folder, ignore_errors=True)
    if report is None:
        return [model, scripts[1], gaps, "0", seconds, "The gate cannot run."]
    found = dict.fromkeys(f"`{one['rule']}`: {one['part']}" for one in prompt_findings(report))
    return [
        model,
        scripts[1],
        gaps,
        str(report["summary"]["pass"] + report["summary"]["fail"]),
        seconds,
        "; ".join(found),
    ]
