"""Runs the installed command."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

from click.testing import CliRunner

from wirelint.cli import main

COMMAND = [sys.executable, "-P", "-m", "wirelint.cli"]


def wirelint(*arguments, stdin=None):
    """In this process. An exception that would be a traceback fails the test."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments], input=stdin, catch_exceptions=False)


@dataclass
class RunningProxy:
    process: subprocess.Popen
    url: str

    def stop(self, number=signal.SIGINT) -> tuple[int, str]:
        self.process.send_signal(number)
        output, _ = self.process.communicate(timeout=60)
        return self.process.returncode, output


@contextmanager
def serving(*arguments, until="Listening on", command=COMMAND, **options):
    """A server as a user would start it, with both output streams in one. Its URL is the first after `until`."""
    line = [*command, arguments[0], "--port=0", *map(str, arguments[1:])]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options) as process:
        try:
            seen = ""
            while not (found := re.search(rf"{until} (http://[^/\s,]+)", seen)):
                more = process.stdout.readline()
                assert more, seen
                seen += more
            yield RunningProxy(process, found[1])
        finally:
            process.kill()


def proxy_process(*arguments, **options):
    return serving("proxy", *arguments, **options)


def saved(path, *captures):
    path.write_bytes(b"".join(capture.to_line() for capture in captures))
    return path
