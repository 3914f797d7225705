"""Releases of real servers, and the shell line that starts one on a puppet."""

import os
import shlex
import sys
from collections.abc import Callable, Mapping
from ctypes.util import find_library
from dataclasses import dataclass, field, replace
from pathlib import Path

from wirelint.puppet import start_commands
from wirelint.specs import Family

from .install import Cache, InstallError
from .subjects import WIRELINT

PORT = 8000
# A puppet is too small to gain from threads, and they spin when the machine is busy.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Host:
    """A release of a server. `server` is its key in a family's data, and `install` gives the folder of its programs."""

    server: str
    version: str
    install: Callable[[Cache, str], Path]
    environment: Mapping[str, str] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    """Beyond the family's command. PUPPET in one stands for the puppet's folder."""
    model: str | None = None
    drafting: tuple[str, ...] = ()
    """The flags that make the puppet its own draft model."""

    @property
    def name(self) -> str:
        return "-".join(filter(None, (self.server, self.version)))

    def with_flags(self, *flags: str) -> "Host":
        return replace(self, flags=(*self.flags, *flags))

    def shell_line(self, family: Family | None, puppet: Path) -> str:
        if self.server == BACKEND.server:
            return f"exec {shlex.join([*WIRELINT, 'backend', f'--model={puppet}', f'--port={PORT}'])}"
        if not (commands := start_commands(family, self.server, puppet, PORT)):
            raise InstallError(f"{self.server} cannot run {family.name}. {family.servers[self.server].unsupported}")
        line = f"exec {shlex.join([*commands[0], *(flag.replace('PUPPET', str(puppet)) for flag in self.flags)])}"
        if not commands[1:]:
            return line
        # The gate begins as soon as its port answers, so the model is loaded by an earlier server on another port.
        early, *setup = map(shlex.join, start_commands(family, self.server, puppet, PORT + 1))
        retries = "".join(f"for try in $(seq 30); do {step} && break; sleep 1; done; " for step in setup)
        return f"{early} & {retries}kill $!; wait; {line}"

    def launch_line(self, cache: Cache, family: Family | None, puppet: Path, home: Path) -> str:
        """`shell_line`, with nothing of the caller's environment."""
        path = os.pathsep.join([str(self.install(cache, self.version)), os.defpath])
        variables = {"PATH": path, "HOME": home, "HF_HUB_OFFLINE": "1", **_ONE_THREAD, **self.environment}
        settings = [f"{name}={value}" for name, value in variables.items()]
        return shlex.join(["env", "-i", *settings, "sh", "-c", self.shell_line(family, puppet)])


SERVER, PROXY = (f"http://127.0.0.1:{port}" for port in (PORT, PORT + 2))
"""Where a recipe that puts the proxy in front of a server starts the two."""

_BLAS = {"LD_PRELOAD": blas} if sys.platform == "linux" and (blas := find_library("openblas")) else {}
_VLLM = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
}

BACKEND = Host("backend", "", lambda cache, version: Path(sys.executable).parent)
NEWEST = (
    Host("llama.cpp", "9222", Cache.llama_cpp, drafting=("-md", "PUPPET/puppet.gguf", "--spec-type", "draft-simple")),
    Host("ollama", "0.24.0", Cache.ollama, {"OLLAMA_NO_CLOUD": "1"}),
    Host(
        "mlx-lm",
        "0.32.2",
        lambda cache, version: cache.mlx_lm(version).parent,
        _BLAS,
        model="default_model",
        drafting=("--draft-model", "PUPPET"),
    ),
    Host("vllm-mlx", "0.6.0", lambda cache, version: cache.vllm_mlx(version).parent, _BLAS),
    Host(
        "vllm",
        "0.32.0",
        lambda cache, version: cache.vllm(version).parent,
        _VLLM,
        ("--enforce-eager",),
        drafting=("--speculative-config", '{"method": "draft_model", "model": "PUPPET", "num_speculative_tokens": 3}'),
    ),
)
"""The newest release of each server that installs."""


def host(name: str) -> Host:
    """`llama.cpp-8224` is that release, and `llama.cpp` the newest."""
    for one in (BACKEND, *NEWEST):
        version = name.removeprefix(f"{one.server}-")
        if name == one.server or (version != name and version[:1].isdigit()):
            return one if name == one.server else replace(one, version=version)
    raise ValueError(name)
