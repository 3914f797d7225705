"""Which headers cross the proxy."""

from collections.abc import Mapping

from multidict import CIMultiDict, MultiMapping

from ...validator.wire import READABLE

_HOP_BY_HOP = frozenset(
    [
        "connection",
        "keep-alive",
        "proxy-authenticate",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    ]
)


def end_to_end(headers: MultiMapping[str], *also_drop: str) -> CIMultiDict[str]:
    named = {name.strip().lower() for value in headers.getall("Connection", ()) for name in value.split(",")}
    dropped = _HOP_BY_HOP.union(named, also_drop)
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in dropped)


def coding_of(headers: Mapping[str, str]) -> str:
    return headers.get("Content-Encoding", "").strip().lower()


def accept_only_readable(headers: CIMultiDict[str]) -> None:
    """Keep the upstream from choosing a compression that the proxy could not check."""
    if offers := headers.popall("Accept-Encoding", None):
        codings = (coding.strip() for offer in offers for coding in offer.split(","))
        readable = [coding for coding in codings if coding.partition(";")[0].strip().lower() in READABLE]
        headers["Accept-Encoding"] = ", ".join(readable) or "identity"


def add_cors_headers(headers: CIMultiDict[str], origin: str) -> None:
    headers["Access-Control-Allow-Origin"] = origin
    headers.setdefault("Access-Control-Expose-Headers", "*")
    headers.add("Vary", "Origin")
