"""The clients that are measured, and their installation at the versions that drivers/ pins."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from wirelint.validator.findings.clients import Client

DRIVERS = Path(__file__).with_name("drivers")
DEFAULT_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wirelint", "clients")

_OLDEST_NODE = 22
_PINS = {
    "python": dict(re.findall(r"(?m)^([\w-]+)(?:\[.*\])?==(.+)$", (DRIVERS / "requirements.txt").read_text())),
    "node": json.loads((DRIVERS / "package.json").read_text())["dependencies"],
}


class CannotMeasure(Exception):
    pass


@dataclass(frozen=True)
class Member:
    runtime: str
    client: Client


def _member(name: str, runtime: str, package: str, dialects: str, how: str, *, reads_bodies: bool = True) -> Member:
    return Member(runtime, Client(name, package, _PINS[runtime][package], how, tuple(dialects.split()), reads_bodies))


ROSTER = (
    _member("openai-python", "python", "openai", "chat completions responses", "`create()` and a plain loop"),
    _member("openai-python-stream", "python", "openai", "chat responses", "the `stream()` helper", reads_bodies=False),
    _member("openai-python-strict", "python", "openai", "chat", "`create()`, strictly validated"),
    _member("openai-node", "node", "openai", "chat responses", "the `stream()` helper, or `create()` for a body"),
    _member("langchain", "python", "langchain-openai", "chat responses", "`ChatOpenAI`, with its chunks added up"),
    _member("pydantic-ai", "python", "pydantic-ai-slim", "chat responses messages", "a direct model request"),
    _member("ai-sdk-openai", "node", "@ai-sdk/openai", "chat completions responses", "`streamText`, `generateText`"),
    _member(
        "ai-sdk-compatible", "node", "@ai-sdk/openai-compatible", "chat completions", "`streamText`, `generateText`"
    ),
    _member("pi-ai", "node", "@earendil-works/pi-ai", "chat responses messages", "`stream()`", reads_bodies=False),
    _member("anthropic-python", "python", "anthropic", "messages", "the `stream()` helper, or `create()` for a body"),
    _member(
        "anthropic-node", "node", "@anthropic-ai/sdk", "messages", "the `stream()` helper, or `create()` for a body"
    ),
)


def install(cache: Path) -> dict[str, list[str]]:
    """Install what `cache` lacks, and return the command that starts each runtime's driver."""
    node, npm = shutil.which("node"), shutil.which("npm")
    if not (node and npm) or int(_run(node, "--version").lstrip("v").partition(".")[0]) < _OLDEST_NODE:
        raise CannotMeasure(f"The Node clients need npm and Node {_OLDEST_NODE} or later.")
    packages, venv = cache.resolve() / "node", cache.resolve() / "python"
    python = str(venv / "bin" / "python")
    if not _is_current(packages / "package.json"):
        _say(f"Installing the Node clients in {packages}")
        packages.mkdir(parents=True, exist_ok=True)
        (packages / "package.json").unlink(missing_ok=True)
        pins = [f"{package}@{version}" for package, version in _PINS["node"].items()]
        _run(npm, "install", "--prefix", str(packages), "--ignore-scripts", "--no-save", "--no-audit", *pins)
        shutil.copy(DRIVERS / "package.json", packages)
    if not _is_current(venv / "requirements.txt"):
        _say(f"Installing the Python clients in {venv}")
        _run(sys.executable, "-m", "venv", "--clear", str(venv))
        _run(python, "-m", "pip", "install", "--requirement", str(DRIVERS / "requirements.txt"))
        shutil.copy(DRIVERS / "requirements.txt", venv)
    # Node looks for packages beside the script.
    script = shutil.copy(DRIVERS / "run.mjs", packages)
    return {"python": [python, "-I", str(DRIVERS / "run.py")], "node": [node, str(script)]}


def _is_current(copy: Path) -> bool:
    """A copy of the pins is the last thing that an installation writes."""
    return copy.is_file() and copy.read_bytes() == (DRIVERS / copy.name).read_bytes()


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _run(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise CannotMeasure(f"`{' '.join(command)}` failed:\n{done.stderr.strip()}")
    return done.stdout
