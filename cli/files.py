"""The files that commands read and write. `-` is standard input or output."""

import sys
from pathlib import Path

import click

from ..validator import CaptureError
from ..validator.files import File, as_utf8, read_file
from ..validator.jsontext import Json, is_object, parse
from .failure import Failure
from .report import plain


def read_exchanges(path: str, request: Json | None = None) -> File:
    try:
        file = read_file(_read(path), "stdin" if path == "-" else path, request)
    except CaptureError as error:
        raise Failure(plain(str(error))) from None
    for notice in file.skipped:
        click.echo(f"Warning: {plain(notice)}", err=True)
    return file


def read_request(path: str | None) -> Json | None:
    if path is None:
        return None
    request = parse(as_utf8(_read(path)))
    if not is_object(request):
        raise Failure(f"{path} is not a request: expected a JSON object")
    # A capture's "request", or the whole capture, is as good as the body alone.
    for key in ("request", "body"):
        if is_object(inner := request.get(key)):
            request = inner
    return request


def write_output(text: str, path: str | None) -> None:
    if path is None or path == "-":
        click.echo(text)
        return
    try:
        Path(path).write_text(click.unstyle(text) + "\n", encoding="utf-8")
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror}") from None


def _read(path: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise Failure(f"cannot read {path}: {error.strerror}") from None
