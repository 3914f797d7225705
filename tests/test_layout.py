"""The folders install as one package, and their imports run one way."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "specs": set(),
    "validator": {"specs"},
    "backend": set(),
    "proxy": {"validator", "specs"},
    "gate": {"validator", "specs"},
    "inspector": {"proxy", "validator"},
    "cli": {"inspector", "proxy", "gate", "backend", "validator", "specs"},
}


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = [file.parent.relative_to(ROOT) for top in MAY_IMPORT for file in (ROOT / top).rglob("__init__.py")]
    assert sorted(listed) == sorted(".".join(["wirelint", *folder.parts]) for folder in folders)


@pytest.mark.parametrize("top", MAY_IMPORT)
def test_imports_run_one_way(top):
    for file in (ROOT / top).rglob("*.py"):
        to_the_root = len(file.relative_to(ROOT).parts)
        pattern = rf"^\s*from \.{{{to_the_root}}}(?: import )?(\w+)"
        assert set(re.findall(pattern, file.read_text(), re.M)) <= MAY_IMPORT[top] | {top}, file


def test_the_base_commands_import_nothing_of_the_mlx_extra():
    script = "import sys; from wirelint.cli.commands import proxy, check, backend; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"mlx", "mlx_lm", "llguidance", "transformers"}.isdisjoint(modules.split())
