"""The models that tests run, and request fields that steer them.

Start either with `wirelint.cli.commands.bundled.bundled_backend(name)` or `wirelint proxy --model NAME`.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

from tests.support.cli import wirelint
from wirelint.puppet import load_scripts

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"

WEATHER = {
    "type": "function",
    "function": {
        "name": "get_weather",
        "description": "Get the weather",
        "parameters": {
            "type": "object",
            "properties": {"city": {"type": "string", "enum": ["Paris", "Tokyo"]}},
            "required": ["city"],
            "additionalProperties": False,
        },
    },
}

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)
TINY_CONTEXT = 2048

_SCRIPTS = Path(__file__).with_name("scripts.yaml")
_BYTES = sorted(pre_tokenizers.ByteLevel.alphabet())
_WORDS = ["Hello", " world", " again", " and", " good", "bye", "<tool", "_call", ">\n", '"}', "}}"]
_MARKERS = ["<think>", "</think>", "<tool_call>", "</tool_call>"]
_SPECIAL = ["<|im_start|>", "<|im_end|>"]
_POISON = " boom"
_TOKENS = [*_BYTES, *_WORDS, _POISON, *_MARKERS, *_SPECIAL]


def dictate(*tokens: str) -> dict:
    """Request fields that make the tiny model say these tokens, which must differ, and then end.

    Each is biased above the next, and the repetition penalty takes it out of the running once said.
    With the `openai` SDK, pass them as `extra_body`.
    """
    assert len(set(tokens)) == len(tokens) < 20
    script = [*tokens, "<|im_end|>"]
    bias = {str(token_id(token)): 100 - 4 * rank for rank, token in enumerate(script)}
    return {"temperature": 0, "repetition_penalty": 100, "logit_bias": bias}


def crash() -> dict:
    """Request fields that make the tiny model say " boom" and then raise in generation.

    That token's embedding is NaN, so the failure is a real one, and the server needs no test hook.
    """
    return {"temperature": 0, "logit_bias": {str(token_id(_POISON)): 100}}


def token_id(token: str) -> int:
    return _TOKENS.index(token if token in _TOKENS else _byte_level(token))


@cache
def scripts():
    """The built-in scripts, and those that call the tools of agents."""
    return load_scripts(_SCRIPTS)


def build_puppet(folder: Path, family: str) -> str:
    result = wirelint("puppet", family, folder, "--scripts", _SCRIPTS)
    assert result.exit_code == 0, result.output
    return str(folder)


def build_tiny_model(folder: Path, *, template: str | None = CHATML, **config) -> str:
    """Write a small Llama with random weights and a byte-level tokenizer. Returns its name."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = {
        "model_type": "llama",
        "vocab_size": len(_TOKENS) + 5,  # padded, as real models are
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "rms_norm_eps": 1e-5,
        "max_position_embeddings": TINY_CONTEXT,
        "tie_word_embeddings": False,
    }
    (folder / "config.json").write_text(json.dumps(settings | config))
    layers = (settings | config)["num_hidden_layers"]
    save_file(_weights(settings["vocab_size"], settings["hidden_size"], layers), folder / "model.safetensors")
    _tokenizer().save(str(folder / "tokenizer.json"))
    about = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "eos_token": "<|im_end|>",
        "chat_template": template,
    }
    (folder / "tokenizer_config.json").write_text(json.dumps(about))
    return str(folder)


def _byte_level(text: str) -> str:
    spelling = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    return spelling.pre_tokenize_str(text)[0][0]


def _tokenizer() -> Tokenizer:
    # No merges: text is encoded a byte at a time, and only the model can produce the longer tokens.
    pieces = [*_BYTES, *map(_byte_level, [*_WORDS, _POISON])]
    tokenizer = Tokenizer(models.BPE({piece: token for token, piece in enumerate(pieces)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_tokens([AddedToken(marker, normalized=False) for marker in _MARKERS])
    tokenizer.add_special_tokens(_SPECIAL)
    return tokenizer


def _weights(vocabulary: int, width: int, layers: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)

    def matrix(rows: int, scale: float) -> np.ndarray:
        return random.normal(0, scale, (rows, width)).astype(np.float32)

    # Channel 0 holds a constant that only the head reads: it keeps the poison from being said by chance.
    embedding, head = matrix(vocabulary, 1), matrix(vocabulary, 0.03)
    embedding[:, 0], head[:, 0] = 4, 0
    embedding[token_id(_POISON)], head[token_id(_POISON), 0] = np.nan, -15
    ones = np.ones(width, np.float32)
    weights = {"model.embed_tokens": embedding, "model.norm": ones, "lm_head": head}
    for layer in (f"model.layers.{number}" for number in range(layers)):
        weights |= {f"{layer}.input_layernorm": ones, f"{layer}.post_attention_layernorm": ones}
        for part in [*(f"self_attn.{x}" for x in "qkvo"), "mlp.gate", "mlp.up", "mlp.down"]:
            weights[f"{layer}.{part}_proj"] = projection = matrix(width, 0.2)
            projection[0] = projection[:, 0] = 0
    return {f"{name}.weight": value for name, value in weights.items()}
