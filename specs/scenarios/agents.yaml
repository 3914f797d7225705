# What Codex, opencode, pi, Qwen Code, llm, the Agents SDK and Claude Code send, one habit to a scenario. Each is one
# short request, and only whether the server takes it is judged.

scenarios:
  agent-developer-role:
    summary: Instructions in the role `developer` are accepted.
    verify: accepted
    request:
      limit: 16
      body:
        $input: [{role: developer, content: Be brief.}, &ask {role: user, content: "Capital of France?"}]
    dialects: [chat, responses]

  agent-two-instructions:
    summary: Two system messages at the start are accepted.
    verify: accepted
    request:
      limit: 16
      body: {$input: [&system {role: system, content: Be brief.}, {role: system, content: Be kind.}, *ask]}
    dialects: [chat, responses]

  agent-late-instructions:
    summary: A system message in the middle of the conversation is accepted.
    verify: accepted
    request:
      limit: 16
      body: {$input: [{role: user, content: "Capital of Italy?"}, {role: assistant, content: Rome.}, *system, *ask]}
    dialects: [chat]

  agent-two-user-messages:
    summary: Two messages from the user in a row are accepted.
    verify: accepted
    request:
      limit: 16
      body: {$input: [{role: user, content: The folder is empty.}, *ask]}
    dialects: [chat, responses, messages]

  agent-text-parts:
    summary: A message whose text is in several parts is accepted.
    verify: accepted
    request:
      limit: 16
      body:
        $input: [{role: user, content: [{type: text, text: The folder is empty.}, {type: text, text: "Capital of France?"}]}]
    dialects: [chat, messages]

  agent-short-assistant-item:
    summary: An earlier reply that is sent back as only a role and a string is accepted.
    verify: accepted
    request:
      limit: 16
      body: {$input: [{role: user, content: "Capital of Italy?"}, {role: assistant, content: Rome.}, *ask]}
    dialects: [responses]

  agent-chat-parameters:
    summary: "`store` and `prompt_cache_key` are accepted."
    verify: accepted
    request: {ask: "Capital of France?", limit: 16, body: {store: false, prompt_cache_key: session-1}}
    dialects: [chat]

  agent-responses-parameters:
    summary: "`store`, `prompt_cache_key` and a request for encrypted reasoning are accepted."
    verify: accepted
    request:
      ask: Capital of France?
      limit: 16
      body: {store: false, prompt_cache_key: session-1, include: [reasoning.encrypted_content]}
    fallbacks: [{body: {store: false, prompt_cache_key: session-1}}]  # OpenAI refuses it for a model that does not reason.
    dialects: [responses]

  agent-cache-control:
    summary: A system prompt in blocks with `cache_control`, and `metadata`, are accepted.
    verify: accepted
    request:
      ask: Capital of France?
      limit: 16
      body:
        system: [{type: text, text: Be brief.}, {type: text, text: Be kind., cache_control: {type: ephemeral}}]
        metadata: {user_id: session-1}
    dialects: [messages]

  agent-schema-keywords:
    summary: A tool whose schema has what zod writes, such as `$schema`, bounds, a pattern and a nullable type, is accepted.
    verify: accepted
    request:
      ask: Capital of France?
      limit: 16
      tools:
        - name: read
          parameters:
            $schema: https://json-schema.org/draft/2020-12/schema
            type: object
            properties:
              path: {type: string, minLength: 1, maxLength: 4096, pattern: '\S'}
              limit: {type: [integer, "null"], exclusiveMinimum: 0, maximum: 9007199254740991, default: 2000}
            required: [path]
            additionalProperties: false

  agent-schema-references:
    summary: A tool whose schema has what pydantic writes, such as `$ref`, `anyOf`, `const` and titles, is accepted.
    verify: accepted
    request:
      ask: Capital of France?
      limit: 16
      tools:
        - name: edit
          parameters:
            title: Edit
            type: object
            properties: {change: {anyOf: [{$ref: "#/$defs/Change"}, {type: "null"}], default: null}}
            $defs: {Change: {title: Change, type: object, properties: {kind: {type: string, const: append}}}}

  agent-tool-types:
    summary: A freeform tool, a namespace and web search are accepted beside a function.
    verify: accepted
    request:
      ask: Capital of France?
      limit: 16
      tools: [&get_time {name: get_time, parameters: {type: object, properties: {}}}]
      body:
        tools:
          - {<<: *get_time, type: function, strict: false}
          - {type: custom, name: apply_patch, description: Edits files.}
          - {type: namespace, name: clock, description: Clocks., tools: [{<<: *get_time, name: now, type: function, strict: false}]}
          - {type: web_search}
    dialects: [responses]

  agent-interrupted-call:
    summary: The user's message straight after a tool's result is accepted, with null content and a long call id.
    verify: accepted
    request:
      limit: 16
      tools: [*get_time]
      body:
        $input:
          - {role: user, content: "Time now?"}
          - role: assistant
            content: null
            tool_calls: [{id: &id call_0123456789abcdefghijklmn, type: function, function: {name: get_time, arguments: "{}"}}]
          - {role: tool, tool_call_id: *id, content: [{type: text, text: Cancelled.}]}
          - *ask
    dialects: [chat]

  agent-replayed-items:
    summary: A call and its result with their ids and status, and then the user's message, are accepted.
    verify: accepted
    request:
      limit: 16
      tools: [*get_time]
      body:
        $input:
          - {type: message, role: developer, content: Be brief.}
          - {role: user, content: "Time now?"}
          - {type: function_call, id: fc_1, status: completed, call_id: *id, name: get_time, arguments: "{}"}
          - {type: function_call_output, call_id: *id, output: Cancelled.}
          - *ask
    dialects: [responses]

  agent-result-with-text:
    summary: A tool's result in blocks, with the user's text after it in the same turn, is accepted.
    verify: accepted
    request:
      limit: 16
      tools: [*get_time]
      body:
        $input:
          - {role: user, content: "Time now?"}
          - {role: assistant, content: [{type: tool_use, id: *id, name: get_time, input: {}}]}
          - role: user
            content:
              - {type: tool_result, tool_use_id: *id, is_error: true, content: [{type: text, text: Cancelled.}]}
              - {type: text, text: "Capital of France?"}
    dialects: [messages]

  agent-claude-code:
    summary: A request like Claude Code's first is accepted, with a system message after the user's and a deferred tool.
    verify: accepted
    request:
      limit: 16
      tools: [*get_time]
      body:
        <<: &claude-code
          system: [{type: text, text: Be brief., cache_control: {type: ephemeral}}]
          $input: [{role: user, content: [{type: text, text: "Capital of France?"}]}, {role: system, content: Be kind.}]
          tools:
            - {name: get_time, description: Gives the time., input_schema: &nothing {type: object, properties: {}}}
            - {name: get_date, description: Gives the date., input_schema: *nothing, defer_loading: true}
        temperature: null
        thinking: {type: adaptive}
        output_config: {effort: low}
    fallbacks: [{body: *claude-code}]  # Anthropic refuses the other two for some models.
    dialects: [messages]

  agent-codex:
    summary: A request like Codex's first is accepted, with its tools in an `additional_tools` item.
    verify: accepted
    request:
      limit: 16
      body:
        $input:
          - type: additional_tools
            role: developer
            tools: [{<<: *get_time, type: function, strict: false}, {type: custom, name: apply_patch, description: Edits files.}]
          - {type: message, role: developer, content: [{type: input_text, text: Be brief.}]}
          - {type: message, role: user, content: [{type: input_text, text: The folder is empty.}]}
          - {type: message, role: user, content: [{type: input_text, text: "Capital of France?"}]}
        instructions: Be kind.
        store: false
    dialects: [responses]
