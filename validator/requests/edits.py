"""Edits to a request. Each is data, so that it can be remembered, or declared in wirelint.yaml."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Literal

from ..dialects import DIALECTS
from ..protocol import ABSENT, Json, as_object, encode, is_array, is_count, is_object, objects_in, parse, quote
from . import conversation, schemas
from .diagnosis import listed
from .parameter_causes import is_function
from .paths import Path, changed_at, parse_path, show_path, value_at, with_value
from .reasoning import Recall, with_reasoning

Action = Literal["drop", "rename", "set", "lower", "role", "drop-keywords", "drop-tools", "rewrite"]

REWRITES = {
    "one-system": "joined the instructions at the start, and sent later ones as the user's",
    "alternate-roles": "made the roles alternate",
    "string-content": "sent content as strings",
    "typed-items": "wrote out the type of each message",
    "short-ids": "sent call ids of nine letters and digits",
    "plain-types": "gave each schema one type, with its properties or items",
    "only-named-tool": "sent only the tool that tool_choice names, and required a call",
    "strip-reasoning": "took out earlier reasoning and signatures",
    "restore-reasoning": "put back earlier reasoning and signatures",
}
_BOUND = re.compile(r"max|limit|budget|format|schema")
_OF_ENTRIES: dict[str, Callable[[list[Any]], list[Any]]] = {
    "alternate-roles": conversation.alternating,
    "string-content": conversation.with_string_content,
    "typed-items": conversation.with_typed_items,
    "short-ids": conversation.with_short_ids,
    "strip-reasoning": conversation.without_reasoning,
}


@dataclass(frozen=True)
class Edit:
    """`rule` reports it. `subject` is a path, or else names. With `only_for`, a drop is of those values alone.

    A drop that `spares_bounds` leaves an object that holds a limit or a format, as a later request's may.
    """

    rule: str
    action: Action
    subject: Path
    to: Any = None
    only_for: tuple[object, ...] = ()
    spares_bounds: bool = False

    def __str__(self) -> str:
        path, names = show_path(self.subject), listed(tuple(map(str, self.subject)), "")
        match self.action:
            case "drop":
                return f"dropped {path}"
            case "rename":
                return f"sent {path} as {self.to}"
            case "set":
                return f"set {path}"
            case "lower":
                return f"lowered {path} to {self.to}"
            case "role":
                return f"sent the role {names} as {quote(self.to)}"
            case "drop-keywords":
                return f"removed {names} from the tools' schemas"
            case "drop-tools":
                return f"left out the tools of the type {names}"
            case "rewrite":
                return REWRITES[path]

    def apply(self, body: Json, dialect: str, recall: Recall) -> Json:
        """`body` itself is not changed."""
        path, key = self.subject, DIALECTS[dialect].input_key
        match self.action:
            case "drop":
                dropped = changed_at(body, path, self._dropped)
                return changed_at(dropped, path[:1], lambda old: ABSENT if old == {} and path[1:] else old)
            case "rename":
                return changed_at(body, path[:-1], self._renamed)
            case "set":
                return with_value(body, path, self.to)
            case "lower":
                return changed_at(body, path, lambda old: min(old, self.to) if is_count(old) else old)
            case "role":
                return _in_list(body, key, lambda entries: conversation.with_role(entries, str(path[0]), self.to))
            case "drop-keywords":
                return schemas.without_keywords(body, set(map(str, path)))
            case "drop-tools":
                return self._without_tools(body, dialect)
            case "rewrite":
                return _rewritten(str(path[0]), body, dialect, recall)

    def _dropped(self, old: Any) -> Any:
        is_bound = self.spares_bounds and is_object(old) and any(map(_BOUND.search, old))
        return old if is_bound or (self.only_for and old not in self.only_for) else ABSENT

    def _renamed(self, holder: Any) -> Any:
        """Of two limits, the lower one holds."""
        old = self.subject[-1]
        if not is_object(holder) or old not in holder:
            return holder
        values = [holder[name] for name in (self.to, old) if holder.get(name) is not None]
        value = min(values) if values and all(map(is_count, values)) else next(iter(values), None)
        return {name: kept for name, kept in holder.items() if name != old} | {self.to: value}

    def _without_tools(self, body: Json, dialect: str) -> Json:
        def kept(tools: list[Any]) -> list[Any]:
            rest = [tool for tool in tools if as_object(tool).get("type") not in self.subject]
            is_chosen = body.get("tool_choice") not in (None, "auto", "none", {"type": "auto"})
            return rest if any(is_function(as_object(tool), dialect) for tool in rest) and not is_chosen else tools

        return _in_list(body, "tools", kept)


def rewrite(rule: str, name: str) -> Edit:
    return Edit(rule, "rewrite", (name,))


@dataclass(frozen=True)
class DeclaredEdits:
    """One entry of `edits` in wirelint.yaml. `model` is a pattern such as `mistral-*`."""

    edits: tuple[Edit, ...]
    model: str = "*"
    dialect: str | None = None

    @classmethod
    def from_json(cls, entry: Json) -> "DeclaredEdits":
        """`entry` fits specs/config.schema.json. Raises ValueError for a path or a value that cannot be used."""
        edits = tuple(_declared(entry))
        for edit in edits:
            if edit.subject == ("stream",):
                raise ValueError("an edit cannot change `stream`; use --upstream-stream")
            if edit.action == "set" and parse(encode(edit.to)) != edit.to:
                raise ValueError(f"the value of {show_path(edit.subject)} is not JSON; put it in quotes")
        return cls(edits, entry.get("model", "*"), entry.get("dialect"))

    def apply_to(self, body: Json, dialect: str) -> bool:
        return self.dialect in (None, dialect) and fnmatchcase(str(value_at(body, ("model",))), self.model)


def _declared(entry: Json) -> Iterator[Edit]:
    rule = "request-edited"
    yield from (Edit(rule, "rename", parse_path(old), new) for old, new in entry.get("rename", {}).items())
    yield from (Edit(rule, "drop", parse_path(path)) for path in entry.get("drop", ()))
    yield from (Edit(rule, "set", parse_path(path), value) for path, value in entry.get("set", {}).items())
    yield from (Edit(rule, "role", (old,), new) for old, new in entry.get("roles", {}).items())
    yield from (Edit(rule, key, tuple(entry[key])) for key in ("drop-keywords", "drop-tools") if entry.get(key))
    yield from (rewrite(rule, name) for name in entry.get("rewrite", ()))


def _in_list(body: Json, key: str, change: Callable[[list[Any]], list[Any]]) -> Json:
    return body | {key: change(body[key])} if is_array(body.get(key)) else body


def _with_only_named_tool(body: Json, dialect: str) -> Json:
    def name_in(holder: object) -> object:
        return as_object(as_object(holder).get("function") or holder).get("name")

    wanted = name_in(body.get("tool_choice"))
    tools = [tool for tool in objects_in(body.get("tools")) if wanted and name_in(tool) == wanted]
    return body | {"tools": tools, "tool_choice": "required"} if tools and dialect != "messages" else body


def _rewritten(name: str, body: Json, dialect: str, recall: Recall) -> Json:
    key = DIALECTS[dialect].input_key
    if name == "plain-types":
        return schemas.with_plain_types(body)
    if name == "only-named-tool":
        return _with_only_named_tool(body, dialect)
    if not is_array(body.get(key)) or (name == "typed-items" and dialect != "responses"):
        return body
    if name == "one-system":
        return conversation.with_one_system(body, key)
    if name == "restore-reasoning":
        return body | {key: with_reasoning(body[key], dialect, recall)}
    return _in_list(body, key, _OF_ENTRIES[name])
