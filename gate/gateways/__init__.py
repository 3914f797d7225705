"""The test of a gateway: the gate is both its client and, through the scripted server, its upstream."""

from .runner import run_gateway_test
from .scenarios import load_gateway_scenarios
from .upstream import Upstream

__all__ = ["Upstream", "load_gateway_scenarios", "run_gateway_test"]
