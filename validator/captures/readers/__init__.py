"""Reads captures, HAR files, cassettes and pasted text, and tells the formats apart by their content."""

import re
from dataclasses import replace

from ....specs import as_utf8
from ...protocol import Json, as_object
from ...wire import BOM
from ..capture import Capture, CaptureError
from .cassette import is_cassette, load_yaml, looks_like_cassette, read_cassette
from .compression import decompress
from .contents import Damage, File, NothingToCheck
from .foreign import refuse_binary
from .har import is_har, read_har
from .httpmock import looks_like_httpmock, read_httpmock
from .lines import is_capture_list, read_capture_list, read_lines
from .pasted import fenced_blocks
from .records import parse_record
from .saved import read_saved

__all__ = ["Damage", "File", "NothingToCheck", "read_captures", "read_file"]

_START_OF_RECORDS = re.compile(rb"\s*+(\[?\s*+\{|---|[a-z_]+:)")
_START_OF_A_STREAM = re.compile(rb"\s*+(data|event|id|retry)?:")
_RESPONSES_EVENT = re.compile(rb'"type": ?"response\.')  # With sorted keys, it begins with "response" too.
_BROKEN_DOCUMENT = re.compile(rb'\[?\s*\{\s*"(log"\s*:\s*\{|((http_)?interactions|request|response|dialect)"\s*:)')


def read_captures(data: bytes, name: str = "input") -> list[Capture]:
    """Read the exchanges in a file's bytes. Raises CaptureError for any damage but a truncated last line."""
    file = read_file(data, name)
    for damage in file.damage:
        if not damage.is_torn_end:
            raise CaptureError(damage.message)
    return file.captures


def read_file(data: bytes, name: str = "input", request: Json | None = None, *, partial: bool = False) -> File:
    """Read a file in any known format. `request` is the body for exchanges that lack one. `partial` marks excerpts."""
    try:
        refuse_binary(data := decompress(data))
    except CaptureError as error:
        raise type(error)(f"{name}: {error}") from None
    data = as_utf8(data)
    if b"\n" not in data and not _START_OF_A_STREAM.match(data.removeprefix(BOM)):  # A server may end its lines so too.
        data = data.replace(b"\r", b"\n")
    text = data.removeprefix(BOM)
    if not text or text.isspace():
        raise NothingToCheck(f"{name} is empty")
    file = (
        _read_fenced_records(text, name)
        or _read_records(text, name)
        or read_saved(data, name, request, partial=partial)
    )
    for at, entry in enumerate(file.entries):
        if isinstance(entry, Capture):
            if request is not None and entry.request.body is None:
                entry = entry.with_request(request)
            file.entries[at] = replace(entry, caveats=replace(entry.caveats, is_excerpt=True)) if partial else entry
    return file


def _read_fenced_records(text: bytes, name: str) -> File | None:
    """Read captures from a bug report's code blocks. They take priority over any raw bytes quoted beside them."""
    if _START_OF_RECORDS.match(text):
        return None
    files = [_read_records(block.text, f"{name}#{number}") for number, block in enumerate(fenced_blocks(text), 1)]
    return File(entries) if (entries := [entry for file in files if file for entry in file.entries]) else None


def _read_records(text: bytes, name: str) -> File | None:
    """Read a machine-written format: captures, httpmock, HAR or a cassette. None if `text` is none of them."""
    if file := read_lines(text, name):
        return file
    if looks_like_httpmock(text):
        return read_httpmock(text, name)
    document = load_yaml(text, name) if looks_like_cassette(text) else parse_record(text, name)
    if is_capture_list(document):
        return read_capture_list(document, name)
    if is_har(document):
        return read_har(as_object(document), name)
    if is_cassette(document):
        return read_cassette(as_object(document), name)
    if document is None and _BROKEN_DOCUMENT.match(text[:4096].lstrip()) and not _RESPONSES_EVENT.search(text):
        raise CaptureError(f"{name} is not valid JSON: it is damaged or cut short")
    return None
