"""Stored exchanges: the capture format, and readers of other people's files."""

from .capture import Capture, CaptureError, Request, Response, dialect_of
from .curl_command import curl_line, standard_headers
from .examples import right_example, wrong_example
from .readers import Damage, File, NothingToCheck, read_captures, read_file
from .sharing import mask, redact, redactor_for

__all__ = [
    "Capture", "CaptureError", "Damage", "File", "NothingToCheck", "Request", "Response", "curl_line", "dialect_of",
    "mask", "read_captures", "read_file", "redact", "redactor_for", "right_example", "standard_headers",
    "wrong_example",
]  # fmt: skip
