"""Resolves a JSON Schema's `$ref`."""

from typing import Any
from urllib.parse import unquote


def resolve_pointer(root: Any, reference: object) -> Any:
    """Resolve a local JSON Pointer against `root`. None if nothing is there, or for any other kind of reference."""
    if not isinstance(reference, str) or reference.partition("/")[0] != "#":
        return None
    for step in unquote(reference).split("/")[1:]:
        try:
            root = root[
                int(step) if type(root) is list and step.isdecimal() else step.replace("~1", "/").replace("~0", "~")
            ]
        except (LookupError, TypeError, ValueError):
            return None
    return root
