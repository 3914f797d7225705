"""Finds known secrets where a server repeats them: escaped, cut across reads, or spread over a stream's deltas."""

import json
import re
from collections import defaultdict
from collections.abc import Collection
from urllib.parse import quote

from .credentials import REDACTED

FRAGMENT = 12
"""The shortest part of a cut-off secret that is still hidden."""

_REDACTED = REDACTED.encode()
# Responses repeats the request's tools, whose schemas may have a property called "error".
_A_SCHEMA = rb'\{\s{0,20}"(?:type": ?"(?:string|object|array|boolean|integer|number)"|description|title|anyOf|\$ref)'
_ERROR = re.compile(
    rb'(?:"error(?:s|_?[mM]\w{2,6})?"|\{\s{0,9}"detail")\s{0,9}:\s{0,9}(?!%b)(?:"[^"]|[{\[]\s{0,20}["{])' % _A_SCHEMA
    + rb'|"(?:type|object|status)": ?"(?:error|failed)"|event: ?error'
)
_BLANK_LINES = (b"\n\n", b"\n\r\n")
_BETWEEN_EVENTS = re.compile(rb"(?<=\n\n)|(?<=\n\r\n)")
_INTRODUCTION = re.compile(rb"key|token|bearer|auth|passw|credential", re.I)
_LOOK_BACK = 64
_DELTA = re.compile(
    rb'"(content|text|delta|arguments|partial_json|thinking|reasoning(?:_content|_text)?|refusal)": ?'
    rb'"((?:[^"\\\n]++|\\.)++)"'
)


def forms_of(secret: str) -> set[str]:
    """The secret as it is, and as URLs and the JSON encoders of PHP, Go, Gson and .NET write it."""
    in_json = json.dumps(secret)[1:-1]
    forms = {secret, in_json, in_json.replace("/", r"\/")}
    forms |= {quote(secret, safe=safe, errors="replace") for safe in ("", "/")}
    for marks, escape in (("<>&", "\\u{:04x}"), ("<>&='", "\\u{:04x}"), ("<>&+'", "\\u{:04X}")):
        forms.add(in_json.translate({ord(mark): escape.format(ord(mark)) for mark in marks}))
    return forms


def hide_placeholders(data: bytes, placeholders: Collection[bytes], before: bytes = b"", pads: bool = False) -> bytes:
    """Redact placeholder keys in an error. A plain word counts only after "key" or the like, perhaps in `before`."""

    def hide(found: re.Match[bytes]) -> bytes:
        lead = (before + data[max(0, found.start() - _LOOK_BACK) : found.start()])[-_LOOK_BACK:]
        return _stand_in(found[0], pads) if not found[0].isalpha() or _INTRODUCTION.search(lead) else found[0]

    present = [re.escape(word) for word in placeholders if word in data]
    return re.sub(rb"(?<![A-Za-z])(?:%b)(?![A-Za-z])" % b"|".join(present), hide, data) if present else data


def hide_in_deltas(stream: bytes, secrets: Collection[bytes]) -> bytes:
    """Redact secrets that span several deltas, as when a model repeats a key. The first delta gets `[redacted]`."""
    texts: dict[bytes, list[bytes]] = defaultdict(list)
    for key, piece in _DELTA.findall(stream) if secrets else ():
        texts[key].append(piece)
    edited: dict[bytes, list[bytes]] = {}
    for key, pieces in texts.items():
        whole = b"".join(pieces)
        if present := [re.escape(secret) for secret in secrets if secret in whole]:
            edited[key] = _cut_out(pieces, whole, re.compile(b"|".join(present)))[::-1]

    def edit(delta: re.Match[bytes]) -> bytes:
        return (
            stream[delta.start() : delta.start(2)] + edited[delta[1]].pop() + b'"' if delta[1] in edited else delta[0]
        )

    return _DELTA.sub(edit, stream) if edited else stream


def _cut_out(pieces: list[bytes], whole: bytes, secret: re.Pattern[bytes]) -> list[bytes]:
    # JSON has no raw NUL or SOH, so they can hold a secret's place while the text is cut up again.
    marked = secret.sub(lambda found: b"\1".ljust(len(found[0]), b"\0"), whole)
    result: list[bytes] = []
    start = 0
    for piece in pieces:
        result.append(marked[start : start + len(piece)].replace(b"\0", b"").replace(b"\1", _REDACTED))
        start += len(piece)
    return result


class EchoFilter:
    """Redacts secrets in a body as it arrives, and placeholder keys too in error events.

    Only bytes that may be the start of a secret are held, so a read that ends a line is never delayed. With `pads`, the
    body keeps its length.
    """

    def __init__(self, secrets: list[bytes], placeholders: list[bytes], *, is_refusal: bool, pads: bool) -> None:
        self.held = b""
        self._secrets = secrets
        self._placeholders = placeholders
        self._is_refusal = is_refusal
        self._in_error = False
        self._pads = pads
        self._before = b""

    def feed(self, data: bytes) -> bytes:
        if self.held:
            data, self.held = self.held + data, b""
        for secret in self._secrets:
            if data.find(secret) >= 0:
                data = data.replace(secret, _stand_in(secret, self._pads))
        if data[-1:] != b"\n" and (length := self._unsure(data)):
            data, self.held = data[:-length], data[-length:]
        return self._hide_placeholders(data) if self._placeholders else data

    def close(self) -> bytes:
        rest, self.held = self.held, b""
        if len(rest) >= FRAGMENT and any(secret.startswith(rest) for secret in self._secrets):
            return _stand_in(rest, self._pads)
        return self._hide_placeholders(rest)

    def _unsure(self, data: bytes) -> int:
        """The length of the longest suffix of `data` that could be the start of a secret."""
        longest = 0
        for secret in (*self._secrets, *self._placeholders):
            at = data.find(secret[:1], max(0, len(data) - len(secret)))
            while at >= 0 and not secret.startswith(data[at:]):
                at = data.find(secret[:1], at + 1)
            longest = max(longest, len(data) - at if at >= 0 else 0)
        return longest

    def _hide_placeholders(self, data: bytes) -> bytes:
        for word in self._placeholders:
            if data.find(word) >= 0 or not data.endswith(_BLANK_LINES):
                return b"".join(map(self._hide_in_event, _BETWEEN_EVENTS.split(data)))
        self._before, self._in_error = b"", False
        return data

    def _hide_in_event(self, part: bytes) -> bytes:
        seen = self._before + part
        self._in_error = self._in_error or self._is_refusal or bool(_ERROR.search(seen))
        if self._in_error:
            part = hide_placeholders(part, self._placeholders, self._before, self._pads)
        self._before = seen[-_LOOK_BACK:]
        if seen.endswith(_BLANK_LINES):
            self._before, self._in_error = b"", False
        return part


def _stand_in(secret: bytes, pads: bool) -> bytes:
    if not pads:
        return _REDACTED
    return (_REDACTED if len(secret) >= len(_REDACTED) else b"").ljust(len(secret), b"*")
