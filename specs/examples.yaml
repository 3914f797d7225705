# The sound pieces that the examples in rules/ are made of.
#
# An example's `wrong` and `right` are lists. An item is the name of a sequence or a piece, `{piece: patch}`, or
# `{raw: bytes}`. A patch maps dotted paths to values; a path may begin with an anchor, and `$absent` removes a
# key. `right` is a near miss that breaks no rule. `request` patches the request of both, and `status` is the
# status of both; `content_type`, `end` and `silence` describe only the wrong one. A list that begins with a body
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
