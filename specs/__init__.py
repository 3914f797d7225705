"""wirelint's data files, and the code that reads YAML, loads model families and resolves `$ref`."""

from .documents import (
    ROOT,
    DocumentError,
    Loader,
    as_utf8,
    load,
    parse,
    parse_untrusted,
    preload,
    read_document,
    read_text,
    validate,
)
from .family import CallFormat, Family, Launch, ReasoningFormat, TextFormat, families
from .pointers import resolve_pointer

__all__ = [
    "ROOT", "CallFormat", "DocumentError", "Family", "Launch", "Loader", "ReasoningFormat", "TextFormat", "as_utf8",
    "families", "load", "parse", "parse_untrusted", "preload", "read_document", "read_text", "resolve_pointer",
    "validate",
]  # fmt: skip
