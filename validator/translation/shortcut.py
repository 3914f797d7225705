"""The translation's fast path, for a chunk that differs from the one before only in its text."""

from ..protocol import parse
from ..wire import FramePattern, Hole


class Shortcut:
    def __init__(self, pattern: FramePattern, key: str) -> None:
        self._match, self._fixed, self._text_at = pattern.shape().fullmatch, pattern.fixed, pattern.groups[key]

    @classmethod
    def after(cls, frame: bytes, keys: tuple[str, ...]) -> "Shortcut | None":
        """For chunks like `frame`, which only adds the text under the first of `keys`."""
        pattern = FramePattern.of(frame, tuple((key, Hole.TEXT) for key in keys))
        return cls(pattern, keys[0]) if pattern and keys[0] in pattern.groups else None

    def text_in(self, data: bytes) -> str:
        """Empty unless `data` is one such chunk."""
        if (match := self._match(data)) and (groups := match.groups())[::2] == self._fixed:
            return parse(groups[self._text_at]) or ""
        return ""
