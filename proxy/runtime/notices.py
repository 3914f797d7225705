"""Turns what the proxy and its libraries log into single lines that are safe to show."""

import logging
import traceback
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import PurePath

from aiohttp.http import HttpProcessingError


class _Handler(logging.Handler):
    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._show = show

    def emit(self, record: logging.LogRecord) -> None:
        # An exception's own text may quote a request, key and all, so only its kind and place are told.
        text = record.getMessage().partition("\n")[0]
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, HttpProcessingError):
            text = "a client sent a request that is not valid HTTP"
        elif error is not None:
            frames = traceback.extract_tb(error.__traceback__)[-1:]
            place = "".join(f" at {PurePath(frame.filename).name}:{frame.lineno}" for frame in frames)
            text = f"{text.partition('(')[0].strip()} ({type(error).__name__}{place})"
        self._show(text)


@contextmanager
def notices_to(show: Callable[[str], None]) -> Generator[None]:
    """Send log records to `show`. By default they go to standard error, which stalls all traffic if it blocks."""
    handler = _Handler(show)
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
