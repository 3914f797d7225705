"""Builds a puppet, verifies its weights, and writes its folder.

Each function may raise PuppetError, before it writes anything, or OSError.
"""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import msgspec

from ...specs import Family
from ..identity import MANIFEST
from ..like import Likeness, Source
from ..script import Script
from .blueprint import Blueprint
from .family import family_blueprint
from .gguf import gguf_file
from .hub import hub_files
from .like import like_blueprint
from .modelfile import modelfile
from .ownership import require_own_folder


def write_puppet(family: Family, scripts: Mapping[str, Script], folder: Path) -> int:
    """Write a family's puppet, and return how many bytes were written."""
    require_own_folder(folder)
    size = _write(family_blueprint(family, scripts), {}, folder)
    (folder / MANIFEST).unlink(missing_ok=True)
    return size


def write_like(source: Source, likeness: Likeness, nearest: Family | None, folder: Path) -> int:
    """Write a --like puppet, and return how many bytes were written. It needs the parsers of `nearest`."""
    require_own_folder(folder)
    blueprint = like_blueprint(source, likeness, nearest)
    manifest = replace(likeness.manifest, tokenizer_digest=sha256(blueprint.tokenizer).hexdigest())
    return _write(blueprint, {MANIFEST: msgspec.json.encode(manifest)}, folder)


def _write(blueprint: Blueprint, more: dict[str, bytes], folder: Path) -> int:
    files = {"puppet.gguf": gguf_file(blueprint), "Modelfile": modelfile(blueprint), **hub_files(blueprint), **more}
    folder.mkdir(parents=True, exist_ok=True)
    # A server may have an old file mapped, and would crash if it were overwritten in place.
    drafts = {name: folder / f".{name}.new" for name in files}
    for name, draft in drafts.items():
        draft.unlink(missing_ok=True)  # It may be a link to some other file.
        draft.write_bytes(files[name])
    for name, draft in drafts.items():
        draft.replace(folder / name)
    return sum(map(len, files.values()))
