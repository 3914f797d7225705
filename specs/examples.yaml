# The sound pieces that the examples in rules/ are made of.
#
# An example's `wrong` and `right` are lists. An item is the name of a sequence or a piece, `{piece: patch}`, or
# `{raw: bytes}`. A patch maps dotted paths to values; a path may begin with an anchor, and `$absent` removes a
# key, and the path `$event` sets the event's name. `right` is a near miss that breaks no rule. `request` patches the request of both, and `status` is the
# status of both; `wrong_request`, `wrong_status`, `content_type`, `end`, `silence` and `all_at` (the second at which
# every byte came) describe only the wrong one. A list that begins with a body
# answers a request that does not stream, unless `request` says otherwise.

chat:
  path: /v1/chat/completions
  request:
    model: m
    messages: [{role: user, content: Hi}]
    stream: true
    stream_options: {include_usage: true}
    tools:
      - type: function
        function:
          name: get_weather
          parameters: {type: object, properties: {city: {type: string}}, required: [city]}
      - type: function
        function: {name: get_time, parameters: {type: object, properties: {}}}
  anchors:
    choice: choices.0
    delta: choices.0.delta
    message: choices.0.message
    call: choices.0.delta.tool_calls.0
    function: choices.0.delta.tool_calls.0.function
  envelope: {id: chatcmpl-1, object: chat.completion.chunk, created: 1700000000, model: m}
  pieces:
    role: {choices: [{index: 0, delta: {role: assistant, content: ""}, finish_reason: null}]}
    text: {choices: [{index: 0, delta: {content: Hello}, finish_reason: null}]}
    stop: {choices: [{index: 0, delta: {}, finish_reason: stop}]}
    length: {choices: [{index: 0, delta: {}, finish_reason: length}]}
    tool_calls: {choices: [{index: 0, delta: {}, finish_reason: tool_calls}]}
    usage: {choices: [], usage: {prompt_tokens: 5, completion_tokens: 3, total_tokens: 8}}
    opener:
      choices:
        - index: 0
          delta: {tool_calls: [{index: 0, id: call_a, type: function, function: {name: get_weather, arguments: ""}}]}
          finish_reason: null
    city: {choices: [{index: 0, delta: {tool_calls: [{index: 0, function: {arguments: '{"city":'}}]}, finish_reason: null}]}
    paris: {choices: [{index: 0, delta: {tool_calls: [{index: 0, function: {arguments: '"Paris"}'}}]}, finish_reason: null}]}
    second:
      choices:
        - index: 0
          delta: {tool_calls: [{index: 1, id: call_b, type: function, function: {name: get_time, arguments: "{}"}}]}
          finish_reason: null
  bare:
    error: {error: {message: Out of memory, type: server_error, param: null, code: null}}
  bodies:
    body:
      id: chatcmpl-1
      object: chat.completion
      created: 1700000000
      model: m
      choices: [{index: 0, message: {role: assistant, content: Hello}, finish_reason: stop}]
      usage: {prompt_tokens: 5, completion_tokens: 3, total_tokens: 8}
    refusal: {error: {message: No such model, type: invalid_request_error, param: model, code: null}}
  sequences:
    done: [{raw: "data: [DONE]\n\n"}]
    hello: [role, text]
    stopped: [stop, usage, done]
    call: [role, opener, city, paris]
    called: [tool_calls, usage, done]
    sound: [hello, stopped]

completions:
  path: /v1/completions
  request: {model: m, prompt: Hi, stream: true, stream_options: {include_usage: true}}
  anchors: {choice: choices.0}
  envelope: {id: cmpl-1, object: text_completion, created: 1700000000, model: m}
  pieces:
    text: {choices: [{index: 0, text: Hello, logprobs: null, finish_reason: null}]}
    stop: {choices: [{index: 0, text: "", logprobs: null, finish_reason: stop}]}
    usage: {choices: [], usage: {prompt_tokens: 5, completion_tokens: 3, total_tokens: 8}}
  bare: {}
  bodies:
    body:
      id: cmpl-1
      object: text_completion
      created: 1700000000
      model: m
      choices: [{index: 0, text: Hello, logprobs: null, finish_reason: stop}]
      usage: {prompt_tokens: 5, completion_tokens: 3, total_tokens: 8}
  sequences:
    done: [{raw: "data: [DONE]\n\n"}]
    hello: [text]
    stopped: [stop, usage, done]
    sound: [hello, stopped]

