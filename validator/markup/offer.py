"""Decides which tool calls a request allows."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ..protocol import Json, ParsedRequest, Part, Tool, as_object, is_array, parse
from .casts import cast, typed
from .schema import Place
from .values import write_json

NESTED_TAGS = re.compile(r"<([\w.-]+)>(?=\s*<([\w.-]+)>)")
_ANY_TOOL = re.compile(r"(\w*_)?tool_?name\w*", re.I)


@dataclass(frozen=True)
class Offer:
    """The tools that a request offers the model. False if the model may call none.

    `fits` tests a value against a schema. `parser_works` means that the server is known to send structured calls.
    """

    request: ParsedRequest
    fits: Callable[[Json, object], bool]
    parser_works: bool = False

    def __bool__(self) -> bool:
        return bool(self.request.listed_tools) and self.request.tool_choice != "none"

    @property
    def is_for_one_call(self) -> bool:
        return not self.request.parallel_calls or bool(self.request.legacy_functions)

    @cached_property
    def teaches_elements(self) -> bool:
        """Whether the prompt shows calls as XML elements, named after a tool or a placeholder like `tool_name`."""
        texts = (text for role, text in self.request.conversation().messages if role != "assistant")
        return any(
            _ANY_TOOL.fullmatch(name) or self.declares(name, key)
            for text in texts
            for name, key in NESTED_TAGS.findall(text)
        )

    def resolve(self, name: str) -> str:
        """Strip the `functions.` prefix that some families write before a tool's name."""
        return name if name in self.request.listed_tools else name.removeprefix("functions.")

    def tool(self, name: str) -> Tool | None:
        tool = self.request.listed_tools.get(self.resolve(name))
        return tool if tool and tool.kind == "function" else None

    def declares(self, name: str, key: str) -> bool:
        tool = self.tool(name)
        return tool is not None and key in as_object(tool.schema.get("properties"))

    def has_name_like(self, start: str) -> bool:
        return any(name.startswith(start) for name in self.request.listed_tools)

    def likeness(self, name: str, arguments: str) -> object:
        """A key for comparing two parses of one call, which may type, trim or escape its values differently."""
        values = as_object(parse(arguments))
        said = {
            key: "".join((value if type(value) is str else json.dumps(value)).split()) for key, value in values.items()
        }
        return Part.call("", self.resolve(name), json.dumps(said)).meaning

    def admit(self, name: str, arguments: Json, call_id: str, *, is_marked: bool) -> Part | None:
        """Return the call, with its arguments cast to the schema's types, or None if the request does not allow it.

        A marked call to a tool that is not strict may have wrong arguments: the model clearly meant to call, and the
        client can report them. Without a marker, only valid arguments show that intent.
        """
        tool, name, allowed = self.tool(name), self.resolve(name), self.request.allowed_tools
        if not self or tool is None or (allowed is not None and name not in allowed):
            return None
        place = Place(tool.schema)
        text = cast(write_json(typed(arguments, place)), tool.schema)
        if not is_marked:
            required = tool.schema.get("required")
            is_short = is_array(required) and any(str(key) not in arguments for key in required)
            if is_short or ("properties" in tool.schema and not all(map(place.declares, arguments))):
                return None
        if (tool.strict or not is_marked) and not self.fits(tool.schema, parse(text)):
            return None
        return Part.call(call_id, name, text)
