summary: Qwen 3.5 and Qwen3-Coder. The prompt opens <think>, and a call has a tag for each parameter.
end: <|im_end|>
special: [<|im_start|>, <|im_end|>]
markers: [<think>, </think>, <tool_call>, </tool_call>]
reasoning: {open: "<think>\n", close: "\n</think>\n\n", opened_by_prompt: true, empty: "</think>\n\n"}
text: {close_before_calls: "\n\n", open_after_calls: "\n"}
calls:
  call: "<tool_call>\n<function=$name>\n$arguments</function>\n</tool_call>"
  arguments: tagged
  parameter: "<parameter=$key>\n$value\n</parameter>\n"
  separator: "\n"
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, qwen3_coder, --reasoning-parser, qwen3]}
  llama.cpp: {}
  ollama: {parser: qwen3.5, renderer: qwen3.5}
  mlx-lm: {}
  vllm-mlx: {flags: [--enable-auto-tool-choice, --tool-call-parser, qwen3_coder, --reasoning-parser, qwen3]}
