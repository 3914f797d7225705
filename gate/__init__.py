"""The release gate: sends scenarios to a live server and judges its replies.

`runner` finds the server's dialects and gives each scenario a `Trial`. The scenario's verifier asks for replies
through that trial, which puts every one through the validator, and adds what only a comparison can show.

The names here are imported on first use, because pytest loads the plugin in this package on every run.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .baseline import Baseline, apply_baseline, update_baseline
    from .baseline_file import read_baseline, write_baseline
    from .outcome import SKIPPED, Outcome, Run, Transcript
    from .runner import run_gate
    from .scenarios import GateError, Generation, Plan, Verdict, load_scenarios, matches
    from .server import CommandRedactor, Target, launched, parse_url
    from .trials import Evidence, Signature

__all__ = [
    "SKIPPED", "Baseline", "CommandRedactor", "Evidence", "GateError", "Generation", "Outcome", "Plan", "Run",
    "Signature", "Target", "Transcript", "Verdict", "apply_baseline", "launched", "load_scenarios", "matches",
    "parse_url", "read_baseline", "run_gate", "update_baseline", "write_baseline",
]  # fmt: skip


def __getattr__(name: str) -> object:
    modules = ("scenarios", "server", "trials", "outcome", "baseline", "baseline_file", "runner")
    for module in modules if name in __all__ else ():
        if found := getattr(import_module(f".{module}", __name__), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
