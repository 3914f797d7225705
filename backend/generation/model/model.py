"""Finds and loads a model, and puts types on what mlx-lm and transformers return."""

# pyright: reportMissingTypeStubs=false, reportUnknownMemberType=false, reportUnknownVariableType=false

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import llguidance.hf
import mlx.core as mx
from huggingface_hub import snapshot_download
from llguidance import LLTokenizer
from mlx_lm.utils import DEFAULT_ALLOW_PATTERNS, load

from ...errors import StartupError, one_line
from .families import find_markup
from .markup import Markup
from .template import Template
from .vocabulary import Vocabulary

_CONTEXT_KEYS = ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length", "model_max_length")
_ASSUMED_CONTEXT = 32768  # for state-space models, which have no limit of their own


@dataclass(frozen=True)
class Model:
    name: str
    context_length: int
    template: Template | None
    markup: Markup
    vocabulary: Vocabulary
    grammar_tokenizer: LLTokenizer
    network: Any
    _tokenizer: Any
    created: int = field(default_factory=lambda: int(time.time()))

    @property
    def adds_leading_space(self) -> bool:
        """Whether the tokenizer puts a space before a text's first word, as SentencePiece does."""
        return self.vocabulary.piece(self.encode("a")[0]).startswith(b" ")

    def encode(self, text: str, *, add_special_tokens: bool = False) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=add_special_tokens, verbose=False)


def on_cpu() -> bool:
    return mx.default_device().type == mx.cpu


def locate(name: str) -> Path:
    """The model's folder. A hub model is downloaded first, with progress on standard error."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder
    if name.startswith(("/", ".", "~")):
        raise StartupError(f"cannot find the model {name!r}: there is no such folder")
    patterns = [pattern for pattern in DEFAULT_ALLOW_PATTERNS if pattern != "*.py"]
    try:
        return Path(snapshot_download(name, allow_patterns=patterns))
    except Exception as error:
        raise StartupError(
            f"cannot find the model {name!r}: it is not a folder, and the hub said: {one_line(error)}"
        ) from error


def load_model(folder: Path, name: str) -> Model:
    """Load a model. Call this on the thread that will run it: MLX ties lazy arrays to the thread that made them."""
    try:
        loaded = load(str(folder), {"trust_remote_code": False}, return_config=True, trust_remote_code=False)
        network, tokenizer, config = cast(tuple[Any, Any, dict[str, Any]], loaded)
        if on_cpu():
            network.set_dtype(mx.float32)  # the only type that BLAS speeds up
            mx.eval(network.parameters())
        config |= config.get("text_config", {})
        template = Template(tokenizer) if tokenizer.has_chat_template else None
        markup = find_markup(tokenizer, template)
        vocabulary = _vocabulary(tokenizer, markup, config.get("vocab_size"))
        grammar_tokenizer = vocabulary.for_grammars(
            markup.markers, lambda text: tokenizer.encode(text, add_special_tokens=False, verbose=False)
        )
    except Exception as error:
        raise StartupError(f"cannot load the model {name!r}: {one_line(error)}") from error
    return Model(name, _context_length(config), template, markup, vocabulary, grammar_tokenizer, network, tokenizer)


def _context_length(config: dict[str, Any]) -> int:
    return next((int(config[key]) for key in _CONTEXT_KEYS if config.get(key)), _ASSUMED_CONTEXT)


def _vocabulary(tokenizer: Any, markup: Markup, size: int | None) -> Vocabulary:
    ends = frozenset[int](tokenizer.eos_token_ids)
    # llguidance knows how each family of tokenizers spells bytes. mlx-lm's detokenizers give only text.
    table = llguidance.hf.from_tokenizer(tokenizer._tokenizer, eos_token=sorted(ends), slices=[])
    # A tokenizer can have tokens that the network has no row for.
    pieces = [table.decode_bytes([token]) for token in range(table.vocab_size)[:size]]
    controls = {
        token
        for token, added in tokenizer.added_tokens_decoder.items()
        if token < len(pieces) and (added.special or added.content in markup.tokens)
    }
    return Vocabulary(pieces, ends, ends | controls)
