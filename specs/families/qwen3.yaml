summary: Qwen 3. Reasoning inside <think>, and JSON inside <tool_call>.
end: <|im_end|>
special: [<|im_start|>, <|im_end|>]
markers: [<think>, </think>, <tool_call>, </tool_call>]
reasoning: {open: "<think>\n", close: "\n</think>\n\n", empty: "<think>\n\n</think>\n\n", always: true}
text: {close_before_calls: "\n", open_after_calls: "\n"}
calls:
  call: "<tool_call>\n{\"name\": \"$name\", \"arguments\": $arguments}\n</tool_call>"
  separator: "\n"
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, hermes, --reasoning-parser, qwen3]}
  llama.cpp: {}
  ollama: {}
  mlx-lm: {}
  vllm-mlx: {flags: [--enable-auto-tool-choice, --tool-call-parser, qwen, --reasoning-parser, qwen3]}
