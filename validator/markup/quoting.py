"""Tells whether markup in a text is only quoted, as in a code block, rather than used."""

import re
from collections.abc import Iterator

_MARK = re.compile(r'`+|~{3,}|\n|["“”]|</?(?:pre|code|s)>')
_TAIL = 2


class Context:
    """Tracks whether a growing text is inside code or quotes. It scans lazily, and each character only once."""

    def __init__(self) -> None:
        self._unread: list[str] = []
        self.add = self._unread.append
        self._tail = ""
        self._code = ""
        """The mark that opened the code block or span that the text is in."""
        self._is_block = False
        self._inner_blocks = 0
        self._in_quotes = False
        self._line = ""
        """The first characters of the current line."""

    @property
    def last(self) -> str:
        self._catch_up()
        return self._tail[-1:]

    @property
    def is_in_code(self) -> bool:
        self._catch_up()
        return bool(self._code)

    @property
    def is_quoting(self) -> bool:
        """In code, in a block quote, or inside quotation marks."""
        self._catch_up()
        is_indented = self._line.isspace() and (len(self._line) >= 4 or "\t" in self._line)
        opens_quote = self._tail.endswith((" '", " ‘", "«"))  # noqa: RUF001
        return bool(self._code) or self._in_quotes or self._line.lstrip().startswith(">") or is_indented or opens_quote

    def _catch_up(self) -> None:
        text = "".join(self._unread)
        self._unread.clear()
        at = 0
        for found in _MARK.finditer(text):
            self._extend_line(text[at : found.start()])
            self._read_mark(found[0], names_a_language=text[found.end() : found.end() + 1].isalpha())
            at = found.end()
        self._extend_line(text[at:])
        self._tail = (self._tail + text[-_TAIL:])[-_TAIL:]

    def _extend_line(self, text: str) -> None:
        self._line = (self._line + text[:8])[:8]

    def _read_mark(self, mark: str, *, names_a_language: bool) -> None:
        if mark == "\n":
            self._is_block = len(self._code) >= 3
            self._line, self._in_quotes, self._code = "", False, self._code if self._is_block else ""
            return
        if not self._code:
            if mark[0] in '"“”':
                self._in_quotes = not self._in_quotes
            elif not mark.startswith("</"):
                self._code, self._is_block = mark, False
        elif mark == f"</{self._code[1:]}" or (
            mark[0] != "<" and mark.startswith(self._code) and not (self._is_block and self._line.strip())
        ):
            # Models put one code block inside another without lengthening the outer fence.
            if self._is_block and mark[0] != "<" and names_a_language:
                self._inner_blocks += 1
            elif self._inner_blocks:
                self._inner_blocks -= 1
            else:
                self._code = ""
        self._extend_line(mark)


def unquoted(marker: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    context, read = Context(), 0
    for found in marker.finditer(text):
        context.add(text[read : found.start()])
        read = found.start()
        if not context.is_in_code:
            yield found
