"""The folders install as one package, their imports run one way, and checks repair only through a Fix."""

import ast
import re
import subprocess
import sys
import tomllib
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "specs": set(),
    "validator": {"specs"},
    "backend": {"specs"},
    "proxy": {"validator", "specs"},
    "puppet": {"validator", "specs"},
    "gate": {"proxy", "puppet", "validator", "specs"},
    "inspector": {"proxy", "validator"},
    "cli": {"inspector", "proxy", "gate", "puppet", "backend", "validator", "specs"},
}
LAYERS = {
    "backend": ["requests", "generation", "replies"],
    "validator": [
        "protocol", "markup", "findings", "delivery", "checks", "rescue", "dialects", "requests", "wire", "privacy",
        "captures", "translation", "faults",
    ],
    "proxy": ["recording", "replay", "transport", "relay", "runtime"],
    "gate": [
        "scripts", "prompts", "scenarios", "server", "trials", "generation", "verifiers", "upstream", "gateways",
        "clients",
    ],
    "cli": ["reports", "explain", "options", "commands"],
}  # fmt: skip
FILES = {
    file.relative_to(ROOT).with_suffix("").parts: file for top in MAY_IMPORT for file in (ROOT / top).rglob("*.py")
}


def _imports():
    """Each importer with what it imports, as paths. Imports in functions, and those only for types, count too."""
    for importer, file in FILES.items():
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                name = resolve_name("." * node.level + (node.module or ""), ".".join(["wirelint", *importer[:-1]]))
                target = tuple(name.split(".")[1:])
                for alias in node.names:
                    options = [(*target, alias.name), (*target, alias.name, "__init__")] if not node.module else []
                    yield importer, next(one for one in [*options, target, (*target, "__init__")] if one in FILES)


@cache
def imports():
    return sorted(set(_imports()))


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert sorted(listed) == sorted(".".join(["wirelint", *path[:-1]]) for path in FILES if path[-1] == "__init__")


def test_the_specs_open_without_libyaml():
    """PyYAML's own parser is the stricter: it refuses a bare question mark between braces."""
    for path in (ROOT / "specs").rglob("*.yaml"):
        assert yaml.compose(path.read_text(), yaml.SafeLoader)


def test_imports_between_the_top_folders_run_one_way():
    assert [(a, b) for a, b in imports() if b[0] not in MAY_IMPORT[a[0]] | {a[0]}] == []


@pytest.mark.parametrize("top", LAYERS)
def test_imports_between_subfolders_run_one_way(top):
    order = LAYERS[top]
    assert {path[1] for path in FILES if path[0] == top and len(path) > 2} == set(order)
    inner = [(a, b) for a, b in imports() if a[0] == b[0] == top and min(len(a), len(b)) > 2]
    assert [(a, b) for a, b in inner if order.index(b[1]) > order.index(a[1])] == []


def test_there_is_no_import_cycle():
    graph = defaultdict(set)
    for importer, target in imports():
        graph[importer].add(target)
    assert len(list(TopologicalSorter(graph).static_order())) > 100


def test_a_folder_is_used_through_its_init():
    inner = {b for a, b in imports() if b[-1] != "__init__" and a[: len(b) - 1] != b[:-1]}
    assert inner == {("backend", "run")}  # It needs the mlx extra, which importing the package must not.


def test_only_the_checker_and_the_api_stand_loose_in_the_validator():
    assert {path[1] for path in FILES if path[0] == "validator" and len(path) == 2} == {"__init__", "api", "checker"}


def test_checks_change_events_only_through_a_fix():
    direct = re.compile(r"\.edit\(|event\.drop\(|outbox\.(insert|append|fail)\(|event\.(changed|name) =[^=]")
    checks = [file for path, file in FILES.items() if path[:2] in (("validator", "checks"), ("validator", "dialects"))]
    assert [file.name for file in checks if direct.search(file.read_text())] == ["exchange.py"]  # For strict mode.


def test_the_base_commands_import_nothing_of_the_mlx_extra():
    script = "import sys; from wirelint.cli.commands import proxy, check, backend; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"mlx", "mlx_lm", "llguidance", "transformers"}.isdisjoint(modules.split())
