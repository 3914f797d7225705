"""Serves the page and its data. The page holds no data itself, so it is the data that a token guards."""

import asyncio
import hmac
import re
import secrets
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from aiohttp import web

from ...proxy import Settings
from ...proxy.relay import is_loopback
from ...proxy.runtime import Service
from ...validator import Policy
from ...validator.protocol import Json, encode
from ..detail import EXPORTS, detail_of
from ..entry import Entry
from ..page import served_page
from .live import Traffic
from .store import Store

_Handler = Callable[[web.Request], Awaitable[web.Response]]
_T = TypeVar("_T")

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

    def __init__(
        self,
        store: Store,
        policy: Policy,
        token: str | None,
        title: str = "",
        notes: Sequence[str] = (),
        reports: Sequence[Json] = (),
    ) -> None:
        self._store = store
        self._policy = policy
        self._about: Json = {"title": title, "notes": notes, "reports": reports}
        self._token = token
        self._run = secrets.token_hex(8)  # Tells a page that its ids are those of an earlier process.
        self._traffic: Traffic | None = None
        self._thread = ThreadPoolExecutor(1)
        self._turn = asyncio.Lock()  # A request that waits for the thread must not hold a copy of its exchange yet.

    def add_routes(self, app: web.Application) -> None:
        parts = "|".join(["detail", *EXPORTS])
        app.router.add_get("/", self._guarded(self._page, has_data=False))
        app.router.add_get("/api/exchanges", self._guarded(self._list))
        app.router.add_get("/api/search", self._guarded(self._search))
        app.router.add_get(rf"/api/exchanges/{{id:[0-9]{{1,18}}}}/{{part:{parts}}}", self._guarded(self._part))

    def watch(self, service: Service, settings: Settings, url: str) -> None:
        """Show the exchanges of the proxy at `url` on its admin port."""
        self._traffic = Traffic(service, settings, self._store)
        title = f"{url} in {settings.mode.value} mode, in front of {self._traffic.upstream}"
        self._about |= {"title": title, "proxy": url}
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
        listing: Json = {"run": self._run} | ({} if request.query.get("run") == self._run else self._about)
        if self._traffic:
            listing |= {"openRows": await self._traffic.open_rows(), "open": self._traffic.open_exchanges}
        return _json(listing | {"first": self._store.first, "rows": self._rows(request)})

    async def _search(self, request: web.Request) -> web.Response:
        """For each exchange, which of the terms it holds. A page that no longer wants to know cancels this."""
        wanted = request.query.getall("q", [])
        found: dict[str, list[str]] = {}
        for row in self._rows(request):
            if entry := self._store.get(row["id"]):
                text = "\n".join(await self._aside(entry.texts))
                found[str(row["id"])] = [term for term in wanted if term in text]
        return _json(found)

    async def _part(self, request: web.Request) -> web.Response:
        is_of_this_run, part = request.query.get("run", self._run) == self._run, request.match_info["part"]
        async with self._turn:
            entry = await self._entry(int(request.match_info["id"])) if is_of_this_run else None
            if entry is None:
                return web.Response(status=404, text="This exchange is no longer kept.")
            if part == "detail":
                return _json(await self._aside(lambda: detail_of(entry, self._policy)))
            if (capture := entry.capture) is None:
                return web.Response(status=404, text=entry.remark)
            return _json(await self._aside(lambda: EXPORTS[part](entry, capture, self._policy)))

    def _rows(self, request: web.Request) -> list[Json]:
        after = request.query.get("after", "")
        is_known = request.query.get("run") == self._run and re.fullmatch(r"[0-9]{1,18}", after)
        return self._store.rows_after(int(after) if is_known else 0)

    async def _entry(self, entry_id: int) -> Entry | None:
        if (entry := self._store.get(entry_id)) or self._traffic is None:
            return entry
        return await self._traffic.open_entry(entry_id) or self._store.get(entry_id)  # It may have just finished.

    async def _aside(self, work: Callable[[], _T]) -> _T:
        """Laying out a long stream takes seconds and memory. The proxy's traffic shares both, so it gets one thread."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)


def _json(value: object) -> web.Response:
    return web.Response(body=encode(value), content_type="application/json")
