"""Keeps a proxy that has run out of file descriptors checking, and its log telling."""

import asyncio
import codecs
import errno
import gc
import logging
import os
import sys

from ... import specs

_log = logging.getLogger(__name__)

_CODECS = ("utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be", "utf-32-le", "idna")
_SECONDS_BETWEEN_PROBES = 0.5


def load_ahead() -> None:
    """Read the files that would otherwise be opened by the first exchange to need them."""
    specs.preload()
    for name in _CODECS:
        codecs.lookup(name)


def tune_interpreter() -> None:
    """For a process of the proxy's own, once all is imported."""
    gc.freeze()  # Each collection would hold traffic up while it went through all that was imported.
    gc.set_threshold(50_000)  # By default it would run many times while one large request is read.
    sys.setswitchinterval(0.0002)  # The event loop waits this long after each write while a thread checks or masks.


async def watch_descriptors() -> None:
    """Log each time that none is left, until cancelled. uvloop then closes new connections without a word."""
    had_one = True
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_PROBES)
        has_one = _has_a_descriptor()
        if had_one and not has_one:
            _log.warning("no file descriptors are left, so new connections are not served (ulimit -n)")
        had_one = has_one


def _has_a_descriptor() -> bool:
    try:
        os.close(os.open(os.devnull, os.O_RDONLY))
    except OSError as error:
        return error.errno not in (errno.EMFILE, errno.ENFILE)
    return True
