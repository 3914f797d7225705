"""Writes a request as a curl command, quoted so that nothing in it can run or affect the terminal."""

import json
import re
import shlex
from collections.abc import Mapping

from ..dialects import dialect_of_route, spec_of
from .capture import Request

_LONGEST_ARGUMENT = 100_000  # Linux takes 128 KiB, and the shell's own printf has no limit.


def standard_headers(path: str, key: str) -> dict[str, str]:
    """A request's usual headers. The key is both a bearer token and in the dialect's header, as gateways vary."""
    spec = spec_of(dialect_of_route("POST", path))
    headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {key}"} if key else {})
    headers |= spec.required_headers
    if key:
        headers.setdefault(spec.key_header.lower(), key)
    return headers


def curl_line(
    request: Request, url: str | None, key_variable: str | None, headers: Mapping[str, str] | None = None
) -> str:
    """The curl command for a request. It reads the key from `key_variable`, and without `url` uses $SERVER."""
    path = "/" + request.path.removeprefix("/")
    words = ["curl", "-sN", _word(url) if url else f'"$SERVER"{_word(path)}']
    if re.search(r"[\[\]{}]", url or path):
        words.append("--globoff")
    if request.method.upper() != ("GET" if request.body is None else "POST"):
        words += ["-X", _word(request.method)]
    headers = headers or {}
    for name, value in (standard_headers(path, f"${key_variable}" if key_variable else "") | dict(headers)).items():
        has_variable = "$" in value and name not in headers
        words += ["-H", f'"{name}: {value}"' if has_variable else _word(f"{name}: {value}")]
    if request.body is None:
        return " ".join(words)
    body = _word(request.body if isinstance(request.body, str) else json.dumps(request.body, separators=(",", ":")))
    if len(body.encode()) > _LONGEST_ARGUMENT:
        return " ".join(["printf", "%s", body, "|", *words, "--data-binary", "@-"])
    return " ".join([*words, "--data-raw", body])


def _word(text: str) -> str:
    if text.isprintable():
        return shlex.quote(text)
    data = text.encode(errors="surrogatepass")
    return "$'" + re.sub(rb"[^ -~]|['\\]", lambda byte: b"\\%03o" % byte[0][0], data).decode() + "'"
