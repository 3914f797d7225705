"""A puppet as a GGUF file, version 3."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gguf

from ...validator.protocol import is_array
from .blueprint import Blueprint
from .weights import CONTEXT, HEAD_SIZE, MAX_TOKENS, NORM_EPSILON, ROPE_BASE, Array, Weights

_TENSORS = {
    "attention_norm": "attn_norm",
    "query": "attn_q",
    "key": "attn_k",
    "value": "attn_v",
    "output": "attn_output",
    "mlp_norm": "ffn_norm",
    "gate": "ffn_gate",
    "up": "ffn_up",
    "down": "ffn_down",
}


def gguf_file(blueprint: Blueprint) -> bytes:
    type_of = gguf.GGUFValueType.get_type
    with TemporaryDirectory() as folder:
        writer = gguf.GGUFWriter(path := Path(folder, "puppet.gguf"), "llama")
        for key, value in _metadata(blueprint).items():
            # Given the type of a list's items, the writer does not ask each for its own.
            kind = type_of(value) if type(value) is not int else gguf.GGUFValueType.UINT32
            writer.add_key_value(key, value, kind, type_of(value[0]) if is_array(value) else None)
        for name, array in _tensors(blueprint.weights):
            # Q8_0 is three times as fast as float32, and holds signs and zeros exactly. A build of llama.cpp for any
            # x86-64 converts float16 in software.
            is_coarse = array.ndim == 2 and (len(array) > MAX_TOKENS * 4 or not array.any())
            kind = gguf.GGMLQuantizationType.Q8_0 if is_coarse else gguf.GGMLQuantizationType.F32
            writer.add_tensor(f"{name}.weight", gguf.quantize(array, kind), raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path.read_bytes()


def _tensors(weights: Weights) -> Iterator[tuple[str, Array]]:
    yield from (("token_embd", weights.embedding), ("output_norm", weights.final_norm))
    for n, layer in enumerate(weights.layers):
        for field, name in _TENSORS.items():
            array = getattr(layer, field)
            if field in ("query", "key"):  # GGUF's RoPE pairs neighbours, where the Hub's pairs a head's two halves.
                array = array.reshape(-1, 2, HEAD_SIZE // 2, weights.width).swapaxes(1, 2).reshape(array.shape)
            yield f"blk.{n}.{name}", array


def _metadata(blueprint: Blueprint) -> dict[str, Any]:
    weights, profile, tokenizer = blueprint.weights, blueprint.profile, dict(blueprint.metadata)
    ids, sources = profile.grid.ids, profile.template.sources
    visible = {ids.get(token.encode()) for token in profile.family.visible_in_gguf}
    kinds = enumerate(tokenizer.get("token_type", ()))
    tokenizer["token_type"] = [int(gguf.TokenType.USER_DEFINED) if n in visible else kind for n, kind in kinds]
    tokenizer["tokens"] = [token.encode(errors="surrogateescape") for token in tokenizer["tokens"]]
    tokenizer.setdefault("eos_token_id", blueprint.ends[0])
    tokenizer |= dict(
        zip(("eot_token_id", "eom_token_id"), (ids[end.encode()] for end in profile.family.ends), strict=False)
    )
    return {
        "general.name": f"wirelint puppet {blueprint.name}",
        "general.file_type": gguf.LlamaFileType.ALL_F32.value,
        "llama.block_count": len(weights.layers),
        "llama.context_length": CONTEXT,
        "llama.embedding_length": weights.width,
        "llama.feed_forward_length": weights.units,
        "llama.vocab_size": len(weights.embedding),
        "llama.attention.head_count": weights.heads,
        "llama.attention.head_count_kv": 1,
        "llama.attention.layer_norm_rms_epsilon": NORM_EPSILON,
        "llama.rope.dimension_count": HEAD_SIZE,
        "llama.rope.freq_base": ROPE_BASE,
        **{f"tokenizer.ggml.{key}": value for key, value in tokenizer.items() if value != []},
        **{f"tokenizer.chat_template.{name}".removesuffix(".default"): source for name, source in sources.items()},
    }
