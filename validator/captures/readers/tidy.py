"""Undoes the damage that saving and pasting do to a stream or a body. What a server could have done is left."""

import html
import re
from collections.abc import Callable
from contextlib import suppress

from ...protocol import DONE, is_object, parse, split_value
from .logged import is_event
from .pasted import LONGEST_REQUEST, is_request

_FIELDS = rb"data:|event:|id:|retry:|error:"
_FOREIGN_LINE = re.compile(rb"\n(?!data:|event:|\r?\n|\Z)")
_FIRST_LINE = re.compile(rb"^(?:%s|:|\{|\[\s*\{)" % _FIELDS, re.M)
_DATA_LINE = re.compile(rb"^data:[^\r\n]*", re.M)
_BROKEN_LINE = re.compile(rb"^data:([^\r\n]*(?:\r?\n(?!data:|event:)[^\r\n]+)+)", re.M)
_GAP = re.compile(
    rb"^[ \t#/]*[\[(<]?(?:\.{3}|\xe2\x80\xa6|\xe2\x8b\xae|snip\b|truncated\b)[^\n{]*(?:\n|\Z)", re.M | re.I
)
_ELLIPSES = (b"...", "…".encode())
_DOTS = re.compile(b"|".join(map(re.escape, _ELLIPSES)))
_STRING = re.compile(rb'"(?:[^"\\]|\\.)*+"?')
_WHOLE_FRAMES = re.compile(
    rb'(?:(?:event: ?[\w.]+\r?\n)?data: ?(?:\{"[^\n]*\}|\[DONE\]) *\r?\n\r?\n|:[^\n]*\n(?:\r?\n)?)++'
)
_NARROWEST_TERMINAL = 40
_TYPOGRAPHY = str.maketrans({"\u201c": '"', "\u201d": '"', "\u201e": '"', "\u00a0": " "})


