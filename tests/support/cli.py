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
def proxy_process(*arguments, command=COMMAND, **options):
    """`wirelint proxy` as a user would start it, with both of its output streams in one."""
    line = [*command, "proxy", "--port=0", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options) as process:
        try:
            seen = ""
            while not (found := re.search(r"Listening on (\S+)/v1", seen)):
                more = process.stdout.readline()
                assert more, seen
                seen += more
            yield RunningProxy(process, found[1])
        finally:
            process.kill()
