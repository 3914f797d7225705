"""What is taken from a real model: its tokenizer, chat template and configuration. No weights, and none of its code."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gguf import TokenType

from ...specs import as_utf8
from ...validator.protocol import Json, as_object, as_text, is_array, is_object, objects_in
from ..errors import PuppetError
from ..template import ChatTemplate
from .conversion import to_description, to_metadata
from .metadata import read_metadata

_FILES = (
    "config.json", "generation_config.json", "tokenizer.json", "tokenizer.model", "tokenizer_config.json",
    "special_tokens_map.json", "chat_template.jinja", "chat_template.json", "additional_chat_templates/*.jinja",
)  # fmt: skip
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_NAMES = {
    "bos_token": "bos_token_id",
    "eos_token": "eos_token_id",
    "unk_token": "unknown_token_id",
    "pad_token": "padding_token_id",
}


@dataclass
class Source:
    name: str
    description: Json
    """The contents of tokenizer.json."""
    metadata: Json
    """The same tokenizer as GGUF metadata."""
    settings: Json
    """The contents of tokenizer_config.json, with the chat templates."""
    ends: list[int]
    """The ids of the tokens that end a turn."""
    model_type: str = ""
    notes: list[str] = field(default_factory=list[str])
    """What the puppet cannot reproduce of the model."""


def read_source(model: str) -> Source:
    """Read a model from a folder, a GGUF file or an id on the Hugging Face Hub. Raises PuppetError."""
    path = Path(model).expanduser()
    try:
        if path.is_file():
            return _from_gguf(path)
        if path.is_dir():
            return _from_folder(path, path.resolve().name)
        if not _HUB_ID.fullmatch(model) or model.endswith(".gguf"):
            raise PuppetError("there is no such file or folder, and it is not an id on the Hub, such as Qwen/Qwen3-8B")
        return _from_folder(_download(model), model)
    except OSError as error:
        raise PuppetError(f"cannot read {error.filename or model}: {error.strerror or error}") from None
    except PuppetError as error:
        raise PuppetError(f"{model}: {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise PuppetError(f"{model}: its tokenizer is malformed ({type(error).__name__}: {error})") from None


def template_of(settings: Json) -> ChatTemplate | None:
    """The chat template in the contents of tokenizer_config.json, if there is one."""
    listed = settings.get("chat_template")
    sources = {as_text(one.get("name")): as_text(one.get("template")) for one in objects_in(listed)}
    if not (default := as_text(listed) or sources.get("default") or next(iter(sources.values()), "")):
        return None
    tokens = {name: as_text(as_object(value).get("content", value)) for name, value in settings.items()}
    return ChatTemplate(sources | {"default": default}, {k: v for k, v in tokens.items() if k.endswith("_token") and v})


def read_json(path: Path) -> Json:
    """Read a JSON object from a file. Empty if there is no such file."""
    try:
        document = json.loads(path.read_bytes()) if path.exists() else dict[str, object]()
    except (ValueError, RecursionError) as error:
        raise PuppetError(f"{path.name} is not JSON: {error}") from None
    if not is_object(document):
        raise PuppetError(f"{path.name} does not hold a JSON object")
    return document


def _download(name: str) -> Path:
    import huggingface_hub
    from huggingface_hub.utils.tqdm import disable_progress_bars

    hub: Any = huggingface_hub
    disable_progress_bars()
    try:
        return Path(hub.snapshot_download(name, allow_patterns=_FILES))
    except Exception as error:  # The library's errors have no base in common.
        cause = " ".join(str(error).split())[:300]
        raise PuppetError(f"there is no such folder, and it cannot be fetched from the Hub: {cause}") from None


def _from_folder(folder: Path, name: str) -> Source:
    config, generation = read_json(folder / "config.json"), read_json(folder / "generation_config.json")
    settings = read_json(folder / "special_tokens_map.json") | read_json(folder / "tokenizer_config.json")
    settings = read_json(folder / "chat_template.json") | settings
    files = {"default": folder / "chat_template.jinja"} | {one.stem: one for one in sorted(folder.glob(_FILES[-1]))}
    if templates := {key: _read_template(file) for key, file in files.items() if file.exists()}:
        settings["chat_template"] = _as_setting(templates)
    notes: list[str] = []
    if description := read_json(folder / "tokenizer.json"):
        metadata = to_metadata(description, notes)
    elif (folder / "tokenizer.model").exists():
        metadata = _read_sentencepiece(folder / "tokenizer.model", settings)
        description = to_description(metadata, notes)
    else:
        raise PuppetError("it has no tokenizer.json or tokenizer.model; name a GGUF file of the model instead")
    if settings.pop("auto_map", None):
        notes.append("its tokenizer's own code")
        settings["tokenizer_class"] = "PreTrainedTokenizerFast"
    ids = {token: n for n, token in enumerate(metadata["tokens"])}
    for setting, key in _NAMES.items():
        token = as_text(as_object(settings.get(setting)).get("content", settings.get(setting)))
        metadata |= {key: ids[token]} if token in ids else {}
    adds_start = '"SpecialToken"' in json.dumps(description.get("post_processor")) and "bos_token_id" in metadata
    metadata["add_bos_token"] = adds_start
    holders = (generation, config, as_object(config.get("text_config")), metadata)
    named = [one.get("eos_token_id") for one in holders]
    ends = [n for one in named for n in (one if is_array(one) else [one]) if type(n) is int and 0 <= n < len(ids)]
    return Source(name, description, metadata, settings, ends, as_text(config.get("model_type")), notes)


def _from_gguf(path: Path) -> Source:
    fields, notes = read_metadata(path), list[str]()
    metadata = {key.rpartition(".")[2]: value for key, value in fields.items() if key.startswith("tokenizer.ggml.")}
    description, tokens = to_description(metadata, notes), metadata["tokens"]
    settings: Json = {"tokenizer_class": "PreTrainedTokenizerFast", "clean_up_tokenization_spaces": False}
    settings |= {setting: tokens[metadata[key]] for setting, key in _NAMES.items() if key in metadata}
    templates = {
        "default": fields.get("tokenizer.chat_template"),
        "tool_use": fields.get("tokenizer.chat_template.tool_use"),
    }
    settings["chat_template"] = _as_setting({name: source for name, source in templates.items() if source})
    ends = [metadata[key] for key in ("eos_token_id", "eot_token_id", "eom_token_id") if key in metadata]
    return Source(path.stem, description, metadata, settings, ends, as_text(fields.get("general.architecture")), notes)


def _read_template(path: Path) -> str:
    try:
        return as_utf8(path.read_bytes()).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise PuppetError(f"{path.name} is not UTF-8, at byte {error.start}") from None


def _as_setting(templates: dict[str, str]) -> object:
    listed = [{"name": name, "template": source} for name, source in templates.items()]
    return templates["default"] if list(templates) == ["default"] else listed


def _read_sentencepiece(path: Path, settings: Json) -> Json:
    import sentencepiece

    library: Any = sentencepiece
    try:
        model = library.SentencePieceProcessor(model_file=str(path))
    except RuntimeError:
        raise PuppetError("tokenizer.model is not SentencePiece's; name a GGUF file of the model instead") from None
    tests = {TokenType.UNKNOWN: model.is_unknown, TokenType.CONTROL: model.is_control, TokenType.BYTE: model.is_byte}
    rows = {
        n: (
            model.id_to_piece(n),
            model.get_score(n),
            next((kind for kind in tests if tests[kind](n)), TokenType.NORMAL),
        )
        for n in range(len(model))
    }
    for n, added in as_object(settings.get("added_tokens_decoder")).items():
        with suppress(KeyError):
            rows[int(n)] = (added["content"], 0.0, TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED)
    filled = [rows.get(n, (f"[PAD{n}]", 0.0, TokenType.UNUSED)) for n in range(min(max(rows) + 1, 2 * len(rows)))]
    return {
        "model": "llama",
        "tokens": [token for token, _, _ in filled],
        "scores": [score for _, score, _ in filled],
        "token_type": [int(kind) for _, _, kind in filled],
        "add_space_prefix": "".join(model.encode("a", out_type=str)) != "a",
        "bos_token_id": max(model.bos_id(), 0),
        "add_bos_token": model.bos_id() >= 0 and settings.get("add_bos_token", True),
    }
