"""Records and checks a test's traffic through httpx or requests, on which the SDKs and Starlette's TestClient rest.

A reply is copied as the test reads it, so streams keep their timing, and an abandoned one is judged only as far as it
was read. A capture has no request header, and a finding quotes no credential.
"""

import importlib
import re
from collections.abc import AsyncIterator, Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from ..validator import Capture, End, Level, Policy, Request, Response, Result, check
from ..validator.dialects import dialect_of_route
from ..validator.findings import plain
from ..validator.privacy import Redactor
from ..validator.protocol import Json, is_object, parse

_TIMED_OUT = re.compile("timeout|timed out", re.I)


@dataclass
class _Copy:
    request: Request
    status: int
    content_type: str
    secrets: Redactor
    body: bytearray = field(default_factory=bytearray)
    end: End = End.CLIENT_LEFT

    def capture(self) -> Capture:
        response = Response(self.status, {"content-type": self.content_type}, bytes(self.body), self.end)
        return Capture(f"{self.request.method} {self.request.path}", self.request, response)

    def result(self, policy: Policy) -> Result:
        return self.secrets.hide_in_result(check(self.capture(), policy=policy))

    @contextmanager
    def reading(self) -> Generator[Callable[[bytes], bytes]]:
        """Yield a function that copies each chunk, and record how the read ends.

        A complete reply may be read again from memory, and is then not copied twice.
        """
        body = bytearray() if self.end is End.CLEAN else self.body
        try:
            yield lambda data: body.extend(data) or data
        except Exception as error:
            self.end = End.CLIENT_LEFT if _TIMED_OUT.search(f"{type(error).__name__} {error}") else End.CUT
            raise
        self.end = End.CLEAN


class Traffic:
    def __init__(self, *, ignore: Sequence[str] = (), fail_on: str = "error") -> None:
        if fail_on not in list(Level):
            raise ValueError(f"fail_on is {fail_on!r}; expected error, warning or note")
        self._policy, self._threshold = Policy(ignore=ignore), Level(fail_on)
        self._exchanges: list[_Copy | Capture] = []

    @property
    def captures(self) -> list[Capture]:
        return [one.capture() if isinstance(one, _Copy) else one for one in self._exchanges]

    @property
    def results(self) -> list[Result]:
        policy = self._policy
        return [one.result(policy) if isinstance(one, _Copy) else check(one, policy=policy) for one in self._exchanges]

    def add(self, body: bytes | str, *, request: Json | None = None, status: int = 200) -> None:
        """Check a reply that came some other way, such as the joined output of a server's own generator."""
        data = body.encode() if isinstance(body, str) else body
        self._exchanges.append(Capture("an added reply", Request(body=request), Response(status, body=data)))

    def complaint(self) -> str:
        """The findings that fail the test, as text. Empty if there are none."""
        lines: list[str] = []
        for number, result in enumerate(self.results, 1):
            for finding in (found for found in result.findings if found.level.reaches(self._threshold)):
                place = f"exchange {number} ({result.name})" + (f", event {finding.event}" if finding.event else "")
                lines.append(f"{finding.level}: {finding.rule} in {place}: {finding.message}")
                lines += [f"    | {finding.excerpt}"] if finding.excerpt else []
        return "\n".join(map(plain, lines))

    @contextmanager
    def watching(self) -> Generator[None]:
        clients = [
            *((name, "Client", self._sending) for name in ("httpx", "httpx2")),
            *((name, "AsyncClient", self._sending_async) for name in ("httpx", "httpx2")),
            ("requests", "Session", self._sending),
        ]
        with ExitStack() as stack:
            for module, name, wrap in clients:
                with suppress(ImportError):
                    client = getattr(importlib.import_module(module), name)
                    stack.enter_context(patch.object(client, "send", wrap(client.send)))
            yield

    def _sending(self, send: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *arguments, **options: self._copy(send(*arguments, **options), options)

    def _sending_async(self, send: Callable[..., Any]) -> Callable[..., Any]:
        async def sending(*arguments: Any, **options: Any) -> Any:
            return self._copy(await send(*arguments, **options), options)

        return sending

    def _copy(self, response: Any, options: Json) -> Any:
        sent, status = response.request, response.status_code
        path = urlsplit(str(sent.url)).path
        if dialect_of_route(sent.method, path) is None or 300 <= status < 400:
            return response
        request = Request(sent.method, path, _body_of(sent))
        secrets = Redactor(((name, str(value)) for name, value in sent.headers.items()), str(sent.url), request.body)
        copy = _Copy(request, status, response.headers.get("content-type", ""), secrets)
        self._exchanges.append(copy)
        if not options.get("stream") or getattr(response, "is_stream_consumed", False):
            copy.body, copy.end = bytearray(response.content), End.CLEAN
        elif hasattr(response, "iter_content"):
            response.iter_content = _copying_content(response, copy)
        else:
            response.iter_bytes = _copying(response.iter_bytes, copy)
            response.aiter_bytes = _copying_async(response.aiter_bytes, copy)
        return response


def _body_of(request: Any) -> Json | None:
    with suppress(RuntimeError):  # httpx does not keep a request that was streamed.
        data = request.body if hasattr(request, "body") else request.content
        if isinstance(data, bytes | str) and is_object(body := parse(data)):
            return body
    return None


def _copying(read: Callable[..., Iterator[bytes]], copy: _Copy) -> Callable[..., Iterator[bytes]]:
    def reading(*arguments: Any, **options: Any) -> Iterator[bytes]:
        with copy.reading() as keep:
            yield from map(keep, read(*arguments, **options))

    return reading


def _copying_async(read: Callable[..., AsyncIterator[bytes]], copy: _Copy) -> Callable[..., AsyncIterator[bytes]]:
    async def reading(*arguments: Any, **options: Any) -> AsyncIterator[bytes]:
        with copy.reading() as keep:
            async for data in read(*arguments, **options):
                yield keep(data)

    return reading


def _copying_content(response: Any, copy: _Copy) -> Callable[..., Iterator[Any]]:
    """Wrap `iter_content` of requests, so that the bytes are copied before it decodes them."""
    read, utils = _copying(response.iter_content, copy), importlib.import_module("requests.utils")

    def reading(chunk_size: int | None = 1, decode_unicode: bool = False) -> Iterator[Any]:
        return utils.stream_decode_response_unicode(read(chunk_size), response) if decode_unicode else read(chunk_size)

    return reading
