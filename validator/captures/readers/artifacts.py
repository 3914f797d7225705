"""The faults in a saved response that saving or pasting could have caused."""

import re
from collections.abc import Iterator

from ..caveats import Artifact

_BLANK_BETWEEN_EVENTS = re.compile(rb"(?:\n\r?\n|\r\r)(?=data:|event:|:)")
_MULTI_BYTE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")
_DUMPED_DELTA = re.compile(rb'"function_call": ?null, ?"refusal": ?null, ?"role"')
_FOREIGN_LINE = re.compile(rb"\n(?!data:|event:|:|\r?\n|\Z)")

_MARK = Artifact(("byte-order-mark",), "an editor may have added it to the file")
_NO_BLANKS = Artifact(
    ("separator-missing",), "pasting or printing may have lost the blank lines, so check a raw capture", lowers=2
)
_NO_PREFIXES = Artifact(
    ("data-prefix-missing", "separator-missing", "done-missing", "event-name-wrong"),
    "a log of parsed events looks like this too, so check a raw capture",
)
_DUMPED = Artifact(("tool-field-blank",), "an SDK's dump has null for each key that was absent")
_CODE_PAGE = Artifact(("utf8-invalid",), "the file may have been saved in another encoding")
_REPLACED = Artifact(("replacement-character",), "a terminal or an editor may have put it there")
_LINE_BREAK = Artifact(("json-invalid", "stray-line"), "unless the line was wrapped when it was pasted", lowers=0)
_EXCERPT = Artifact(("stream-truncated",), "if the file is only an excerpt, use --partial", lowers=0)


def possible_artifacts(body: bytes) -> tuple[Artifact, ...]:
    return (_MARK, _EXCERPT, *_by_content(body))


def _by_content(body: bytes) -> Iterator[Artifact]:
    if not body.startswith(b"data:") and b"\ndata:" not in body:
        yield _NO_PREFIXES
    elif not _BLANK_BETWEEN_EVENTS.search(body) and body.count(b"\n") > 1:
        yield _NO_BLANKS
    if b"data:" in body and _FOREIGN_LINE.search(body):
        yield _LINE_BREAK
    if _DUMPED_DELTA.search(body, 0, 4096):
        yield _DUMPED
    if not body.isascii():
        yield _REPLACED
        if not _MULTI_BYTE.search(body):
            yield _CODE_PAGE
