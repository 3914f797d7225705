"""Scripts: what a model writes, independent of any family's format, and what the request for it must contain."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml

from .. import specs
from ..specs import families
from ..validator.markup import type_of
from ..validator.protocol import Json, Part, is_array, is_object
from .arguments import as_json
from .errors import PuppetError
from .slips import SLIPS

Demand = Literal["exact", "no-loss", "reply"]
"""What a server must make of a script: the reply as written, any reading that loses nothing, or any reply at all."""


@dataclass(frozen=True)
class Script:
    name: str
    summary: str = ""
    parts: tuple[Part, ...] = ()
    """What the model writes, in order. With `tokens`, the reply that they should be read as."""
    tokens: tuple[bytes, ...] | None = None
    families: tuple[str, ...] = ()
    """The families that it is limited to. Empty for all that can say it."""
    split: tuple[str, ...] = ()
    """What to split into several tokens: `markers`, or `characters` outside ASCII."""
    join: str | None = None
    """What to merge into one token: each of the `markers` with its neighbours, or `all` of the reply."""
    slip: str | None = None
    """The name of a formatting mistake for the model to make, from `SLIPS`."""
    demand: Demand = "exact"
    is_cut: bool = True
    """Whether the gate also asks for it with lower token limits."""
    tools: tuple[Mapping[str, Any], ...] = ()
    """The tools that the request declares. Each has a `name` and `parameters`, and perhaps `strict`."""
    tool_choice: str | None = None
    """`auto`, `none`, `required` or the name of a tool."""
    response_format: Mapping[str, Any] | None = None
    """The JSON Schema that the request demands of the text. An empty one asks for any JSON object."""
    after: str | None = None
    """The script of the turn before: the request holds its cue, its reply and a result for each of its calls."""
    is_built_in: bool = False

    @property
    def cue(self) -> str:
        return f"@@{self.name}@@"


def load_scripts(extra_file: Path | str | None = None) -> Mapping[str, Script]:
    """The built-in scripts, then those of a user's file. Raises DocumentError."""
    scripts = dict(_built_in())
    if extra_file is not None:
        path = Path(extra_file)
        _add(scripts, specs.validate(_as_json(specs.read_document(path), path), "scripts.schema.json", path), path)
    for script in scripts.values():
        if script.after is not None and (script.after not in scripts or scripts[script.after].after):
            raise PuppetError(f"script {script.name}: after: {script.after!r} is not the script of a first turn")
    return scripts


@cache
def _built_in() -> Mapping[str, Script]:
    scripts: dict[str, Script] = {}
    for path in sorted((specs.ROOT / "scripts").glob("*.yaml")):
        _add(scripts, specs.load(f"scripts/{path.name}"), path, is_built_in=True)
    return scripts


def _as_json(document: Any, path: Path) -> Any:
    """Convert a YAML document to JSON values, in which a model writes arguments. Raises PuppetError if it cannot."""
    try:
        return json.loads(json.dumps(document, allow_nan=False, ensure_ascii=False).encode())
    except (TypeError, ValueError) as error:
        raise PuppetError(f"{path} holds a value that JSON cannot; put it in quotes ({error})") from None


def _add(scripts: dict[str, Script], document: Any, path: Path, *, is_built_in: bool = False) -> None:
    for name, entry in document["scripts"].items():
        try:
            if name in scripts or name in ("identity", "no-cue"):
                raise PuppetError("a built-in script has that name")
            scripts[name] = replace(read_script(name, entry), is_built_in=is_built_in)
        except PuppetError as error:
            raise PuppetError(f"{path}: scripts: {name}: {error}") from None


