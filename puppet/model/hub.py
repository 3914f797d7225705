"""A puppet as the files of a model on the Hugging Face Hub."""

import json

import numpy as np
import safetensors.numpy

from .blueprint import Blueprint
from .weights import CONTEXT, HEAD_SIZE, NORM_EPSILON, ROPE_BASE, Weights

_TENSORS = {
    "attention_norm": "input_layernorm",
    "query": "self_attn.q_proj",
    "key": "self_attn.k_proj",
    "value": "self_attn.v_proj",
    "output": "self_attn.o_proj",
    "mlp_norm": "post_attention_layernorm",
    "gate": "mlp.gate_proj",
    "up": "mlp.up_proj",
    "down": "mlp.down_proj",
}


def hub_files(blueprint: Blueprint) -> dict[str, bytes]:
    weights, model_type = blueprint.weights, blueprint.model_type
    ends = {"bos_token_id": None, "eos_token_id": blueprint.ends}
    documents = {
        "config.json": {
            "architectures": [f"{model_type.title()}ForCausalLM"],
            "model_type": model_type,
            "num_hidden_layers": len(weights.layers),
            "hidden_size": weights.width,
            "intermediate_size": weights.units,
            "num_attention_heads": weights.heads,
            "num_key_value_heads": 1,
            "head_dim": HEAD_SIZE,
            "vocab_size": len(weights.embedding),
            "max_position_embeddings": CONTEXT,
            "rms_norm_eps": NORM_EPSILON,
            "rope_theta": ROPE_BASE,
            "sliding_window": None,
            "tie_word_embeddings": True,
            "torch_dtype": "float32",
            **ends,
        },
        "tokenizer_config.json": blueprint.settings | {"model_max_length": CONTEXT},
    }
    marked = {name: {"wirelint_puppet": blueprint.name} | content for name, content in documents.items()}
    marked["generation_config.json"] = ends
    files = {name: json.dumps(content, indent=1, ensure_ascii=False).encode() for name, content in marked.items()}
    weights_file = _safetensors(weights, has_biases=model_type == "qwen2")
    return files | {"model.safetensors": weights_file, "tokenizer.json": blueprint.tokenizer}


def _safetensors(weights: Weights, *, has_biases: bool) -> bytes:
    """Serialise the weights in float32, which MLX runs several times faster than float16 on a CPU."""
    arrays = {"model.embed_tokens.weight": weights.embedding, "model.norm.weight": weights.final_norm}
    for n, layer in enumerate(weights.layers):
        arrays |= {f"model.layers.{n}.{name}.weight": getattr(layer, field) for field, name in _TENSORS.items()}
        for field in ("query", "key", "value") if has_biases else ():
            arrays[f"model.layers.{n}.{_TENSORS[field]}.bias"] = np.zeros(len(getattr(layer, field)), np.float32)
    return safetensors.numpy.save(arrays, metadata={"format": "pt"})
