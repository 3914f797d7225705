"""What the gate sends: scenarios, their prompts, and the request body for a prompt in each dialect."""

from .errors import GateError, Skip, Verdict
from .plan import Plan, matches
from .prompt import GREETING, Prompt
from .scenario import Scenario, load_scenarios, prompt_from
from .scripted import Puppet

__all__ = [
    "GREETING", "GateError", "Plan", "Prompt", "Puppet", "Scenario", "Skip",
    "Verdict", "load_scenarios", "matches", "prompt_from",
]  # fmt: skip
