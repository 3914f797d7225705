"""Edits to a request. Each is data, so that it can be declared in wirelint.yaml."""

import glob
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Literal

from ..dialects import Spec
from ..protocol import (
    ABSENT,
    EACH,
    Conversation,
    Json,
    Path,
    as_object,
    changed_at,
    encode,
    is_count,
    is_object,
    parse,
    parse_path,
    quote,
    show_path,
    value_at,
    with_value,
)
from . import schemas
from .diagnosis import listed
from .reasoning import Recall
from .rewrites import REWRITES, Context

BETA_HEADER = "anthropic-beta"

Action = Literal["drop", "rename", "set", "lower", "role", "drop-keywords", "drop-tools", "drop-betas", "rewrite"]
_KEYS = ("rename", "drop", "drop-if", "lower", "set", "roles", "drop-keywords", "drop-tools", "drop-betas", "rewrite")


@dataclass(frozen=True)
class Edit:
    """One change to a request, such as dropping or renaming a parameter.

    `rule` is the rule that reports it. `subject` is a path, or for some actions a list of names. With `only_for`, a
    drop applies only to those values.
    """

    rule: str
    action: Action
    subject: Path
    to: Any = None
    only_for: tuple[object, ...] = ()
    is_lasting: bool = True
    """Whether it would suit later requests too."""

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
            case "drop-betas":
                return f"left {'the optional values' if path == '[*]' else names} out of the header {BETA_HEADER}"
            case "rewrite":
                return REWRITES[path].does

    def apply(self, body: Json, spec: Spec, recall: Recall) -> Json:
        """Return the edited body, leaving `body` unchanged."""
        path = self.subject
        match self.action:
            case "drop":
                dropped = changed_at(
                    body, path, lambda old: old if self.only_for and old not in self.only_for else ABSENT
                )
                return changed_at(dropped, path[:1], lambda old: ABSENT if old == {} and path[1:] else old)
            case "rename":
                return changed_at(body, path[:-1], self._renamed)
            case "set":
                return with_value(body, path, self.to)
            case "lower":
                return changed_at(body, path, lambda old: min(old, self.to) if is_count(old) else old)
            case "drop-betas":
                return body
            case _:
                return spec.write_conversation(self._rewritten(spec.read_conversation(body), Context(spec, recall)))

    def apply_to_betas(self, betas: tuple[str, ...]) -> tuple[str, ...]:
        """Edit the values of the `anthropic-beta` header. The OAuth one always stays, as part of the credentials."""
        if self.action != "drop-betas":
            return betas
        return tuple(one for one in betas if one.startswith("oauth-") or {one, EACH}.isdisjoint(self.subject))

    def _rewritten(self, conversation: Conversation, context: Context) -> Conversation:
        if self.action == "role":
            turns = (
                replace(one, role=self.to) if one.is_message and (one.role,) == self.subject else one
                for one in conversation.turns
            )
            return replace(conversation, turns=list(turns))
        if self.action == "drop-keywords":
            return schemas.without_keywords(conversation, set(map(str, self.subject)))
        if self.action == "drop-tools":
            rest = [tool for tool in conversation.tools if as_object(tool.source).get("type") not in self.subject]
            is_chosen = conversation.source.get("tool_choice") not in (None, "auto", "none", {"type": "auto"})
            has_function = any(tool.kind == "function" for tool in rest)
            return replace(conversation, tools=rest) if has_function and not is_chosen else conversation
        return REWRITES[str(self.subject[0])].apply(conversation, context)

    def _renamed(self, holder: Any) -> Any:
        """Rename the key in `holder`. If both names hold a limit, the lower one wins."""
        old = self.subject[-1]
        if not is_object(holder) or old not in holder:
            return holder
        values = [holder[name] for name in (self.to, old) if holder.get(name) is not None]
        value = min(values) if values and all(map(is_count, values)) else next(iter(values), None)
        return {name: kept for name, kept in holder.items() if name != old} | {self.to: value}


def rewrite(name: str) -> Edit:
    return Edit(REWRITES[name].rule, "rewrite", (name,))


@dataclass(frozen=True)
class DeclaredEdits:
    """One entry of `edits` in wirelint.yaml. `model` is a pattern such as `mistral-*`."""

    edits: tuple[Edit, ...]
    model: str = "*"
    dialect: str | None = None

    @classmethod
    def from_json(cls, entry: Json) -> "DeclaredEdits":
        """Parse an entry that fits specs/config.schema.json. Raises ValueError for an unusable path or value."""
        edits = tuple(_declared(entry))
        for edit in edits:
            if edit.subject == ("stream",):
                raise ValueError("an edit cannot change `stream`; use --upstream-stream")
            if edit.action == "set" and parse(encode(edit.to)) != edit.to:
                raise ValueError(f"the value of {show_path(edit.subject)} is not JSON; put it in quotes")
        return cls(edits, entry.get("model", "*"), entry.get("dialect"))

    def apply_to(self, body: Json, dialect: str) -> bool:
        return self.dialect in (None, dialect) and fnmatchcase(str(value_at(body, ("model",))), self.model)


def declaration(edits: Iterable[Edit], model: str, dialect: str) -> list[Json]:
    """Write edits as entries for wirelint.yaml. An entry's keys apply in a fixed order, so it may take several."""
    entries: list[Json] = []
    latest = len(_KEYS)
    for key, value in (_written(edit) for edit in edits if edit.is_lasting):
        if _KEYS.index(key) < latest:
            entries.append({"model": glob.escape(model) or "*", "dialect": dialect})
        known, latest = entries[-1].get(key), _KEYS.index(key)
        entries[-1][key] = value if known is None else known | value if is_object(known) else known + value
    return entries


def _written(edit: Edit) -> tuple[str, Any]:
    path = show_path(edit.subject)
    match edit.action:
        case "drop":
            return ("drop-if", {path: edit.only_for[0]}) if edit.only_for else ("drop", [path])
        case "rename" | "set" | "lower":
            return edit.action, {path: edit.to}
        case "role":
            return "roles", {path: edit.to}
        case _:
            return edit.action, list(edit.subject)


def _declared(entry: Json) -> Iterator[Edit]:
    rule = "request-edited"
    yield from (Edit(rule, "rename", parse_path(old), new) for old, new in entry.get("rename", {}).items())
    yield from (Edit(rule, "drop", parse_path(path)) for path in entry.get("drop", ()))
    for path, value in entry.get("drop-if", {}).items():
        yield Edit(rule, "drop", parse_path(path), only_for=(value,))
    yield from (Edit(rule, "lower", parse_path(path), most) for path, most in entry.get("lower", {}).items())
    yield from (Edit(rule, "set", parse_path(path), value) for path, value in entry.get("set", {}).items())
    yield from (Edit(rule, "role", (old,), new) for old, new in entry.get("roles", {}).items())
    yield from (
        Edit(rule, key, tuple(entry[key])) for key in ("drop-keywords", "drop-tools", "drop-betas") if entry.get(key)
    )
    for name in entry.get("rewrite", ()):
        if name not in REWRITES:
            raise ValueError(f"there is no rewrite {name!r}; there are {', '.join(REWRITES)}")
        yield replace(rewrite(name), rule=rule)
