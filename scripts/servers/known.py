"""Runs the gate on real servers with a trained model, checks that it finds their known faults, and prints tables."""

import argparse
import asyncio
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from wirelint.gate import GateError, Target, launched, parse_url

from .install import DEFAULT_CACHE, Cache
from .sdks import try_helpers
from .subjects import SUBJECTS, WIRELINT
from .tables import misses, tables

ROOT = Path(__file__).resolve().parents[2]


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="just servers", description=__doc__, epilog="See also: just servers run -h")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(SUBJECTS)}")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    parser.add_argument(
        "--material", type=Path, default=ROOT.parent / "shared/servers", help="see docs/measurements/servers.md"
    )
    parser.add_argument("--port", type=int, default=8101)
    parser.add_argument("--full", action="store_true", help="run every scenario on the slow servers too")
    parser.add_argument("--no-run", action="store_true", help="only judge and print the results in the cache")
    options = parser.parse_args(arguments)
    if unknown := set(options.names) - set(SUBJECTS):
        parser.error(f"there is no server {min(unknown)!r}; choose from {', '.join(SUBJECTS)}")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.pop("OPENAI_API_KEY", None)
    names = options.names or list(SUBJECTS)
    try:
        cache = Cache(options.cache, options.material)
        for name in () if options.no_run else names:
            asyncio.run(_test(name, cache, options.port, full=options.full))
        results = {name: _results(cache.folder / "results" / name) for name in names}
    except (GateError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(tables(results))
    missed = [f"{name}: {miss}" for name, result in results.items() for miss in misses(SUBJECTS[name], result)]
    print("\n".join(missed) or "Every server did as expected.", file=sys.stderr)
    return 1 if missed else 0


async def _test(name: str, cache: Cache, port: int, *, full: bool) -> None:
    subject, url, folder = SUBJECTS[name], f"http://127.0.0.1:{port}", cache.folder / "results" / name
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.iterdir():
        stale.unlink()
    gate = [*WIRELINT, "test", url, "--timeout=300", "--record", folder / "gate.jsonl"]
    gate += ["--model", subject.model] if subject.model else []
    gate += ["--format=json", "--output", folder / "gate.json", "--format=text", "--output", folder / "gate.txt"]
    line = f"{subject.launch_line(cache, port)} >{shlex.quote(str(folder / 'server.log'))} 2>&1"
    print(f"testing {name}; its log and results go to {folder}", file=sys.stderr)
    async with launched(line, Target(parse_url(url)), patience=600):
        subprocess.run([*gate, *(() if full else subject.slow)], check=False)  # noqa: ASYNC221
        rows = subject.repaired and try_helpers(url, subject.model, subject.repaired, folder / "sdks.jsonl")
    (folder / "sdks.json").write_text(json.dumps(rows, indent=1))


def _results(folder: Path) -> dict:
    return json.loads((folder / "gate.json").read_text()) | {"sdks": json.loads((folder / "sdks.json").read_text())}
