"""Reads YAML and JSON documents: this package's own, and those that users write."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parent
Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_MAX_DEPTH = 200
_MAX_NODES_A_BYTE = 20
_WORDS = ("writes", "tokens", "expect", "reply", "examples", "ask", "stop", "enum", "const")
"""The keys under which scripts and scenarios hold what a model or its user says."""
_GUESSED = (":bool", ":int", ":float", ":timestamp")
_LIKE_JSON = re.compile(r"true|false|-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?", re.I)


class DocumentError(Exception):
    """A user's file cannot be used. The message names the file and the cause."""


class _UsersLoader(Loader):
    """A YAML loader that keeps `01234`, `NO` and `12:30` as strings in mapping keys and under the keys in `_WORDS`.

    YAML 1.1 would read them as 668, false and 750.
    """

    def construct_document(self, node: yaml.Node) -> Any:
        waiting, seen = [(node, False)], set[tuple[yaml.Node, bool]]()
        while waiting:
            one, is_words = entry = waiting.pop()
            if entry in seen:
                continue
            seen.add(entry)
            if isinstance(one, yaml.MappingNode):
                waiting += [(key, True) for key, _ in one.value]
                waiting += [(value, is_words or key.value in _WORDS) for key, value in one.value]
            elif isinstance(one, yaml.SequenceNode):
                waiting += [(item, is_words) for item in one.value]
            elif is_words and one.tag.endswith(_GUESSED) and not _LIKE_JSON.fullmatch(one.value):
                one.tag = "tag:yaml.org,2002:str"
        return Loader.construct_document(self, node)


def load(name: str) -> Any:
    """Parse the JSON or YAML file at `name`, a path inside this package."""
    text = read_text(name)
    return json.loads(text) if name.endswith(".json") else parse(text)


@cache
def read_text(name: str) -> str:
    return (ROOT / name).read_text(encoding="utf-8")


def preload() -> None:
    """Read all of this package's files, so that no later use of them needs a file descriptor."""
    for path in (*ROOT.rglob("*.json"), *ROOT.rglob("*.yaml")):
        read_text(path.relative_to(ROOT).as_posix())


def parse(text: str | bytes, loader: Any = Loader) -> Any:
    return yaml.load(text, loader)


def parse_untrusted(text: bytes, loader: Any = Loader) -> Any:
    """Parse YAML within limits on nesting and alias expansion. Raises YAMLError or ValueError."""
    _check_size(text, loader)
    try:
        return parse(text, loader)
    except (LookupError, AttributeError) as error:  # PyYAML's constructors raise these on a value like `!!bool x`.
        raise ValueError(error) from None


def as_utf8(data: bytes) -> bytes:
    """Convert a user's file to UTF-8. UTF-8 input is left untouched, since rules check its BOM and invalid bytes."""
    encoding = json.detect_encoding(data)
    return data if encoding.startswith("utf-8") else data.decode(encoding, errors="replace").encode()


def read_document(path: Path) -> Any:
    try:
        return parse_untrusted(as_utf8(path.read_bytes()), _UsersLoader)
    except OSError as error:
        raise DocumentError(f"cannot read {path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise DocumentError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def validate(document: Any, schema: str, path: Path) -> Any:
    """Return `document` if it fits the named schema, or raise a DocumentError that names `path`."""
    import jsonschema  # It takes longer to import than a small check takes to run.

    if document is None:
        raise DocumentError(f"{path} is empty")
    try:
        jsonschema.validate(document, load(schema))
    except jsonschema.ValidationError as error:
        raise DocumentError(": ".join([str(path), *map(str, error.absolute_path), error.message])) from None
    return document


def _check_size(text: bytes, loader: Any) -> None:
    """Reject deep nesting, which overflows the loader's stack, and nested aliases, which can exhaust memory."""
    nodes, sizes, open_nodes = 0, dict[str | None, int](), list[tuple[str | None, int]]()
    events: Any = yaml.parse(text, loader)  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
    for event in events:
        nodes += 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, nodes))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            sizes[anchor] = nodes - before
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_nodes):
                raise ValueError("a node holds itself")
            nodes += sizes.get(event.anchor, 0)
        if len(open_nodes) > _MAX_DEPTH or nodes > _MAX_NODES_A_BYTE * (len(text) + 1):
            raise ValueError("it is nested too deeply, or its aliases expand too far")
