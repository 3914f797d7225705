# What to change so that a fault stops. docs/reference/fixes.md names the releases that these were checked against.

# A server is recognised by its `signs`: regular expressions for its Server header, its first event or its refusal.
# `names` finds it in a pasted error too. The first server that fits is taken.
servers:
  vllm-mlx: {title: vllm-mlx, names: 'vllm.mlx', signs: []}
  ollama:
    title: Ollama
    names: 'ollama|:11434\b|\[GIN\]|source=\w+\.go:\d+'
    signs: ['"fp_ollama"', '"id": ?"resp_\d{3,6}"', 'registry\.ollama\.ai', 'try pulling it first', 'no user query found in messages"']
  lm-studio:
    title: LM Studio
    names: 'lm.?studio|:1234\b'
    signs: ['"model": ?"([^"]+)",[\s\S]{0,2000}"system_fingerprint": ?"\1"', '"stats": ?\{[^{}]*\},\s*"system_fingerprint"', 'Returning 200 anyway',
            'tokens to keep from the initial prompt', 'Trying to keep the first \d+ tokens', 'Error rendering prompt with jinja', '\blms load\b']
  llama.cpp:
    title: llama.cpp
    names: 'llama[.-]?(cpp|server)|\b(srv|slot) +(update_slots|send_error|log_server_r|operator\(\)|params_from_)'
    signs: ['^server: llama\.cpp', '"system_fingerprint": ?"b\d+-[0-9a-f]{7,12}"', '"timings": ?\{', 'exceed_context_size_error',
            'requires --jinja', 'exceeds the available context size', 'json\.exception\.', 'provide the mmproj']
  sglang:
    title: SGLang
    names: sglang
    signs: ['"matched_stop":', 'Requested token count exceeds the model', 'tokens\) is longer than the model']
  vllm:
    title: vLLM
    names: 'vllm|\(APIServer pid='
    signs: ['"system_fingerprint": ?"vllm-', '"(prompt_token_ids|kv_transfer_params)":', 'enable-auto-tool-choice', 'max_model_len',
            '\(parameter=\w+, value=']
  mlx-lm:
    title: mlx_lm.server
    names: 'mlx.lm'
    signs: ['"system_fingerprint": ?"\d+\.\d+\.\d+-\d+\.\d+\.\d+\S*-(macOS|Linux)']

