summary: Ministral 3 and Magistral. Reasoning inside [THINK], and calls that have no closing marker.
end: </s>
special: [</s>, "[INST]", "[/INST]", "[THINK]", "[/THINK]", "[TOOL_CALLS]", "[ARGS]"]
markers: []
reasoning: {open: "[THINK]", close: "[/THINK]"}
calls:
  call: "[TOOL_CALLS]$name[ARGS]$arguments"
  text_after: false
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, mistral, --reasoning-parser, mistral]}
  llama.cpp: {}
  ollama: {parser: ministral}
  mlx-lm: {}
  vllm-mlx: {flags: [--enable-auto-tool-choice, --tool-call-parser, mistral, --reasoning-parser, mistral]}