def read_script(name: str, entry: dict[str, Any]) -> Script:
    """Build a script from a schema-valid entry of a scripts file. Raises PuppetError."""
    parts = _parts(entry["expect"]) if "tokens" in entry else tuple(map(_part, entry["writes"]))
    if any(part.kind == "reasoning" for part in parts[1:]):
        raise PuppetError("reasoning comes once, before all else")
    calls = [part for part in parts if part.kind == "call"]
    tools: list[Any] = entry["tools"] if "tools" in entry else _tools_for(calls)
    named = {call.name for call in calls} | ({entry.get("tool_choice")} - {None, "auto", "none", "required"})
    if missing := named - {tool["name"] for tool in tools}:
        raise PuppetError(f"tools lacks {', '.join(sorted(map(str, missing)))}")
    only: Any = entry.get("family", [])
    only = (only,) if isinstance(only, str) else tuple(only)
    if unknown := [family for family in only if family not in families()]:
        raise PuppetError(f"there is no family {unknown[0]!r}; there are {', '.join(families())}")
    if entry.get("slip") not in (None, *SLIPS):
        raise PuppetError(f"there is no slip {entry['slip']!r}; there are {', '.join(SLIPS)}")
    is_rewritten = "slip" in entry or "join" in entry
    demand = entry.get("demand", "no-loss" if is_rewritten or "markers" in entry.get("split", ()) else "exact")
    return Script(
        name,
        entry.get("summary", f"The reply is that of the script {name}."),
        parts,
        tokens=_tokens(entry["tokens"]) if "tokens" in entry else None,
        families=only,
        split=tuple(entry.get("split", ())),
        join=entry.get("join"),
        slip=entry.get("slip"),
        demand=demand,
        is_cut=entry.get("cuts", True) and demand == "exact" and not is_rewritten,
        tools=tuple(tools),
        tool_choice=entry.get("tool_choice"),
        response_format=entry.get("response_format"),
        after=entry.get("after"),
    )


def _parts(reply: dict[str, Any]) -> tuple[Part, ...]:
    prose = [{kind: reply[kind]} for kind in ("reasoning", "text") if kind in reply]
    return tuple(map(_part, [*prose, *({"call": call} for call in reply.get("calls", ()))]))


def _part(entry: dict[str, Any]) -> Part:
    if "call" in entry:
        return Part.call("", entry["call"]["name"], as_json(entry["call"].get("arguments", {})))
    kind = "text" if "text" in entry else "reasoning"
    pieces = () if isinstance(entry[kind], str) else _tokens(entry[kind])
    return Part(kind, b"".join(pieces).decode() if pieces else entry[kind] or "", pieces=pieces)


def _tokens(entries: list[Any]) -> tuple[bytes, ...]:
    tokens = tuple(entry.encode() if isinstance(entry, str) else bytes.fromhex(entry["hex"]) for entry in entries)
    try:
        b"".join(tokens).decode()
    except UnicodeDecodeError:
        raise PuppetError("its tokens do not join into UTF-8") from None
    return tokens


def _tools_for(calls: list[Part]) -> list[Json]:
    """Infer tool schemas from the calls. In a format that does not quote strings, a parser needs these types."""
    arguments: dict[str, Json] = {}
    for call in calls:
        arguments.setdefault(call.name, {}).update(json.loads(call.arguments))
    return [{"name": name, "parameters": schema_of(own)} for name, own in arguments.items()]


def schema_of(value: object) -> Json:
    if is_object(value):
        return {"type": "object", "properties": {key: schema_of(member) for key, member in value.items()}}
    if is_array(value) and value:
        kinds = list({repr(schema): schema for schema in map(schema_of, value)}.values())
        return {"type": "array", "items": {"anyOf": kinds} if kinds[1:] else kinds[0]}
    return {"type": type_of(value)}


class _Dumper(yaml.SafeDumper):
    """A YAML dumper that writes no aliases, and escapes line breaks."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return yaml.ScalarNode(tag, value, style='"' if "\n" in value else style)


def scripts_as_yaml(scripts: Json) -> str:
    """A scripts file with these entries. It is ASCII, so that no character is lost in a terminal or a web page."""
    return yaml.dump({"scripts": scripts}, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=2**16)
