"""A puppet as a GGUF file, version 3."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gguf

from ...specs import Family
from .vocabulary import MERGE, Vocabulary
from .weights import CONTEXT, HEAD_SIZE, NORM_EPSILON, ROPE_BASE, Weights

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
    """In float32, since a build of llama.cpp for any x86-64 converts float16 in software."""
    with TemporaryDirectory() as folder:
        writer = gguf.GGUFWriter(path := Path(folder, "puppet.gguf"), "llama")
        for key, value in _metadata(family, vocabulary, weights).items():
            kind = gguf.GGUFValueType.UINT32 if type(value) is int else gguf.GGUFValueType.get_type(value)
            writer.add_key_value(key, value, kind)
        for field, name in _TENSORS.items():
            array = getattr(weights, field)
            if field in ("query", "key"):  # GGUF's RoPE pairs neighbours, where the Hub's pairs a head's two halves.
                array = array.reshape(-1, 2, HEAD_SIZE // 2, weights.width).swapaxes(1, 2).reshape(array.shape)
            writer.add_tensor(f"{name}.weight", array)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path.read_bytes()


def _metadata(family: Family, vocabulary: Vocabulary, weights: Weights) -> dict[str, Any]:
    ids = vocabulary.ids
    hidden = set(family.special) - set(family.visible_in_gguf)
    kinds = {
        token: gguf.TokenType.CONTROL if token in hidden else gguf.TokenType.USER_DEFINED for token in vocabulary.added
    }
    return {
        "general.name": f"wirelint puppet {family.name}",
        "general.file_type": gguf.LlamaFileType.ALL_F32.value,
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
        "tokenizer.ggml.token_type": [kinds.get(token, gguf.TokenType.NORMAL) for token in ids],
        "tokenizer.ggml.merges": [" ".join(MERGE)],
        "tokenizer.ggml.bos_token_id": ids[family.special[0]],
        "tokenizer.ggml.eos_token_id": ids[family.end],
        "tokenizer.ggml.eot_token_id": ids[family.ends[-1]],
        "tokenizer.ggml.add_bos_token": False,
        "tokenizer.chat_template": family.chat_template,
    }
