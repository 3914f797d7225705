"""What wirelint knows, as data: JSON Schemas, the rule catalogue and its examples. Also the one reader of YAML."""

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

__all__ = [
    "ROOT",
    "DocumentError",
    "Loader",
    "as_utf8",
    "load",
    "parse",
    "parse_untrusted",
    "preload",
    "read_document",
    "read_text",
    "validate",
]
