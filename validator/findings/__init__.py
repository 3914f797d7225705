"""The catalogue of rules, what the user wants done about each, and the findings that they yield."""

from .catalogue import Blame, Level, OnFastPath, Rule, Safety, rules, suggest
from .clients import SERVERS_MESSAGE, Form, Impact, Reaction, Setting, measurements, reactions
from .finding import Finding, describe, excerpt, plain, without_echoes
from .limits import LimitExceeded, Limits
from .policy import Mode, Policy, PolicyError
from .result import Result

__all__ = [
    "SERVERS_MESSAGE", "Blame", "Finding", "Form", "Impact", "Level", "LimitExceeded", "Limits", "Mode", "OnFastPath",
    "Policy", "PolicyError", "Reaction", "Result", "Rule", "Safety", "Setting", "describe", "excerpt", "measurements",
    "plain", "reactions", "rules", "suggest", "without_echoes",
]  # fmt: skip
