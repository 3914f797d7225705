"""Runs the gate on real servers, with puppets that are like real models.

A MODEL is what `wirelint puppet --like` takes, or the name of a template or vocabulary in llama.cpp's source. By
default it is each of those templates. Reports and recordings stay in the cache, under like/.
"""

import argparse
import re
import shlex
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wirelint.specs import families

from .hosts import Host, host
from .install import DEFAULT_CACHE, Cache, InstallError
from .runs import findings, gate, new_puppet
from .templates import model_folder


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("just servers like", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL")
    parser.add_argument("--host", type=host, default="llama.cpp", metavar="SERVER")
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


def source_of(model: str, cache: Cache, scratch: Path) -> Path | str:
    """What `--like` takes for it. A bare template gets a model's folder in `scratch`."""
    real = cache.llama_cpp_models()
    if (template := real / "templates" / f"{model}.jinja").exists():
        return model_folder(template, scratch / model)
    return next(real.glob(f"ggml-vocab-{Path(model).name}.gguf"), model)


def _row(model: str, server: Host, options: list[str], cache: Cache) -> list[str]:
    work = cache.folder / "like" / server.name / Path(model).name
    try:
        with tempfile.TemporaryDirectory() as scratch:
            said = new_puppet(work, "--like", source_of(model, cache, Path(scratch)))
    except InstallError as error:
        return [model, "", str(error), "", "", ""]
    scripts, family = (re.search(one, said) for one in (r"can say (\d+)", r"flags are those of ([\w-]+)"))
    gaps = ", ".join(re.findall(r"Not learnt: (calls|reasoning|how a turn)", said)).replace("how a turn", "all")
    nearest, started = family and families()[family[1]], time.monotonic()
    has_flags = nearest and server.server in nearest.servers and not nearest.servers[server.server].unsupported
    report = gate(server, nearest if has_flags else None, work, options, cache)
    seconds = f"{time.monotonic() - started:.0f}"
    shutil.rmtree(work / "puppet")
    if report is None:
        return [model, scripts[1], gaps, "0", seconds, "The gate cannot run."]
    found = {f"`{one['rule']}`: {one['part']}" for one in findings(report) if one["rule"].startswith("prompt-")}
    judged = report["summary"]["pass"] + report["summary"]["fail"]
    return [model, scripts[1], gaps, str(judged), seconds, "; ".join(sorted(found))]
