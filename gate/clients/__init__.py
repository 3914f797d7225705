"""The test of a client: runs a command once for each scenario, against the scripted server, and judges what it did."""

from .process import Command, Exit, pointed_at, run_command
from .runner import Subject, run_client_test
from .scenarios import load_client_scenarios

__all__ = ["Command", "Exit", "Subject", "load_client_scenarios", "pointed_at", "run_client_test", "run_command"]
