"""The servers of the puppet matrix, and the shell line that starts one on a puppet."""

import os
import shlex
import sys
from collections.abc import Callable, Mapping
from ctypes.util import find_library
from dataclasses import dataclass, field
from pathlib import Path

from wirelint.puppet import start_commands
from wirelint.specs import Family

from .install import Cache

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
    """What it needs on a CPU, beyond the family's command."""
    model: str | None = None
    is_outdated: bool = False
    """It is kept for a fault that later releases lack, and is run only when it is named."""

    @property
    def name(self) -> str:
        return f"{self.server}-{self.version}"

    def shell_line(self, family: Family | None, puppet: Path) -> str:
        serve, *setup = start_commands(family, self.server, puppet, PORT)
        line = f"exec {shlex.join([*serve, *self.flags])}"
        if not setup:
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


_BLAS = {"LD_PRELOAD": blas} if sys.platform == "linux" and (blas := find_library("openblas")) else {}
_VLLM = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
}

HOSTS = {
    host.name: host
    for host in (
        Host("llama.cpp", "9222", Cache.llama_cpp),
        Host("ollama", "0.24.0", Cache.ollama, {"OLLAMA_NO_CLOUD": "1"}),
        *(Host("llama.cpp", build, Cache.llama_cpp, is_outdated=True) for build in ("8224", "8606")),
        *(Host("ollama", version, Cache.ollama, is_outdated=True) for version in ("0.13.5", "0.14.0")),
        Host("mlx-lm", "0.32.2", lambda cache, version: cache.mlx_lm(version).parent, _BLAS, model="default_model"),
        Host("vllm-mlx", "0.4.0", lambda cache, version: cache.vllm_mlx(version).parent, _BLAS, is_outdated=True),
        Host("vllm-mlx", "0.6.0", lambda cache, version: cache.vllm_mlx(version).parent, _BLAS),
        Host("vllm", "0.32.0", lambda cache, version: cache.vllm(version).parent, _VLLM, ("--enforce-eager",)),
    )
}
