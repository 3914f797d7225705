"""A puppet as the files of a model on the Hugging Face Hub."""

import json

import safetensors.numpy

from ...specs import Family
from .vocabulary import Vocabulary
from .weights import CONTEXT, HEAD_SIZE, NORM_EPSILON, ROPE_BASE, Weights

_TENSORS = {
    "embedding": "embed_tokens",
    "attention_norm": "layers.0.input_layernorm",
    "query": "layers.0.self_attn.q_proj",
    "key": "layers.0.self_attn.k_proj",
    "value": "layers.0.self_attn.v_proj",
    "output": "layers.0.self_attn.o_proj",
    "mlp_norm": "layers.0.post_attention_layernorm",
    "gate": "layers.0.mlp.gate_proj",
    "up": "layers.0.mlp.up_proj",
    "down": "layers.0.mlp.down_proj",
    "final_norm": "norm",
}


def hub_files(family: Family, vocabulary: Vocabulary, weights: Weights) -> dict[str, bytes]:
    ends = {"bos_token_id": None, "eos_token_id": [vocabulary.ids[token] for token in family.ends]}
    documents = {
        "config.json": {
            "architectures": ["LlamaForCausalLM"],
            "model_type": "llama",
            "num_hidden_layers": 1,
            "hidden_size": weights.width,
            "intermediate_size": len(weights.gate),
            "num_attention_heads": weights.heads,
            "num_key_value_heads": 1,
            "head_dim": HEAD_SIZE,
            "vocab_size": len(vocabulary.ids),
            "max_position_embeddings": CONTEXT,
            "rms_norm_eps": NORM_EPSILON,
            "rope_theta": ROPE_BASE,
            "tie_word_embeddings": True,
            "torch_dtype": "float32",
            **ends,
        },
        "generation_config.json": ends,
        "tokenizer.json": vocabulary.description(),
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "eos_token": family.end,
            "clean_up_tokenization_spaces": False,
            "model_max_length": CONTEXT,
            "chat_template": family.chat_template,
        },
    }
    files = {name: json.dumps(content, indent=1, ensure_ascii=False).encode() for name, content in documents.items()}
    return files | {"model.safetensors": _safetensors(weights)}


def _safetensors(weights: Weights) -> bytes:
    """In float32, which is several times faster than float16 for MLX on a CPU."""
    arrays = {f"model.{name}.weight": getattr(weights, field) for field, name in _TENSORS.items()}
    return safetensors.numpy.save(arrays, metadata={"format": "pt"})