# The parsers for each format: [for calls, for reasoning]. `markup` finds the format in a reply and `models` in a
# model's name. A `family` has those of vLLM and vllm-mlx in its own file. The first entry that fits is taken.
formats:
  - {family: minimax-m3, markup: '\]<\]minimax\[>\[|</?mm:think>', models: 'minimax.?m3', sglang: [minimax-m3, minimax-m3]}
  - {family: minimax, markup: '<minimax:tool_call>', models: minimax, sglang: [minimax-m2, minimax]}
  - {markup: '</?seed:(tool_call|think)>', models: 'seed.?oss', vllm: [seed_oss, seed_oss]}
  - family: qwen3-xml
    markup: '<function=[^<>]*>\s*(<parameter=|</function>)'
    models: 'qwen.?3(\.[5-9]|.?coder)|qwen3.xml'
    sglang: [qwen3_coder, qwen3]
  - {markup: '<function=[^<>]*>\s*<parameter=', models: 'nemotron.?3', vllm: [qwen3_coder, nemotron_v3], sglang: [qwen3_coder, nemotron_3]}
  - {markup: '<function=[^<>]*>\s*<parameter=', models: 'step.?3\.5', vllm: [step3p5, step3p5], sglang: [step3p5, step3p5]}
  - {markup: '<function=[^<>]*>\s*<parameter=', models: mimo, vllm: [mimo, mimo], sglang: [mimo, mimo]}
  - {family: qwen3, markup: '<tool_call>\s*\{', models: 'qwen.?3|qwq', sglang: [qwen, qwen3]}
  - {family: hermes, markup: '<tool_call>\s*\{|<tools>\s*\{', models: 'hermes|qwen', sglang: [hermes]}
  - {markup: '<tool_call:\w+>|</think:\w+>', models: '\bhy.?3', vllm: [hy_v3, hy_v3], sglang: [hunyuan, hunyuan]}
  - {family: glm, markup: '<tool_call>[\w.-]+\s*(<arg_key>|</tool_call>)', models: glm, sglang: [glm47, glm45]}
  - {markup: '<｜DSML｜ calls>', models: 'deepseek.?v4\.1', vllm: [deepseek_v41, deepseek_v41], sglang: [deepseekv41, deepseek-v41]}
  - {family: deepseek-v4, markup: '<[｜|]DSML[｜|]tool_calls>', models: 'deepseek.?v4', sglang: [deepseekv4, deepseek-v4]}
  - {family: deepseek-v32, markup: '<[｜|]DSML[｜|]', models: 'deepseek.?v3\.?2', sglang: [deepseekv32, deepseek-v3]}
  - {markup: 'call▁begin[｜|]>function<', models: 'deepseek.?r1', vllm: [deepseek_v3, deepseek_r1], sglang: [deepseekv3, deepseek-r1]}
  - {family: deepseek, markup: 'tool▁calls?▁begin', models: deepseek, sglang: [deepseekv31, deepseek-v3]}
  - {family: kimi-k3, markup: '<\|(open|close)\|>(tools|call|think)', models: 'kimi.?k3', sglang: [kimi_k3, kimi_k3]}
  - {family: kimi, markup: '<\|tool_calls?_(section_)?begin\|>', models: kimi, sglang: [kimi_k2, kimi_k2]}
  - {family: gemma4, markup: '<\|tool_call>|<\|channel>|<channel\|>', models: 'gemma.?4', sglang: [gemma4, gemma4]}
  - {family: gpt-oss, markup: '<\|channel\|>|to=functions\.|assistantfinal', models: 'gpt.?oss', vllm: [openai, openai_gptoss], sglang: [gpt-oss, gpt-oss]}
  - {family: mistral, markup: '\[TOOL_CALLS\]|\[/?THINK\]', models: '(mi|mini|magi|dev|code)stral', sglang: [mistral, mistral]}
  - {markup: '<\|python_start\|>', models: 'llama.?4', vllm: [llama4_pythonic], sglang: [pythonic]}
  - {family: llama, markup: '<\|python_tag\|>|^\s*\{"name": ?"[\w.-]+", ?"parameters":', models: 'llama.?3', sglang: [llama3]}
  - {markup: '<\|tool_call_start\|>', models: 'lfm.?2', vllm: [lfm2], sglang: [lfm2]}
  - {markup: '<\|START_(ACTION|THINKING)\|>', models: command.a, vllm: [cohere_command4, cohere_command4], sglang: [cohere_command4, cohere_command4]}
  - {markup: '<\|tools_prefix\|>', models: apertus, vllm: [apertus], sglang: [apertus2509, apertus2509]}
  - {markup: '<\|action_start\|>', models: internlm, vllm: [internlm], sglang: [interns1]}
  - {markup: '<longcat_tool_call>', models: longcat, vllm: [longcat]}
  - {markup: '<start_function_call>', models: functiongemma, vllm: [functiongemma]}
  - {markup: '<atem:function_calls>', models: '\bmuse', vllm: [muse_glimmer, muse_glimmer], sglang: [muse, muse]}
  - {markup: '<ifm\|', models: k2.horizon, vllm: [k2_horizon, k2_horizon], sglang: [k2_horizon, k2_horizon]}
  - {markup: '<\|content_(invoke_tool_json|thinking)\|>', models: inkling, vllm: [inkling, inkling], sglang: [inkling, inkling]}
  - {markup: '<\|tool_call\|>', models: 'granite.?3', vllm: [granite, granite]}
  - {markup: '<tool_call>\s*\{', models: 'granite.?4', vllm: [granite4]}

# What stands for a parser's name where the format is not known
unknown_format:
  vllm:
    - NAME, by the model's family (hermes for Qwen 2.5 and 3, qwen3_coder for Qwen 3.5, glm47, llama3_json, mistral, openai for gpt-oss)
    - NAME, by the model's family (qwen3, deepseek_r1, glm45, gemma4)
  sglang: [auto, auto]
  vllm-mlx: [auto, "NAME, by the model's family (qwen3, deepseek_r1, glm4, gemma4)"]

