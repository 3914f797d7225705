"""Runs the whole gate on each family's puppet: `python -m tests.backend.gates [FAMILY]... [--FLAG]...`.

It fails on a warning, and on a scenario that is not judged for any other reason than that the family cannot say it.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.cli import wirelint
from wirelint.cli.commands.bundled import bundled_backend
from wirelint.puppet import families

CANNOT_SAY = "has no way to write"


def passes(family: str, folder: Path, flags: list[str]) -> bool:
    assert wirelint("puppet", family, folder).exit_code == 0
    with bundled_backend(str(folder)) as url:
        outputs = ["--format=json", "--output", folder / "report.json", "--format=text", "--output", folder / "text"]
        result = wirelint("test", url, "--fail-on=warning", *outputs, *flags)
    if result.exit_code > 1:
        sys.exit(result.output)
    scenarios = json.loads((folder / "report.json").read_text())["scenarios"]
    dialects = {one["id"].partition("/")[0] for one in scenarios}
    others = [one for one in scenarios if one["verdict"] != "pass" and CANNOT_SAY not in (one.get("reason") or "")]
    is_clean = not (result.exit_code or others) and (len(dialects) == 4 or bool(flags))
    print(f"{family}: {dict(Counter(one['verdict'] for one in scenarios))} in {len(dialects)} dialects", flush=True)
    if not is_clean:
        print((folder / "text").read_text(), flush=True)
    return is_clean


def main(arguments: list[str]) -> int:
    flags = [argument for argument in arguments if argument.startswith("-")]
    failures = 0
    for family in [argument for argument in arguments if argument not in flags] or families():
        with tempfile.TemporaryDirectory() as folder:
            failures += not passes(family, Path(folder), flags)
    return failures


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
