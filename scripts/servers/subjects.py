"""The servers, how to start each, and the faults that are known in it."""

import shlex
import sys
from collections.abc import Callable
from ctypes.util import find_library
from dataclasses import dataclass, field

from .install import Cache

WIRELINT = [sys.executable, "-P", "-m", "wirelint.cli"]


@dataclass(frozen=True)
class Subject:
    """`faults` holds, by dialect, rules that must fire, and `mended` chat rules that must not. `slow` is the options
    that shorten its run unless --full is given. `repaired` names the dialects in which to try the SDKs on it.
    """

    command: Callable[[Cache], list[object]]
    model: str | None = "smol"
    faults: dict[str, str] = field(default_factory=dict)
    mended: str = ""
    slow: tuple[str, ...] = ()
    repaired: tuple[str, ...] = ()

    def launch_line(self, cache: Cache, port: int) -> str:
        return shlex.join(map(str, [*self.command(cache), "--host", "127.0.0.1", "--port", port]))


def _with_blas(python: object, *arguments: object) -> list[object]:
    """Offline, because mlx_lm.server downloads any model that a request names."""
    blas = find_library("openblas") if sys.platform == "linux" else None
    return ["env", "HF_HUB_OFFLINE=1", *([f"LD_PRELOAD={blas}"] if blas else []), python, "-m", *arguments]


def _vllm_mlx(version: str) -> Callable[[Cache], list[object]]:
    options = ["--served-model-name=smol", "--offline", "--enable-auto-tool-choice", "--tool-call-parser=hermes"]
    return lambda cache: _with_blas(
        cache.vllm_mlx(version), "vllm_mlx.cli", "serve", cache.model("smol-f32-tools"), *options
    )


def _mlx_lm(cache: Cache) -> list[object]:
    return _with_blas(cache.mlx_lm("0.32.2"), "mlx_lm", "server", "--model", cache.model("smol-f32-tools"))


def _llama_cpp(cache: Cache) -> list[object]:
    server, weights = cache.llama_cpp("9222") / "llama-server", cache.quantised_model("9222")
    options = ["--alias", "smol", "--offline", "--no-ui", "--ctx-size", 4096, "--threads", 1]
    return [server, "--model", weights, "--chat-template-file", cache.template(), *options]


def _backend(cache: Cache) -> list[object]:
    return [*WIRELINT, "backend", "--model", cache.model("smol-f32")]


_QUICK_CHAT = ("--quick", "--dialect=chat", "--skip=cut-call")
_OTHER_DIALECTS = ("responses", "messages", "completions")

SUBJECTS = {
    "vllm-mlx-0.4.0": Subject(
        _vllm_mlx("0.4.0"), faults={"chat": "finish-reason-missing"}, slow=_QUICK_CHAT, repaired=("chat",)
    ),
    "vllm-mlx-0.4.1": Subject(_vllm_mlx("0.4.1"), mended="finish-reason-missing", slow=_QUICK_CHAT),
    "vllm-mlx-0.6.0": Subject(
        _vllm_mlx("0.6.0"),
        faults={
            "chat": """length-overwritten stop-string-leaked template-marker-leaked usage-unasked usage-repeated
                choices-too-few logprobs-missing usage-over-limit error-malformed""",
            "completions": "id-changed",
            "responses": "terminal-status-wrong",
            "messages": "length-overwritten",
        },
        slow=("--skip=sweep-parallel,sweep-call,[rm]*/tool-[nrps]*,[rm]*/cut-call,[rm]*/sweep-*",),
        repaired=_OTHER_DIALECTS,
    ),
    "mlx-lm-0.32.2": Subject(
        _mlx_lm,
        model="default_model",
        faults={
            "chat": """stop-string-mishandled object-wrong cut-call-withheld logprobs-missing role-repeated
                choices-too-few tool-choice-ignored response-format-ignored error-malformed"""
        },
        slow=("--skip=sweep-parallel",),
    ),
    "llama.cpp-b9222": Subject(
        _llama_cpp,
        faults={
            "chat": "tool-choice-ignored unknown-model-accepted bad-request-accepted usage-omits-choices",
            "responses": "sequence-number-missing index-wrong length-overwritten",
        },
        repaired=_OTHER_DIALECTS,
    ),
    "backend": Subject(_backend, model=None),
}
