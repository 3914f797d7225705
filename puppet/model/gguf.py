"""A puppet as a GGUF file, version 3."""

import struct
from typing import Any

from ..family import Family
from .vocabulary import MERGE, Vocabulary
from .weights import CONTEXT, HEAD_SIZE, NORM_EPSILON, ROPE_BASE, Weights

_ALIGNMENT = 32
_UINT32, _INT32, _FLOAT32, _BOOL, _STRING, _ARRAY = range(4, 10)
_TENSOR_F32 = 0  # A build for any x86-64 converts float16 in software.
_NORMAL, _CONTROL, _USER_DEFINED = 1, 3, 4
_TENSORS = {
    "embedding": "token_embd",
    "attention_norm": "blk.0.attn_norm",
    "query": "blk.0.attn_q",
    "key": "blk.0.attn_k",
    "value": "blk.0.attn_v",
    "output": "blk.0.attn_output",
    "mlp_norm": "blk.0.ffn_norm",
    "gate": "blk.0.ffn_gate",
    "up": "blk.0.ffn_up",
    "down": "blk.0.ffn_down",
    "final_norm": "output_norm",
}


def gguf_file(family: Family, vocabulary: Vocabulary, weights: Weights) -> bytes:
    metadata = _metadata(family, vocabulary, weights)
    header = b"GGUF" + struct.pack("<IQQ", 3, len(_TENSORS), len(metadata))
    header += b"".join(_string(key) + _value(value) for key, value in metadata.items())
    data = b""
    for field, name in _TENSORS.items():
        array = getattr(weights, field)
        if field in ("query", "key"):  # GGUF's RoPE pairs neighbours, where the Hub's pairs a head's two halves.
            array = array.reshape(-1, 2, HEAD_SIZE // 2, weights.width).swapaxes(1, 2).reshape(array.shape)
        header += _string(f"{name}.weight")
        header += struct.pack(f"<I{array.ndim}QIQ", array.ndim, *reversed(array.shape), _TENSOR_F32, len(data))
        data += _aligned(array.astype("<f4").tobytes())
    return _aligned(header) + data


def _metadata(family: Family, vocabulary: Vocabulary, weights: Weights) -> dict[str, Any]:
    ids = vocabulary.ids
    hidden = set(family.special) - set(family.visible_in_gguf)
    kinds = {token: _CONTROL if token in hidden else _USER_DEFINED for token in vocabulary.added}
    return {
        "general.architecture": "llama",
        "general.name": f"wirelint puppet {family.name}",
        "general.file_type": _TENSOR_F32,
        "llama.block_count": 1,
        "llama.context_length": CONTEXT,
        "llama.embedding_length": weights.width,
        "llama.feed_forward_length": len(weights.gate),
        "llama.vocab_size": len(ids),
        "llama.attention.head_count": weights.heads,
        "llama.attention.head_count_kv": 1,
        "llama.attention.layer_norm_rms_epsilon": NORM_EPSILON,
        "llama.rope.dimension_count": HEAD_SIZE,
        "llama.rope.freq_base": ROPE_BASE,
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "llama-bpe",
        "tokenizer.ggml.tokens": list(ids),
        "tokenizer.ggml.token_type": [kinds.get(token, _NORMAL) for token in ids],
        "tokenizer.ggml.merges": [" ".join(MERGE)],
        "tokenizer.ggml.bos_token_id": ids[family.special[0]],
        "tokenizer.ggml.eos_token_id": ids[family.end],
        "tokenizer.ggml.eot_token_id": ids[family.ends[-1]],
        "tokenizer.ggml.add_bos_token": False,
        "tokenizer.chat_template": family.chat_template,
    }


def _value(value: bool | float | str | list[Any]) -> bytes:
    match value:
        case bool():
            return struct.pack("<I?", _BOOL, value)
        case int():
            return struct.pack("<II", _UINT32, value)
        case float():
            return struct.pack("<If", _FLOAT32, value)
        case str():
            return struct.pack("<I", _STRING) + _string(value)
        case [str(), *_]:
            return struct.pack("<IIQ", _ARRAY, _STRING, len(value)) + b"".join(map(_string, value))
        case _:
            return struct.pack(f"<IIQ{len(value)}i", _ARRAY, _INT32, len(value), *value)


def _string(text: str) -> bytes:
    data = text.encode()
    return struct.pack("<Q", len(data)) + data


def _aligned(data: bytes) -> bytes:
    return data + bytes(-len(data) % _ALIGNMENT)
