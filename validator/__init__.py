"""Checks and repairs what an LLM server sends. It does no I/O and reads no clock.

The names exported here are the library's public interface; docs/reference/library.md shows them in use.
"""

# `repair` and `rules` are both folders and functions. The folders are loaded first, so the functions keep the names.
from .api import check, repair
from .captures import Capture, CaptureError, Request, Response, read_captures
from .checker import Checker
from .protocol import End, Reply
from .rules import Blame, Finding, Level, Limits, Mode, Policy, PolicyError, Result, Rule, rules

__all__ = [
    "Blame",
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
