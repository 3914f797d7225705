"""Faults that show only with a second request, a clock, or knowledge of why the request was sent."""

from . import replies, requests
from .registry import GATE_FAULTS, ServedWire

__all__ = ["GATE_FAULTS", "ServedWire", "replies", "requests"]
