"""The pytest plugin, in a pytest of its own, and the copying of traffic that it rests on."""

import asyncio
import contextlib
import inspect
import os
import subprocess
import sys
from xml.etree import ElementTree

import anthropic
import httpx
import openai
import pytest
import requests

from wirelint.gate.traffic import Traffic
from wirelint.validator import End

REQUEST = {"model": "toy", "messages": [{"role": "user", "content": "Repeat: café"}], "max_tokens": 50}
STREAMED = REQUEST | {"stream": True}

SUITE = f"""
import os, sys, httpx, pytest

def ask(server):
    return httpx.post(os.environ[server] + "/v1/chat/completions", json={STREAMED})

def test_unused():
    loaded = [name for name in sys.modules if name.startswith("wirelint.")]
    assert loaded == ["wirelint.gate", "wirelint.gate.pytest_plugin"]

def test_unmarked():
    ask("BROKEN")

def test_sound(wirelint):
    ask("SOUND")
    assert [result.dialect for result in wirelint.results] == ["chat"]

def test_broken(wirelint):
    ask("BROKEN")

@pytest.mark.wirelint
def test_marked():
    ask("BROKEN")

@pytest.mark.wirelint(ignore="done-missing")
def test_ignored():
    ask("BROKEN")

@pytest.mark.wirelint(ignore="done-missing", fail_on="warning")
def test_strict():
    ask("BROKEN")

@pytest.mark.wirelint(ignore="done-mising")
def test_misspelt():
    ask("SOUND")

def test_idle(wirelint):
    pass

def test_added(wirelint):
    wirelint.add(ask("SOUND").text.replace('"stop"', "null"))
"""


def run_suite(tmp_path, serve, *options) -> tuple[dict[str, str], str]:
    """Each test's failure, or the empty string, and what pytest printed."""
    (tmp_path / "test_it.py").write_text(SUITE)
    env = os.environ | {"SOUND": serve(), "BROKEN": serve("done-missing", "role-repeated")}
    command = [sys.executable, "-m", "pytest", "--strict-markers", "--junitxml=out.xml", *options]
    output = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout
    cases = ElementTree.parse(tmp_path / "out.xml").findall(".//testcase")
    assert not any(case.findall("error") for case in cases), output
    return {case.get("name").removeprefix("test_"): case.findtext("failure", "") for case in cases}, output


def test_only_the_tests_that_ask_are_checked(tmp_path, serve):
    failures, _ = run_suite(tmp_path, serve)
    expected = {
        "broken": "error: done-missing in exchange 1 (POST /v1/chat/completions)",
        "marked": "done-missing",
        "strict": "warning: role-repeated",
        "misspelt": "There is no rule 'done-mising'",
        "idle": "saw no exchange",
        "added": "finish-reason-missing in exchange 2",
    }
    assert {name for name, failure in failures.items() if failure} == set(expected)
    assert {name: words for name, words in expected.items() if words not in failures[name]} == {}


def test_the_flag_checks_every_test_and_the_ini_file_sets_the_rules(tmp_path, serve):
    options = ["-o", "wirelint_ignore=done-*", "-o", "wirelint_fail_on=warning", "-k", "unmarked or sound"]
    failures, output = run_suite(tmp_path, serve, "--wirelint", *options)
    assert ("role-repeated" in failures["unmarked"], "done-missing" in failures["unmarked"]) == (True, False)
    assert failures["sound"] == ""
    assert "wirelint: exchanges checked: 2" in output


def with_httpx(url):
    httpx.post(f"{url}/v1/chat/completions", json=STREAMED)


def with_httpx_streaming(url):
    with httpx.stream("POST", f"{url}/v1/chat/completions", json=STREAMED) as response:
        assert "caf" in "".join(response.iter_lines())


async def with_httpx_reading_twice(url):
    async with httpx.AsyncClient() as client, client.stream("POST", f"{url}/v1/chat/completions", json=STREAMED) as r:
        assert await r.aread() == b"".join(r.iter_bytes())


def with_requests(url):
    requests.post(f"{url}/v1/chat/completions", json=STREAMED)


def with_requests_streaming(url):
    with requests.post(f"{url}/v1/chat/completions", json=STREAMED, stream=True) as response:
        assert "caf" in "".join(response.iter_lines(decode_unicode=True))


def with_openai(url):
    with openai.OpenAI(base_url=f"{url}/v1", api_key="sk-secret") as client:
        client.models.list()
        list(client.chat.completions.create(**STREAMED))


async def with_openai_async(url):
    async with openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="sk-secret") as client:
        assert [chunk async for chunk in await client.chat.completions.create(**STREAMED)]


def with_anthropic(url):
    with anthropic.Anthropic(base_url=url, api_key="sk-secret") as client, client.messages.stream(**REQUEST) as stream:
        stream.until_done()


@pytest.mark.parametrize("client", [function for name, function in list(globals().items()) if name.startswith("with_")])
def test_each_clients_traffic_is_seen_whole(serve, client):
    send = httpx.Client.send
    for faults in ([], ["finish-reason-alias", "stop-reason-alias"]):
        url, traffic = serve(*faults), Traffic(fail_on="note")
        with traffic.watching():
            asyncio.run(client(url)) if inspect.iscoroutinefunction(client) else client(url)
        (result,) = traffic.results
        assert [finding.rule for finding in result.findings] == faults[:1]
        assert result.reply.choices[0].text == "café"
        assert traffic.captures[0].request.body == STREAMED
    assert httpx.Client.send is send


def test_a_stream_that_the_test_abandons_is_no_fault_but_one_that_breaks_is(serve):
    traffic = Traffic()
    with traffic.watching():
        with httpx.stream("POST", f"{serve(pace=0.01)}/v1/chat/completions", json=STREAMED) as response:
            next(response.iter_lines())
        assert (traffic.captures[0].response.end, traffic.complaint()) == (End.CLIENT_LEFT, "")
        with httpx.stream("POST", f"{serve('connection-cut')}/v1/chat/completions", json=STREAMED) as response:
            with contextlib.suppress(httpx.RemoteProtocolError):
                response.read()
    assert "stream-truncated in exchange 2" in traffic.complaint()


@pytest.mark.parametrize(("error", "end"), [(httpx.ReadTimeout("slow"), End.CLIENT_LEFT), (RuntimeError(), End.CUT)])
def test_only_a_time_out_while_reading_is_the_clients_doing(error, end):
    def body():
        yield b"data: "
        raise error

    traffic, client = (
        Traffic(),
        httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200, content=body()))),
    )
    with traffic.watching(), client.stream("POST", "http://test/v1/chat/completions", json=STREAMED) as response:
        with pytest.raises(type(error)):
            response.read()
    assert traffic.captures[0].response.end is end


@pytest.mark.parametrize("library", [httpx, requests])
def test_a_key_that_the_server_echoes_is_not_printed(serve, library):
    key, traffic = "sk-test-0123456789abcdef", Traffic()

    def echoes(wire):
        wire.status, wire.events = 401, [{"detail": f"Bad key {key}"}]

    url = f"{serve(edit=echoes)}/v1/chat/completions"
    with traffic.watching():
        library.post(url, json=REQUEST, headers={"Authorization": f"Bearer {key}"})
        library.post(url, json=REQUEST, params={"key": key})
    assert (traffic.complaint().count("error-malformed"), key in traffic.complaint()) == (2, False)
    assert "Bad key [redacted]" in traffic.complaint()
