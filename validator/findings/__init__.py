"""The catalogue of rules, what the user wants done about each, and the findings that they yield."""

from .audience import Audience, audience_of
from .catalogue import Blame, Level, OnFastPath, Rule, Safety, rules, suggest
from .clients import SERVERS_MESSAGE, Form, Impact, Reaction, Setting, measurements, reactions
from .finding import Finding, describe, excerpt, plain, without_echoes
from .fixes import Clues, fix_for, is_fixed_on_a_model_server, unchecked_traffic
from .limits import LimitExceeded, Limits
from .policy import Mode, Policy, PolicyError
from .result import Result

__all__ = [
    "SERVERS_MESSAGE", "Audience", "Blame", "Clues", "Finding", "Form", "Impact", "Level", "LimitExceeded", "Limits",
    "Mode", "OnFastPath", "Policy", "PolicyError", "Reaction", "Result", "Rule", "Safety", "Setting", "audience_of",
    "describe", "excerpt", "fix_for", "is_fixed_on_a_model_server", "measurements", "plain", "reactions", "rules",
    "suggest", "unchecked_traffic", "without_echoes",
]  # fmt: skip
