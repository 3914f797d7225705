"""The address of the server under test, and the credentials to send to it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit

from yarl import URL

from ...validator import Request
from ...validator.captures import curl_line, standard_headers
from ...validator.dialects import DIALECTS
from ...validator.privacy import REDACTED, Redactor, is_harmless_header
from ...validator.protocol import Json
from ..scenarios import GateError

_ROUTE = re.compile(f"({'|'.join(spec.path for spec in DIALECTS.values())}|/models)$")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_LONGEST_CURL = 8000


@dataclass(frozen=True)
class Target:
    """The server under test, and how to call it.

    `key_variable` names the environment variable that `key` came from. `timeout` is for one whole request.
    """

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

    def address(self, path: str = "") -> str:
        """A URL that is safe to show."""
        return f"{self.url.origin()}{path}"

    def url_for(self, path: str) -> URL:
        return self.url.origin().with_path(path, encoded=True).with_query(self.url.query)

    def headers_for(self, path: str) -> dict[str, str]:
        return standard_headers(path, self.key) | {name.lower(): value for name, value in self.headers.items()}

    def shown_url(self, path: str) -> str:
        """The URL for reports. All query values are redacted except `api-version`."""
        url = self.url_for(path)
        return str(url.with_query({k: v if k == "api-version" else "REDACTED" for k, v in url.query.items()}))

    @property
    def shown_headers(self) -> dict[str, str]:
        """The user's headers for reports. Values are redacted unless the header is known to be harmless."""
        hide = self.redactor.hide_in_text
        return {k.lower(): hide(v) if is_harmless_header(k) else REDACTED for k, v in self.headers.items()}

    def shown_response_headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        """Redact response headers for reports, since a server may echo a request header."""
        hidden = {name.lower() for name in self.headers if not is_harmless_header(name)}
        return {k: REDACTED if k.lower() in hidden else self.redactor.hide_in_text(v) for k, v in headers.items()}

    def curl(self, request: Request, longest: float = _LONGEST_CURL) -> str | None:
        """A shell command that repeats the request, unless it is too long to be of use."""
        variable = self.key_variable if self.key else None
        line = curl_line(request, self.shown_url(request.path), variable, self.shown_headers)
        return line if len(line) <= longest else None

    @cached_property
    def redactor(self) -> Redactor:
        return Redactor.for_settings([("key", self.key), *self.url.query.items()], self.headers, self.extra_body)


def parse_url(text: str) -> URL:
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        url = URL(parts.geturl())
        (url.raw_host or "").encode("idna")  # The resolver would raise on an empty label.
    except ValueError:
        raise GateError("the URL is not valid; expected one like http://127.0.0.1:8000/v1") from None
    if url.scheme not in ("http", "https") or not url.host or " " in url.host:
        raise GateError("the URL needs http or https and a host, like http://127.0.0.1:8000/v1")
    if "@" in parts.netloc:
        raise GateError("the URL holds credentials; give them in the environment or with --header")
    return url
