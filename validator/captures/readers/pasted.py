"""Text from a bug report or a log: finds the blocks that may hold a reply, and the request beside them."""

import ast
import re
from dataclasses import dataclass

from ...dialects import INPUT_KEYS
from ...protocol import Json, is_object, parse, split_value
from .logged import events_in_log, framed, without_json_log, without_table

LONGEST_REQUEST = 200_000
"""How many bytes of pasted text are searched for a request."""

_FENCE = re.compile(
    rb"^[ \t>]*(?:[-*] +)?(```+|~~~+)(?:[\w+ -]*\r?\n|(?=data:|\{))(.*?)(?:\1[`~]*[ \t]*\r?$|\Z)", re.M | re.S
)
_MARGIN = re.compile(rb"^([ \t>]*)((?:< )?HTTP/\d|data:|event:|\{)", re.M)
_FIELD_AT_THE_EDGE = re.compile(rb"(?:\A|\n)(?:data:|event:|\{)")
_COLOUR = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")
_REPR = re.compile(rb"^[ \t]*(b'.*'|b\".*\"|'(?:data|event):.*'|\"(?:data|event):.*\"),?[ \t]*\r?$", re.M)
_LABELLED_REPR = re.compile(rb"^[^\n'\"]*? (b'(?:data|event):.*'|b\"(?:data|event):.*\")\r?$", re.M)
_LIST_OF_REPRS = re.compile(rb"\[b?['\"](?:data|event)?:.*\]", re.S)
_REQUEST_START = re.compile(r"""(?:^\s*|(?:-d|--data[\w-]*|--json)[ =]\$?['"])(?=\{)""", re.M)
_OF_A_REPLY = frozenset({"choices", "output", "object", "type", "error"})


@dataclass(frozen=True)
class Block:
    """A block of pasted text. `undone` names the wrappers that were stripped from it."""

    text: bytes
    undone: tuple[str, ...] = ()


def blocks_in(text: bytes) -> list[Block]:
    """The fenced code blocks, then the rest of the text in case a reply stands outside them."""
    blocks = fenced_blocks(text)
    return [_unwrapped(block) for block in [*blocks, Block(_FENCE.sub(b"", text) if blocks else text)]]


def fenced_blocks(text: bytes) -> list[Block]:
    fences = _FENCE.finditer(text) if b"```" in text or b"~~~" in text else ()
    return [Block(fence[2], ("code fences",)) for fence in fences]


def _unwrapped(block: Block) -> Block:
    text, undone = block.text, list(block.undone)
    for what, undo in (
        ("the JSON around each log line", without_json_log),
        ("colour codes", _without_colours),
        ("doubled carriage returns", _without_doubled_returns),
        ("Python's quoting", _without_quoting),
        ("the columns of an EventStream tab", without_table),
        ("a margin", _without_margin),
        ("the start of each log line", _without_log_prefixes),
    ):
        if (changed := undo(text)) != text:
            text = changed
            undone.append(what)
    return Block(text, tuple(undone))


def _without_colours(text: bytes) -> bytes:
    return _COLOUR.sub(b"", text) if text.startswith(b"\x1b[") or b"\n\x1b[" in text else text


def _without_doubled_returns(text: bytes) -> bytes:
    return text.replace(b"\r\r\n", b"\r\n")


def _without_quoting(text: bytes) -> bytes:
    """Undo Python's `repr` quoting of a response's lines or chunks."""
    if _FIELD_AT_THE_EDGE.search(text):
        return text
    try:
        if _LIST_OF_REPRS.fullmatch(text.strip()):
            values = list(ast.literal_eval(text.strip().decode()))
        else:
            literals = _REPR.findall(text) or _LABELLED_REPR.findall(text)
            values = [ast.literal_eval(literal.decode()) for literal in literals]
    except (ValueError, SyntaxError, RecursionError, TypeError):
        return text
    pieces = [value if isinstance(value, bytes) else str(value).encode(errors="surrogatepass") for value in values]
    if not all(re.fullmatch(rb'((data|event|id|retry)?:.*|\{ ?".*\}|\[DONE\])?', piece) for piece in pieces):
        return b"".join(pieces)
    # The usual loop over `iter_lines()` skips the blank ones.
    return (framed(pieces) if all(pieces) else b"\n".join(pieces)) or text


def _without_margin(text: bytes) -> bytes:
    """Strip indentation or `>` quoting. The first line may have lost its own when it was copied."""
    if not (text[:1] in b" \t>" or re.search(rb"\n[ \t>]", text)):
        return text
    starts: list[tuple[bytes, bytes]] = _MARGIN.findall(text)
    of_heads = [margin for margin, start in starts if b"HTTP" in start]
    of_fields = [margin for margin, start in starts if start.endswith(b":")]
    if of_fields and not of_heads:
        return re.sub(rb"(?m)^[ \t>]+", b"", text) if any(of_fields) else text
    # In a trace `>` is curl's own, and indented JSON must keep the rest of its indentation.
    margin = max(of_heads[:1] + of_fields[:2] or [margin for margin, _ in starts[:1]] or [b""], key=len)
    return re.sub(rb"(?m)^(?:%s|%s[ \t]*(?=\r?$))" % (margin, margin.rstrip()), b"", text) if margin else text


def _without_log_prefixes(text: bytes) -> bytes:
    return text if _FIELD_AT_THE_EDGE.search(text) else events_in_log(text) or text


def request_in(text: bytes) -> Json | None:
    """Find a request's body, on lines of its own or in a curl command."""
    if not any(b'"%s"' % key.encode() in text[:LONGEST_REQUEST] for key in INPUT_KEYS):
        return None
    readable = text[:LONGEST_REQUEST].decode(errors="replace")
    for start in [*_REQUEST_START.finditer(readable)][:20]:
        if is_request(value := parse(split_value(readable[start.end() :].replace("'\\''", "'"))[0])):
            return value
    return None


def is_request(value: object) -> bool:
    return is_object(value) and any(key in value for key in INPUT_KEYS) and _OF_A_REPLY.isdisjoint(value)
