"""`wirelint backend`: the bundled MLX server by itself."""

import json
import os
import platform
import threading
from collections.abc import Callable
from importlib.util import find_spec

import click

from ...backend import StartupError, default_model, load_fast_blas, one_line
from ..errors import CliError, failing_on

_INSTALL = 'run `pip install ".[mlx]"` in a clone of wirelint'
_SLOW_BLAS = (
    "OpenBLAS was not found, so prompts will be read about ten times more slowly. "
    "Install it with `apt install libopenblas0-pthread` or `dnf install openblas`."
)


@click.command("backend")
@click.option(
    "--model",
    metavar="NAME",
    default=default_model,
    show_default=default_model(),
    help="An mlx-lm model: a Hugging Face name or a folder.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks one.")
@click.option("--supervised", is_flag=True, hidden=True)
def command(model: str, host: str, port: int, supervised: bool) -> None:
    """Serve a model with MLX, on Chat, Completions, Responses and Messages routes that keep to the protocol.

    A request names the model as it is given here, or as "default", or leaves it out.
    """
    if not supervised:
        _serve(model, host, port, lambda url: click.echo(f"Serving {one_line(model)} at {url}/v1"))
        return
    # `bundled_backend` is the parent. It reads one line of JSON, and holds standard input open.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        _serve(model, host, port, lambda url: click.echo(json.dumps({"url": url})))
    except CliError as failure:
        click.echo(json.dumps({"error": failure.message}))


def require_mlx() -> None:
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        raise CliError("the bundled backend needs MLX, which has no build for Intel Macs or a Python under Rosetta")
    if not all(map(find_spec, ("mlx", "mlx_lm", "llguidance"))):
        raise CliError(f"the bundled backend needs the mlx extra: {_INSTALL}")


def _serve(model: str, host: str, port: int, on_ready: Callable[[str], None]) -> None:
    require_mlx()
    click.echo(f"Loading {one_line(model)} ...", err=True)
    fast_blas = load_fast_blas()
    # transformers would warn that PyTorch is missing, though only its tokenizers are used.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        from ...backend.run import on_cpu, serve
    except ImportError as error:
        raise CliError(f"the mlx extra does not load ({one_line(error)}): {_INSTALL}") from error
    if on_cpu() and not fast_blas:
        click.echo(_SLOW_BLAS, err=True)
    with failing_on(StartupError):
        serve(model, host, port, on_ready=on_ready)


def _exit_with_parent() -> None:
    """Exit once stdin closes, which happens however the parent ends, SIGKILL included. Nothing needs saving."""
    while os.read(0, 4096):
        pass
    os._exit(0)
