"""The files that commands read. `-` is standard input."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from ...specs import as_utf8
from ...validator import CaptureError
from ...validator.captures import Damage, File, NothingToCheck, read_file
from ...validator.findings import plain
from ...validator.protocol import Json, is_object, parse
from ...validator.wire import BOM
from ..errors import CliError
from ..reports import some_of
from .policy import Command

_DAMAGE_NAMED = 20


def input_options(command: Command) -> Command:
    """Add the --request and --partial options. Pass the value of `request` to `read_request`."""
    request = click.option("--request", metavar="FILE", help="The request's JSON body, for a response without one.")
    partial = click.option("--partial", is_flag=True, help="The input is an excerpt, without its start or its end.")
    return request(partial(command))


def read_exchanges(path: str, request: Json | None = None, *, partial: bool = False) -> File:
    """The exchanges in a file, or in all of a folder's files. Damaged entries are named on standard error."""
    if path == "-" or not os.path.isdir(path):
        try:
            return _read_one(path, request, partial=partial)
        except CaptureError as error:
            raise CliError(plain(str(error))) from None
    found, skipped = File([]), list[str]()
    for inner in _files_under(path):
        try:
            found.entries.extend(_read_one(inner, request, partial=partial).entries)
        except NothingToCheck:
            skipped.append(inner)
        except CaptureError as error:
            remark("error", str(error))
            found.entries.append(Damage(str(error)))
    if skipped:
        remark("skipped", f"{some_of(skipped)}: nothing to check")
    if not found.entries:
        raise CliError(plain(f"the folder {path} holds nothing to check"))
    return found


def read_request(path: str | None) -> Json | None:
    if path is None:
        return None
    try:
        request = parse(as_utf8(_read(path)).removeprefix(BOM))
    except CaptureError as error:
        raise CliError(plain(str(error))) from None
    if not is_object(request):
        raise CliError(plain(f"{path} is not a request: expected a JSON object"))
    # A capture's "request", or the whole capture, is as good as the body alone.
    for key in ("request", "body"):
        if is_object(inner := request.get(key)):
            request = inner
    return request


def remark(kind: str, text: str) -> None:
    click.echo(f"{kind.capitalize()}: {plain(text)}", err=True)


def _read_one(path: str, request: Json | None, *, partial: bool) -> File:
    name, file = "stdin" if path == "-" else path, None
    with suppress(MemoryError):  # Its traceback keeps the memory in use, so raise only once that is gone.
        file = read_file(_read(path), name, request, partial=partial)
    if file is None:
        raise CaptureError(f"{name} does not fit in memory: split it")
    for notice in file.notices:
        remark("note", notice)
    for damage in file.damage[:_DAMAGE_NAMED]:
        remark("warning" if damage.is_torn_end else "error", damage.message)
    if len(file.damage) > _DAMAGE_NAMED:
        remark("error", f"{path}: {len(file.damage) - _DAMAGE_NAMED:,} more entries are damaged")
    return file


def _files_under(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (os.path.join(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(os.path.isfile, paths)


def _read(path: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise CaptureError(f"cannot read {path}: {error.strerror}") from None
