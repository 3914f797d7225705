summary: Kimi K3. The prompt opens the reasoning, and every part is an element made of three special tokens and a word.
end: <|end_of_msg|>
special: [<|open|>, <|close|>, <|sep|>, <|end_of_msg|>]
markers: []
reasoning: {open: <|open|>think<|sep|>, close: <|close|>think<|sep|>, opened_by_prompt: true}
text:
  open: <|open|>response<|sep|>
  close: <|close|>response<|sep|><|close|>message<|sep|>
  open_before_calls: <|open|>response<|sep|>
  close_before_calls: <|close|>response<|sep|>
  always: true
calls:
  open: <|open|>tools<|sep|>
  call: <|open|>call tool="$name" index="$number"<|sep|>$arguments<|close|>call<|sep|>
  arguments: tagged
  parameter: <|open|>argument key="$key" type="$type"<|sep|>$value<|close|>argument<|sep|>
  close: <|close|>tools<|sep|><|close|>message<|sep|>
  text_after: false
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, kimi_k3, --reasoning-parser, kimi_k3]}
  llama.cpp: {unsupported: "Build 9222 has no parser for it. For a later build, make a puppet with --like."}
  ollama: {unsupported: It has no parser for Kimi K3.}
  mlx-lm: {}
  vllm-mlx: {unsupported: It has no parser for Kimi K3.}
