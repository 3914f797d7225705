"""Checks and repairs what an LLM server sends. It does no I/O and reads no clock.

The names exported here are the library's public interface; docs/library.md shows them in use.
"""

from .api import Result, check, repair
from .capture import Capture, CaptureError, Request, Response
from .catalogue import Level, Rule, rules
from .checker import Checker
from .dialect import End
from .files import read_captures
from .findings import Finding
from .limits import Limits
from .policy import Mode, Policy, PolicyError
from .reply import Reply

__all__ = [
    "Capture",
    "CaptureError",
    "Checker",
    "End",
    "Finding",
    "Level",
    "Limits",
    "Mode",
    "Policy",
    "PolicyError",
    "Reply",
    "Request",
    "Response",
    "Result",
    "Rule",
    "check",
    "read_captures",
    "repair",
    "rules",
]