responses:
  path: /v1/responses
  named_events: true
  request:
    model: m
    input: Hi
    stream: true
    tools:
      - type: function
        name: get_weather
        parameters: {type: object, properties: {city: {type: string}}, required: [city]}
  anchors: {}
  envelope: {sequence_number: 0}
  pieces:
    created:
      type: response.created
      response: &response
        id: resp_1
        object: response
        created_at: 1700000000
        model: m
        status: in_progress
        output: []
        tools: []
        tool_choice: auto
        parallel_tool_calls: true
    item_added:
      type: response.output_item.added
      output_index: 0
      item: {id: msg_1, type: message, role: assistant, status: in_progress, content: []}
    part_added:
      type: response.content_part.added
      <<: &part_address {item_id: msg_1, output_index: 0, content_index: 0}
      part: {type: output_text, text: "", annotations: []}
    text: {<<: *part_address, type: response.output_text.delta, delta: Hello, logprobs: []}
    text_done: {<<: *part_address, type: response.output_text.done, text: Hello, logprobs: []}
    part_done: {<<: *part_address, type: response.content_part.done, part: &part {type: output_text, text: Hello, annotations: []}}
    item_done:
      type: response.output_item.done
      output_index: 0
      item: &message {id: msg_1, type: message, role: assistant, status: completed, content: [*part]}
    completed:
      type: response.completed
      response: &finished
        <<: *response
        status: completed
        output: [*message]
        usage: {input_tokens: 5, output_tokens: 3, total_tokens: 8}
    opener:
      type: response.output_item.added
      output_index: 0
      item: &opener {id: fc_1, type: function_call, status: in_progress, call_id: call_a, name: get_weather, arguments: ""}
    city: {type: response.function_call_arguments.delta, item_id: fc_1, output_index: 0, delta: '{"city":'}
    paris: {type: response.function_call_arguments.delta, item_id: fc_1, output_index: 0, delta: '"Paris"}'}
    arguments_done: {type: response.function_call_arguments.done, item_id: fc_1, output_index: 0, arguments: '{"city":"Paris"}'}
    call_done:
      type: response.output_item.done
      output_index: 0
      item: &call {<<: *opener, status: completed, arguments: '{"city":"Paris"}'}
    call_completed: {type: response.completed, response: {<<: *finished, output: [*call]}}
    error: {type: error, error: {message: Out of memory, type: server_error, param: null, code: null}}
  bare: {}
  bodies:
    body: *finished
  sequences:
    opened: [item_added, part_added]
    hello: [created, opened, text]
    closed: [text_done, part_done, item_done]
    stopped: [closed, completed]
    call: [created, opener, city, paris]
    called: [arguments_done, call_done, call_completed]
    sound: [hello, stopped]

messages:
  path: /v1/messages
  named_events: true
  request:
    model: m
    max_tokens: 50
    messages: [{role: user, content: Hi}]
    stream: true
    tools:
      - name: get_weather
        input_schema: {type: object, properties: {city: {type: string}}, required: [city]}
  anchors: {}
  envelope: {}
  pieces:
    start:
      type: message_start
      message: &opening
        id: msg_1
        type: message
        role: assistant
        model: m
        content: []
        stop_reason: null
        stop_sequence: null
        usage: {input_tokens: 5, output_tokens: 1}
    block_start: {type: content_block_start, index: 0, content_block: {type: text, text: ""}}
    text: {type: content_block_delta, index: 0, delta: {type: text_delta, text: Hello}}
    opener: {type: content_block_start, index: 0, content_block: {type: tool_use, id: call_a, name: get_weather, input: {}}}
    city: {type: content_block_delta, index: 0, delta: {type: input_json_delta, partial_json: '{"city":'}}
    paris: {type: content_block_delta, index: 0, delta: {type: input_json_delta, partial_json: '"Paris"}'}}
    block_stop: {type: content_block_stop, index: 0}
    stop: {type: message_delta, delta: {stop_reason: end_turn, stop_sequence: null}, usage: {output_tokens: 3}}
    tool_use: {type: message_delta, delta: {stop_reason: tool_use, stop_sequence: null}, usage: {output_tokens: 3}}
    done: {type: message_stop}
    error: {type: error, error: {type: api_error, message: Out of memory}}
  bare: {}
  bodies:
    body: {<<: *opening, content: [{type: text, text: Hello}], stop_reason: end_turn, usage: {input_tokens: 5, output_tokens: 3}}
  sequences:
    hello: [start, block_start, text, block_stop]
    stopped: [stop, done]
    call: [start, opener, city, paris, block_stop]
    called: [tool_use, done]
    sound: [hello, stopped]
