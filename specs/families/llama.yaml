summary: Llama 3.1 to 3.3. A call is a bare JSON object that is the whole reply, and there is no reasoning.
start: <|begin_of_text|>
end: <|eot_id|>
special: [<|begin_of_text|>, <|start_header_id|>, <|end_header_id|>, <|eot_id|>, <|python_tag|>]
markers: []
calls:
  call: '{"name": "$name", "parameters": $arguments}'
  parallel: false
  text_before: false
  text_after: false
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, llama3_json]}
  llama.cpp: {}
  ollama: {}
  mlx-lm: {unsupported: It has no parser for calls without a marker.}
  vllm-mlx: {flags: [--enable-auto-tool-choice, --tool-call-parser, llama]}
