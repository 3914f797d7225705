# Bugs that servers have really had, by the pull request that fixed each.
#
#   releases   the affected one, and the fixed one if that installs. Without any, `why` says what is lacking.
#   only       the scenarios to run: the one that should show the bug, and those that its fix might break
#   shows      the scenario, and each rule that is the bug. Without it, the gate is known to miss the bug.
#   flags      for the server, in place of the family's; `more_flags` go beside those, and `draft` adds a draft model
#   options    for the gate
#   settings   added to the puppet's tokenizer_config.json

collected:
  ml-explore/mlx-lm 782:
    bug: The finish is `tool_call`
    releases: [mlx-lm-0.30.4, mlx-lm-0.30.5]
    family: hermes
    only: chat/script-call
    shows: [chat/script-call, finish-reason-alias]
  ml-explore/mlx-lm 1170:
    bug: Calls in a row merge
    releases: [mlx-lm-0.31.2, mlx-lm-0.31.3]
    family: glm
    only: chat/script-calls-*
    shows: [chat/script-calls-parallel, output-lost]
  ml-explore/mlx-lm 747:
    bug: Tools do not reach the template, which raises
    releases: [mlx-lm-0.30.2, mlx-lm-0.30.6]  # In 0.30.4 that template raises for another reason.
    family: deepseek-v32
    flags: []
    settings: {chat_template_type: deepseek_v32}
    options: [--timeout=5]
    only: chat/prompt-tools
    shows: [chat/natural-stop, server-unresponsive]
  waybarrios/vllm-mlx 232:
    bug: A call's markup is in the text of Messages
    releases: [vllm-mlx-0.2.6, vllm-mlx-0.2.9]
    family: hermes
    only: messages/script-call,messages/script-call-after-text
    shows: [messages/script-call, output-added]
  waybarrios/vllm-mlx 302:
    bug: No `[DONE]` after an engine's error
    releases: [vllm-mlx-0.2.8, vllm-mlx-0.2.9]
    family: hermes
    only: chat/bad-*,chat/json-*,chat/hang-up,chat/concurrent-*
  waybarrios/vllm-mlx 124:
    bug: Tools are dropped on the multimodal path
    why: It needs a vision model, and a puppet is none.
  ggml-org/llama.cpp 18551:
    bug: Messages has no thinking blocks
    releases: [llama.cpp-7423, llama.cpp-7700]
    family: qwen3
    options: [--model=puppet]
    only: messages/script-reasoning*
    shows: [messages/script-reasoning, output-lost]
  ggml-org/llama.cpp 20120:
    bug: Thinking blocks are dropped from the history
    releases: [llama.cpp-8224, llama.cpp-8606]
    family: qwen3
    only: messages/prompt-reasoning*
    shows: [messages/prompt-reasoning, prompt-lost]
  ggml-org/llama.cpp 22654:
    bug: A forced call aborts the server
    releases: [llama.cpp-8646, llama.cpp-9222]
    family: minimax
    only: chat/script-constrained-*,chat/tool-required,chat/tool-named
    shows: [chat/script-constrained-call, server-unresponsive]
  ollama/ollama 13525:
    bug: The keys of tools and arguments are reordered
    releases: [ollama-0.13.5, ollama-0.14.0]
    family: deepseek
    only: chat/prompt-key-order,chat/script-call-strings-like-numbers
    shows: [chat/prompt-key-order, prompt-changed]
  ollama/ollama 15022:
    bug: A call inside unclosed reasoning is lost
    releases: [ollama-0.18.3, ollama-0.19.0]
    family: qwen3-xml
    only: chat/script-reasoning*,chat/script-slip-*reasoning*
    shows: [chat/script-slip-call-in-reasoning, output-lost]
  ollama/ollama 15553:
    bug: The prompt is wrong with thinking off
    why: Only 0.20.6 has it, and conda-forge has no build of that.
  ollama/ollama 17182:
    bug: Gemma 4's renderer is wrong
    releases: [ollama-0.24.0]
    family: gemma4
    only: chat/prompt-values
    shows: [chat/prompt-values, prompt-lost]
  ollama/ollama 17225:
    bug: Text before thinking breaks Messages
    releases: [ollama-0.24.0]
    family: gemma4
    only: messages/script-slip-text-before-reasoning
    shows: [messages/script-slip-text-before-reasoning, index-wrong]
  vllm-project/vllm 38579:
    bug: Kimi's streaming loses a long argument, and more
    releases: [vllm-0.19.1, vllm-0.21.0]  # The CPU build of 0.20.0 does not start.
    family: kimi
    only: chat/script-call,chat/script-call-10-kb-argument,chat/script-calls-parallel,chat/script-call-after-text
    shows: [chat/script-call-10-kb-argument, output-added]
  vllm-project/vllm 38847:
    bug: Every Gemma 4 request with tools is a 400
    why: It was fixed before any release had it.
  vllm-project/vllm 42691:
    bug: Reasoning is lost in a delta that spans its end
    releases: [vllm-0.21.0, vllm-0.22.0]
    family: qwen3-xml
    more_flags: [--stream-interval, "4"]
    only: chat/script-call-after-reasoning,chat/script-reasoning*
    shows: [chat/script-reasoning-second-turn, output-lost]
  vllm-project/vllm 44993:
    bug: A grammar starts late under speculative decoding
    releases: [vllm-0.25.0, vllm-0.27.0]
    family: qwen3
    draft: true
    only: chat/script-constrained-json-after-reasoning
    shows: [chat/script-constrained-json-after-reasoning, response-format-ignored]
  sgl-project/sglang 20004:
    bug: Streamed calls after the first are lost
    why: &sglang SGLang needs its kernels built for a Xeon with AMX.
  sgl-project/sglang 34237:
    bug: LFM2's calls are dropped on odd output
    why: *sglang

