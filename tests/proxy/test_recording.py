import json

import aiohttp

from tests.support.streams import exchange
from tests.support.upstream import proxied
from wirelint.validator import End, Response, check, read_captures

KEY = "sk-0123456789abcdefghijklmnopqrstuvwxyz"


async def record(response, request, path="/v1/chat/completions", **options):
    async with proxied(response, keep_captures=True) as rig, aiohttp.ClientSession() as session:
        async with session.post(rig.url + path, json=request, **options):
            return await rig.outcome()


async def test_a_capture_holds_what_the_upstream_sent_and_checks_the_same():
    faulty = exchange("role", {"text": {"delta.content": "$xc3"}}, {"text": {"delta.content": "$xa9"}}, end="cut")
    outcome = await record(faulty.response, faulty.request.body)
    (capture,) = read_captures(outcome.capture.to_line())
    assert (capture.request, capture.response.body) == (faulty.request, faulty.response.body)
    assert capture.response.end is End.CUT
    assert check(capture).findings == outcome.result.findings
    assert [finding.rule for finding in outcome.result.findings] == ["character-split", "stream-truncated"]


async def test_credentials_reach_neither_the_capture_nor_the_findings():
    secrets = [KEY, "query-secret-1", "cookie-secret-2", "body-secret-3", "azure-secret-4", "mcp-secret-5"]
    echo = json.dumps({"detail": f"{'x' * 110} Wrong key {' '.join(secrets)}"}).encode()
    response = Response(401, {"set-cookie": "session=server-secret", "x-echo": KEY}, echo)
    request = {"api_key": secrets[3], "tools": [{"type": "mcp", "authorization": secrets[5]}]}
    headers = {"Authorization": f"Bearer {KEY}", "Cookie": f"a=b; c={secrets[2]}", "api-key": secrets[4]}
    outcome = await record(response, request, f"/v1/chat/completions?key={secrets[1]}&v=1", headers=headers)
    told = repr(outcome) + outcome.capture.to_line().decode()
    assert [secret for secret in [*secrets, KEY[:14], "server-secret"] if secret in told] == []
    assert outcome.path == "/v1/chat/completions?key=[redacted]&v=1"
    assert [finding.rule for finding in outcome.result.findings] == ["error-malformed"]
