"""What people, shells and editors do to a saved response. None of it is the server's doing."""

import html
import re
import textwrap

HEAD = "HTTP/1.1 200 OK\r\nContent-Type: {}\r\n\r\n"
COMMAND = "$ curl -N http://localhost:8000/v1/chat/completions \\\n  -H 'Authorization: Bearer sk-0123456789abcdef'\n"


def with_head(text):
    return HEAD.format("application/json" if text.lstrip().startswith("{") else "text/event-stream") + text


def fenced(text, language=""):
    return f"### Describe the bug\n\nMy client dies. I get:\n\n```{language}\n{text.strip()}\n```\n\nAny idea?\n"


def folded(text, width):
    return "\n".join(line[at : at + width] for line in text.split("\n") for at in range(0, len(line) or 1, width))


def prefixed(text, prefix):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


ANY = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "crlf twice": lambda text: text.replace("\n", "\r\r\n"),
    "stripped": str.strip,
    "blank lines around": lambda text: f"\n\n{text}\n\n",
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "head": with_head,
    "head, stripped": lambda text: with_head(text).strip(),
    "head, fenced and indented": lambda text: textwrap.indent(fenced(with_head(text)), "   "),
    "fenced": fenced,
    "fenced with crlf": lambda text: fenced(text, "json").replace("\n", "\r\n"),
    "fenced among other blocks": lambda text: "```sh\npip install x\n```\n" + fenced(text) + '```\n{"a": 1}\n```',
    "fence never closed": lambda text: f"Output:\n~~~\n{text}",
    "fenced with its command": lambda text: fenced(COMMAND + text, "console"),
    "indented": lambda text: "It prints:\n\n" + prefixed(text, "    "),
    "indented but for the first line": lambda text: prefixed(text, "\t").strip(),
    "quoted": lambda text: prefixed(text, "> "),
    "in a terminal": lambda text: f"{COMMAND}{text}me@box:~$ ",
    "coloured prompt": lambda text: f"\x1b[32m$\x1b[0m curl -N localhost\n{text}\n\x1b[32m$\x1b[0m ",
    "printed reads": lambda text: "\n".join(repr(text.encode()[at : at + 99]) for at in range(0, len(text) * 4, 99)),
}
STREAM = {
    "spaces on blank lines": lambda text: text.replace("\n\n", "\n \n"),
    "wrapped by a terminal": lambda text: folded(text, 60),
    "wrapped and fenced": lambda text: fenced(folded(text, 80)),
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "printed lines": lambda text: "\n".join(repr(line.encode()) for line in text.split("\n")),
    "curly quotes": lambda text: re.sub(r'(?<!\\)"((?:[^"\\]|\\.)*)"', "\u201c\\1\u201d", text),
    "entities": html.escape,
    "no-break spaces": lambda text: text.replace("data: ", "data:\u00a0"),
    "logged": lambda text: prefixed(text, "2026-01-02 03:04:05 DEBUG [client] "),
}
DOUBTFUL = {
    "mark": lambda text: "\ufeff" + text,
    "blank lines lost": lambda text: text.replace("\n\n", "\n"),
    "blank lines lost, fenced": lambda text: fenced(text.replace("\n\n", "\n")),
}


def as_bytes(damaged):
    return damaged if isinstance(damaged, bytes) else damaged.encode()