class Tidied:
    """A saved or pasted reply, cleaned up.

    `text` is the result, and `undone` names what was removed. `after_gap` is what follows the last omitted part.
    """

    def __init__(self, text: bytes, *, is_pasted: bool, is_excerpt: bool) -> None:
        self.text = text
        self.undone: list[str] = []
        self.after_gap: bytes | None = None
        self._is_pasted = is_pasted
        if is_excerpt:
            self._undo("an event that is cut short", self._without_cut_start)
        self._undo("the text around the reply", self._without_preamble)
        if self.text.startswith((b"{", b"[")):
            self._undo("the text around the reply", self._without_text_after_json)
            return
        if _FOREIGN_LINE.search(self.text):
            self._undo("spaces on blank lines", lambda: re.sub(rb"(?m)^(?:[ \t]|\xc2\xa0)+(?=\r?$)", b"", self.text))
        self._undo("typographic characters", self._retyped)
        if _FOREIGN_LINE.search(self.text):
            self._undo("line wraps", self._unwrapped)
        self._undo("blank lines inside events", self._single_spaced)
        self._undo("what stands for a part left out", self._without_gaps)
        self._undo("the text around the reply", self._without_postscript)
        if is_excerpt:
            self._undo("an event that is cut short", self._without_cut_end)

    def _undo(self, what: str, changed: Callable[[], bytes]) -> None:
        if (text := changed()) != self.text:
            self.text = text
            self.undone += [what] * (what not in self.undone)

    def _without_preamble(self) -> bytes:
        """Strip the prose or the command before the reply. A request's body in it must not be taken for the reply."""
        if _FIRST_LINE.match(self.text) and not self.text.startswith(b"{"):
            return self.text
        start = 0
        while found := _FIRST_LINE.search(self.text, start):
            value, _ = _split(self.text[found.start() : found.start() + LONGEST_REQUEST])
            if not is_request(parse(value)):
                return self.text[found.start() :] if self.text[: found.start()].strip() else self.text
            start = found.start() + len(value)
        return self.text

    def _without_text_after_json(self) -> bytes:
        """Strip prose after a JSON body, such as a shell's prompt, which follows at once as a body has no line end."""
        value, rest = _split(self.text)
        if b"\n{" in rest and is_event(value):
            return self.text
        is_prose = value and rest.strip() and not rest.lstrip().startswith((b"{", b"[", b"data:", b"event:", b":"))
        return value if is_prose else self.text

    def _retyped(self) -> bytes:
        """Undo curly quotes and no-break spaces from a word processor, and entities from a web page."""

        def retype(line: re.Match[bytes]) -> bytes:
            if _is_whole(line[0][5:]):
                return line[0]
            text = line[0].decode(errors="surrogateescape")
            tries = [text.replace("\u00a0", " "), text.translate(_TYPOGRAPHY)]
            with suppress(ValueError):  # A numeric entity of thousands of digits.
                tries.append(html.unescape(text))
            encoded = (attempt.encode(errors="surrogateescape") for attempt in tries)
            return next((attempt for attempt in encoded if _is_whole(attempt[5:])), line[0])

        first = _DATA_LINE.search(self.text)
        return _DATA_LINE.sub(retype, self.text) if first and retype(first) != first[0] else self.text

    def _unwrapped(self) -> bytes:
        """Rejoin wrapped `data:` lines. A server may break a line too, but not always at the same column."""
        broken = [found[0].splitlines() for found in _BROKEN_LINE.finditer(self.text)]
        broken = [lines for lines in broken if not _is_whole(lines[0][5:])]
        widths = [len(line.decode(errors="replace")) for lines in broken for line in lines[:-1]]
        edge = max([*widths, _NARROWEST_TERMINAL]) - 1
        by_column = sum(width >= edge for width in widths) > max(1, len(widths) * 0.7)

        def join(found: re.Match[bytes]) -> bytes:
            lines = found[1].splitlines()
            if _is_whole(lines[0]):
                return found[0]
            glue = b"" if by_column or any(line.endswith(b" ") for line in lines) else b" "
            for joined in (glue.join(lines), b"".join(lines)):
                value, rest = _split(joined)
                if value:
                    return b"data:" + value + (b"\n" + rest if rest.strip() else b"")
            return found[0]

        return _BROKEN_LINE.sub(join, self.text) if by_column or self._is_pasted or self.undone else self.text

    def _single_spaced(self) -> bytes:
        """Undo doubled line ends, as from printing lines that have their own, or from Markdown outside a fence."""
        if b"\nevent:" not in self.text or re.search(rb"[^\r\n]\r?\n[^\r\n]", self.text):
            return self.text
        joined = re.sub(rb"(?m)^(event:[^\r\n]*\r?\n)\r?\n(?=data:)", rb"\1", self.text)
        return re.sub(rb"(\r?\n){3,}", rb"\1\1", joined) if joined != self.text else self.text

    def _without_gaps(self) -> bytes:
        """Remove lines of dots, and events shortened with dots, which can no longer be checked."""
        lines = self.text.splitlines(keepends=True)
        dotted = [line for dots in _ELLIPSES if dots in self.text for line in lines if dots in line]
        if not (_FOREIGN_LINE.search(self.text) or any(map(_is_shortened, dotted))):
            return self.text
        kept: list[bytes] = []
        gap = None
        for line in lines:
            if not (_GAP.match(line) or _is_shortened(line)):
                kept.append(line)
                continue
            while kept and kept[-1].startswith(b"event:"):
                kept.pop()
            gap = len(kept)
        self.after_gap = None if gap is None else b"".join(kept[gap:])
        return b"".join(kept)

    def _without_postscript(self) -> bytes:
        start = max(self.text.rfind(b"\n" + field) for field in (b"data:", b"event:", b"error:", b"{")) + 1
        last, rest = [*re.split(rb"(?<=[\r\n])(?![\r\n])", self.text[start:], maxsplit=1), b""][:2]
        if re.fullmatch(rb"data: ?\[DONE\][^\s{d].*", last, re.S):  # A shell's prompt.
            return self.text[: self.text.index(DONE, start) + len(DONE)]
        is_prose = any(line.strip() and not _FIRST_LINE.match(line) for line in rest.splitlines())
        is_over = _is_whole(last[5:]) or last.endswith((b"\n\n", b"\r\n\r\n"))
        return self.text[: start + len(last)] if is_prose and is_over and last.startswith(b"data:") else self.text

    def _without_cut_start(self) -> bytes:
        """Drop the start of an excerpt, up to its first whole event."""
        text = b"\n" + self.text
        names, data = text.count(b"\nevent:"), text.count(b"\ndata:")
        are_named = names >= max(data - 1, 1) or (data == 1 and b'"type"' in text and b'"choices"' not in text)
        start = text.find(b"\nevent:" if are_named else b"\ndata:")
        if start < 0:
            return self.text if parse(self.text) or _is_whole(self.text.strip().partition(b"\n")[0]) else b""
        return self.text[start:]

    def _without_cut_end(self) -> bytes:
        start = self.text.rstrip().rfind(b"\n") + 1
        last = self.text[start:].strip()
        if not last or last.startswith((b":", b"id:", b"retry:", b"error:")) or _is_whole(last.removeprefix(b"data:")):
            return self.text
        return re.sub(rb"(?m)^event:[^\n]*\n\Z", b"", self.text[:start])


def is_untouched(text: bytes) -> bool:
    """Whether `text` is a stream that needs no cleanup. Trying the cleanup would take longer than checking it."""
    first = _DATA_LINE.search(text) if _WHOLE_FRAMES.fullmatch(text) else None
    if first is None or not _is_whole(first[0][5:]):
        return False
    dotted = (found for dots in _ELLIPSES for found in re.finditer(re.escape(dots) + rb"[^\n]*", text))
    return not any(_is_shortened(text[text.rfind(b"\n", 0, found.start()) + 1 : found.end()]) for found in dotted)


def _split(data: bytes) -> tuple[bytes, bytes]:
    """Split `data` after its first JSON value."""
    value, rest = split_value(data.decode(errors="surrogateescape"))
    return value.encode(errors="surrogateescape"), rest.encode(errors="surrogateescape")


def _is_whole(data: bytes) -> bool:
    return data.strip() == DONE or is_object(parse(data))


def _is_shortened(line: bytes) -> bool:
    if not (line.startswith(b"data:") and _DOTS.search(line)) or _is_whole(line[5:]):
        return False
    return has_dots_for_values(line)


def has_dots_for_values(text: bytes) -> bool:
    """Whether JSON was shortened with dots. Dots in a string are the model's own, unless they end the line."""
    return bool(_DOTS.search(_STRING.sub(b"", text))) or (text.rstrip(b" \r\n").endswith(_ELLIPSES) and b"\n" in text)
