"""Has each family's puppet say every script on each server, and prints the matrix of docs/measurements/servers.md."""

import argparse
import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from wirelint.puppet import load_scripts
from wirelint.specs import Family, families

from .hosts import NEWEST, Host
from .install import DEFAULT_CACHE, Cache
from .runs import copy_puppet, gate, saved_report
from .tables import table

OPTIONS = ("--quick", "--only=chat/natural-stop,chat/script-*")
_TIMEOUTS = {"ollama": 5}  # It is quick, and hangs after a parser's error.
_FAILURES = (
    "request-failed", "reply-failed", "no-response", "stream-truncated", "request-stalled", "twin-stalled",
    "server-unresponsive",
)  # fmt: skip
_ABOUT_A_CUT = ", with a limit of "


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="just servers matrix", description=__doc__)
    known = [*families(), *(host.server for host in NEWEST)]
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"run only these of {', '.join(known)}")
    parser.add_argument("--resume", action="store_true", help="keep the cells that the last run finished")
    parser.add_argument("--jobs", type=int, default=1)
    options, cache = parser.parse_intermixed_args(arguments), Cache(DEFAULT_CACHE)
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no family or server {min(unknown)!r}; choose from {', '.join(known)}")
    rows = [one for one in families().values() if one.name in options.names] or list(families().values())
    columns = [one for one in NEWEST if one.server in options.names] or NEWEST
    cells = [(host, family) for host, family in product(columns, rows) if not family.servers[host.server].unsupported]
    for host in columns:
        host.install(cache, host.version)
    with ThreadPoolExecutor(options.jobs) as pool:
        reports = pool.map(lambda cell: _run(*cell, cache, resume=options.resume), cells)
        entries = {(host.name, family.name): entry(one) for (host, family), one in zip(cells, reports, strict=True)}
    lines = ([f"`{row.name}`", *(entries.get((one.name, row.name), "no parser") for one in columns)] for row in rows)
    print(table(["Family", *(host.name for host in columns)], lines))
    return 2 if "unfinished" in entries.values() else 0


def entry(report: dict | None) -> str:
    """For the scripts with one right reading, and then for the others: how many were read, of how many were judged."""
    if not _is_finished(report):
        return "unfinished"
    scripts = {name: one for one in report["scenarios"] if (name := one["id"].partition("/script-")[2])}
    loose = {name for name, script in load_scripts().items() if script.demand != "exact"}
    groups = ([one for name, one in scripts.items() if (name in loose) == is_loose] for is_loose in (False, True))
    judged = ([_is_read(one) for one in group if not (one["reason"] and _is_read(one))] for group in groups)
    return ", ".join(f"{sum(group)}/{len(group)}" for group in judged)


def _is_read(scenario: dict) -> bool:
    """Whether the uncut reply had what its script demands in both modes, whatever its usage, and no request failed."""
    return not any(
        found["rule"] in _FAILURES
        or (found["rule"].startswith("output-") and found["part"] != "usage" and _ABOUT_A_CUT not in found["message"])
        for found in scenario["findings"]
        if not found["repeated"]
    )


def _is_finished(report: dict | None) -> bool:
    return bool(report) and not any(
        one["reason"] in ("the run had stopped", "interrupted") for one in report["scenarios"]
    )


def _ids(report: dict) -> set[str]:
    return {one["id"] for one in report["scenarios"]}


def _not_reached(report: dict) -> set[str]:
    is_hung = (report["summary"]["stopped"] or "").startswith("the server stopped answering")
    return {one["id"] for one in report["scenarios"] if is_hung and one["reason"] == "the run had stopped"}


def _run(host: Host, family: Family, cache: Cache, *, resume: bool) -> dict | None:
    work = cache.folder / "matrix" / host.name / family.name
    if resume and _is_finished(report := saved_report(work)):
        return report
    copy_puppet(work, family)
    options = [*OPTIONS, f"--timeout={_TIMEOUTS.get(host.server, 60)}"]
    report = gate(host, family, work, options, cache)
    while report and (rest := _not_reached(report)):  # A script has hung the server, which must not hide the others.
        (work / "gate.txt").rename(work / f"stopped-{len(rest)}.txt")
        if not (more := gate(host, family, work, [*options, f"--skip={','.join(_ids(report) - rest)}"], cache)):
            break
        report = more | {"scenarios": [one for one in report["scenarios"] if one["id"] not in rest] + more["scenarios"]}
        (work / "gate.json").write_text(json.dumps(report))
    shutil.rmtree(work / "puppet")
    print(f"{family.name} on {host.name}: {entry(report)}; see {work}/gate.txt", file=sys.stderr)
    return report
