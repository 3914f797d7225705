"""Keeps an exchange's credentials out of its findings and its capture, even where the server echoes them.

A secret is hidden wherever it occurs. A placeholder such as "anything" is also a word, so it is hidden only where it
stands as a key: in its own field, in a header, and in an error that quotes it.
"""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from ..findings import Finding, Result
from ..protocol import is_array, is_object
from .credentials import (
    REDACTED,
    clean_fields,
    clean_query,
    clean_url,
    ignore,
    is_harmless_header,
    is_placeholder,
    is_secret,
    is_secret_setting,
)
from .echoes import FRAGMENT, EchoFilter, forms_of, hide_in_deltas, hide_placeholders

_SHORTEST = 8  # Anything shorter, such as "EMPTY", is not looked for at all.
_SHORTEST_SETTING = 4
_KEY_LENGTH = 20  # A setting this long is taken for a key, whatever its name.
_LONGEST = 2**13
_LONGEST_EXCERPT = 256
_MOST = 128  # Each secret costs a pass over the exchange.
_API_KEY = re.compile(r"(x-)?api[-_]?key|key", re.I)


class Redactor:
    """Collects the secrets in one request's headers, query string and body, and hides them wherever they recur."""

    def __init__(self, headers: Iterable[tuple[str, str]], path: str = "", body: object = None) -> None:
        self._secrets: set[str] = set()
        self._placeholders: set[str] = set()
        self._header_values: set[str] = set()
        self._members: dict[str, str] = {}
        self._is_for_settings = False
        for name, value in headers:
            if is_secret(name):
                self._learn(value)
        clean_query(path, self._learn_field)
        clean_fields(body, self._learn_field, self._learn_member)

    @classmethod
    def for_settings(cls, settings: Iterable[tuple[str, str]], headers: Mapping[str, str], body: object) -> Self:
        """A redactor for the headers, query and body fields that a user configures. More of these count as secrets."""
        redactor = cls(())
        redactor._is_for_settings = True
        headers = {name: value for name, value in headers.items() if not is_harmless_header(name)}
        for name, value in (*settings, *headers.items()):
            if is_secret_setting(name) or len(value) >= _KEY_LENGTH:
                redactor._learn(value)
        for name, value in headers.items():
            redactor._learn_header(name, value)
        clean_fields(body, redactor._learn_field, are_settings=True)
        return redactor

    @property
    def has_secrets(self) -> bool:
        return bool(self._secrets or self._placeholders)

    def hide_in_text(self, text: str) -> str:
        """Redact a message or an excerpt, which may have been shortened in the middle of a secret."""
        for member, hidden in self._members.items():
            text = text.replace(member, hidden)
        for secret in self._secret_forms:
            text = text.replace(secret, REDACTED)
            for length in range(min(len(secret) - 1, _LONGEST_EXCERPT), FRAGMENT - 1, -1) if "…" in text else ():
                text = text.replace(f"{secret[:length]}…", f"{REDACTED}…").replace(f"…{secret[-length:]}", "…")
        if self._is_for_settings:
            text = _replace(text, _longest_first(self._placeholders - self._secrets))
        data = hide_placeholders(text.encode(errors="surrogatepass"), _as_bytes(self._placeholder_forms))
        return data.decode(errors="surrogatepass")

    def hide_in_reply(self, body: bytes, status: int | None) -> bytes:
        for member, hidden in self._members.items():
            body = body.replace(member.encode(), hidden.encode())
        echoes = self.echo_filter(status)
        return hide_in_deltas(echoes.feed(body) + echoes.close(), _as_bytes(self._secret_forms))

    def echo_filter(self, status: int | None, *, pads: bool = False) -> EchoFilter:
        secrets, placeholders = _as_bytes(self._secret_forms), _as_bytes(self._placeholder_forms)
        return EchoFilter(secrets, placeholders, is_refusal=(status or 0) >= 300, pads=pads)

    def hide_in_path(self, path: str) -> str:
        has_room = any(len(secret) <= len(path) for secret in self._secrets)  # If not, their forms need not be made.
        return _replace(clean_query(path, ignore), self._secret_forms if has_room else [])

    def hide_in_body(self, body: object) -> Any:
        return self.hide_in_json(clean_fields(body, ignore, are_settings=self._is_for_settings))

    def hide_in_json(self, value: object) -> Any:
        """Hide the secrets in every string and key, and the signatures of links to images and files."""
        root: list[Any] = [value]
        pending: list[tuple[Any, Any]] = [(root, 0)]  # A loop, since JSON can be nested deeper than calls can.
        while pending:
            holder, at = pending.pop()
            item = holder[at]
            if isinstance(item, str):
                is_link = isinstance(at, str) and at.endswith("url")
                holder[at] = _replace(clean_url(item, ignore) if is_link else item, self._secret_forms)
            elif is_array(item):
                holder[at] = items = list(item)
                pending += ((items, index) for index in range(len(items)))
            elif is_object(item):
                holder[at] = members = {_replace(key, self._secret_forms): member for key, member in item.items()}
                pending += ((members, key) for key in members)
        return root[0]

    def hide_in_result(self, result: Result) -> Result:
        return replace(result, findings=tuple(map(self.hide_in_finding, result.findings)))

    def hide_in_finding(self, finding: Finding) -> Finding:
        excerpt, place, fix = (
            text and self.hide_in_text(text) for text in (finding.excerpt, finding.place, finding.fix)
        )
        return replace(finding, message=self.hide_in_text(finding.message), excerpt=excerpt, place=place, fix=fix)

    def hide_in_header(self, value: str) -> str:
        return _replace(value, [*self._secret_forms, *self._placeholder_forms])

    def hide_in_headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        return {name: self.hide_in_header(value) for name, value in headers.items() if not is_secret(name)}

    @cached_property
    def _secret_forms(self) -> list[str]:
        return _longest_first(self._secrets)

    @cached_property
    def _placeholder_forms(self) -> list[str]:
        return _longest_first((self._placeholders | self._header_values) - self._secrets)

    def _learn_field(self, name: str, value: str) -> None:
        # Only an API key may be a dummy phrase, since clients insist on one. Other fields could have been left out.
        self._learn(value, may_be_a_phrase=bool(_API_KEY.fullmatch(name)))

    def _learn_member(self, name: str, value: str) -> None:
        """Hide this JSON name and value as a pair, however short the value. Responses echoes MCP servers' headers."""
        for colon in (":", ": ") if len(self._members) < _MOST else ():
            label = json.dumps(name) + colon
            self._members[label + json.dumps(value)] = label + json.dumps(REDACTED)

    def _learn_header(self, name: str, value: str) -> None:
        """Treat a configured header's value as a placeholder, since it may be a credential or an ordinary word."""
        if len(value) >= _SHORTEST_SETTING and value not in ("true", "false", "null"):
            self._header_values.add(value)
        if value and "-" in name:  # Without a dash, it may be the name of a reply's field, such as "model".
            for spelling in (name, name.lower(), name.title()):
                self._learn_member(spelling, value)
                self._members[f"{spelling}: {value}"] = f"{spelling}: {REDACTED}"

    def _learn(self, value: str, *, may_be_a_phrase: bool = True) -> None:
        if len(self._secrets) + len(self._placeholders) >= _MOST:
            return
        value = value.strip()[:_LONGEST]
        scheme, _, rest = value.partition(" ")
        found = [rest.strip() if rest and scheme.isalpha() else value]
        found += [pair.partition("=")[2] for pair in value.split(";")[:_MOST]]
        if scheme.lower() == "basic":
            with suppress(ValueError):
                user, _, password = base64.b64decode(rest).decode().partition(":")
                found.append(password or user)
        found = [secret for secret in found if len(secret) >= _SHORTEST]
        if self._is_for_settings:
            found += [secret for secret in value.split()[1:] or [value] if len(secret) >= _SHORTEST_SETTING]
        for secret in set(found) - {REDACTED}:
            is_word = len(secret) < _SHORTEST or ((may_be_a_phrase or secret.isalpha()) and is_placeholder(secret))
            (self._placeholders if is_word else self._secrets).add(secret)


def _longest_first(secrets: set[str]) -> list[str]:
    return sorted({form for secret in secrets for form in forms_of(secret)}, key=lambda form: (-len(form), form))


def _as_bytes(forms: list[str]) -> list[bytes]:
    return [form.encode(errors="replace") for form in forms]


def _replace(text: str, forms: list[str]) -> str:
    for form in forms:
        text = text.replace(form, REDACTED)
    return text
