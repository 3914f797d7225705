"""Keeps an exchange's credentials out of its findings and its capture, even where the server echoes them."""

import base64
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from ..protocol import is_array, is_object
from ..rules import Finding, Result

REDACTED = "[redacted]"

_SECRET_NAME = re.compile(
    r"authorization|cookie|secret|passw|credential|signature|(api|access|subscription)[-_]?key"
    r"|(^|[-_])(key|token|auth|sig|jwt)$",
    re.I,
)
_SECRET_FIELD = re.compile(r"authorization(_token)?|(x[-_])?api[-_]?key|\w*_(secret|access)_(key|token)", re.I)
_CONVERSATION = ("messages", "input", "prompt")
_SHORTEST = 8  # Anything shorter is a placeholder such as "EMPTY", and would be found in honest text.
_FRAGMENT = 12  # A message or an excerpt may have been shortened in the middle of a secret.


def is_secret(header: str) -> bool:
    return bool(_SECRET_NAME.search(header))


class Redactor:
    """The secrets in one request's headers, query string and body."""

    def __init__(self, headers: Iterable[tuple[str, str]], path: str = "", body: object = None) -> None:
        self._values: set[str] = set()
        for name, value in headers:
            if is_secret(name):
                self._learn(value)
        self._path(path)
        self._body(body)

    def hide_in_text(self, text: str) -> str:
        for secret in sorted(self._values, key=len, reverse=True):
            text = text.replace(secret, REDACTED)
            for length in range(len(secret) - 1, _FRAGMENT - 1, -1) if "…" in text else ():
                text = text.replace(f"{secret[:length]}…", f"{REDACTED}…").replace(f"…{secret[-length:]}", "…")
        return text

    def hide_in_bytes(self, data: bytes) -> bytes:
        for secret in sorted(self._values, key=len, reverse=True):
            data = data.replace(secret.encode(errors="replace"), REDACTED.encode())
        return data

    def hide_in_path(self, path: str) -> str:
        return self.hide_in_text(self._path(path))

    def hide_in_body(self, body: object) -> Any:
        return self._body(body)

    def hide_in_result(self, result: Result) -> Result:
        return replace(result, findings=tuple(map(self.hide_in_finding, result.findings)))

    def hide_in_finding(self, finding: Finding) -> Finding:
        excerpt = finding.excerpt and self.hide_in_text(finding.excerpt)
        return replace(finding, message=self.hide_in_text(finding.message), excerpt=excerpt)

    def hide_in_headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        return {name: self.hide_in_text(value) for name, value in headers.items() if not is_secret(name)}

    def _learn(self, value: str) -> None:
        scheme, _, rest = value.strip().partition(" ")
        found = [rest or scheme, *(pair.partition("=")[2] for pair in value.split(";"))]
        if scheme.lower() == "basic":
            with suppress(ValueError):
                found.append(base64.b64decode(rest).decode().partition(":")[2])
        self._values.update(secret for secret in found if len(secret) >= _SHORTEST)

    def _path(self, path: str) -> str:
        def hide(pair: re.Match[str]) -> str:
            if not is_secret(unquote(pair[1])):
                return pair[0]
            self._learn(unquote(pair[2]))
            return f"{pair[1]}={REDACTED}"

        return re.sub(r"(?<=[?&])([^=&]+)=([^&]*)", hide, path)

    def _body(self, value: Any, depth: int = 0) -> Any:
        """Gateways take keys in the body, and MCP tools carry their own."""
        if depth > 6:
            return value
        if is_array(value):
            return [self._body(item, depth + 1) for item in value]
        if not is_object(value):
            return value
        hidden = dict(value)
        for key, item in value.items():
            if isinstance(item, str) and _SECRET_FIELD.fullmatch(key):
                self._learn(item)
                hidden[key] = REDACTED
            elif depth or key not in _CONVERSATION:
                hidden[key] = self._body(item, depth + 1)
        return hidden
