summary: Kimi K2 Thinking. Reasoning inside <think>, and numbered calls with JSON arguments in one section.
end: <|im_end|>
special: [<|im_system|>, <|im_user|>, <|im_assistant|>, <|im_middle|>, <|im_end|>]
markers:
  - <think>
  - </think>
  - <|tool_calls_section_begin|>
  - <|tool_calls_section_end|>
  - <|tool_call_begin|>
  - <|tool_call_argument_begin|>
  - <|tool_call_end|>
reasoning: {open: <think>, close: </think>, always: true}
calls:
  open: <|tool_calls_section_begin|>
  call: <|tool_call_begin|>functions.$name:$index<|tool_call_argument_begin|>$arguments<|tool_call_end|>
  close: <|tool_calls_section_end|>
  text_after: false
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, kimi_k2, --reasoning-parser, kimi_k2]}
  llama.cpp: {}
  ollama: {unsupported: It has no parser for Kimi's calls.}
  mlx-lm: {}
  vllm-mlx: {flags: [--enable-auto-tool-choice, --tool-call-parser, kimi, --reasoning-parser, qwen3]}
