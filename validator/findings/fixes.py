"""Advice on how to stop a fault, chosen from specs/fixes.yaml for the server and the model's format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from ... import specs
from ..protocol import Json, quote
from .finding import plain

_FLAGS = ("--tool-call-parser", "--reasoning-parser")
_MOST_MODELS = 8


@dataclass
class Clues:
    """Evidence of which server and model are in use, from an exchange or a pasted error."""

    response: str = ""
    """The `Server` header, and the first event or the body."""
    pasted: str = ""
    """Text that the user pasted. Here a server's name also counts as evidence."""
    markup: str = ""
    """What the model wrote, if that holds markup."""
    model: str = ""
    models: Sequence[str] = ()
    """The models that the server lists."""

    @property
    def server(self) -> str | None:
        servers = _table()["servers"].items()
        text = self.response + self.pasted
        by_sign = (name for name, one in servers if any(re.search(sign, text) for sign in one["signs"]))
        by_name = (name for name, one in servers if re.search(one["names"], self.pasted, re.I))
        return next(by_name, None) or next(by_sign, None)


def fix_for(rule_id: str, case: str, clues: Clues, message: str = "", place: str | None = None) -> str | None:
    """The advice for a finding: a general line, then a line for the detected server, or for each candidate."""
    fitting = (one for one in _entries(rule_id, case) if re.search(one.get("when", ""), message + clues.pasted))
    if (entry := next(fitting, None)) is None:
        return None
    servers: Json = _table()["servers"]
    named = [name for name in entry if name in servers]
    if named and (server := clues.server) and (server in named or "any" in entry):
        named = [name for name in named if name == server]
    lines = [entry["any"].format(place=plain(place or "it"), models=_models(clues.models))] if "any" in entry else []
    for name in named:
        tool, reasoning = (_parser(name, kind, clues) if "_parser}" in entry[name] else "" for kind in (0, 1))
        lines.append(f"{servers[name]['title']}: {entry[name].format(tool_parser=tool, reasoning_parser=reasoning)}")
    return "\n".join(lines)


def is_fixed_on_a_model_server(rule_id: str, case: str) -> bool:
    """Whether the advice for a finding is about a server that runs a model, and so is of no use to a gateway."""
    return any(one.get("model_server") or one.keys() & _table()["servers"].keys() for one in _entries(rule_id, case))


def unchecked_traffic(request_line: str, reason: str) -> tuple[str, str] | None:
    """For unchecked traffic that a client setting would make checkable: a description of it, and that setting."""
    known = (one for one in _table()["unchecked"] if re.search(one["when"], f"{request_line} {reason}", re.I))
    return next(((one["what"], one["fix"]) for one in known), None)


@cache
def _table() -> Json:
    return specs.load("fixes.yaml")


@cache
def _entries(rule_id: str, case: str) -> list[Json]:
    return [one for one in _table()["fixes"] if rule_id in one["for"] or f"{rule_id}/{case}" in one["for"]]


def _parser(server: str, kind: int, clues: Clues) -> str:
    """Name the server's tool (`kind` 0) or reasoning (1) parser, by the markup or else by the model's name."""
    formats: list[Json] = _table()["formats"]
    by_markup = [one for one in formats if re.search(one["markup"], clues.markup + clues.pasted)]
    by_model = [one for one in by_markup or formats if re.search(one["models"], clues.model + clues.pasted, re.I)]
    for one in (by_model or by_markup)[:1]:
        if name := next(iter(_parsers_of(one, server)[kind:]), None):
            return name
    return _table()["unknown_format"][server][kind]


def _parsers_of(entry: Json, server: str) -> list[str]:
    launch = specs.families()[entry["family"]].servers.get(server) if "family" in entry else None
    flags = launch.flags if launch else ()
    return entry.get(server) or [flags[flags.index(flag) + 1] for flag in _FLAGS if flag in flags]


def _models(names: Sequence[str]) -> str:
    if not names:
        return "a name that GET /v1/models lists"
    more = f" and {len(names) - _MOST_MODELS:,} more" if len(names) > _MOST_MODELS else ""
    return f"one of the server's models: {', '.join(quote(name, 120) for name in names[:_MOST_MODELS])}{more}"
