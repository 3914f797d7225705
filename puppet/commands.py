"""The commands that start each server on a puppet, with its family's parsers."""

import shlex
from pathlib import Path

from ..specs import Family, Launch

SERVERS = ("vllm", "llama.cpp", "ollama", "mlx-lm", "vllm-mlx")


def start_commands(family: Family | None, server: str, folder: Path, port: int = 8000) -> list[list[str]]:
    """The commands that serve the puppet on 127.0.0.1. Empty if the server cannot run the family.

    The first starts the server. Any others are run once it answers.
    """
    launch = family.servers[server] if family else Launch()
    if launch.unsupported:
        return []
    # A path that starts with a dash would be taken for a flag, and a bare name for a model on the Hub.
    model = str(folder) if folder.is_absolute() else f"./{folder}"
    flags = ["--host", "127.0.0.1", "--port", str(port), *launch.flags]
    ollama = ["env", f"OLLAMA_HOST=127.0.0.1:{port}", "ollama"]
    # More threads, one cache for all slots, or one in float16 only make so small a model slower.
    quick = ["-t", "1", "-np", "4", "-fa", "off", "-ctk", "f32", "-ctv", "f32"]
    return {
        "vllm": [["vllm", "serve", model, "--dtype", "float32", "--max-model-len", "8192", *flags]],
        "llama.cpp": [["llama-server", "-m", f"{model}/puppet.gguf", "-c", "16384", *quick, *flags]],
        "ollama": [[*ollama, "serve"], [*ollama, "create", "puppet", "-f", f"{model}/Modelfile"]],
        "mlx-lm": [["mlx_lm.server", "--model", model, *flags]],
        "vllm-mlx": [["vllm-mlx", "serve", model, *flags]],
    }[server]


def start_lines(family: Family | None, server: str, folder: Path) -> str:
    """`start_commands` as text to paste into a shell."""
    return " &\nsleep 2; ".join(map(shlex.join, start_commands(family, server, folder)))
