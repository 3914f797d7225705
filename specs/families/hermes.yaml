summary: Hermes 2 and 3, and Qwen 2.5. JSON inside <tool_call>, and no reasoning.
end: <|im_end|>
special: [<|im_start|>, <|im_end|>]
markers: [<tool_call>, </tool_call>]
text: {close_before_calls: "\n", open_after_calls: "\n"}
calls:
  call: "<tool_call>\n{\"name\": \"$name\", \"arguments\": $arguments}\n</tool_call>"
  separator: "\n"
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, hermes]}
  llama.cpp: {}
  ollama: {}
  mlx-lm: {}
  vllm-mlx: {flags: [--enable-auto-tool-choice, --tool-call-parser, hermes]}
