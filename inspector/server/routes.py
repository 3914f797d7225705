"""Serves the page and its data. The page holds no data itself, so it is the data that a token guards."""

import asyncio
import hmac
import re
import secrets
from collections.abc import Awaitable, Callable

from aiohttp import web

from ...proxy import Settings
from ...proxy.recording import RelayedExchange
from ...proxy.relay import is_loopback
from ...proxy.runtime import Service
from ...proxy.transport import parse_upstream
from ...validator import Policy
from ...validator.protocol import encode
from ..detail import EXPORTS, detail_of
from ..entry import WIDTH, Entry
from ..page import served_page
from .store import Store

_Handler = Callable[[web.Request], Awaitable[web.Response]]

_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_RELAYED = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


class Inspector:
    """The inspector's routes. Without a `token` they answer only requests straight from this machine."""

    def __init__(self, store: Store, policy: Policy, token: str | None, title: str = "") -> None:
        self._store = store
        self._policy = policy
        self._title = title
        self._token = token
        self._run = secrets.token_hex(8)  # Tells a page that its ids are those of an earlier process.
        self._open_exchanges: Callable[[], int | None] = lambda: None
        self._one_at_a_time = asyncio.Lock()

    def add_routes(self, app: web.Application) -> None:
        parts = "|".join(["detail", *EXPORTS])
        app.router.add_get("/", self._guarded(self._page, has_data=False))
        app.router.add_get("/api/exchanges", self._guarded(self._list))
        app.router.add_get(rf"/api/exchanges/{{id:[0-9]{{1,18}}}}/{{part:{parts}}}", self._guarded(self._part))

    def watch(self, service: Service, settings: Settings) -> None:
        """Show a proxy's exchanges on its admin port."""
        mode, server = settings.mode, str(parse_upstream(settings.upstream).origin())
        self._title = f"{mode.value} mode, in front of {server}"
        self._open_exchanges = lambda: service.server.open_exchanges

        def observe(exchange: RelayedExchange) -> None:
            delivered = exchange.delivered if exchange.result.findings else None
            remark = None if exchange.capture else "The proxy kept nothing of this exchange."
            entry = Entry(exchange.result, exchange.capture, mode, delivered, server, remark=remark)
            self._store.add(entry, route=f"{exchange.method} {exchange.path}"[:WIDTH], status=exchange.status)

        service.observers.append(observe)
        self.add_routes(service.admin)

    def _guarded(self, handler: _Handler, *, has_data: bool = True) -> _Handler:
        async def guarded(request: web.Request) -> web.Response:
            refusal = self._refusal(request, has_data)
            response = await handler(request) if refusal is None else refusal
            response.headers.update(_HEADERS)
            return response

        return guarded

    def _refusal(self, request: web.Request, has_data: bool) -> web.Response | None:
        headers = request.headers
        if self._token is not None:
            offered = headers.get("Authorization", "").removeprefix("Bearer ").encode(errors="replace")
            if has_data and not hmac.compare_digest(offered, self._token.encode()):
                return web.Response(status=401, text="The token is wrong.", headers={"WWW-Authenticate": "Bearer"})
            return None
        # Any web page can point a name of its own at this machine, and would then count as the same origin.
        is_local_name = is_loopback(re.sub(r":\d*$", "", headers.get("Host", "")))
        if not (is_local_name and is_loopback(request.remote or "")) or any(name in headers for name in _RELAYED):
            return web.Response(status=403, text="Without a token, the inspector answers only at localhost.")
        if has_data and headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
            return web.Response(status=403, text="The inspector does not answer other pages.")
        return None

    async def _page(self, _request: web.Request) -> web.Response:
        page, policy = served_page()
        return web.Response(text=page, content_type="text/html", headers={"Content-Security-Policy": policy})

    async def _list(self, request: web.Request) -> web.Response:
        after = request.query.get("after", "")
        is_known = request.query.get("run") == self._run and re.fullmatch(r"[0-9]{1,18}", after)
        listing = {
            "run": self._run,
            "title": self._title,
            "open": self._open_exchanges(),
            "first": self._store.first,
            "rows": self._store.rows_after(int(after) if is_known else 0),
        }
        return web.Response(body=encode(listing), content_type="application/json")

    async def _part(self, request: web.Request) -> web.Response:
        # Laying out a long stream takes seconds and memory, and the proxy's traffic shares both.
        await self._one_at_a_time.acquire()
        is_of_this_run = request.query.get("run", self._run) == self._run
        entry_id = int(request.match_info["id"]) if is_of_this_run else 0
        work = asyncio.ensure_future(self._build(entry_id, request.match_info["part"]))
        work.add_done_callback(lambda _: self._one_at_a_time.release())
        return await asyncio.shield(work)

    async def _build(self, entry_id: int, part: str) -> web.Response:
        entry = self._store.get(entry_id)
        if entry is None:
            return web.Response(status=404, text="This exchange is no longer kept.")
        if part == "detail":
            value = await asyncio.to_thread(detail_of, entry, self._policy)
        elif entry.capture is None:
            return web.Response(status=404, text=entry.remark)
        else:
            value = await asyncio.to_thread(EXPORTS[part], entry, entry.capture, self._policy)
        return web.Response(body=encode(value), content_type="application/json")
