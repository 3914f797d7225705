"""Tells a puppet's folder from any other, so that writing a puppet destroys nothing else."""

import re
from pathlib import Path

from ..errors import PuppetError
from ..identity import IDENTITY_CUE

_HEAD = 2**16
# What each file has had near its start in every release. A real model's files have the same names.
_MARKS = {
    "puppet.gguf": rb"(?s)\AGGUF.*wirelint puppet ",
    "Modelfile": rb"(?m)^FROM \./puppet\.gguf$",
    "config.json": rb'"model_type": "llama",\n "num_hidden_layers": 1,',
    "generation_config.json": rb'\A\{\n "bos_token_id": null,\n "eos_token_id": \[',
    "tokenizer.json": re.escape(IDENTITY_CUE.encode()),
    "tokenizer_config.json": rb'\A\{\n "tokenizer_class": "PreTrainedTokenizerFast",\n "eos_token": ',
    # The weights of one layer, and nothing else.
    "model.safetensors": rb'(?s)\A.{8}\{"__metadata__": ?\{"format": ?"pt"\}'
    rb'(, ?"model\.(embed_tokens|norm|layers\.0\.[\w.]+)\.weight": ?\{"dtype": ?"F32"[^}]+\}){11}\}',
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
    return not head or bool(re.search(_MARKS[path.name], head))  # A crash can leave a file empty.
