"""Runs the gate on real servers with each family's puppet, and prints the matrix of docs/measurements/servers.md."""

import argparse
import re
import shlex
import signal
import sys
from pathlib import Path

from wirelint.specs import families

from .cells import SAMPLE, Cell
from .grid import as_markdown, outcome
from .hosts import HOSTS
from .install import DEFAULT_CACHE, Cache, InstallError

PAGE = Path(__file__).parents[2] / "docs/measurements/servers.md"
_ON_PAGE = re.compile(
    r"(?<=<!-- `just servers matrix --write` writes from here -->\n\n).*?(?=\n<!-- to here -->)", re.S
)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="just servers matrix", description=__doc__)
    known = [*families(), *HOSTS]
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"run only these of {', '.join(known)}")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    parser.add_argument("--sample", action="store_true", help=f"run the gate with {' '.join(SAMPLE)}")
    parser.add_argument("--gate", action="append", default=[], metavar="OPTION", help="such as --gate=--quick")
    parser.add_argument("--again", action="store_true", help="run the cells that have a result too")
    parser.add_argument("--no-run", action="store_true", help="only lay out the results in the cache")
    parser.add_argument("--write", action="store_true", help="put the matrix into docs/measurements/servers.md")
    options = parser.parse_intermixed_args(arguments)
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no family or server {min(unknown)!r}; choose from {', '.join(known)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped too.
    narrowing = [*(["--sample"] if options.sample else []), *(f"--gate={option}" for option in options.gate)]
    unfinished = False
    try:
        cache = Cache(options.cache)
        cells = [
            Cell(family, host, cache.folder / "matrix") for host in HOSTS.values() for family in families().values()
        ]
        for cell in () if options.no_run else selected(cells, options.names):
            if cell.is_due(narrowing) or (options.again and not cell.unsupported):
                print(f"{cell.family.name} on {cell.host.name}: ", end="", file=sys.stderr, flush=True)
                result = cell.run(cache, narrowing)
                unfinished |= not result.is_finished
                print(
                    f"{outcome(result)}\n  after {result.seconds:.0f} s; see {shlex.quote(str(cell.folder))}/gate.txt",
                    file=sys.stderr,
                )
        if options.write:
            PAGE.write_text(_ON_PAGE.sub(lambda _: as_markdown(selected(cells, [])), PAGE.read_text("utf-8")), "utf-8")
        else:
            print(as_markdown(selected(cells, options.names)))
    except (InstallError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted; the same command goes on from this cell", file=sys.stderr)
        return 2
    return 2 if unfinished else 0


def selected(cells: list[Cell], names: list[str]) -> list[Cell]:
    """Naming no family means all of them, and naming no server means the newest release of each."""
    rows = set(names) & set(families()) or families()
    columns = set(names) & set(HOSTS) or {name for name, host in HOSTS.items() if not host.is_outdated}
    return [cell for cell in cells if cell.family.name in rows and cell.host.name in columns]
