# What servers decide by a model's `model_type`, or by a GGUF file's architecture, for `wirelint puppet --like`.

# The types that a puppet can be, each with those for which servers then pick the same parser.
kept_as:
  llama: [llama]
  mistral: [mistral]
  qwen2: [qwen2, qwen2_moe, qwen2moe, qwen2_vl, qwen2_5_vl, qwen3, qwen3_moe, qwen3moe, qwen3_next, qwen3_vl, qwen3_vl_moe]

# Ollama's built-in code for a type, where no family names it.
ollama:
  qwen3_vl: &qwen3-vl {renderer: qwen3-vl-instruct, parser: qwen3-vl-instruct}
  qwen3_vl_moe: *qwen3-vl
  nemotron_h: &nemotron {renderer: nemotron-3-nano, parser: nemotron-3-nano}
  nemotron_h_moe: *nemotron
  laguna: {renderer: laguna, parser: laguna}
  lfm2: &lfm2 {renderer: lfm2, parser: lfm2}
  lfm2_moe: *lfm2
  olmo3: {renderer: olmo3, parser: olmo3}
