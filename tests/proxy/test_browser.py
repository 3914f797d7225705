"""What a page in real Chromium can do with a proxy that holds a key."""

import shutil

import pytest
from playwright.async_api import async_playwright

from tests.backend.harness import serving
from tests.backend.models import build_tiny_model
from tests.support.upstream import proxied, proxy_to, upstream
from wirelint.validator import Response

from .harness import CHAT, PLAIN

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
ONLY_LOOPBACK = "--host-resolver-rules=MAP rebound.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
BLANK = Response(200, {"content-type": "text/html"}, b"<!doctype html>")

ASK = """async url => {
    const body = JSON.stringify({messages: [{role: "user", content: "Hi"}], stream: true, max_tokens: 3});
    const headers = {"Content-Type": "application/json", "Authorization": "Bearer none"};
    const response = await fetch(url, {method: "POST", headers, body});
    return [response.status, await response.text()];
}"""
SPEND = """url => Promise.allSettled([
    fetch(url, {method: "POST", mode: "no-cors", body: "{}"}),
    fetch(url, {method: "POST", mode: "no-cors", body: "{}", referrerPolicy: "no-referrer"}),
    fetch(url, {method: "POST", headers: {"Content-Type": "application/json"}, body: "{}"}),
    fetch(url, {mode: "no-cors"}),
    new Promise(done => Object.assign(new WebSocket(url.replace("http", "ws")), {onclose: done})),
    new Promise(onload => document.body.append(Object.assign(document.createElement("iframe"), {src: url, onload}))),
]).then(() => null)"""

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")


@pytest.fixture
async def page():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=[ONLY_LOOPBACK])
        yield await browser.new_page()
        await browser.close()


async def test_a_named_app_uses_the_backend_and_reads_the_proxys_errors(page, tmp_path):
    async with upstream(BLANK) as (app, _):
        await page.goto(app)
        async with serving(build_tiny_model(tmp_path)) as backend, proxy_to(backend.url, allowed_origins={app}) as rig:
            status, text = await page.evaluate(ASK, rig.url + CHAT)
            assert (status, text.endswith("data: [DONE]\n\n")) == (200, True)
        async with proxy_to(backend.url, allowed_origins={app}) as rig:
            status, text = await page.evaluate(ASK, rig.url + CHAT)
            assert (status, "cannot reach the upstream" in text) == (502, True)


async def test_any_other_page_cannot_spend_the_key(page):
    async with upstream(BLANK) as (stranger, _):
        for key in (None, "sk-0123456789"):
            async with proxied(PLAIN, upstream_key=key, drain_timeout=0) as rig:
                await page.goto(stranger)
                await page.evaluate(SPEND, rig.url + CHAT)
                rebound = rig.url.replace("127.0.0.1", "rebound.test")
                await page.goto(rebound)
                await page.evaluate(ASK, rebound + CHAT)
            assert rig.requests == [] if key else len(rig.requests) >= 8
