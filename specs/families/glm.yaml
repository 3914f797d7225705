summary: GLM 4.7. The prompt opens <think>, and a call has <arg_key> and <arg_value> for each parameter.
end: <|user|>
special: [<|system|>, <|user|>, <|assistant|>, <|observation|>]
markers: [<think>, </think>, <tool_call>, </tool_call>, <arg_key>, </arg_key>, <arg_value>, </arg_value>]
reasoning: {open: <think>, close: </think>, opened_by_prompt: true}
calls:
  call: <tool_call>$name$arguments</tool_call>
  arguments: tagged
  parameter: <arg_key>$key</arg_key><arg_value>$value</arg_value>
  end: <|observation|>
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, glm47, --reasoning-parser, glm45]}
  llama.cpp: {}
  ollama: {parser: glm-4.7, renderer: glm-4.7}
  mlx-lm: {}
  vllm-mlx: {flags: [--enable-auto-tool-choice, --tool-call-parser, glm47, --reasoning-parser, glm4]}
