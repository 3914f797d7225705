"""The validator's basic types: JSON values, events, conversations, replies and errors."""

from .conversation import INSTRUCTING, Conversation, Tie, Tool, Turn
from .density import has_more_values
from .events import ABSENT, DONE, Body, Event, Spot
from .failure import PERMANENT, Failure
from .http import BODY_HEADERS, EVENT_STREAM, JSON, NO_ROUTE, End, Head, Pace, as_status, retry_after
from .jsontext import (
    JSON_STRING,
    UNREADABLE,
    Brackets,
    Json,
    Shape,
    as_json_text,
    as_object,
    as_text,
    decode,
    encode,
    is_array,
    is_count,
    is_object,
    objects_in,
    parse,
    quote,
    shape_of,
    split_value,
    with_brackets_closed,
)
from .parts import Kind, Part, text_of
from .paths import EACH, Path, changed_at, in_each_entry, parse_path, show_path, value_at, values_at, with_value
from .reply import Choice, Reply, Usage
from .request import JsonFormat, Options, ParsedRequest, json_format, stop_strings, texts_in, token_limit

__all__ = [
    "ABSENT", "BODY_HEADERS", "DONE", "EACH", "EVENT_STREAM", "INSTRUCTING", "JSON", "JSON_STRING", "NO_ROUTE",
    "PERMANENT", "UNREADABLE", "Body", "Brackets", "Choice", "Conversation", "End", "Event", "Failure", "Head", "Json",
    "JsonFormat", "Kind", "Options", "Pace", "ParsedRequest", "Part", "Path", "Reply", "Shape", "Spot", "Tie", "Tool",
    "Turn", "Usage", "as_json_text", "as_object", "as_status", "as_text", "changed_at", "decode", "encode",
    "has_more_values", "in_each_entry", "is_array", "is_count", "is_object", "json_format", "objects_in", "parse",
    "parse_path", "quote", "retry_after", "shape_of", "show_path", "split_value", "stop_strings", "text_of", "texts_in",
    "token_limit", "value_at", "values_at", "with_brackets_closed", "with_value",
]  # fmt: skip
