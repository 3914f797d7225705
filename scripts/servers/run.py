"""Installs a release of a server, starts it on a family's puppet, and runs the gate. Other options are the gate's."""

import argparse
import shlex

from wirelint.specs import families

from .hosts import host
from .install import DEFAULT_CACHE, Cache
from .runs import gate, new_puppet


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("just servers run", description=__doc__, allow_abbrev=False)
    parser.add_argument("host", type=host, metavar="SERVER", help="such as llama.cpp, ollama-0.19.0 or backend")
    parser.add_argument("family", choices=families(), metavar="FAMILY")
    parser.add_argument("--draft", action="store_true", help="make the puppet its own draft model")
    parser.add_argument("--flags", default="", help="more flags for the server")
    (options, rest), cache = parser.parse_known_args(arguments), Cache(DEFAULT_CACHE)
    if options.draft and not options.host.drafting:
        parser.error(f"{options.host.server} takes no draft model")
    server = options.host.with_flags(*(options.host.drafting if options.draft else ()), *shlex.split(options.flags))
    work = cache.folder / "run" / server.name / options.family
    new_puppet(work, options.family)
    if not (report := gate(server, families()[options.family], work, rest, cache)):
        return 2
    print((work / "gate.txt").read_text(), f"The reports, the recording and the server's log are in {work}", sep="")
    return {"pass": 0, "fail": 1}.get(report["summary"]["result"], 2)
