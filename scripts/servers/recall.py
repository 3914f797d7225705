"""Runs the gate on the affected and the fixed release of each bug in bugs.yaml, and prints how many it finds."""

import argparse
import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from wirelint.specs import Launch, families

from .hosts import Host, host
from .install import DEFAULT_CACHE, Cache
from .runs import copy_puppet, findings, gate
from .tables import listed, table


@dataclass(frozen=True)
class Bug:
    """bugs.yaml describes the fields."""

    name: str
    bug: str
    why: str = ""
    releases: list[str] = field(default_factory=list)
    family: str = ""
    only: str = ""
    shows: list[str] | None = None
    flags: list[str] | None = None
    more_flags: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    draft: bool = False
    settings: dict = field(default_factory=dict)

    def rule_in(self, report: dict) -> str | None:
        scenario, *rules = self.shows or [""]
        return next((rule for rule in rules if (scenario, rule) in _faults(report)), None)


def load_bugs() -> dict[str, list[Bug]]:
    groups = yaml.safe_load(Path(__file__).with_name("bugs.yaml").read_text())
    return {group: [Bug(name, **entry) for name, entry in bugs.items()] for group, bugs in groups.items()}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("just servers recall", description=__doc__)
    parser.add_argument("numbers", nargs="*", metavar="NUMBER", help="run only these pull requests")
    parser.add_argument("--jobs", type=int, default=1)
    options, cache, is_sound = parser.parse_args(arguments), Cache(DEFAULT_CACHE), True
    for group, every in load_bugs().items():
        bugs = [bug for bug in every if not options.numbers or bug.name.split()[1] in options.numbers]
        for release in (host(name) for bug in bugs for name in bug.releases):
            release.install(cache, release.version)
        with ThreadPoolExecutor(options.jobs) as pool:
            runs = [[pool.submit(_run, bug, host(name), cache) for name in bug.releases] for bug in bugs]
            rows = [row(bug, *(run.result() for run in own)) for bug, own in zip(bugs, runs, strict=True)]
        print(
            table(
                ["Pull request", "Bug", "Releases", "Found as", "Fails only after the fix"],
                (cells for cells, _ in rows),
            )
        )
        found, run = sum(cells[3].startswith("`") for cells, _ in rows), sum(bool(bug.releases) for bug in bugs)
        print(f"\n{group}: {found} found, of {run} that were run and {len(bugs)} in all\n", flush=True)
        is_sound &= all(is_as_expected for _, is_as_expected in rows)
    return not is_sound


def row(bug: Bug, *reports: dict | None) -> tuple[list[str], bool]:
    """Its cells, and whether the runs went as bugs.yaml says. A finding that outlasts the fix is not the bug."""
    if not reports:
        return [bug.name, bug.bug, "none", f"not run: {bug.why}", ""], True
    affected, *fixed = reports
    releases = ", ".join(host(name).version for name in bug.releases)
    if not all(reports):
        return [bug.name, bug.bug, releases, "the gate could not start", ""], False
    is_found = bool(rule := bug.rule_in(affected)) and not any(map(bug.rule_in, fixed))
    new = {name for one in fixed for name in _with_verdict(one, "fail") & _with_verdict(affected, "pass")}
    after = listed(new) if fixed else "does not install"
    found = f"`{rule}` in `{bug.shows[0]}`" if is_found else "missed"
    return [bug.name, bug.bug, releases, found, after], is_found or bug.shows is None


def _with_verdict(report: dict, verdict: str) -> set[str]:
    return {one["id"] for one in report["scenarios"] if one["verdict"] == verdict}


def _faults(report: dict) -> set[tuple[str, str]]:
    return {(found["scenario"], found["rule"]) for found in findings(report) if found["level"] == "error"}


def _run(bug: Bug, release: Host, cache: Cache) -> dict | None:
    work, family = cache.folder / "recall" / bug.name.split()[1] / release.name, families()[bug.family]
    copy_puppet(work, family)
    settings = work / "puppet/tokenizer_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | bug.settings))
    if bug.flags is not None:
        family = replace(family, servers={release.server: Launch(tuple(bug.flags))})
    release = release.with_flags(*bug.more_flags, *(release.drafting if bug.draft else ()))
    plainest = f"{bug.only.partition('/')[0]}/natural-stop"  # It takes the blame for a fault of every reply.
    options = ["--only", f"{plainest},{bug.only}", "--timeout=60", *_uncut(bug), *bug.options]
    report = gate(release, family, work, options, cache)
    shutil.rmtree(work / "puppet")
    print(f"{bug.name} on {release.name}: see {work}/gate.txt", file=sys.stderr)
    return report


def _uncut(bug: Bug) -> list[str]:
    """A quick run cuts few scripts, but leaves out most other scenarios."""
    return ["--quick"] if all("/script-" in pattern for pattern in bug.only.split(",")) else []
