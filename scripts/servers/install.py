"""Installs the real servers and their model in a cache folder. Each step is done once."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

_MLX = ["mlx[cpu]==0.32.5" if sys.platform == "linux" else "mlx==0.32.5"]
# vllm-mlx also declares audio, vision and UI packages, which a text model does not need.
_FOR_VLLM_MLX = """mlx-lm==0.31.3 fastapi uvicorn pillow requests tabulate psutil prometheus-client mcp jsonschema
    lm-format-enforcer llguidance pytz""".split()  # noqa: SIM905


class InstallError(Exception):
    pass


class Cache:
    """`material` holds prepare_models.py and tools.jinja."""

    def __init__(self, folder: Path, material: Path) -> None:
        self.folder, self.material = folder.resolve(), material.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)

    def model(self, name: str) -> Path:
        def convert(_: Path) -> None:
            python = self._environment("converter", [*_MLX, "gguf", "huggingface_hub"])
            self._run(python, self._material("prepare_models.py"))

        return self._once("models", convert) / name

    def template(self) -> Path:
        return self._material("tools.jinja")

    def vllm_mlx(self, version: str) -> Path:
        return self._environment(f"vllm-mlx-{version}", [*_MLX, *_FOR_VLLM_MLX], bare=f"vllm-mlx=={version}")

    def mlx_lm(self, version: str) -> Path:
        return self._environment(f"mlx-lm-{version}", [*_MLX, f"mlx-lm=={version}"])

    def llama_cpp(self, build: str) -> tuple[Path, Path]:
        """The server, and its weights."""

        def create(place: Path) -> None:
            self._run("micromamba", "create", "-qy", "-p", place, "-c", "conda-forge", f"llama.cpp={build}=cpu*")
            self._run(place / "bin/llama-quantize", self.model("smol-f16.gguf"), place / "smol.gguf", "Q8_0")

        place = self._once(f"llama.cpp-{build}", create)
        return place / "bin/llama-server", place / "smol.gguf"

    def _environment(self, name: str, packages: list[str], bare: str | None = None) -> Path:
        """Its Python. `bare` is installed without its dependencies."""

        def create(place: Path) -> None:
            self._run("uv", "venv", "-p", sys.executable, place)
            self._run("uv", "pip", "install", "-p", place, *packages)
            if bare:
                self._run("uv", "pip", "install", "-p", place, "--no-deps", bare)

        return self._once(name, create) / "bin/python"

    def _once(self, name: str, create: Callable[[Path], None]) -> Path:
        place, done = self.folder / name, self.folder / f"{name}.done"
        if not done.exists():
            print(f"installing {name} in {self.folder}", file=sys.stderr)
            shutil.rmtree(place, ignore_errors=True)
            create(place)
            done.touch()
        return place

    def _material(self, name: str) -> Path:
        if not (path := self.material / name).exists():
            raise InstallError(f"{path} does not exist; give its folder with --material")
        return path

    def _run(self, *command: str | Path) -> None:
        if not shutil.which(command[0]):
            raise InstallError(f"{command[0]} is needed, and is not installed")
        process = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if process.returncode:
            raise InstallError(f"{' '.join(map(str, command))} failed:\n{process.stderr[-2000:]}")
