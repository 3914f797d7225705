"""Runs each hard case at its size and at ten times that, in a process with caps on memory and time.

Fails on a traceback, a cap, a wrong outcome, or growth that is worse than linear. Words pick cases by name.
"""

import gzip
import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import hard_traffic
from capped import Run, run_capped
from hard_replies import HARD_REPLIES, HardReply, chat_call
from tables import print_table

FACTOR = 10
WORST_GROWTH = 25  # Linear growth gives 10 and quadratic 100. The rest is room for noise.
LEAST_SECONDS = 0.2  # A shorter time is mostly noise, so growth is measured from at least this.


class Case(NamedTuple):
    size: int
    unit: str
    run: Callable[[int, Path], Run]


def repair_reply(reply: HardReply, size: int, folder: Path) -> Run:
    (folder / "input").write_text(json.dumps(reply.build(size)) + "\n")
    run = run_capped(["repair", folder / "input", "--repair", "stop-string-leaked"], folder)
    return run.expecting({"limit-exceeded": None, reply.shows: "checked"})


def check_gzip(gibibytes: int, folder: Path) -> Run:
    (folder / "input").write_bytes(gzip.compress(b"\n" * 2**26) * (16 * gibibytes))
    run = run_capped(["check", folder / "input"], folder)
    return run.expecting({"more than 2 GiB": "refused"})


def check_dense(megabytes: int, folder: Path) -> Run:
    line = json.dumps(chat_call(["{}"])).encode().replace(b'"model"', b'"x": HERE, "model"', 1)
    (folder / "input").write_bytes(gzip.compress(line.replace(b"HERE", hard_traffic.dense(megabytes * 10**6)), 1))
    return run_capped(["check", folder / "input"], folder).expecting(
        {"JSON values": "refused", "1 exchange": "checked"}
    )


CASES = {
    **{name: Case(reply.size, reply.unit, partial(repair_reply, reply)) for name, reply in HARD_REPLIES.items()},
    "`check` on gzip": Case(4, "GiB", check_gzip),
    "`check` on a capture of tiny objects": Case(6, "MB", check_dense),
    "a gzip request of tiny objects": Case(60, "MB inflated", partial(hard_traffic.dense_request, is_gzip=True)),
    "a plain request of tiny objects": Case(6, "MB", partial(hard_traffic.dense_request, is_gzip=False)),
    "a request just under the limit on values": Case(49_000, "values", hard_traffic.many_values),
    "an agent's request": Case(4, "MB", hard_traffic.agent_request),
    "a request with an image": Case(6, "MB", hard_traffic.image_request),
    "masking at SIGTERM": Case(1, "MB", hard_traffic.masking_at_sigterm),
    "no file descriptors left": Case(30, "exchanges", hard_traffic.without_descriptors),
    "half-sent request heads": Case(50, "connections", hard_traffic.half_sent_heads),
}


def measure(name: str, case: Case, start_up: float, failures: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (case.run(size, Path(folder)) for size in (case.size, case.size * FACTOR))
    growth = max(large.seconds - start_up, LEAST_SECONDS) / max(small.seconds - start_up, LEAST_SECONDS)
    failures += (f"{name}: {run.problem}" for run in (small, large) if run.problem)
    if growth > WORST_GROWTH:
        failures.append(f"{name}: {FACTOR} times the size took {growth:.0f} times as long")
    outcome = ", then ".join(dict.fromkeys("**failed**" if run.problem else run.outcome for run in (small, large)))
    times = (f"{small.seconds:.1f} s", f"{large.seconds:.1f} s", f"{growth:.1f}")
    return [name, f"{case.size:,} {case.unit}", *times, f"{max(small.megabytes, large.megabytes):,.0f} MB", outcome]


def main(words: list[str]) -> None:
    cases = {name: case for name, case in CASES.items() if not words or any(word in name for word in words)}
    if not cases:
        sys.exit(f"No case has any of these words in its name. The cases are: {'; '.join(CASES)}")
    with tempfile.TemporaryDirectory() as folder:
        start_up = run_capped(["rules"], Path(folder)).seconds
    failures: list[str] = []
    heads = ["Case", "Size", "CPU", f"CPU at {FACTOR} times", "Growth", "Peak memory", "Outcome"]
    print_table(heads, (measure(name, case, start_up, failures) for name, case in cases.items()))
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main(sys.argv[1:])
