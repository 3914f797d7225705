"""Tells a puppet's folder from any other, so that writing a puppet destroys nothing else."""

import re
from hashlib import file_digest
from pathlib import Path

from ..errors import PuppetError
from ..identity import IDENTITY_CUE, MANIFEST

_HEAD = 2**16
_MARK = rb'\A\{\s*"wirelint_puppet":'
# What each file has near its start, whichever release wrote it. A real model's files have the same names.
_MARKS = {
    "puppet.gguf": rb"(?s)\AGGUF.*wirelint puppet ",
    "Modelfile": rb"(?m)^FROM \./puppet\.gguf$",
    "config.json": _MARK + rb'|"model_type": "llama",\n "num_hidden_layers": 1,',
    "generation_config.json": rb'\A\{\n "bos_token_id": null,\n "eos_token_id": \[',
    "tokenizer.json": re.escape(IDENTITY_CUE.encode()),
    MANIFEST: _MARK,
    "tokenizer_config.json": _MARK + rb'|\A\{\n "tokenizer_class": "PreTrainedTokenizerFast",\n "eos_token": ',
    # The weights of one or two layers, and nothing else.
    "model.safetensors": rb'(?s)\A.{8}\{"__metadata__": ?\{"format": ?"pt"\}'
    rb'(, ?"model\.(embed_tokens|norm|layers\.[01]\.[\w.]+)\.(weight|bias)": ?\{"dtype": ?"F32"[^}]+\}){11,26}\}',
}


def require_own_folder(folder: Path) -> None:
    """Raises PuppetError unless the folder is new, holds only hidden files, or is a puppet's, whole or in part."""
    names = sorted(path.name for path in folder.iterdir() if not path.name.startswith(".")) if folder.is_dir() else []
    replaced = [name for name in names if name in _MARKS]
    if foreign := [name for name in replaced if not _may_replace(folder / name)] if replaced else names:
        raise PuppetError(f"{folder} holds {foreign[0]}, which is not a puppet's; name a new or empty folder")


def _may_replace(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD)
        if path.name == "tokenizer.json" and (manifest := path.with_name(MANIFEST)).is_file():
            file.seek(0)  # It is a real model's file, so only the manifest's digest identifies it.
            if file_digest(file, "sha256").hexdigest().encode() in manifest.read_bytes():
                return True
    return not head or bool(re.search(_MARKS[path.name], head))  # A crash can leave a file empty.
