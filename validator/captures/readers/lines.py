"""Files of captures: JSON Lines, or one JSON document."""

import re
from itertools import islice

from ...protocol import as_object, is_array, is_object
from ...wire import BOM
from ..capture import Capture, CaptureError
from .contents import Damage, File
from .foreign import refuse_lookalike
from .records import parse_record

_LINE = re.compile(rb"[^\n]+")  # Leaving out two characters would make this ten times as slow.
_OPENING = re.compile(rb'\{\s*"(name|version)".*?"request"\s*:')
_LINES_TO_TRY = 10


def read_lines(text: bytes, name: str) -> File | None:
    """Read JSON Lines of captures. None if `text` is in another format."""
    lazy_lines = (line for found in _LINE.finditer(text) for line in found[0].splitlines() if line)
    first_lines = (line.removeprefix(BOM) for line in islice(lazy_lines, _LINES_TO_TRY))
    if not any(_OPENING.match(line) or _is_capture_line(line) for line in first_lines):
        return None
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    file = File([])
    for number, line in lines:
        place = f"{name}:{number}"
        try:
            data = parse_record(line.removeprefix(BOM), place)
        except CaptureError as error:
            file.entries.append(Damage(str(error), line))
            continue
        if data is not None:
            file.entries.append(_entry(data, place, line))
        elif number == lines[-1][0] and line.startswith(b"{") and not text.endswith(b"\n"):
            file.entries.append(Damage(f"{place}: the last line is cut short", line, is_torn_end=True))
        else:
            file.entries.append(Damage(f"{place}: the line is not JSON", line))
    return file


def is_capture_list(document: object) -> bool:
    return _is_capture(document[0] if is_array(document) and document else document)


def read_capture_list(document: object, name: str) -> File:
    entries = document if is_array(document) else [document]
    return File([_entry(entry, f"{name}:{number}") for number, entry in enumerate(entries, 1)])


def _is_capture_line(line: bytes) -> bool:
    try:
        return line[:1] == b"{" and _is_capture(parse_record(line, "the line"))
    except CaptureError:
        return False


def _is_capture(data: object) -> bool:
    response = data.get("response") if is_object(data) else None
    return is_object(data) and is_object(response) and ("body" in response or "request" in data)


def _entry(data: object, place: str, line: bytes = b"") -> Capture | Damage:
    try:
        refuse_lookalike(as_object(as_object(data).get("response")))
        return Capture.from_json(data, default_name=place)
    except CaptureError as error:
        return Damage(f"{place}: {error}", line)
