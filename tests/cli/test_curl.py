"""What the real curl prints, in each of its modes."""

import asyncio
import shutil
from dataclasses import replace
from subprocess import PIPE, STDOUT

import pytest

from tests.support.streams import exchange, text
from tests.support.upstream import upstream
from wirelint.validator import End, check, read_captures

pytestmark = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")

LONG = [text(f"word {number}") for number in range(80)]
MODES = ["-sSN", "-N", "-sSi", "-i", "-sSv", "-v", "-vN", "-sSiv", "-sSi --raw"]


async def printed(response, mode, path="/v1/chat/completions"):
    async with upstream(lambda seen: seen.play(response, read_size=1500)) as (url, _):
        command = ["curl", "-q", "--noproxy", "*", *mode.split(), "-H", "Authorization: Bearer sk-0123456789abcdef"]
        curl = await asyncio.create_subprocess_exec(*command, "-d", "{}", url + path, stdout=PIPE, stderr=STDOUT)
        [capture] = read_captures((await curl.communicate())[0])
    return capture


def rules(capture):
    return [finding.rule for finding in check(capture).findings]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("items", [["role", *LONG, "stopped"], ["body"]], ids=["stream", "body"])
async def test_curls_own_words_are_left_out(mode, items):
    response = exchange(*items).response
    capture = await printed(response, mode)
    assert (capture.response.body, rules(capture)) == (response.body, [])


@pytest.mark.parametrize("mode", MODES)
async def test_a_broken_connection_is_seen(mode):
    capture = await printed(replace(exchange("role", *LONG).response, end=End.CUT), mode)
    assert (capture.response.end, rules(capture)) == (End.CUT, ["stream-truncated"])


@pytest.mark.parametrize("mode", ["-i", "-v"])
async def test_the_status_and_content_type_are_checked(mode):
    assert rules(await printed(exchange("sound", content_type="text/plain").response, mode)) == ["content-type-wrong"]
    page = replace(exchange("body").response, status=502, headers={}, body=b"<html>Bad gateway</html>")
    assert rules(await printed(page, mode)) == ["error-malformed", "server-failed"]


async def test_a_trace_tells_the_route():
    assert check(await printed(exchange("body").response, "-v", "/v1/embeddings")).unchecked
