"""The client's request, and the form in which the server is to get it."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial
from time import time

from aiohttp import web
from multidict import CIMultiDict
from yarl import URL

from ...validator import Request
from ...validator.dialects import DIALECTS, MAIN, Spec, dialect_of_route
from ...validator.protocol import BODY_HEADERS, JSON, PERMANENT, Failure, encode, is_object
from ...validator.requests import BETA_HEADER, Outgoing
from ...validator.translation import (
    Converter,
    ModelList,
    Translator,
    Untranslatable,
    refusal_of_route,
    spec_of_listing,
    translate,
)
from ..settings import Settings
from ..transport import (
    Inbound,
    Upstream,
    accept_only_readable,
    coding_of,
    end_to_end,
    packed,
    parse_request,
    wants_websocket,
)
from .access import Access
from .turns import Turns

_SMALL_REQUEST = 2**15
_HEAVY_REQUEST = 2**22

Body = bytes | AsyncIterator[bytes] | None


class Refused(Exception):
    """The proxy answers the client itself, with this failure."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Incoming:
    """Reads and prepares the client's request. Once read, a translated one looks as if it had been sent in Chat."""

    def __init__(self, settings: Settings, upstream: Upstream, access: Access, request: web.BaseRequest) -> None:
        self.url = upstream.url_for(request.rel_url)
        self.headers = CIMultiDict[str]()
        self.dialect = self.client_dialect = dialect_of_route(request.method, request.path)
        self.asked: object = None
        """The body, parsed."""
        self.is_forgotten = False
        self.is_translated = bool(settings.upstream_dialect and self.dialect and DIALECTS[self.dialect].bridge)
        self.converter: Converter | None = None
        """Turns the response into what the client expects, where the request was not sent in its own dialect."""
        self.original: Request | None = None
        """A translated request as the client sent it, if captures are kept."""
        self._settings, self._upstream, self._access, self._request = settings, upstream, access, request
        self._body: Body = None
        """The raw body, kept for as long as it may have to be sent."""

    @property
    def betas(self) -> tuple[str, ...]:
        return tuple(",".join(self.headers.getall(BETA_HEADER, ())).replace(",", " ").split())

    async def read(self, turns: Turns) -> Outgoing | None:
        """Read and parse the request. None if the exchange is not to be checked. Raises Refused and TooLarge."""
        request = self._request
        self._read_head()
        inbound = Inbound(request, self._settings.client_timeout)
        body = await inbound.whole() if self.dialect else None
        self._body = inbound.pieces() if body is None and request.body_exists else body
        if self.dialect is None:
            return None
        read = partial(self._parse, DIALECTS[self.dialect], body)
        size = _HEAVY_REQUEST if coding_of(self.headers) else len(body or b"")
        if size > _SMALL_REQUEST:
            await turns.wait()
        return await asyncio.to_thread(read) if size >= _HEAVY_REQUEST else read()

    def to_send(self, outgoing: Outgoing | None, betas: tuple[str, ...] | None) -> tuple[CIMultiDict[str], Body]:
        """The headers and the body for the upstream. `betas` replaces the `anthropic-beta` values unless it is None."""
        headers, body = self.headers, self._body
        if outgoing and outgoing.sent is not outgoing.asked:
            headers, body = _for_new_body(headers), encode(outgoing.sent.body)
        if betas is not None:
            headers = end_to_end(headers, BETA_HEADER)
            headers.update({BETA_HEADER: ",".join(betas)} if betas else {})
        return headers, body

    def forget(self, outgoing: Outgoing | None) -> None:
        """Free the request's body, so that a long prompt does not stay in memory for the whole reply."""
        body, self._body, coding = self._body, None, coding_of(self.headers)
        is_large = isinstance(body, bytes) and (len(body) > _SMALL_REQUEST or coding)
        if outgoing and is_large and isinstance(body, bytes) and is_object(self.asked):
            outgoing.forget(packed(body, coding))
            self.is_forgotten = True

    def _read_head(self) -> None:
        request = self._request
        self.headers = end_to_end(request.headers, "host", "expect")
        if self._settings.upstream_dialect:
            self._choose_route()
        headers = self.headers
        self._access.rewrite(headers, self.dialect if not self.is_translated else MAIN.name)
        headers.update(self._upstream.own_headers)
        if wants_websocket(request):
            headers.update({"Connection": "Upgrade", "Upgrade": "websocket"})
            if self._access.own_secrets:  # A compressed message could not be searched for the key.
                headers.popall("Sec-WebSocket-Extensions", None)
        if self.dialect or self._access.own_secrets:
            accept_only_readable(headers)

    def _choose_route(self) -> None:
        """Redirect the request for a server that has only Chat. Raises Refused for a route that it lacks."""
        request = self._request
        if refused := refusal_of_route(request.path, wants_websocket=wants_websocket(request)):
            self.client_dialect = refused[0].name
            raise Refused(refused[1])
        if self.is_translated and self.dialect:
            spec, target = DIALECTS[self.dialect], request.rel_url
            path = target.raw_path.rstrip("/").rpartition("/")[0] + MAIN.path
            query = target.without_query_params("beta").raw_query_string  # The Anthropic SDK's mark of its beta routes.
            self.url = self._upstream.url_for(URL.build(path=path, query_string=query, encoded=True))
            self.headers = _for_chat(self.headers, spec)
        elif (spec := spec_of_listing(request.method, request.path, request.headers)) and spec.bridge:
            self.client_dialect, self.converter = spec.name, ModelList(spec.bridge.describe_models)
            self.headers = _for_chat(end_to_end(self.headers, "accept-encoding"), spec)

    def _parse(self, spec: Spec, body: bytes | None) -> Outgoing | None:
        request, settings = self._request, self._settings
        self.asked = parse_request(body, coding_of(self.headers))
        if self.is_translated:
            outgoing = self._translate(spec)
        elif dialect_of_route(request.method, request.path, self.asked) is None and self.url.path == request.path:
            self.dialect = None
            return None
        else:
            outgoing = Outgoing.of(spec, self.asked, self.url.path)
        return outgoing.repaired(settings.request_repairs, settings.policy) if settings.mode.repairs else outgoing

    def _translate(self, spec: Spec) -> Outgoing:
        try:
            if not is_object(self.asked):
                raise Untranslatable("it is not a JSON object")
            translation = translate(spec, self.asked)
        except (Untranslatable, RecursionError) as error:
            reason = error if isinstance(error, Untranslatable) else "it is nested too deeply"
            message = f"wirelint: the request cannot be translated to Chat: {reason}"
            raise Refused(Failure(message, PERMANENT, code="not-translated", is_own=True)) from None
        if self._settings.keep_captures:
            self.original = Request(self._request.method, self._request.rel_url.raw_path_qs, self.asked)
        self.converter = Translator(translation, secrets.token_hex(12), int(time()))
        self.dialect, self.asked, self._body = MAIN.name, translation.body, encode(translation.body)
        self.headers = _for_new_body(self.headers)
        self.headers["Content-Type"] = JSON
        return replace(Outgoing.of(MAIN, self.asked, self.url.path), translation=translation.findings)


def _for_new_body(headers: CIMultiDict[str]) -> CIMultiDict[str]:
    headers = end_to_end(headers, *BODY_HEADERS, "content-encoding")
    headers["Accept"] = "application/json, text/event-stream"
    return headers


def _for_chat(headers: CIMultiDict[str], spec: Spec) -> CIMultiDict[str]:
    """Move the key to the header that a Chat server reads, and drop the dialect's own headers."""
    headers = end_to_end(headers, *spec.required_headers, BETA_HEADER)
    if spec.key_header != MAIN.key_header and (key := headers.pop(spec.key_header, None)):
        headers.setdefault(MAIN.key_header, f"Bearer {key}")
    return headers
