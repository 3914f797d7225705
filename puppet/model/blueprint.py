"""All that a puppet's files are written from."""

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
    """tokenizer.json."""
    metadata: Json
    """The same tokenizer, as a GGUF file has it, without the prefix of its keys."""
    settings: Json
    """The contents of tokenizer_config.json."""
    ends: list[int]
    """The ids of the tokens that end a turn."""
    ollama: Launch
    model_type: str = "llama"
