"""Everything needed to write a puppet's files."""

from dataclasses import dataclass

from ...specs import Launch
from ...validator.protocol import Json
from ..profile import Profile
from .weights import Weights


@dataclass(frozen=True)
class Blueprint:
    name: str
    profile: Profile
    weights: Weights
    tokenizer: bytes
    """The bytes of tokenizer.json."""
    metadata: Json
    """The same tokenizer as GGUF metadata, without the keys' `tokenizer.ggml.` prefix."""
    settings: Json
    """The contents of tokenizer_config.json."""
    ends: list[int]
    """The ids of the tokens that end a turn."""
    ollama: Launch
    model_type: str = "llama"
