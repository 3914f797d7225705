import asyncio
from contextlib import ExitStack

import pytest

from .server import Server


@pytest.fixture
def serve(monkeypatch):
    """Starts a scripted server with these faults in a thread, and returns its URL."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with ExitStack() as stack:
        yield lambda *faults, **options: stack.enter_context(Server(faults, **options).in_a_thread()).url


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the gate has asked to sleep. It does not get them."""
    asked, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: (seconds and asked.append(seconds)) or sleep(0))
    return asked
