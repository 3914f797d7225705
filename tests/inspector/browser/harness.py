"""Servers for the page, in this process. Playwright has the main thread's event loop, so they run on another."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, suppress
from itertools import count
from types import MappingProxyType

import aiohttp
from aiohttp import web
from playwright.sync_api import expect

from tests.proxy.harness import CHAT, REQUEST
from tests.support.cli import wirelint
from tests.support.upstream import upstream
from wirelint.inspector.entry import Entry
from wirelint.inspector.server import Inspector, Store
from wirelint.proxy import Settings
from wirelint.proxy.runtime import Service, serve_app
from wirelint.proxy.transport import listen, url_of
from wirelint.validator import Mode, Policy, Response
from wirelint.validator.requests import RequestRepairs

WIDE, NARROW = {"width": 1100, "height": 640}, {"width": 360, "height": 640}
HOSTILE = "</script><!--<script>window.ran=1</script><img src=x onerror='window.ran=1'>{{script}}\"'&lt;"


class Background(ExitStack):
    def __init__(self):
        super().__init__()
        self.loop = asyncio.new_event_loop()
        thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        thread.start()
        self.callback(self.loop.close)
        self.callback(thread.join)
        self.callback(self.loop.call_soon_threadsafe, self.loop.stop)

    def start(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop)

    def run(self, coroutine):
        return self.start(coroutine).result()

    def enter(self, context, stack=None):
        value = self.run(context.__aenter__())
        (stack or self).callback(lambda: self.run(context.__aexit__(None, None, None)))
        return value


@asynccontextmanager
async def inspecting(*captures, token=None, port=0):
    app, store = web.Application(), Store()
    for capture in captures:
        store.add(Entry.of_saved(capture, Policy.default()))
    Inspector(store, Policy.default(), token).add_routes(app)
    with listen("127.0.0.1", port) as listener:
        async with serve_app(app, listener):
            yield url_of(listener)


@asynccontextmanager
async def inspected_proxy(upstream, mode="repair", memory=2**24, admin_port=0, **more):
    """Yields the URLs of the proxy and of its page."""
    settings = Settings(upstream, Mode(mode), keep_captures=True, drain_timeout=0, retry_pause=0, **more)
    service, ready = Service(settings, 1, dict), asyncio.Event()
    with listen("127.0.0.1", 0) as listener, listen("127.0.0.1", admin_port) as admin:
        Inspector(Store(memory), settings.policy, None).watch(service, settings, url_of(listener))
        urls = url_of(listener), url_of(admin)
        running = asyncio.create_task(service.run(listener, admin, ready.set))
        await ready.wait()
        yield urls
        service.stop()
        await running


async def send(proxy, body=REQUEST, times=1, path=CHAT):
    async with aiohttp.ClientSession() as session:
        for _ in range(times):
            with suppress(aiohttp.ClientPayloadError):
                await (await session.post(proxy + path, json=body)).read()


class Stage:
    """One upstream, and a proxy for each set-up, which many tests share."""

    SETUPS = MappingProxyType(
        {
            "rescue": {"mode": "rescue", "request_repairs": RequestRepairs(usage=True)},
            "translated": {"mode": "rescue", "upstream_dialect": "chat"},
            "impatient": {"mode": "rescue", "retries": 0},
        }
    )

    def __init__(self, background):
        self.background, self.answer, self._proxies = background, None, {}
        self.url, self.requests = background.enter(upstream(self._answer))

    def start(self, answer, body=REQUEST, setup="rescue", path=CHAT):
        """Send a request. Returns the address of its exchange on the page, and a future for its end."""
        if setup not in self._proxies:
            urls = self.background.enter(inspected_proxy(self.url, **self.SETUPS.get(setup, {"mode": setup})))
            self._proxies[setup] = *urls, count(1)
        proxy, admin, numbers = self._proxies[setup]
        self.answer = answer
        return f"{admin}/#{next(numbers)}", self.background.start(send(proxy, body, path=path))

    def show(self, page, *arguments, query="", **options):
        """Send a request, and open its exchange once that is over."""
        address, sending = self.start(*arguments, **options)
        sending.result()
        page.goto(address + query)
        page.wait_for_selector(
            f"#detail:has(h2:text-is('#{address.rpartition('#')[2]}')):has(.tabs) > p", state="attached"
        )
        page.wait_for_selector("p.now", state="hidden")

    def release(self, event):
        self.background.loop.call_soon_threadsafe(event.set)

    async def _answer(self, seen):
        await (seen.play(self.answer) if isinstance(self.answer, Response) else self.answer(seen))


def command(*arguments):
    """It starts an event loop, and this thread has Playwright's."""
    with ThreadPoolExecutor() as thread:
        return thread.submit(wirelint, *arguments).result()


def copied(page, button):
    button.click()
    expect(page.locator("#export-note:visible")).to_contain_text("Copied")
    press(page, "Escape")
    return page.input_value("#export-text")


def cells(page, side, rows=".unlike"):
    """The visible cells on the left (0) or the right (1) of the pairs in the open tab."""
    return page.locator(f"[role=tabpanel]:visible .row{rows} > .cell:nth-child({side + 1})")


def names(page):
    return page.locator(".exchange b")


def title(page):
    return page.locator("#detail h2")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def overflowing(page, selector):
    return page.locator(selector).evaluate_all("(all) => all.filter((box) => box.scrollWidth > box.clientWidth).length")


def assert_nothing_ran(page):
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]
