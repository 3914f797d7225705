"""What the gate sends: scenarios, their prompts, and the request body for a prompt in each dialect."""

from .errors import GateError, Skip, Verdict
from .hearing import Hearing, conversation_of, hearings
from .plan import Plan, matches
from .prompt import GREETING, PLAIN_TOOL, Prompt, ending_in
from .scenario import PLAINEST, ROOM_FOR_A_SCRIPT, Generation, Scenario, load_scenarios, prompt_from, script_scenario
from .scripted import Puppet

__all__ = [
    "GREETING", "PLAINEST", "PLAIN_TOOL", "ROOM_FOR_A_SCRIPT", "GateError", "Generation", "Hearing", "Plan", "Prompt",
    "Puppet", "Scenario", "Skip", "Verdict", "conversation_of", "ending_in", "hearings", "load_scenarios", "matches",
    "prompt_from", "script_scenario",
]  # fmt: skip
