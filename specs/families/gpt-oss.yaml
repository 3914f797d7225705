summary: gpt-oss, in the Harmony format. Reasoning, text and a call are each a message on a channel.
end: <|return|>
special: [<|start|>, <|end|>, <|message|>, <|channel|>, <|constrain|>, <|return|>, <|call|>]
markers: []
reasoning: {open: <|channel|>analysis<|message|>, close: <|end|><|start|>assistant}
text:
  open: <|channel|>final<|message|>
  open_before_calls: <|channel|>commentary<|message|>
  close_before_calls: <|end|><|start|>assistant
calls:
  call: <|channel|>commentary to=functions.$name <|constrain|>json<|message|>$arguments
  end: <|call|>
  parallel: false
  text_after: false
servers:
  vllm: {unsupported: "It reads Harmony by the token ids of the real vocabulary, which a puppet does not have."}
  llama.cpp: {}
  ollama: {parser: harmony}
  mlx-lm: {unsupported: It has no parser for Harmony.}
  vllm-mlx: {flags: [--enable-auto-tool-choice, --tool-call-parser, harmony, --reasoning-parser, harmony]}
