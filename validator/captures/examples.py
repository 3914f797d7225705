"""Builds the catalogue's examples into captures. specs/examples.yaml describes their notation."""

import copy
import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from ... import specs
from ..dialects import MAIN
from ..findings import Rule
from ..protocol import EVENT_STREAM, JSON, End, Json, is_array
from .capture import Capture, Request, Response

_ABSENT = "$absent"


def wrong_example(rule: Rule) -> Capture | None:
    """An exchange that breaks `rule` and no other."""
    if rule.example is None:
        return None
    setting = rule.example | {"request": rule.example.get("request", {}) | rule.example.get("wrong_request", {})}
    if "wrong_status" in setting:
        setting["status"] = setting["wrong_status"]
    return build_example(rule.id, setting, rule.example["wrong"])


def right_example(rule: Rule) -> Capture | None:
    """An exchange like the wrong one that breaks no rule."""
    if rule.example is None:
        return None
    shared = {key: rule.example[key] for key in ("dialect", "request", "status") if key in rule.example}
    return build_example(f"{rule.id} (right)", shared, rule.example.get("right", ["sound"]))


def build_example(name: str, setting: Json, items: list[Any]) -> Capture:
    dialect = setting.get("dialect", MAIN.name)
    kit = _kits()[dialect]
    pieces = list(_expand(kit, items))
    request = copy.deepcopy(kit["request"])
    is_body = bool(pieces) and pieces[0][0] in kit["bodies"]
    if is_body:
        _patch(request, {"stream": _ABSENT, "stream_options": _ABSENT}, {})
    _patch(request, setting.get("request", {}), {})
    is_json = is_body or not (request.get("stream") or pieces[1:])
    body = b"".join(_render(kit, piece, patch, number) for number, (piece, patch) in enumerate(pieces))
    response = Response(
        status=setting.get("status", 200),
        headers={"content-type": setting.get("content_type", JSON if is_json else EVENT_STREAM)},
        body=body,
        end=End(setting.get("end", "clean")),
        silence=setting.get("silence", 0),
        extra={"timing": {"reads": [[setting["all_at"], len(body)]]}} if "all_at" in setting else {},
    )
    return Capture(name, Request("POST", kit["path"], request), response, dialect)


@cache
def _kits() -> Json:
    return specs.load("examples.yaml")


def _expand(kit: Json, items: list[Any]) -> Iterator[tuple[str, Any]]:
    for item in items:
        if not isinstance(item, str):
            yield from item.items()
        elif item in kit["sequences"]:
            yield from _expand(kit, kit["sequences"][item])
        else:
            yield item, {}


def _render(kit: Json, piece: str, patch: Any, number: int) -> bytes:
    if piece == "raw":
        return patch.encode()
    whole = kit["bodies"].get(piece) or kit["bare"].get(piece) or kit["envelope"] | kit["pieces"][piece]
    data = copy.deepcopy(whole)
    if "sequence_number" in data:
        data["sequence_number"] = number
    _patch(data, {path: value for path, value in patch.items() if path != "$event"}, kit["anchors"])
    name = patch.get("$event", data.get("type")) if kit.get("named_events") else None
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode()
    # YAML cannot hold a stray byte or half a surrogate pair, so examples write them as $xff and $ud83d.
    text = re.sub(rb"\$x([0-9a-f]{2})", lambda byte: bytes([int(byte[1], 16)]), text).replace(b"$ud", b"\\ud")
    if piece in kit["bodies"]:
        return text
    return (b"event: %s\n" % name.encode() if name else b"") + b"data: %s\n\n" % text


def _patch(data: Json, patch: Json, anchors: Json) -> None:
    for path, value in patch.items():
        first, dot, rest = path.partition(".")
        *steps, last = (anchors.get(first, first) + dot + rest if dot else path).split(".")
        holder: Any = data
        for step in steps:
            holder = holder[int(step) if is_array(holder) else step]
        if value == _ABSENT:
            holder.pop(last, None)
        else:
            holder[last] = copy.deepcopy(value)