# The commits of 2026 to the serving, parsing and templating code of three projects were shuffled. These are the first four of
# each that fix a bug there, and that are not among those above.
drawn:
  ollama/ollama 14961:
    bug: A GLM call with a missing tag fails
    releases: [ollama-0.17.7, ollama-0.18.3]
    family: glm
    only: chat/script-call,chat/script-slip-key-unclosed
    shows: [chat/script-slip-key-unclosed, request-failed, server-unresponsive]  # Its 500 sometimes hangs it.
  ollama/ollama 14484:
    bug: Parallel calls share an index
    releases: [ollama-0.17.0, ollama-0.17.5]
    family: glm
    only: chat/script-calls-*
    shows: [chat/script-calls-parallel, tool-index-reused]
  ollama/ollama 15374:
    bug: A Gemma 4 call with an unclosed string is dropped
    releases: [ollama-0.20.2, ollama-0.20.7]
    family: gemma4
    only: chat/script-call*,chat/script-slip-*
    shows: [chat/script-slip-value-unclosed, output-lost]
  ollama/ollama 13934:
    bug: A Messages stream counts no input tokens
    releases: [ollama-0.15.1, ollama-0.15.6]
    family: hermes
    only: messages/natural-stop,messages/script-text
    shows: [messages/natural-stop, twin-usage-differs]
  ml-explore/mlx-lm 792:
    bug: A GLM call without argument tags crashes the parser
    releases: [mlx-lm-0.30.5, mlx-lm-0.30.6]
    family: glm
    only: chat/script-call,chat/script-call-no-arguments
    shows: [chat/script-call-no-arguments, no-response]
  ml-explore/mlx-lm 1171:
    bug: MiniMax's calls after the first are lost
    releases: [mlx-lm-0.31.2, mlx-lm-0.31.3]
    family: minimax
    only: chat/script-call,chat/script-calls-*
    shows: [chat/script-calls-parallel, output-lost]
  ml-explore/mlx-lm 1239:
    bug: A Qwen3-Coder call with a value that is not JSON is dropped
    releases: [mlx-lm-0.31.3, mlx-lm-0.32.0]
    family: qwen3-xml
    only: chat/script-call-nested-arguments,chat/script-slip-line-break-unescaped,chat/script-slip-python-literals
    shows: [chat/script-slip-line-break-unescaped, output-lost]
  ml-explore/mlx-lm 1417:
    bug: A Qwen3-Coder call with 3.0 for an integer is dropped
    releases: [mlx-lm-0.31.3, mlx-lm-0.32.0]
    family: qwen3-xml
    only: chat/script-call-nested-arguments,chat/script-slip-integer-as-float
    shows: [chat/script-slip-integer-as-float, output-lost]
  waybarrios/vllm-mlx 55:
    bug: Streamed calls in a row are doubled, or leak as text
    why: It came and was fixed between two releases.
  waybarrios/vllm-mlx 597:
    bug: A Qwen3 XML call without its wrapper is not parsed
    releases: [vllm-mlx-0.3.0, vllm-mlx-0.4.0]
    family: qwen3-xml
    only: chat/script-call,chat/script-slip-call-unopened
  waybarrios/vllm-mlx 539:
    bug: Output that breaks `response_format` is a success, and streamed JSON is reasoning
    releases: [vllm-mlx-0.3.0, vllm-mlx-0.4.0]
    family: qwen3
    only: chat/json-schema
  waybarrios/vllm-mlx 450:
    bug: A stream whose client has gone runs on for good
    releases: [vllm-mlx-0.2.9, vllm-mlx-0.3.0]
    family: hermes
    only: chat/hang-up
