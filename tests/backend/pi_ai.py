"""Checks the backend with the real pi-ai library: `python -m tests.backend.pi_ai [BASE_URL]`.

Needs Node 22 and npm. Without a URL it starts the backend on SmolLM2.
"""

import shutil
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

from wirelint.cli.commands.bundled import bundled_backend

from .models import SMOL

PACKAGE = "@earendil-works/pi-ai@1.10.0"


def main() -> int:
    if not (shutil.which("node") and shutil.which("npm")):
        sys.exit("This check needs Node 22 and npm.")
    with tempfile.TemporaryDirectory() as folder:
        quiet = ["--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(["npm", "install", "--prefix", folder, "--ignore-scripts", *quiet, PACKAGE], check=True)
        script = shutil.copy(Path(__file__).with_suffix(".mjs"), folder)
        with nullcontext(sys.argv[1]) if sys.argv[1:] else bundled_backend(SMOL) as url:
            return subprocess.run(["node", script, url], timeout=300).returncode


if __name__ == "__main__":
    sys.exit(main())