# The first entry is taken that is `for` the rule, or the rule/case, and whose `when` is in the finding or the response.
# `any` holds for every server. A server's own line is given for that server, and all of them where it is not known.
# {tool_parser} and {reasoning_parser} are that server's for the format, {place} is the finding's, and {models} the
# server's own list. A gateway's test leaves out an entry that has a server's own line, or `model_server`.
fixes:
  # Parsers and templates
  - for: [tool-call-in-text/reasoning]
    any: >-
      the model called a tool before it had closed its reasoning, and the server's parser does not look there. Try the
      server's newest release, or turn the model's thinking off
  - &tool-parser
    for: [tool-call-in-text]
    vllm: start it with --enable-auto-tool-choice --tool-call-parser {tool_parser}
    sglang: start it with --tool-call-parser {tool_parser}
    llama.cpp: >-
      start it with --jinja, and without --skip-chat-parsing. If you did, update it, or give the model's own template with
      --chat-template-file
    ollama: >-
      update it, and use a model for which `ollama show` lists "tools". An imported GGUF needs a TEMPLATE with .Tools and
      .ToolCalls. Through LiteLLM, name the model ollama_chat/NAME, and not ollama/NAME
    lm-studio: update it and its runtime, and load a model that it marks as trained for tool use
    mlx-lm: update it. It finds the parser by the chat template, or by "tool_parser_type" in tokenizer_config.json
    vllm-mlx: start it with --enable-auto-tool-choice --tool-call-parser {tool_parser}
  - <<: *tool-parser  # No reply shows yet whether the reasoning parser is off too.
    for: [tool-refused/all]
    vllm: >-
      start it with --enable-auto-tool-choice --tool-call-parser {tool_parser} and, if the model reasons,
      --reasoning-parser {reasoning_parser}
  - {for: [reasoning-in-text/header], any: "use the model's own chat template, since this one does not end the prompt with the header of the model's turn"}
  - for: [reasoning-in-text]
    vllm: start it with --reasoning-parser {reasoning_parser}
    sglang: start it with --reasoning-parser {reasoning_parser}
    llama.cpp: start it with --jinja --reasoning-format deepseek, and without --skip-chat-parsing
    ollama: update it, and use a model for which `ollama show` lists "thinking". An imported GGUF needs a TEMPLATE with .Thinking
    lm-studio: under App Settings > Developer, turn on the separation of reasoning_content from content
    vllm-mlx: start it with --reasoning-parser {reasoning_parser}
  - {for: [tool-name-polluted/joined], any: &apart update the server. It must send a call's namespace apart from its name}
  - {for: [tool-name-polluted], when: mcp__, any: *apart}
  - for: [template-marker-leaked, tool-name-polluted, tokens-not-delivered, server-failed/output, tool-calls-finish-without-call]
    any: the server's parser does not fit what the model writes. Try the server's newest release, with the model's own chat template
    vllm: check that it has --tool-call-parser {tool_parser}
    sglang: check that it has --tool-call-parser {tool_parser}
    llama.cpp: check that it has --jinja, and neither --special nor --skip-chat-parsing
  - for: [json-in-reasoning]
    any: the grammar began before the reasoning had ended. Update the server, or turn thinking off for such requests
    vllm: send chat_template_kwargs.enable_thinking as false, or check that it has --reasoning-parser {reasoning_parser}
  - for: [reply-empty/reasoning]
    any: if the answer is in the reasoning, the reasoning parser is not this model's, or expects thinking that the request turned off
  - for: [end-token-leaked]
    any: the server does not know this token as the end of a turn. Use the model's own tokenizer and chat template, or send it in `stop`
    llama.cpp: start it without --special, and get a newer conversion of the model
    ollama: add the token to the Modelfile, as `PARAMETER stop`
  - for: [role-refused/default]
    when: Input should be .user. or .assistant.
    any: update the server, whose schema refuses the role before any chat template sees it. Or reach its Chat route through `wirelint proxy --upstream-dialect chat`
  - for: [role-refused/default, role-order-refused, request-refused/template, item-refused/several]
    any: update the server, or serve the model with a chat template that allows this
    vllm: give it with --chat-template FILE
    sglang: give it with --chat-template FILE
    llama.cpp: give it with --chat-template-file FILE
    lm-studio: edit it under My Models, in the model's Prompt Template
  - {for: [role-refused/unknown], any: have the client use one of the API's own roles}
  - for: [item-refused/parts]
    any: have the client send text as a string
    vllm: start it with --chat-template-content-format string
  - for: [model-unfit/media]
    any: use a model that takes this kind of input, or tell the client that this one takes only text
    llama.cpp: if the model does take it, start it with --mmproj FILE

  # The context
  - for: [context-exceeded]
    when: physical batch|n_ubatch
    any: send shorter inputs, or raise llama.cpp's --ubatch-size and --batch-size to the longest
  - for: [context-exceeded/default]
    when: (?i)\b(may|might) need to\b
    any: >-
      the client is guessing, so read the server's log. If the request is not there, correct the base URL: in a container or WSL,
      localhost is not the host. If the client left first, raise its time-out. Otherwise give the server a longer context
    ollama: &ollama-context >-
      start it with OLLAMA_CONTEXT_LENGTH=65536, or put `PARAMETER num_ctx 65536` in the Modelfile. A request on this API
      cannot set num_ctx
    lm-studio: &studio-context load the model with a longer context, as with `lms load MODEL --context-length 65536`
  - for: [prompt-truncated/query]
    when: (?i)jinja
    any: >-
      give the server a longer context. If the conversation is short, the client sent no user's message, so use a chat template
      that allows that
    lm-studio: *studio-context
  - for: [context-exceeded/limit]
    any: lower the client's token limit, which for Claude Code is CLAUDE_CODE_MAX_OUTPUT_TOKENS, or give the server a longer context
    vllm: raise --max-model-len
    sglang: raise --context-length
  - for: [context-exceeded/default]
    any: give the server a longer context, and tell the client its length so that it compacts in time
    vllm: raise --max-model-len
    sglang: raise --context-length
    llama.cpp: raise --ctx-size, which the slots of --parallel share
    ollama: *ollama-context
    lm-studio: *studio-context
  - for: [prompt-truncated]
    any: give the server a longer context
    ollama: *ollama-context
    lm-studio: *studio-context
    sglang: raise --context-length, and start it without --allow-auto-truncate
  - for: [context-exceeded/bytes]
    any: send fewer or smaller files, or raise the limit of the proxy in between, such as nginx's client_max_body_size
  - for: [length-below-limit]
    when: output token maximum
    any: give the server a longer context. If the reply really was that long, raise CLAUDE_CODE_MAX_OUTPUT_TOKENS
    ollama: *ollama-context
    lm-studio: *studio-context
  - for: [length-below-limit]
    any: the server's context or its own limit ended the reply, so raise that
    vllm: raise --max-model-len
    llama.cpp: raise --ctx-size, and --n-predict if it is set
    ollama: *ollama-context
    lm-studio: *studio-context
  - for: [length-overwritten/under-limit]
    any: read the server's log at this time. Its context was full, its parser lost a piece, or a gateway has hidden a broken stream
  - for: [length-overwritten, finish-at-limit]
    any: raise the request's token limit, or the server's context, so that the reply fits. The server should say `length` for one that is cut
    mlx-lm: raise --max-tokens, which is 512 for a request that names no limit
  - {for: [prefix-cache-missed], when: x-anthropic-billing-header, any: start Claude Code with CLAUDE_CODE_ATTRIBUTION_HEADER=0}
  - for: [prefix-cache-missed]
    when: full prompt re-?processing
    any: keep the start of the prompt the same from turn to turn, as CLAUDE_CODE_ATTRIBUTION_HEADER=0 does for Claude Code
    llama.cpp: update it, and for a model with sliding-window attention start it with --swa-full
  - {for: [prefix-cache-missed/tools], any: have the client send its tools in a fixed order}
  - for: [prefix-cache-missed]
    any: >-
      keep the start of the prompt the same from turn to turn. Move a time or an id to the last message, and start Claude Code
      with CLAUDE_CODE_ATTRIBUTION_HEADER=0
  - for: [server-failed/memory]
    any: use a shorter context, or a smaller model or quantisation
    vllm: lower --max-model-len or --max-num-seqs
    sglang: lower --mem-fraction-static or --context-length
    llama.cpp: lower --ctx-size or --n-gpu-layers
    ollama: lower OLLAMA_CONTEXT_LENGTH or OLLAMA_NUM_PARALLEL
    mlx-lm: limit its cache with --prompt-cache-bytes

  # Where the request goes
  - for: [route-missing]
    when: (?i)websocket
    any: &no-websocket >-
      have the client use HTTP. For Codex, give it a provider of its own under [model_providers], with
      supports_websockets = false
  - {for: [route-missing], when: count_tokens, any: "update the server, or ignore it: Claude Code works without that route"}
  - for: [route-missing/doubled]
    any: take /v1 off the client's base URL, since the client adds it. Claude Code and Anthropic's SDKs do
  - {for: [route-missing/unversioned], any: add /v1 to the end of the base URL}
  - for: [route-missing/responses, route-missing/messages]
    any: >-
      run `wirelint proxy --mode rescue --upstream-dialect chat` in between, which translates to Chat Completions. Or update the
      server: Ollama has both routes from 0.14, LM Studio from 0.4.1, and the newest vLLM, SGLang and llama.cpp do too
  - for: [left-out-in-translation]
    when: '"web_search"'
    any: have the client not offer it. For Codex, set web_search = "disabled" in config.toml
  - {for: [left-out-in-translation], any: "have the client not send it, or use a server that has the client's own API"}
  - for: [route-missing]
    any: check the base URL. For OpenAI's clients it ends in /v1, and for Anthropic's and Ollama's own it does not. Check too that the client's provider is the one for this server's API
  - {for: [model-unfit/route], any: "use the route that the server's message names, or another model"}
  - for: [model-unknown]
    when: issue with the selected model
    any: set ANTHROPIC_MODEL to {models}, and check that ANTHROPIC_BASE_URL does not end in /v1
  - for: [model-unknown]
    when: (?i)LLM provider not provided
    any: >-
      begin the model's name with its provider, as LiteLLM and aider require: openai/NAME with a base URL that ends in /v1, or
      ollama_chat/NAME with one that does not
  - for: [model-unknown]
    when: claude-\w+
    any: >-
      use {models}. Claude Code also asks for Anthropic's models by name, so set ANTHROPIC_MODEL and
      ANTHROPIC_DEFAULT_HAIKU_MODEL, _SONNET_MODEL and _OPUS_MODEL
  - for: [model-unknown]
    any: use {models}
    vllm: or give the model this name with --served-model-name
    ollama: or fetch it with `ollama pull`. A name includes its tag
    lm-studio: or load it with `lms load`
  - for: [request-dialect-wrong]
    any: set the client to the API whose route it uses, or have it post to the route of the API that it speaks
  - for: [no-response]
    any: >-
      check that the server is running, and the host, port and scheme of its URL (most end in /v1). If HTTP_PROXY is set, add the
      host to NO_PROXY. In a container, localhost is the container: use host.docker.internal, which on Linux needs
      --add-host=host.docker.internal:host-gateway. From there or another machine, most servers need --host 0.0.0.0
    ollama: in place of --host, start it with OLLAMA_HOST=0.0.0.0
    lm-studio: in place of --host, turn on Serve on Local Network in the server's settings
  - for: [access-refused/key]
    when: platform\.openai\.com|api\.(openai|anthropic)\.com
    any: >-
      this answer is from the hosted API. If you meant another server, set the client's base URL, for its embeddings and other
      models too. Otherwise correct the key
  - for: [access-refused/key]
    any: give the client the server's key, which is its --api-key if it has that flag. If the server has none, any text will do
  - for: [access-refused/forbidden]
    any: if the client is a web page or an extension, have the server allow its origin. Otherwise check the key, and any proxy in between
    ollama: >-
      list the origin in OLLAMA_ORIGINS, as in chrome-extension://*,moz-extension://*. Behind a tunnel or a proxy, have that
      send `Host: localhost:11434`
    lm-studio: turn on Enable CORS in the server's settings
    vllm: list the origin in --allowed-origins
  - {for: [access-refused/quota], any: "add credit to the account, or use another"}
  - {for: [access-refused/rate], any: "send fewer requests at once, or wait"}
  - for: [server-failed/unavailable]
    any: >-
      if the server's log lacks the request, a proxy answered: add the host to NO_PROXY or turn the system's proxy off, and check
      the server behind any gateway. Otherwise wait until the model has loaded, or send fewer requests at once
  - for: [server-failed/default]
    any: >-
      read the server's log at this time, which should have the cause. The usual cures are the server's newest release (or the one
      before, if an update began this), and a shorter context or a smaller model if memory ran out
  - {for: [server-failed, reply-failed, finish-reason-failure], any: "read the server's log at this time, which should have the cause"}

  # What the request holds
  - for: [parameter-refused, model-unfit/parameter]
    when: UnsupportedParams
    any: "have the client not send {place}, or have LiteLLM do so with `drop_params: true` under litellm_settings"
  - for: [parameter-refused/beta]
    any: have the client leave it out, as Claude Code does with CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1
  - for: [parameter-refused, item-refused/field, item-refused/marker]
    when: context_management|defer_loading|eager_input_streaming|cache_control\W+(ephemeral\W+)?scope|input_examples
    any: start Claude Code with CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1
  - for: [parameter-refused/value]
    when: max_\w*tokens
    any: lower the client's token limit, which for Claude Code is CLAUDE_CODE_MAX_OUTPUT_TOKENS
  - {for: [parameter-refused/stored], any: "have the client send the whole conversation, with store set to false"}
  - {for: [parameter-refused/demanded], any: "have the client send it, or add it with `set` under `edits` in wirelint.yaml"}
  - {for: [model-unfit/thinking], any: "turn thinking off in the client, as CLAUDE_CODE_DISABLE_THINKING=1 does for Claude Code, or use a model that reasons"}
  - {for: [model-unfit/prefill], any: "have the client end the conversation with a user's message"}
  - {for: [parameter-refused/conflict], any: have the client leave out one of the two}
  - for: [parameter-refused, model-unfit/parameter, item-refused/field, item-refused/marker]
    any: have the client change {place}, or not send it
  - for: [tool-refused/default]
    when: web_search
    any: turn off the client's web search, as web_search = "disabled" in Codex's config.toml does
  - {for: [tool-refused/default], any: "turn those tools off in the client, or update the server"}
  - {for: [tool-refused/stream], any: "update the server, or use --mode repair --upstream-stream never"}
  - {for: [schema-refused], any: "turn off the tool, or the MCP server, that has this schema, or update the server"}
  - {for: [item-refused, reasoning-refused/default], any: "update the server, or have the client not send {place}"}
  - {for: [reasoning-refused/stale], any: "start a new conversation after a change of model or account"}
  - {for: [reasoning-not-sent-back], any: "update the client so that it sends each turn back as it came, or turn thinking off"}
  - for: [history-call-malformed]
    any: start a new conversation or undo that turn. If the call was cut, raise the token limit too
  - for: [call-unanswered, result-without-call]
    any: start a new conversation or undo that turn. The client must keep each call together with its result
  - for: [request-invalid/missing]
    when: "'loc': [(\\[]'body',?[)\\]]"
    any: have the client use HTTP/1.1. The server sees no body in a request that asks to upgrade to HTTP/2, as Java's client does
  - {for: [request-invalid], any: "correct {place} in the client, as the server's message says"}
  - for: [request-refused/default]
    when: (?i)status code \(no body\)|\b4(00|22) errors?\b
    any: >-
      the client hides the reason, so read the server's log or use the proxy. The commonest are a prompt and token limit that
      exceed the context, and tools on a server that has no parser for them
    vllm: check --max-model-len, and that it has --enable-auto-tool-choice --tool-call-parser {tool_parser}

  # Time
  - for: [client-left-in-silence]
    any: >-
      raise the client's time-out, which is API_TIMEOUT_MS for Claude Code and stream_idle_timeout_ms for Codex, or use
      --mode repair --keep-alive 15
  - for: [stream-truncated]
    any: read the server's log for a crash or a lack of memory, and raise the time-out of any proxy in between, such as nginx's proxy_read_timeout
  - {for: [stream-buffered], any: "turn off buffering and compression in any proxy in between, as with nginx's `proxy_buffering off`"}

  # Bugs in a server, which no setting cures
  - for: [finish-reason-missing]
    any: update the server or gateway. It must end each choice with a finish reason, as vllm-mlx does from 0.4.1
  - for: [usage-missing]
    when: (?i)context (usage|utili[sz]ation|meter|indicator)
    any: update the client, or have it send stream_options.include_usage. Without that, most servers send no usage in a stream
  - {for: [usage-missing, body-usage-missing, usage-zero, usage-count-missing, message-usage-missing], any: "update the server or gateway. It must send the counts of input and output tokens"}
  - {for: [usage-unasked], any: "have the client ask for usage with stream_options.include_usage, and so expect it"}
  - {for: [usage-early, usage-repeated, usage-misplaced], any: "update the server or gateway. It must send usage once, in a last chunk with no choices"}
  - {for: [object-wrong, id-missing, id-changed, created-missing, model-missing, envelope-blank], any: "update the server or gateway. Each chunk must have the same id, object, created and model"}
  - {for: [tool-field-blank, tool-id-repeated], any: "update the server or gateway. A call's later pieces must have only its index, and more arguments as a string"}
  - {for: [stop-string-leaked], any: "update the server. It must cut the text before a stop string"}
  - {for: [done-missing], any: "update the server or gateway. It must end a stream with `data: [DONE]`"}
  - {for: [terminal-chunk-repeated], any: "update the server or gateway. It must send each choice's finish reason once"}
  - {for: [finish-reason-alias, finish-reason-empty, finish-reason-unknown, finish-reason-key-missing], any: "update the server or gateway. A finish reason must be null until the end, and then one of the API's own words"}
  - {for: [stop-after-tool-calls], any: "update the server or gateway. A reply with calls must end with the finish reason for calls"}
  - {for: [terminal-status-wrong], any: "update the server or gateway. A response's last event must agree with its status"}
  - for: [error-under-200]
    any: read the server's message, which is the real fault. The server should send it with a status of 400 or more
    lm-studio: it answers a wrong path with 200, so check that the base URL ends in /v1
  - {for: [error-malformed, error-field-invalid], any: "update the server or gateway. An error must be the API's object, with all its fields"}
  - {for: [role-missing, role-repeated], any: "update the server or gateway. It must send the role once, in the first delta"}
  - {for: [tool-index-missing, tool-index-reused, tool-index-gap], any: "update the server or gateway. It must number a reply's calls from 0, and put that index on each piece"}
  - {for: [tool-id-missing, tool-type-missing, tool-id-duplicate, tool-name-repeated], any: "update the server or gateway. A call's first piece, and no other, must have its name, its type and an id of its own"}
  - for: [tool-arguments-resent, tool-arguments-placeholder, tool-arguments-cumulative, tool-arguments-not-a-string, tool-arguments-empty]
    any: update the server or gateway. A call's pieces must be strings that add up to its arguments, once
  - for: [tool-arguments-invalid, tool-arguments-mismatch, tool-undeclared]
    model_server: true
    any: try the server's newest release, with the parser and the chat template of this model. If it goes on, the model is at fault
  - {for: [keepalive-as-data], any: "update the server or gateway. A keep-alive must be a comment, which begins with a colon"}
  - {for: [choices-not-a-list, delta-missing], any: "update the server or gateway. Each chunk must have a list of choices, and each choice a delta"}
  - {for: [body-instead-of-stream], any: "have the client turn streaming off, or update the server or gateway so that it streams"}
  - {for: [stream-instead-of-body], any: "have the client stream, or send `stream: false` in so many words"}
  - for: [opening-event-missing, closing-event-missing, event-name-wrong, item-id-changed, index-wrong, required-field-missing,
          sequence-number-missing, sequence-number-wrong]
    any: update the server or gateway, or use its Chat route, which servers get right more often. `wirelint proxy --upstream-dialect chat` does that for a client that cannot
  - {for: [json-invalid], any: "look for a proxy in between that cuts, joins or rewrites the stream, and else update the server"}
  - {for: [tool-choice-ignored, response-format-ignored], any: "update the server, or have the client check the reply and ask again"}
  - {for: [freeform-tool-as-function, freeform-tool-dropped], any: "have the client declare the tool as a function"}

# Replies that pass the proxy unchecked, by the method and path of their request or by the reason
unchecked:
  - when: a WebSocket
    what: replies over a WebSocket
    fix: *no-websocket
  - when: '^POST \S*/api/(chat|generate)\b'
    what: replies on Ollama's own API
    fix: choose the client's OpenAI-compatible provider in place of its Ollama one, with the proxy's URL and /v1 as the base URL
  - when: '^POST \S*:(stream)?generateContent\b'
    what: replies on Gemini's own API
    fix: choose the client's OpenAI-compatible provider. Google serves that API under /v1beta/openai
