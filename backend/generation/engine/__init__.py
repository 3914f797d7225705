"""Runs jobs on MLX: engine -> batch -> sequence -> sampling."""

from .batch import CPU_TUNING, Tuning
from .engine import Engine

__all__ = ["CPU_TUNING", "Engine", "Tuning"]
