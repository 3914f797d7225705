"""`wirelint proxy` as a process, in front of real MLX, with the official SDK as its client."""

import asyncio
import json
import re
import shlex
import signal
import subprocess

import openai
import pytest

from tests.backend.harness import HELLO, serving
from tests.backend.models import build_tiny_model, crash
from tests.support.cli import proxy_process, wirelint


def finishes(url: str, messages: list[dict], **options) -> tuple[str, list[str]]:
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="sk-not-to-be-recorded", max_retries=0)
    stream = client.chat.completions.create(model="default", messages=messages, temperature=0, stream=True, **options)
    choices = [choice for chunk in stream for choice in chunk.choices]
    return "".join(c.delta.content or "" for c in choices), [c.finish_reason for c in choices if c.finish_reason]


def test_a_reply_ends_with_exactly_one_true_finish(puppet, tmp_path):
    messages = [{"role": "user", "content": "@@text@@"}]
    record = tmp_path / "captures.jsonl"
    with proxy_process("--model", puppet("hermes"), "--mode=strict", "--record", record, "--fail-on=note") as proxy:
        text, natural = finishes(proxy.url, messages, max_tokens=40)
        _, cut = finishes(proxy.url, messages, max_tokens=1)
        status, output = proxy.stop()
    assert (text, natural, cut) == ("It is four.", ["stop"], ["length"])
    assert (status, "2 exchanges: 2 clean" in output) == (0, True), output
    assert "sk-not-to-be-recorded" not in record.read_text()
    assert json.loads(wirelint("check", record, "--format=json").stdout)["summary"]["clean"] == 2


@pytest.mark.parametrize("mode", ["report", "repair"])
async def test_an_exception_in_generation_reaches_the_client_as_an_error(tmp_path, mode):
    async with serving(build_tiny_model(tmp_path)) as backend:
        with proxy_process("--upstream", backend.url, "--mode", mode, "--fail-on=warning") as proxy:
            with pytest.raises(openai.APIError) as caught:
                await asyncio.to_thread(finishes, proxy.url, HELLO, extra_body=crash())
            status, output = proxy.stop(signal.SIGTERM)
    assert caught.value.type == "server_error"
    assert (status, "warning: reply-failed" in output) == (1, True), output


def test_the_banners_second_command_shows_a_fault_and_its_repair(puppet):
    with proxy_process("--model", puppet("hermes"), "--mode=repair") as proxy:
        _, second = (proxy.process.stdout.readline() for _ in range(2))
        reply = subprocess.run(shlex.split(second[second.index("curl") :]), capture_output=True, text=True).stdout
        _, output = proxy.stop()
    assert len(re.findall('"finish_reason": ?"', reply)) == 1
    assert re.search(r"(?s)error: terminal-chunk-repeated.*fix: .*repaired: ", output), output
