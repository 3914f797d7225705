"""The respx helper, with the real SDKs. Their base URL is a socket of the test's own that takes no connection."""

import re
import socket
import time
from dataclasses import replace
from pathlib import Path

import anthropic
import httpx
import httpx2
import openai
import pytest
import respx

from tests.support.cli import saved
from tests.support.sdk import chat_result
from tests.support.streams import exchange, timed
from wirelint.proxy.replay.mock import replay
from wirelint.validator import End, Response

LOOPS = ["asyncio"]  # The mock runs on its user's loop.

SOUND = exchange("sound")


@pytest.fixture
def url():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


def chunks(url, **options):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0, **options)
    return client.chat.completions.create(**SOUND.request.body)


def text_of(stream):
    return "".join(choice.delta.content or "" for chunk in stream for choice in chunk.choices)


def test_the_default_openai_client_is_answered_only_inside_the_block(url, tmp_path):
    with replay(saved(tmp_path / "one.jsonl", SOUND)) as router:
        assert text_of(chunks(url)) == "Hello"
        assert b'"get_weather"' in router.calls.last.request.content
    with pytest.raises(openai.APIConnectionError):
        chunks(url)


async def test_async_clients_are_answered(url):
    with replay(SOUND):
        assert (await chat_result(url, SOUND.request.body))["finish"] == "stop"


def test_anthropic_is_answered(url):
    capture = exchange("body", dialect="messages")
    with replay(capture):
        message = anthropic.Anthropic(base_url=url, api_key="unused").messages.create(**capture.request.body)
    assert message.content[0].text == "Hello"


@pytest.mark.parametrize("library", [httpx, httpx2])
@pytest.mark.parametrize(("end", "error"), [("cut", "RemoteProtocolError"), ("open", "ReadTimeout")])
def test_a_bad_ending_raises_the_librarys_own_error_after_the_bytes(url, library, end, error):
    capture, seen = exchange("hello", end=end), []
    with replay(capture), library.stream("POST", f"{url}/v1/chat/completions") as response:
        with pytest.raises(getattr(library, error)):
            seen += response.iter_bytes()
    assert b"".join(seen) == capture.response.body


def test_no_answer_is_a_connection_error(url):
    with replay(replace(SOUND, response=Response(None, end=End.CUT))), pytest.raises(openai.APIConnectionError) as info:
        chunks(url)
    assert type(info.value.__cause__).__name__ == "RemoteProtocolError"  # Of httpx or httpx2, by the SDK's version.


def test_a_fault_is_injected(url):
    with replay(SOUND, inject="finish-reason-missing"):
        assert {choice.finish_reason for chunk in chunks(url) for choice in chunk.choices} == {None}


def test_timing_is_kept_on_request_and_meets_the_clients_timeout(url):
    with replay(timed(SOUND, [0, 0, 0.2, 0.2, 0.2]), speed=1):
        began = time.monotonic()
        assert text_of(chunks(url)) == "Hello"
        assert time.monotonic() - began >= 0.19
        with pytest.raises(httpx2.ReadTimeout):
            httpx2.post(f"{url}/v1/chat/completions", timeout=0.05)


def test_other_routes_are_the_tests_own(url):
    with respx.mock() as outer, replay(SOUND, base_url=f"{url}/v1") as router:
        outer.get(f"{url}/weather").respond(text="sunny")
        router.post("/embeddings").respond(text="near")
        assert httpx.get(f"{url}/weather").text == "sunny"
        assert httpx2.post(f"{url}/v1/embeddings").text == "near"
        with pytest.raises(AssertionError, match="not mocked"):
            httpx2.post(f"{url}/elsewhere/chat/completions")


def test_the_example_in_the_docs_runs(url, tmp_path, monkeypatch):
    saved(tmp_path / "session.jsonl", SOUND)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
    (code,) = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/reference/replay.md").read_text(), re.S
    )
    exec(code, names := {})
    names["test_a_cut_stream_has_no_finish"]()
