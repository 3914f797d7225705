summary: DeepSeek V3.1. The prompt opens <think>, and calls with JSON arguments stand in one section.
end: <｜end▁of▁sentence｜>
special: [<｜end▁of▁sentence｜>]
markers:
  - <｜User｜>
  - <｜Assistant｜>
  - <think>
  - </think>
  - <｜tool▁calls▁begin｜>
  - <｜tool▁calls▁end｜>
  - <｜tool▁call▁begin｜>
  - <｜tool▁call▁end｜>
  - <｜tool▁sep｜>
reasoning: {open: <think>, close: </think>, opened_by_prompt: true}
calls:
  open: <｜tool▁calls▁begin｜>
  call: <｜tool▁call▁begin｜>$name<｜tool▁sep｜>$arguments<｜tool▁call▁end｜>
  close: <｜tool▁calls▁end｜>
  text_after: false
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, deepseek_v31, --reasoning-parser, deepseek_r1]}
  llama.cpp: {}
  ollama: {parser: deepseek3, renderer: deepseek3.1}
  mlx-lm: {unsupported: It has no parser for DeepSeek's calls.}
  vllm-mlx: {unsupported: "Its parsers read the calls of DeepSeek V3 and V4, but not those of V3.1."}
