"""Keeps an exchange's credentials out of its findings and its capture, even where the server echoes them."""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self
from urllib.parse import quote, unquote

from ..dialects import DIALECTS
from ..protocol import is_array, is_object
from ..rules import Finding, Result

REDACTED = "[redacted]"

_SECRET_NAME = re.compile(
    r"authorization|cookie|secret|passw|credential|signature|(api|access|subscription)[-_]?key"
    r"|(^|[-_])(key|token|auth|sig|jwt)$",
    re.I,
)
_SECRET_FIELD = re.compile(r"authorization(_token)?|(x[-_])?api[-_]?key|\w*_(secret|access)_(key|token)", re.I)
_SECRET_SETTING = re.compile(r"auth|key|token(?!s)|secret|pass|cookie|credential|sig", re.I)
_INPUT_KEYS = frozenset(spec.input_key for spec in DIALECTS.values())
_DEEPEST = 6
_SHORTEST = 8  # Anything shorter is a placeholder such as "EMPTY", and would be found in honest text.
_SHORTEST_SETTING = 4
_KEY_LENGTH = 20  # A setting this long is taken for a key, whatever its name.
_FRAGMENT = 12  # A message or an excerpt may have been shortened in the middle of a secret.


def is_secret(header: str) -> bool:
    return bool(_SECRET_NAME.search(header))


def is_secret_setting(name: str) -> bool:
    """A wider test than `is_secret`, for the few names that a user has configured."""
    return bool(_SECRET_SETTING.search(name))


class Redactor:
    """The secrets in one request's headers, query string and body."""

    def __init__(self, headers: Iterable[tuple[str, str]], path: str = "", body: object = None) -> None:
        self._values: set[str] = set()
        self._is_for_settings = False
        for name, value in headers:
            if is_secret(name):
                self._learn(value)
        self._path(path)
        self._body(body)

    @classmethod
    def for_settings(cls, settings: Iterable[tuple[str, str]], body: object) -> Self:
        """For the headers, query and body fields that a user adds to requests. More of these count as secrets."""
        redactor = cls(())
        redactor._is_for_settings = True
        for name, value in settings:
            if is_secret_setting(name) or len(value) >= _KEY_LENGTH:
                redactor._learn(value)
        redactor._body(body)
        return redactor

    @property
    def has_secrets(self) -> bool:
        return bool(self._values)

    def hide_in_text(self, text: str) -> str:
        for secret in sorted(self._values, key=len, reverse=True):
            text = text.replace(secret, REDACTED)
            for length in range(len(secret) - 1, _FRAGMENT - 1, -1) if "…" in text else ():
                text = text.replace(f"{secret[:length]}…", f"{REDACTED}…").replace(f"…{secret[-length:]}", "…")
        return text

    def hide_in_bytes(self, data: bytes, *, spare_placeholders: bool = False) -> bytes:
        """A placeholder key such as "none" is also a word, and replacing it would damage a sound reply."""
        for secret in sorted(self._values, key=len, reverse=True):
            if len(secret) >= _SHORTEST or not spare_placeholders:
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
        found = [secret for secret in found if len(secret) >= _SHORTEST]
        if self._is_for_settings:
            found += [secret for secret in (value, *value.split()[1:]) if len(secret) >= _SHORTEST_SETTING]
        for secret in found:  # A server may echo it escaped for a URL or for JSON.
            in_url = quote(secret, safe="", errors="replace")
            self._values |= {secret, in_url, json.dumps(secret)[1:-1], secret.replace("/", r"\/")}

    def _path(self, path: str) -> str:
        def hide(pair: re.Match[str]) -> str:
            if not is_secret(unquote(pair[1])):
                return pair[0]
            self._learn(unquote(pair[2]))
            return f"{pair[1]}={REDACTED}"

        return re.sub(r"(?<=[?&])([^=&]+)=([^&]*)", hide, path)

    def _body(self, value: Any, name: str = "", depth: int = 0) -> Any:
        """Gateways take keys in the body, and MCP tools carry their own."""
        is_setting = self._is_for_settings
        if isinstance(value, str) and (is_secret_setting(name) if is_setting else _SECRET_FIELD.fullmatch(name)):
            self._learn(value)
            return REDACTED
        if not is_setting and (depth > _DEEPEST or (depth == 1 and name in _INPUT_KEYS)):
            return value
        if is_array(value):
            return [self._body(item, name, depth + 1) for item in value]
        return {key: self._body(item, key, depth + 1) for key, item in value.items()} if is_object(value) else value
