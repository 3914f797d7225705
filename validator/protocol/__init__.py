"""The terms that the rest is written in: JSON values, events, requests, replies and errors."""

from .events import ABSENT, DONE, Body, Event, Spot
from .failure import PERMANENT, Failure
from .http import BODY_HEADERS, EVENT_STREAM, JSON, End, Head, Pace
from .jsontext import (
    JSON_STRING,
    UNREADABLE,
    Brackets,
    Json,
    Shape,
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
    resolve_pointer,
    shape_of,
    split_value,
)
from .reply import Call, Choice, Reply, Usage
from .request import JsonFormat, ParsedRequest, Tool, json_format, stop_strings, token_limit

__all__ = [
    "ABSENT", "BODY_HEADERS", "DONE", "EVENT_STREAM", "JSON", "JSON_STRING", "PERMANENT", "UNREADABLE", "Body",
    "Brackets", "Call", "Choice", "End", "Event", "Failure", "Head", "Json", "JsonFormat", "Pace", "ParsedRequest",
    "Reply", "Shape", "Spot", "Tool", "Usage", "as_object", "as_text", "decode", "encode", "is_array", "is_count",
    "is_object", "json_format", "objects_in", "parse", "quote", "resolve_pointer", "shape_of", "split_value",
    "stop_strings", "token_limit",
]  # fmt: skip
