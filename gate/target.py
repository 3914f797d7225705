"""The server under test, and the credentials that must not leave the gate by any other way."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit

from yarl import URL

from ..validator import Request
from ..validator.captures import curl_line, standard_headers
from ..validator.protocol import Json, is_array, is_object
from .errors import GateError

REDACTED = "[redacted]"

_ROUTE = re.compile(r"/(chat/completions|completions|responses|messages|models)$")
_SECRET_NAME = re.compile(r"auth|key|token(?!s)|secret|pass|cookie|credential|sig", re.I)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_LONGEST_CURL = 8000
_SHORTEST_SECRET = 4
_LONGEST_PLACEHOLDER = 7


@dataclass(frozen=True)
class Target:
    """`key_variable` names the environment variable that `key` came from. `timeout` is for one whole request."""

    url: URL
    key: str = field(default="", repr=False)
    key_variable: str = "OPENAI_API_KEY"
    headers: Mapping[str, str] = field(default_factory=dict[str, str], repr=False)
    extra_body: Json = field(default_factory=dict[str, object], repr=False)
    timeout: float = 120.0
    context_length: int | None = None

    def __post_init__(self) -> None:
        if not (self.key.isascii() and self.key.isprintable()):
            raise GateError(f"${self.key_variable} holds a character that cannot go in a header")
        for name, value in self.headers.items():
            if not _HEADER_NAME.fullmatch(name) or not (value.isascii() and value.isprintable()):
                raise GateError("a header's name or value holds a character that cannot go in a header")

    @property
    def bases(self) -> list[str]:
        """The paths that the routes may be under, the likeliest first."""
        path = _ROUTE.sub("", self.url.raw_path.rstrip("/"))
        return [path] if re.search(r"/v\d+\w*(/|$)", path) else [f"{path}/v1", path]

    @property
    def has_credentials(self) -> bool:
        return bool(self._secrets)

    def address(self, path: str = "") -> str:
        """A URL that is safe to show."""
        return f"{self.url.origin()}{path}"

    def url_for(self, path: str) -> URL:
        return self.url.origin().with_path(path, encoded=True).with_query(self.url.query)

    def headers_for(self, path: str) -> dict[str, str]:
        return standard_headers(path, self.key) | {name.lower(): value for name, value in self.headers.items()}

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        return text

    def redact_reply(self, body: bytes, *, is_error: bool) -> bytes:
        """A placeholder key such as "none" is also a word, and replacing it would damage a sound reply."""
        for secret in self._secrets:
            if is_error or len(secret) > _LONGEST_PLACEHOLDER:
                body = body.replace(secret.encode(errors="replace"), REDACTED.encode())
        return body

    def redact_request(self, body: Any) -> Any:
        return body | _without_secrets(self.extra_body, []) if is_object(body) else body

    def curl(self, request: Request) -> str | None:
        """A shell command that repeats the request, unless it is too long to be of use."""
        url = self.url_for(request.path)
        url = url.with_query({name: "REDACTED" if _SECRET_NAME.search(name) else v for name, v in url.query.items()})
        headers = {name.lower(): REDACTED for name in self.headers}
        line = curl_line(request, str(url), self.key_variable if self.key else None, headers)
        return line if len(line) <= _LONGEST_CURL else None

    @cached_property
    def _secrets(self) -> list[str]:
        """Each credential, in each spelling that a server might echo, the longest first."""
        found = [self.key]
        for name, value in [*self.headers.items(), *self.url.query.items()]:
            found += [value, *value.split()[1:]] if _SECRET_NAME.search(name) or len(value) >= 20 else []
        _without_secrets(self.extra_body, found)
        spellings = {
            spelling
            for secret in found
            if len(secret) >= _SHORTEST_SECRET
            for spelling in (secret, quote(secret, safe=""), json.dumps(secret)[1:-1], secret.replace("/", r"\/"))
        }
        return sorted(spellings, key=len, reverse=True)


def parse_url(text: str) -> URL:
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        url = URL(parts.geturl())
    except ValueError:
        raise GateError("the URL is not valid; expected one like http://127.0.0.1:8000/v1") from None
    if url.scheme not in ("http", "https") or not url.host or " " in url.host:
        raise GateError("the URL needs http or https and a host, like http://127.0.0.1:8000/v1")
    if "@" in parts.netloc:
        raise GateError("the URL holds credentials; give them in the environment or with --header")
    return url


def _without_secrets(value: Any, found: list[str], name: str = "") -> Any:
    if is_object(value):
        return {key: _without_secrets(inner, found, key) for key, inner in value.items()}
    if is_array(value):
        return [_without_secrets(inner, found, name) for inner in value]
    if isinstance(value, str) and _SECRET_NAME.search(name):
        found.append(value)
        return REDACTED
    return value
