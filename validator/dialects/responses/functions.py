"""Rewrites namespaces, custom tools, client-side tool search and tools declared in items as plain functions.

No state is kept between requests: each declares its tools again, and a function's name is derived from its tool's.
"""

import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from ...protocol import Json, as_object, as_text, encode, is_array, is_object, objects_in, parse
from ..content import without
from .channels import BY_CALL_KIND
from .convert import item_events
from .sequence import KEY

_DEFAULT_NAMESPACE = "functions"
_SEARCH = "tool_search"
_LONGEST_NAME = 64
_NOT_IN_A_NAME = re.compile(r"[^\w-]", re.ASCII)
_RAW_INPUT: Json = {
    "type": "object",
    "properties": {"input": {"type": "string", "description": "The tool's whole input, as raw text."}},
    "required": ["input"],
    "additionalProperties": False,
}
_ONLY_FOR_OPENAI = ("defer_loading", "format", "execution")


class _Declared(NamedTuple):
    """A tool as the client declared it."""

    type: str
    name: str
    namespace: str


class Functions:
    def __init__(self, body: Json) -> None:
        self._settings = {key: body[key] for key in ("tools", "tool_choice") if body.get(key) is not None}
        self._declared: dict[str, _Declared] = {}
        self._names: dict[tuple[str | None, str], str] = {}
        holders = [body, *filter(_declares_tools, objects_in(body.get("input")))]
        tools = [tool for holder in holders for tool in objects_in(holder.get("tools"))]
        self._taken = {as_text(tool.get("name")) for tool, namespace in _members(tools) if _is_bare(namespace)}
        self._tools = self._plain_tools(tools)
        self._restated: set[str] = set()
        """The output indexes of streamed calls that change type, so that their argument events are replaced."""
        self._shift = 0

    def plain(self, body: Json) -> Json:
        """Rewrite a request so that all client-side tools are functions, with its history to match."""
        changes: Json = {"tools": self._tools} if self._tools else {}
        if is_array(items := body.get("input")):
            kept = (item for item in items if as_object(item).get("type") != "additional_tools")
            changes["input"] = [self._plain_item(item) if is_object(item) else item for item in kept]
        if is_object(choice := body.get("tool_choice")):
            allowed = [self._plain_choice(one, space) for one, space in _members(objects_in(choice.get("tools")))]
            changes["tool_choice"] = self._plain_choice(choice, "") | ({"tools": allowed} if allowed else {})
        return body | changes

    def restore_item(self, item: Json) -> Json:
        """An output item in the shape of the tool that the client declared."""
        tool = self._declared.get(as_text(item.get("name"))) if item.get("type") == "function_call" else None
        if tool is None:
            return item
        item = item | {"name": tool.name} | ({"namespace": tool.namespace} if tool.namespace else {})
        if tool.type == "function":
            return item
        text = as_text(item.get("arguments"))
        arguments = as_object(parse(text))
        if tool.type == _SEARCH:
            query = arguments if is_object(parse(text or "{}")) else text
            return without(item, ["name"]) | {"type": "tool_search_call", "execution": "client", "arguments": query}
        # Truncated or wrongly shaped arguments pass unchanged. The tool then tells the model what is wrong.
        is_sound = list(arguments) == ["input"] and isinstance(arguments["input"], str)
        raw = arguments["input"] if is_sound else text
        return without(item, ["arguments"]) | {"type": "custom_tool_call", "input": raw}

    def restore_body(self, response: Json) -> Json:
        if not is_array(output := response.get("output")):
            return response
        echoed = {key: self._settings.get(key, []) for key in {"tools", *self._settings} if key in response}
        return response | echoed | {"output": [self.restore_item(item) if is_object(item) else item for item in output]}

    def restore_event(self, event: Json) -> list[Json]:
        """Convert the server's next event into those that the client gets, and renumber them."""
        events = list(self._restored(event))
        if isinstance(number := event.get(KEY), int):
            events = [one | {KEY: number + self._shift + at} for at, one in enumerate(events)]
        self._shift += len(events) - 1
        return events

    def _restored(self, event: Json) -> Iterator[Json]:
        kind, index = as_text(event.get("type")), str(event.get("output_index"))
        if is_object(response := event.get("response")):
            yield event | {"response": self.restore_body(response)}
        elif is_object(sent := event.get("item")):
            item = self.restore_item(sent)
            if item.get("type") == sent.get("type"):
                yield event | {"item": item}
                return
            # The raw input is known only once the JSON around it is complete.
            self._restated.add(index)
            opening, *rest = item_events(event.get("output_index", 0), item)
            yield from [opening] if kind.endswith(".added") else rest
        elif not (index in self._restated and kind.startswith(BY_CALL_KIND["function_call"].prefix)):
            tool = self._declared.get(as_text(event.get("name"))) if "arguments" in event else None
            yield event | {"name": tool.name} if tool else event

    def _plain_tools(self, tools: list[Json]) -> list[Json]:
        """Convert the client's tools to functions. A tool that is declared again replaces the earlier one."""
        functions: dict[str, Json] = {}
        others: list[Json] = []
        for entry in tools:
            about = as_text(entry.get("description")) if entry.get("type") == "namespace" else ""
            for tool, namespace in _members([entry]):
                if _is_run_by_client(tool):
                    function = self._as_function(tool, namespace, about)
                    functions[function["name"]], about = function, ""
                else:
                    others.append(tool)
        return [*functions.values(), *others]

    def _as_function(self, tool: Json, namespace: str, about_namespace: str) -> Json:
        kind = tool["type"]
        name = self._name(None, _SEARCH) if kind == _SEARCH else self._name(namespace, tool.get("name"))
        self._declared[name] = _Declared(kind, as_text(tool.get("name")), namespace)
        notes = [as_text(tool.get("description"))]
        notes += [f"About the {namespace} tools: {about_namespace}"] if about_namespace else []
        function = without(tool, _ONLY_FOR_OPENAI) | {"type": "function", "name": name}
        if kind == "custom":
            grammar = as_object(tool.get("format"))
            notes.append("Call this as a function, and put the raw text in its one argument, `input`.")
            if definition := as_text(grammar.get("definition")):
                notes.append(f"That text must fit this {as_text(grammar.get('syntax'))} grammar:\n{definition}")
            function["parameters"] = _RAW_INPUT
        function |= {"description": "\n\n".join(filter(None, notes))} if any(notes) else {}
        return function if kind == "function" else {"strict": False} | function

    def _name(self, namespace: str | None, name: object) -> str:
        """A tool's function name: `namespace__name`, plus a hash if that is taken or illegal. Tool search has None."""
        if namespace is not None and _is_bare(namespace):
            return as_text(name)
        key = namespace, as_text(name)
        if key not in self._names:
            joined = "__".join(filter(None, key))
            if joined in self._taken or len(joined) > _LONGEST_NAME or _NOT_IN_A_NAME.search(joined):
                digest = sha256(ascii(key).encode()).hexdigest()[:8]
                joined = f"{_NOT_IN_A_NAME.sub('_', joined)[-(_LONGEST_NAME - len(digest) - 1) :]}_{digest}"
            self._names[key] = joined
            self._taken.add(joined)
        return self._names[key]

    def _plain_choice(self, choice: Json, namespace: str) -> Json:
        if choice.get("type") == _SEARCH and (None, _SEARCH) in self._names:
            return {"type": "function", "name": self._name(None, _SEARCH)}
        if choice.get("type") not in ("function", "custom"):
            return choice
        return {
            "type": "function",
            "name": self._name(as_text(choice.get("namespace")) or namespace, choice.get("name")),
        }

    def _plain_item(self, item: Json) -> Json:
        """Rewrite a history item for plain functions. A new type drops the id, whose prefix shows the type."""
        kind, is_clients = item.get("type"), item.get("execution") == "client"
        call, result = (
            {"type": one, "call_id": item.get("call_id")} for one in ("function_call", "function_call_output")
        )
        if kind in ("function_call", "custom_tool_call"):
            name = self._name(as_text(item.get("namespace")), item.get("name"))
            if kind == "function_call":
                return without(item, ["namespace"]) | {"name": name} if "namespace" in item else item
            return call | {"name": name, "arguments": _json({"input": item.get("input")})}
        if kind == "custom_tool_call_output":
            return result | {"output": item.get("output")}
        if kind == "tool_search_call" and is_clients:
            return call | {"name": self._name(None, _SEARCH), "arguments": _json(item.get("arguments"))}
        if kind == "tool_search_output" and is_clients:
            found = [self._name(space, tool.get("name")) for tool, space in _members(objects_in(item.get("tools")))]
            return result | {"output": f"You can now call: {', '.join(found)}." if found else "No tool was found."}
        return item


def _members(tools: list[Json]) -> Iterator[tuple[Json, str]]:
    """Each tool with the name of its namespace, if it has one."""
    for tool in tools:
        if tool.get("type") == "namespace":
            yield from ((member, as_text(tool.get("name"))) for member in objects_in(tool.get("tools")))
        else:
            yield tool, ""


def _is_bare(namespace: str) -> bool:
    return namespace in ("", _DEFAULT_NAMESPACE)


def _declares_tools(item: Json) -> bool:
    return item.get("type") in ("additional_tools", "tool_search_output")


def _is_run_by_client(tool: Json) -> bool:
    kind = tool.get("type")
    return kind in ("function", "custom") or (kind == _SEARCH and tool.get("execution") == "client")


def _json(value: Any) -> str:
    return encode(value).decode()
