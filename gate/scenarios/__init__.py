"""What the gate sends: scenarios, their prompts, and the request body for a prompt in each dialect."""

from .builders import BUILDERS, RequestBuilder
from .errors import GateError, Skip, Verdict
from .plan import Plan, matches
from .prompt import GREETING, PriorReply, Prompt
from .scenario import Scenario, load_scenarios, prompt_from
from .scripted import Puppet

__all__ = [
    "BUILDERS", "GREETING", "GateError", "Plan", "PriorReply", "Prompt", "Puppet", "RequestBuilder", "Scenario",
    "Skip", "Verdict", "load_scenarios", "matches", "prompt_from",
]  # fmt: skip
