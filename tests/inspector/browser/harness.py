"""Servers for the page, in this process. Playwright has the main thread's event loop, so they run on another."""

import asyncio
import threading
from contextlib import ExitStack, asynccontextmanager

from aiohttp import web

from wirelint.inspector.entry import Entry
from wirelint.inspector.server import Inspector, Store
from wirelint.proxy import Settings
from wirelint.proxy.runtime import Service, serve_app
from wirelint.proxy.transport import listen, url_of
from wirelint.validator import Mode, Policy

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
async def inspecting(*captures, token=None):
    app, store = web.Application(), Store()
    for capture in captures:
        store.add(Entry.of_saved(capture, Policy.default()))
    Inspector(store, Policy.default(), token).add_routes(app)
    with listen("127.0.0.1", 0) as listener:
        async with serve_app(app, listener):
            yield url_of(listener)


@asynccontextmanager
async def inspected_proxy(upstream, mode="repair", memory=2**24, admin_port=0):
    """Yields the URLs of the proxy and of its page."""
    settings = Settings(upstream, Mode(mode), keep_captures=True, keep_delivered=True, drain_timeout=0)
    service, ready = Service(settings, 1, dict), asyncio.Event()
    with listen("127.0.0.1", 0) as listener, listen("127.0.0.1", admin_port) as admin:
        Inspector(Store(memory), settings.policy, None).watch(service, settings, url_of(listener))
        urls = url_of(listener), url_of(admin)
        running = asyncio.create_task(service.run(listener, admin, ready.set))
        await ready.wait()
        yield urls
        service.stop()
        await running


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
