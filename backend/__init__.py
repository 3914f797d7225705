"""A server on MLX that keeps to the protocol in four dialects.

    requests/ -> a Conversation and Options -> generation/ -> events -> replies/

Only the two ends know a dialect, and only the middle knows a model. `server` joins them.

What is exported here needs no `mlx` extra. The way in to the rest is `run`.
"""

from .device import default_model, load_fast_blas
from .errors import StartupError, one_line

__all__ = ["StartupError", "default_model", "load_fast_blas", "one_line"]
