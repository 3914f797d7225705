"""Checks the backend with the real Codex: `python -m tests.backend.codex [FAMILY]...`. Needs Linux and micromamba.

The task holds the cue of a script that reads word.txt with Codex's own tool, and only that file holds the cue of the
answer. So Codex prints the answer only if it ran the call, and the result got into the next prompt.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.agents.install import CACHE, install, search_path
from scripts.isolation import isolate
from wirelint.cli.commands.bundled import bundled_backend

from .models import build_puppet, scripts

CONFIG = """
model = "default"
model_provider = "wirelint"
# A puppet reads about a byte a token, and Codex's own instructions would not fit its context.
model_instructions_file = "{home}/instructions.md"
[model_providers.wirelint]
name = "wirelint"
base_url = "{url}/v1"
wire_api = "responses"
"""


def completes_the_job(family: str, home: Path) -> bool:
    read, answer = scripts()["codex-read"], scripts()["codex-answer"]
    (home / ".codex").mkdir()
    (home / "word.txt").write_text(answer.cue)
    (home / "instructions.md").write_text("You are a coding agent.")
    with bundled_backend(build_puppet(home / "puppet", family)) as url:
        (home / ".codex" / "config.toml").write_text(CONFIG.format(home=home, url=url))
        codex = subprocess.run(
            ["codex", "exec", "--skip-git-repo-check", f"Read word.txt. {read.cue}"],
            cwd=home,
            env={"PATH": search_path(CACHE), "HOME": str(home)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            timeout=600,
        )
    is_done = (codex.returncode, codex.stdout.strip()) == (0, answer.parts[0].text)
    print(f"{family}: {'done' if is_done else 'FAILED'}, with status {codex.returncode}: {codex.stdout.strip()}")
    return is_done


def main(families: list[str]) -> int:
    install(CACHE)
    isolate()
    failures = 0
    for family in families or ["gpt-oss"]:
        with tempfile.TemporaryDirectory(dir=CACHE) as home:
            failures += not completes_the_job(family, Path(home))
    return failures


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
