"""Rejects formats that can hold replies but that wirelint cannot read. Searching them as text would misread them."""

import re

from ...protocol import Json, as_object, is_array
from ..capture import CaptureError
from .contents import NothingToCheck

_RECORD = "record the exchange with `wirelint proxy --record`"
_RECORDINGS = {
    rb"\d{1,9}:\d{1,2}:[a-z_]+[;,]": "a mitmproxy flow file: convert it with `mitmdump -nr FILE --set hardump=a.har`",
    rb"\xd4\xc3\xb2\xa1|\xa1\xb2\xc3\xd4|\x4d\x3c\xb2\xa1|\n\r\r\n.{4}\x4d\x3c": f"a packet capture: {_RECORD}",
}
_CONTAINERS = {
    rb"PK\x03\x04": "a zip archive: unpack it",
    rb".{257}ustar[\0 ]": "a tar archive: unpack it",
    rb"\x28\xb5\x2f\xfd|\xfd7zXZ\0|BZh\d1AY": "compressed, but not with gzip: unpack it",
    rb"SQLite format 3\0": "an SQLite database: export the replies from it",
}
_WIREMOCK_BODIES = frozenset({"jsonBody", "base64Body", "bodyFileName"})


def refuse_binary(data: bytes) -> None:
    """Raise CaptureError for an unsupported recording, or NothingToCheck for an archive, which may hold anything."""
    for formats, error in ((_RECORDINGS, CaptureError), (_CONTAINERS, NothingToCheck)):
        for magic, what in formats.items():
            if re.match(magic, data, re.S):
                raise error(f"this is {what}")


def refuse_lookalike(response: Json) -> None:
    """Reject other tools' records that look like captures, since they have a "request" and a "response" too."""
    body = response.get("body")
    if "is_streaming" in response or "__data__" in as_object(body[0] if is_array(body) and body else body):
        raise CaptureError(
            "this is a llama-stack recording, which holds an SDK's objects with ids and times rewritten, "
            f"and not what the server sent: {_RECORD}"
        )
    if not _WIREMOCK_BODIES.isdisjoint(response):
        raise CaptureError("this is a WireMock mapping: check its body as a file of its own")
