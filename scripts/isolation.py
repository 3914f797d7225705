"""Runs third-party programs with no network but loopback, in a process namespace that takes every child with it."""

import os
import shutil
import socket
import sys
from collections.abc import Sequence

_MARK = "RECIPE_IS_ISOLATED"


def isolated(command: Sequence[str | os.PathLike[str]]) -> list[str]:
    """A command that runs `command` in isolation."""
    unshare, ip = shutil.which("unshare"), shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    if not (unshare and ip):
        sys.exit("error: Linux's unshare and ip are needed, to keep other programs off the network")
    namespaces = [*(["--map-root-user"] if os.geteuid() else []), "--net", "--pid", "--mount-proc", "--kill-child"]
    # The shell stays as the first process, to reap the workers that a server leaves behind.
    return [unshare, *namespaces, "/bin/sh", "-c", '"$0" link set lo up && "$@"; exit', ip, *map(str, command)]


def isolate() -> None:
    """Start this program again in isolation, unless it already is. Install whatever it needs first."""
    if _MARK not in os.environ:
        command = isolated([sys.executable, *sys.orig_argv[1:]])
        os.execve(command[0], command, os.environ | {_MARK: "1"})
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("error: other programs would reach the network")
