from contextlib import ExitStack

import pytest

from .server import Server


@pytest.fixture
def serve(monkeypatch):
    """Starts a scripted server with these faults in a thread, and returns its URL."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with ExitStack() as stack:
        yield lambda *faults, **options: stack.enter_context(Server(faults, **options).in_a_thread()).url
