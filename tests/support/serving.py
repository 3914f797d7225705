"""Runs `wirelint inspect`, `replay` or `proxy --inspect` as a user would."""

import re
import subprocess
from contextlib import contextmanager

from .cli import COMMAND, RunningProxy


@contextmanager
def serving(*arguments, until="Listening on", **options):
    """The URL is the first that the command prints after the words `until`."""
    line = [*COMMAND, *map(str, arguments), "--port=0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options) as process:
        try:
            seen = ""
            while not (found := re.search(rf"{until} (http://[\d.:]+)", seen)):
                more = process.stdout.readline()
                assert more, seen
                seen += more
            yield RunningProxy(process, found[1])
        finally:
            process.kill()


def saved(path, *captures):
    path.write_bytes(b"".join(capture.to_line() for capture in captures))
    return path
