"""The one way from a conversation or a prompt to events.

model/     what is known of the model: its template, its markup and its tokens
planning/  a job for each choice: the prompt, the grammar, and how to read the output
engine/    runs the jobs on MLX
parsing/   turns a job's tokens into events
"""

from .engine import CPU_TUNING, Engine, Tuning
from .model import Model, load_model, locate, on_cpu
from .planning import Job, count_tokens, plan_completions, plan_conversation

__all__ = [
    "CPU_TUNING", "Engine", "Job", "Model", "Tuning", "count_tokens", "load_model", "locate", "on_cpu",
    "plan_completions", "plan_conversation",
]  # fmt: skip
