"""An OpenAI-compatible server on MLX that keeps to the protocol.

A request goes through the modules in this order:

    request -> chat or completions (with prompt and grammar) -> a Job for each choice
    engine -> batch -> sequence -> tokens -> reply -> parser -> events
    events -> wire -> chunks, or one body

What is exported here needs no `mlx` extra. The way in to the rest is `run`.
"""

from .device import default_model, load_fast_blas
from .errors import StartupError, one_line

__all__ = ["StartupError", "default_model", "load_fast_blas", "one_line"]
