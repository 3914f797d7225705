summary: DeepSeek V3.2. The prompt opens <think>, and calls are DSML elements whose arguments say whether they are strings.
end: <｜end▁of▁sentence｜>
special: [<｜end▁of▁sentence｜>]
markers: [<｜User｜>, <｜Assistant｜>, <think>, </think>, ｜DSML｜]
reasoning: {open: <think>, close: </think>, opened_by_prompt: true}
calls:
  open: "\n\n<｜DSML｜function_calls>\n"
  call: "<｜DSML｜invoke name=\"$name\">\n$arguments</｜DSML｜invoke>\n"
  arguments: tagged
  parameter: "<｜DSML｜parameter name=\"$key\" string=\"$string\">$value</｜DSML｜parameter>\n"
  close: </｜DSML｜function_calls>
  text_after: false
servers:
  vllm: {flags: [--enable-auto-tool-choice, --tool-call-parser, deepseek_v32, --reasoning-parser, deepseek_r1]}
  llama.cpp: {}
  ollama: {unsupported: It has no parser for DSML.}
  mlx-lm: {unsupported: It has no parser for DSML.}
  vllm-mlx: {unsupported: "Its parser of DSML is for DeepSeek V4."}
