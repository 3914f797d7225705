summary: MiniMax M2. The prompt opens <think>, and calls are <invoke> elements in one section.
end: "[e~["
special: ["]~b]", "[e~["]
markers: [<think>, </think>, "<minimax:tool_call>", "</minimax:tool_call>"]
reasoning: {open: "<think>\n", close: "\n</think>\n\n", opened_by_prompt: true, empty: "</think>\n\n"}
text: {close_before_calls: "\n"}
calls:
  open: "<minimax:tool_call>\n"
  call: "<invoke name=\"$name\">\n$arguments</invoke>\n"
  arguments: tagged
  parameter: "<parameter name=\"$key\">$value</parameter>\n"
  close: </minimax:tool_call>
  text_after: false
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, minimax_m2, --reasoning-parser, minimax_m2]}
  llama.cpp: {}
  ollama: {unsupported: It has no parser for MiniMax's calls.}
  mlx-lm: {}
  vllm-mlx: {flags: [--enable-auto-tool-choice, --tool-call-parser, minimax, --reasoning-parser, qwen3]}
