summary: Gemma 4. Reasoning in a thought channel, and arguments with bare keys and a token for a quote.
end: <turn|>
special: [<|turn>, <turn|>, <|channel>, <channel|>, <|tool_call>, <tool_call|>, <|tool_response>, <tool_response|>, <|"|>]
markers: []
visible_in_gguf: [<|channel>, <channel|>, <|tool_call>, <tool_call|>, <|"|>]
reasoning: {open: "<|channel>thought\n", close: <channel|>}
calls:
  call: <|tool_call>call:$name$arguments<tool_call|>
  arguments: bare-keys
  quote: <|"|>
  end: <|tool_response>
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, gemma4, --reasoning-parser, gemma4]}
  llama.cpp: {}
  ollama: {parser: gemma4, renderer: gemma4}
  mlx-lm: {}
  vllm-mlx: {flags: [--enable-auto-tool-choice, --tool-call-parser, gemma4, --reasoning-parser, gemma4]}
