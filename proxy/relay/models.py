"""Asks the upstream for its list of models, after it has refused a request for an unknown one."""

import asyncio
from contextlib import suppress

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from ...validator.protocol import BODY_HEADERS, as_object, as_text, objects_in, parse
from ..transport import Unanswered, Upstream, end_to_end

_SECONDS = 2
_MOST_BYTES = 2**22
_MOST_KEPT = 1000


async def known_models(upstream: Upstream, url: URL, route: str, headers: CIMultiDict[str]) -> list[str]:
    """List the upstream's models, or none. `url` and `headers` are the refused request's; `route` ends its path."""
    headers = end_to_end(headers, *BODY_HEADERS, "content-encoding", "content-type", "accept", "accept-encoding")
    url = url.with_path(url.raw_path.removesuffix(route) + "/models", encoded=True, keep_query=True)
    body = bytearray()
    with suppress(Unanswered, TimeoutError, aiohttp.ClientError):
        async with asyncio.timeout(_SECONDS), await upstream.send("GET", url, headers, None) as response:
            while len(body) < _MOST_BYTES and (piece := await response.content.readany()):
                body += piece
    names = (as_text(model.get("id")) for model in objects_in(as_object(parse(bytes(body))).get("data")))
    return list(filter(None, names))[:_MOST_KEPT]
