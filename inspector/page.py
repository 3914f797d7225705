"""The page as one HTML document, which loads nothing else."""

import base64
import gzip
import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from ..validator import Policy
from ..validator.protocol import Json, encode
from .detail import detail_of, exports_of
from .entry import Entry

_MODULES = (
    "dom", "address", "rows", "source", "wire", "findings", "timeline", "events", "blocks", "pair", "reading", "tries",
    "cuts", "compare", "exports", "jobs", "list", "detail", "scenarios", "overview", "runs", "main",
)  # fmt: skip
_STYLES = ("base", "list", "events", "detail", "pair", "overview")


def served_page() -> tuple[str, str]:
    """The page without data, and its content security policy."""
    policy = f"{_policy()}; connect-src 'self'"
    return _document(policy, "null"), f"{policy}; frame-ancestors 'none'"


def standalone_page(
    entries: Iterable[Entry], policy: Policy, title: str, notes: Iterable[str] = (), reports: Sequence[Json] = ()
) -> str:
    """The page with its data inside. Each exchange is compressed, and is unpacked only when it is opened.

    `reports` are the overviews of tests. Exchanges get the ids 1, 2 and so on.
    """
    rows: list[Json] = []
    texts: dict[str, int] = {}  # An agent sends the same ones on every turn.
    held: list[list[int]] = []
    for number, entry in enumerate(entries, 1):
        parts = {"detail": detail_of(entry, policy), **exports_of(entry, policy)}
        packed = {name: _packed(part) for name, part in parts.items()}
        rows.append(entry.to_row() | {"id": number, "serial": number, "packed": packed})
        held.append([texts.setdefault(text, len(texts)) for text in entry.texts()])
    listing = {
        "title": title,
        "notes": list(notes),
        "reports": reports,
        "rows": rows,
        "texts": _packed([[*texts], held]),
    }
    data = json.dumps(listing, separators=(",", ":"))
    return _document(_policy(), data.replace("<", "\\u003c"))


def _packed(value: object) -> str:
    return base64.b64encode(gzip.compress(encode(value), 6, mtime=0)).decode()


def _document(policy: str, data: str) -> str:
    slots = {"policy": policy, "style": _style(), "script": _script(), "data": data}
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: slots[slot[1]], _read("index.html"))


def _policy() -> str:
    return (
        f"default-src 'none'; script-src {_hash(_script())}; style-src {_hash(_style())}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )


@cache
def _script() -> str:
    """The modules become one, so each comes after those that it imports, and no two share a top-level name."""
    text = "\n".join(_read(f"{name}.js") for name in _MODULES)
    return re.sub(r"^import .*\n", "", text, flags=re.M)


@cache
def _style() -> str:
    return "\n".join(_read(f"{name}.css") for name in _STYLES)


def _read(name: str) -> str:
    return (Path(__file__).parent / "static" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
