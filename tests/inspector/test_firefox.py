"""The served page and a saved one in Firefox. Playwright needs its own build, so this speaks WebDriver BiDi itself."""

import asyncio
import json
import os
import re
import shutil
import signal
from contextlib import asynccontextmanager

import aiohttp
import pytest

from tests.released.surface import FILES
from tests.support.cli import wirelint
from tests.support.upstream import upstream

from .browser.harness import inspected_proxy, send
from .traffic import CALL_AS_TEXT, INTERRUPTED

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
TEXTS = """new Promise((resolve) => {
  const look = () => {
    const found = [...document.querySelectorAll(%s)].filter((node) => node.checkVisibility());
    if (found.length) resolve(JSON.stringify(found.map((node) => node.textContent)));
    else requestAnimationFrame(look);
  };
  look();
})"""


class Tab:
    def __init__(self, socket):
        self.socket, self.context, self.errors = socket, None, []

    async def command(self, method, **params):
        await self.socket.send_json({"id": 1, "method": method, "params": params})
        while (message := await self.socket.receive_json(timeout=60))["type"] == "event":
            self.errors += [message["params"]["text"]] * (message["params"]["level"] == "error")
        return message["result"]

    async def open(self, url):
        await self.command("browsingContext.navigate", context=self.context, url=url, wait="complete")

    async def press(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        await self.command("input.performActions", context=self.context, actions=[keyboard])

    async def texts(self, selector):
        """Those of the visible elements, once there are any."""
        script, target = TEXTS % json.dumps(selector), {"context": self.context}
        done = await self.command("script.evaluate", expression=script, target=target, awaitPromise=True)
        return json.loads(done["result"]["value"])


@asynccontextmanager
async def firefox(home):
    flags = ("--headless", "--no-remote", "--profile", home, "--remote-debugging-port", "0")
    process = await asyncio.create_subprocess_exec(
        FIREFOX, *flags, stderr=asyncio.subprocess.PIPE, env=os.environ | {"HOME": str(home)}, start_new_session=True
    )
    try:
        said = await asyncio.wait_for(process.stderr.readuntil(b"BiDi listening on "), 60)
        url = re.match(r"ws://\S+", (await process.stderr.readline()).decode())
        assert url, said
        async with aiohttp.ClientSession() as session, session.ws_connect(f"{url[0]}/session") as socket:
            tab = Tab(socket)
            await tab.command("session.new", capabilities={})
            tab.context = (await tab.command("browsingContext.getTree"))["contexts"][0]["context"]
            await tab.command("session.subscribe", events=["log.entryAdded"])
            yield tab
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        await process.wait()


@pytest.mark.skipif(not FIREFOX, reason="no Firefox: install the firefox-esr package")
async def test_the_pages_work_in_firefox(tmp_path):
    wirelint("inspect", FILES / "report.json", FILES / "captures.jsonl", "--output", tmp_path / "both.html")
    async with (
        upstream(CALL_AS_TEXT) as (url, _),
        inspected_proxy(url, "rescue") as (proxy, admin),
        firefox(tmp_path) as tab,
    ):
        await send(proxy, INTERRUPTED)
        await tab.open(admin)
        assert await tab.texts(".turns-of summary b") == ["Turn 1", "Turn 2"]
        await tab.press("2")
        assert await tab.texts(".unlike .k-finish pre") == ["stop", "tool_calls"]
        await tab.press("1n")
        assert "tool-call-in-text" in await tab.texts(".event .finding code")

        await tab.open((tmp_path / "both.html").as_uri())
        assert await tab.texts(".result h2") == ["FAIL"]
        await tab.open((tmp_path / "both.html").as_uri() + "#list?q=%22limit+is+missing%22")
        assert await tab.texts(".exchange b") == ["#6"]
        assert tab.errors == []
