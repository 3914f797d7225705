summary: MiniMax M3. A token stands before each tag of a call, and lists and objects are elements inside elements.
end: "[e~["
special: ["]~b]", "[e~["]
markers: ["<mm:think>", "</mm:think>", "]<]minimax[>[", <tool_call>, </tool_call>]
reasoning: {open: "<mm:think>", close: "</mm:think>"}
calls:
  open: "]<]minimax[>[<tool_call>\n"
  call: "]<]minimax[>[<invoke name=\"$name\">$arguments]<]minimax[>[</invoke>\n"
  arguments: tagged
  nested: true
  parameter: "]<]minimax[>[<$key>$value]<]minimax[>[</$key>"
  close: "]<]minimax[>[</tool_call>"
  text_after: false
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, minimax_m3, --reasoning-parser, minimax_m3]}
  llama.cpp: {unsupported: "Build 9222 has no parser for it. For a later build, make a puppet with --like."}
  ollama: {unsupported: It has no parser for MiniMax's calls.}
  mlx-lm: {unsupported: It has no parser for MiniMax M3.}
  vllm-mlx: {unsupported: It has no parser for MiniMax M3.}
