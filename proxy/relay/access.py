"""Access control: which requests the proxy refuses, and which key it sends to the upstream."""

import hmac
import ipaddress
import re
from urllib.parse import unquote

from aiohttp import web
from multidict import CIMultiDict

from ...validator.dialects import DIALECTS, spec_of
from ...validator.privacy import Redactor
from ...validator.protocol import Failure
from ..settings import Settings
from ..transport import own_headers, parse_upstream, url_holds_key

# Azure and Google serve the same dialects, but read the key from headers of their own.
_KEY_HEADERS = (*dict.fromkeys(spec.key_header for spec in DIALECTS.values()), "Api-Key", "X-Goog-Api-Key")
_DOT_SEGMENT = re.compile(r"[/\\]\.\.([/\\;?#\0]|$)")


def holds_key(settings: Settings) -> bool:
    """Whether the proxy adds credentials of its own, which anyone who can reach it could then spend."""
    return settings.upstream_key is not None or url_holds_key(parse_upstream(settings.upstream))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower().rstrip(".") == "localhost"


def is_preflight(request: web.BaseRequest) -> bool:
    return request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers


def preflight_headers(request: web.BaseRequest) -> CIMultiDict[str]:
    asked = request.headers
    return CIMultiDict(
        {
            "Access-Control-Allow-Methods": asked["Access-Control-Request-Method"],
            "Access-Control-Allow-Headers": asked.get("Access-Control-Request-Headers", ""),
            "Access-Control-Allow-Private-Network": "true",
            "Access-Control-Max-Age": "600",
        }
    )


class Access:
    def __init__(self, settings: Settings) -> None:
        self._origins = settings.allowed_origins
        self._upstream_key = settings.upstream_key
        self._client_key = settings.client_key
        self._holds_key = holds_key(settings)
        self.own_secrets = _own_secrets(settings) if self._holds_key else None
        """Hides the proxy's own key from the client, in case the server quotes the request."""

    def allowed_origin(self, request: web.BaseRequest) -> str | None:
        origin = request.headers.get("Origin")
        return origin if origin in self._origins else None

    def refusal(self, request: web.BaseRequest) -> Failure | None:
        # TRACE would echo the proxy's key back.
        if request.method == "CONNECT" or (request.method == "TRACE" and self._holds_key):
            return _refuse(405, "method-refused", f"{request.method} is not relayed")
        if _has_dot_segment(request.rel_url.raw_path):
            return _refuse(400, "path-refused", 'a path with a ".." segment is not relayed')
        if self._client_key is not None:
            if not self._has_client_key(request, self._client_key):
                return _refuse(401, "invalid_api_key", "the request does not have the proxy's client key")
        elif self._holds_key:
            return self._refusal_of_browser(request)
        return None

    def rewrite(self, headers: CIMultiDict[str], dialect: str | None) -> None:
        """Change the client's headers, in place, into those to send upstream."""
        if headers.get("Origin") in self._origins:
            del headers["Origin"]  # The proxy has allowed this origin, which the upstream may not.
        if self._upstream_key is None and self._client_key is None:
            return
        used = [name for name in _KEY_HEADERS if headers.popall(name, None)]
        if self._upstream_key is not None:
            # The client knows best which header its kind of server reads.
            for name in used or [spec_of(dialect).key_header]:
                headers[name] = f"Bearer {self._upstream_key}" if name == "Authorization" else self._upstream_key

    @staticmethod
    def _has_client_key(request: web.BaseRequest, key: str) -> bool:
        offered = (re.sub(r"(?i)^bearer +", "", request.headers.get(name, "")) for name in _KEY_HEADERS)
        return any(hmac.compare_digest(value.encode(errors="replace"), key.encode()) for value in offered)

    def _refusal_of_browser(self, request: web.BaseRequest) -> Failure | None:
        """Refuse web pages: any that the user has open can send requests to a loopback port."""
        headers = request.headers
        # With DNS rebinding, a page counts as same-origin, and may send no Origin.
        if not is_loopback(re.sub(r":\d*$", "", headers.get("Host", "localhost"))):
            return _refuse(403, "host-refused", "the proxy holds a key, so other host names need --client-key-env")
        is_from_page = "Origin" in headers or headers.get("Sec-Fetch-Site", "none") != "none"
        if is_from_page and not self.allowed_origin(request):
            return _refuse(403, "origin-refused", "the proxy holds a key, so a web page needs --allow-origin")
        return None


def _own_secrets(settings: Settings) -> Redactor:
    url = parse_upstream(settings.upstream)
    headers = [("Authorization", f"Bearer {settings.upstream_key or ''}"), *own_headers(url).items()]
    return Redactor(headers, url.raw_path_qs)


def _has_dot_segment(path: str) -> bool:
    """Whether the path has a ".." segment, also once decoded, or twice as a gateway and its server would."""
    return any(_DOT_SEGMENT.search(form) for form in (path, unquote(path), unquote(unquote(path))))


def _refuse(status: int, code: str, reason: str) -> Failure:
    kind = {401: "authentication_error", 403: "permission_error"}.get(status, "invalid_request_error")
    return Failure(f"wirelint: {reason}", status, kind, code=code)
