"""Each flag from each place, and the settings that are refused."""

import re
import socket
from pathlib import Path

import pytest
import yaml

from tests.support.cli import wirelint
from tests.support.sdk import chat_result
from tests.support.upstream import upstream
from wirelint.cli.commands import proxy
from wirelint.cli.commands.proxy_flags import with_short_variables

from .harness import CHAT, FAULTY, HELLO, REQUEST, SOUND, command, private_tls

DOCS = Path(__file__).parents[2] / "docs"
FLAGS = {max(flag.opts, key=len): flag for flag in proxy.command.params}
SAMPLES = {"allow-origin": "http://localhost:5173", "port": 7, "silence-timeout": 1.5, "record-max-size": "5M"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parsed(*arguments) -> dict:
    params = with_short_variables(proxy.command).make_context("proxy", list(arguments)).params
    return {name: value for name, value in params.items() if name != "config"}


@pytest.mark.parametrize("name", [name.removeprefix("--") for name in FLAGS if name != "--config"])
def test_every_flag_also_comes_from_the_environment_and_the_file(monkeypatch, name):
    flag = FLAGS[f"--{name}"]
    value = True if flag.is_flag else SAMPLES.get(name) or getattr(flag.type, "choices", ["7"])[-1]
    by_flag = parsed(f"--{name}" if flag.is_flag else f"--{name}={value}")
    assert by_flag != parsed()
    for prefix in ("WIRELINT_", "WIRELINT_PROXY_"):
        with monkeypatch.context() as patch:
            patch.setenv(prefix + name.upper().replace("-", "_"), str(value))
            assert parsed() == by_flag
    Path("wirelint.yaml").write_text(yaml.safe_dump({"proxy": {name: value}}))
    assert parsed() == by_flag


def test_every_flag_is_documented():
    pages = "".join(page.read_text() for page in DOCS.rglob("*.md") if page.name != "rules.md")
    assert [name for name in FLAGS if not re.search(rf"{name}(?![\w-])", pages)] == []


async def test_a_flag_beats_the_environment_which_beats_the_file(tmp_path):
    async with upstream(FAULTY.response) as (url, _):
        settings = {"upstream": url, "mode": "strict", "log-format": "text"}
        (tmp_path / "wirelint.yaml").write_text(yaml.safe_dump({"proxy": settings}))
        async with command(env={"WIRELINT_MODE": "repair", "WIRELINT_LOG_FORMAT": "text"}) as running:
            assert await chat_result(running.url, REQUEST) == HELLO


async def test_the_documented_kubernetes_settings_work():
    spec = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (DOCS / "guide/operations.md").read_text(), re.S)[1])
    env = dict(re.findall(r"(WIRELINT_\w+)=(\S+)", (DOCS.parent / "Dockerfile").read_text()))
    env |= {entry["name"]: entry["value"] for entry in spec["containers"][0]["env"]}
    service_links = dict.fromkeys(["WIRELINT_PROXY_ADMIN_PORT", "WIRELINT_PORT"], "tcp://127.0.0.1:1")
    async with upstream(FAULTY.response) as (url, _):
        here = {"WIRELINT_UPSTREAM": url, "WIRELINT_ADMIN_PORT": "0"}
        async with command("--host=127.0.0.1", "--admin-host=127.0.0.1", env=env | service_links | here) as running:
            assert await chat_result(running.url, REQUEST) == HELLO
            assert "wirelint_open_streams" in await running.metrics()
            assert await running.stop() == 0


async def test_the_flags_reach_a_worker(session, tmp_path):
    context, authority = private_tls(tmp_path)
    flags = ["--workers=2", "--mode=repair", "--upstream-stream=always", "--upstream-ca", authority]
    flags += ["--inject=done-missing", "--ignore=request-unstreamed", "--allow-origin=HTTP://LocalHost:80/"]
    async with upstream(SOUND.response, context) as (url, _), command("--upstream", url, *flags) as running:
        response = await session.post(running.url + CHAT, json={"messages": []}, headers={"Origin": "http://localhost"})
        assert (await response.json())["choices"][0]["message"]["content"] == "Hello"
        assert response.headers["Access-Control-Allow-Origin"] == "http://localhost"
        (line,) = await running.logged("exchange")
    assert [finding["rule"] for finding in line["findings"]] == ["fault-injected", "request-streamed", "done-missing"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--host=0.0.0.0 --upstream-key-env=KEY", "add --client-key-env"),
        ("--host=0.0.0.0 --upstream=http://me:secret@127.0.0.1:1", "add --client-key-env"),
        ("--upstream-key-env=sk-secret", "that one is not set"),
        ("--upstream=ftp://me:secret@127.0.0.1", "expected an http or https URL"),
        ("--upstream=http://me:secret@127.0.0.1:99999", "expected an http or https URL"),
        ("--upstream=localhost:8299 --port=8299", "the proxy's own address"),
        ("--model=m", "cannot go with --upstream"),
        ("--ask-usage", "needs --mode repair"),
        ("--keep-alive=5 --mode=strict", "needs --mode repair"),
        ("--upstream-stream=never --mode=repair --ignore=checker", "switched off"),
        ("--upstream-ca=ca.pem", "needs an https upstream"),
        ("--upstream=https://127.0.0.1:1 --upstream-ca=ca.pem", "No such file"),
        ("--record=nowhere/captures.jsonl", "cannot record to"),
        ("--record-mask", "needs --record"),
        ("--record=x --record-max-size=big", "is not a size"),
        ("--silence-timeout=-1", "is not a number of seconds"),
        ("--allow-origin=*", "is not an origin"),
        ("--inject=done-mising", "Did you mean 'done-missing'?"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(monkeypatch, flags, words):
    monkeypatch.setenv("KEY", "secret")
    result = wirelint("proxy", "--port=0", "--upstream=127.0.0.1:1", *flags.split())
    assert (result.exit_code, words in result.output, "secret" in result.output) == (2, True, False), result.output


@pytest.mark.parametrize("flag", ["--port", "--admin-port"])
def test_a_port_in_use_is_named(flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = wirelint("proxy", "--upstream=127.0.0.1:1", "--port=0", flag, port)
    assert (result.exit_code, f"127.0.0.1:{port}: Address already in use" in result.output) == (2, True)
