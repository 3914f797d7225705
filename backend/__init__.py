"""An OpenAI-compatible server on MLX that keeps to the protocol.

A request goes through the modules in this order:

    request -> chat or completions (with prompt and grammar) -> a Job for each choice
    engine -> batch -> sequence -> tokens -> reply -> parser -> events
    events -> wire -> chunks, or one body

Only `errors` and `device` can be imported without the `mlx` extra.
"""
