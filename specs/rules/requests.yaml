# A finding of this family is about the request. Its message is the likely cause: the place in the request goes before
# it, and the server's own words after it.

call-unanswered:
  level: warning
  basis: documented
  blame: client
  fast_path: skip
  dialects: [chat, responses, messages]
  needs: [request]
  summary: A call in the request's history has no result.
  message:
    default: the call {subject} has no result after it
    said: a call in the history has no result after it
  why: >-
    OpenAI and Anthropic refuse every later request of such a session. It happens when a session is resumed, trimmed or
    interrupted during a call. Send a result for each call, if only to say that it was cancelled.
  example:
    request:
      messages:
        - &ask {role: user, content: Hi}
        - &calling {role: assistant, tool_calls: [{id: call_z, type: function, function: {name: get_time, arguments: "{}"}}]}
        - &result {role: tool, tool_call_id: call_z, content: Noon}
    wrong_request: {messages: [*ask, *calling, *ask]}
    wrong: [sound]

result-without-call:
  level: warning
  basis: documented
  blame: client
  fast_path: skip
  dialects: [chat, responses, messages]
  needs: [request]
  summary: A tool's result in the request's history answers no call.
  message:
    default: the result for {subject} has no such call before it
    no-id: a result does not say which call it answers
    said: a result in the history has no call before it
  why: >-
    OpenAI and Anthropic refuse the request. It happens when a history is trimmed between a call and its result, or a
    message is put between them.
  example:
    request: {messages: [*ask, *calling, *result]}
    wrong_request: {messages: [*ask, *result]}
    wrong: [sound]

history-call-malformed:
  level: warning
  basis: schema
  blame: client
  fast_path: skip
  dialects: [chat, responses, messages]
  needs: [request]
  summary: A call in the request's history lacks its id, its name or its arguments.
  message:
    default: a call in the history {subject}
    empty: a message in the history has an empty list of calls
  why: >-
    Servers refuse every later request of the session. The client has often kept a faulty or cut call from an earlier
    reply, so check that reply too.
  example:
    request: {messages: [*ask, *calling, *result]}
    wrong_request: {messages.1.tool_calls.0.function.arguments: {}}
    wrong: [sound]

reasoning-not-sent-back:
  level: warning
  basis: documented
  blame: client
  fast_path: skip
  summary: The client has not sent back the reasoning or the signature that came with an earlier call.
  message:
    default: the client did not send back the reasoning of an earlier turn
    signature: the client did not send back the signed reasoning, or the signature, of an earlier turn
  why: >-
    DeepSeek, Kimi, Gemini and Anthropic want them back with the call's result, and many clients keep only the fields
    that they know. Rescue mode puts them back.
  example:
    request: {messages: [*ask, *calling, *result]}
    wrong_status: 400
    wrong: [{refusal: {error.message: The assistant's message lacks its reasoning_content, error.param: null}}]

reasoning-refused:
  level: warning
  basis: heuristic
  blame: {default: server, stale: unknown}
  fast_path: skip
  summary: The server refuses reasoning that the client has sent back.
  message:
    default: the server does not take back the reasoning of an earlier turn
    stale: the server cannot verify an earlier turn's reasoning, which may be from another model, account or server
  why: A client sends back what it was given, so the second turn of every job fails. Rescue mode strips it.
  example:
    request: {messages: [*ask, {role: assistant, content: Hello, reasoning_content: Easy.}, *ask]}
    wrong_status: 400
    wrong: [{refusal: {error.message: reasoning_content is not allowed, error.param: null}}]

role-refused:
  level: warning
  basis: heuristic
  blame: {default: server, unknown: client}
  fast_path: skip
  summary: The server refuses a message's role.
  message:
    default: the server, or its chat template, does not accept {subject}
    unknown: "{subject} is not one that this API has"
  why: >-
    Codex and newer SDKs give their instructions as `developer`, which many chat templates do not know. Rescue mode
    sends `system` in its place, and `user` in place of that.
  example:
    request: {messages: [{role: developer, content: Be brief.}, *ask]}
    wrong_status: 400
    wrong: [{refusal: {error.message: Unknown role, error.param: null}}]

role-order-refused:
  level: warning
  basis: heuristic
  fast_path: skip
  summary: The server refuses an order of roles that the API allows.
  message:
    default: the server, or its chat template, does not accept {subject}
    system: the server, or its chat template, accepts only one system message, at the start
  why: >-
    Agents add reminders, and their users interrupt them, so their roles do not alternate. Rescue mode joins and moves
    the messages.
  example:
    request: {messages: [*ask, *ask]}
    wrong_status: 500
    wrong: [{refusal: {error.message: Roles have to alternate, error.param: null}}]

parameter-refused:
  level: warning
  basis: heuristic
  blame: {default: server, unknown: client}
  fast_path: skip
  summary: The server refuses a parameter.
  message:
    default: the server does not accept {subject}, which the API allows
    value: the server does not accept this value of {subject}
    demanded: the server insists on {subject}, which the API leaves optional
    conflict: the server does not accept {subject} together
    beta: the server does not accept {subject} in the header anthropic-beta
    stored: the server has not stored the earlier response, or no longer has it
    unknown: the server does not accept {subject}, which is not part of the API
  why: >-
    Agents send such parameters with every request, and most have no setting to leave one out. Rescue mode renames or
    drops it, unless it is a limit or says what the reply must be.
  example:
    request: {store: false}
    wrong_status: 400
    wrong: [{refusal: {error.message: "Unknown field 'store'", error.param: null}}]

tool-refused:
  level: warning
  basis: heuristic
  fast_path: skip
  summary: The server refuses a type of tool, or tools altogether.
  message:
    default: the server does not accept {subject}
    stream: the server takes tools only in a request that does not stream
    all: the server takes no tools for this model
  why: >-
    Codex and Claude Code always declare tools that are not plain functions. Rescue mode sends Codex's own as functions,
    and leaves out those that the server would have to run.
  example:
    wrong_status: 400
    wrong: [{refusal: {error.message: This model does not support tools, error.param: null}}]

schema-refused:
  level: warning
  basis: heuristic
  fast_path: skip
  summary: The server refuses a valid JSON Schema in a tool.
  message:
    default: the server does not accept {subject} in a tool's JSON Schema
    whole: the server cannot handle a tool's JSON Schema
  why: >-
    Schemas come from zod, pydantic and MCP servers, so the user cannot change them, and one tool fails every request.
    Rescue mode sends plainer ones.
  example:
    request: {tools.0.function.parameters.additionalProperties: false}
    wrong_status: 400
    wrong: [{refusal: {error.message: Unknown name additionalProperties, error.param: null}}]

item-refused:
  level: warning
  basis: heuristic
  blame: {default: server, field: unknown}
  fast_path: skip
  summary: The server refuses a message or an item in the form in which the client replays it.
  message:
    default: the server does not accept {subject} in the conversation
    field: the server does not accept {subject} in a message
    marker: the server does not accept {subject}, which the API has for prompt caching
    parts: the server accepts a message's content only as a string, and not as a list of parts
    empty: the server does not accept an assistant's message that has calls and no text
    blank: the server does not accept an empty message or part
    several: the server, or its chat template, accepts only one call in a message
    id: the server does not accept the form of a call's id
    pairing: >-
      each call has its result, but the server does not pair them; it may want nothing between the two, or a gateway
      may have changed them
  why: The first turn works and the second fails. Rescue mode writes the same conversation in a plainer form.
  example:
    request: {messages: [{role: user, content: [{type: text, text: Hi}]}]}
    wrong_status: 400
    wrong: [{refusal: {error.message: "messages[0].content must be a string", error.param: null}}]

route-missing:
  level: warning
  basis: heuristic
  blame: {default: unknown, doubled: client, unversioned: client, responses: server, messages: server}
  fast_path: skip
  summary: The server does not have the route.
  message:
    default: the server has nothing at this path
    doubled: the path has /v1 twice
    unversioned: the path lacks /v1
    responses: the server lacks the Responses API (/v1/responses), or the base URL is wrong
    messages: the server lacks the Messages API (/v1/messages), or the base URL is wrong
  why: >-
    Many servers have only Chat Completions, and newer clients use Responses by default. The proxy translates to Chat
    under `--upstream-dialect chat`.
  example:
    wrong_status: 404
    wrong: [{refusal: {error.message: Not Found, error.param: null}}]

request-refused:
  level: warning
  basis: heuristic
  blame: unknown
  fast_path: skip
  summary: The server refuses a request, and its message does not show why.
  message:
    default: the request was refused, for a reason that wirelint cannot tell
    placed: the server objects to this part of the request
    template: the model's chat template failed on this conversation
  why: >-
    The server's log may say more. `wirelint test` tries what agents commonly send, one thing at a time, and rescue mode
    tries the edits that lose nothing.
  example:
    wrong_status: 400
    wrong: [{refusal: {error.message: Bad request, error.param: null}}]

server-failed:
  level: warning
  basis: recorded
  blame: {default: server, output: model}
  fast_path: skip
  summary: The server answers with an error of its own.
  message:
    default: the server failed, and its log should say why
    unavailable: the server is overloaded, starting or out of a gateway's reach
    memory: the server ran out of memory
    output: the server could not parse what the model wrote
  why: Nothing shows that the request is at fault. Rescue mode sends it again.
  example:
    wrong_status: 500
    wrong: [{refusal: {error.message: Internal error, error.param: null}}]

request-invalid:
  level: note
  basis: heuristic
  blame: client
  fast_path: skip
  summary: The server is right to refuse the request.
  message:
    default: "{subject} is not valid"
    missing: the request lacks {subject}
    json: the request is not valid JSON
    schema: a JSON Schema in the request is not valid, or breaks the rules of strict mode
    media: the server could not fetch or read an image, a sound or a file in the request
    empty: a message or a part of one is empty
  why: The client has to change it.
  example:
    wrong_request: {tools.0.function.strict: true}
    wrong_status: 400
    wrong: [{refusal: {error.message: additionalProperties must be explicitly set to false, error.param: null}}]

access-refused:
  level: note
  basis: documented
  blame: {default: client, rate: unknown, policy: unknown, forbidden: unknown}
  fast_path: skip
  summary: The server refuses the key or the content, or its quota or rate is used up.
  message:
    key: the API key is missing, wrong or not allowed to do this
    forbidden: the request is forbidden, which may be for its origin, its host or its key
    quota: the account's quota or credit is used up
    policy: a content filter has blocked the request
    rate: the server is limiting the rate of requests
  why: This breaks no protocol. Check the key that the client sends, and the account behind it.
  example:
    wrong_status: 401
    wrong: [{refusal: {error.message: Who are you, error.param: null}}]

model-unknown:
  level: note
  basis: heuristic
  blame: client
  fast_path: skip
  summary: The server does not have the model.
  message: the server has no model of this name
  why: This breaks no protocol. Agents also ask for a second, smaller model, for titles and summaries.
  example: {wrong_status: 404, wrong: [refusal]}

model-unfit:
  level: note
  basis: heuristic
  blame: model
  fast_path: skip
  summary: The model cannot do what the request asks.
  message:
    parameter: this model does not take {subject} as it was sent
    media: this model, as it is served, takes no images, sound or files of this kind
    thinking: this model does not reason, and the request asks it to
    prefill: this model does not take a conversation that ends with the assistant
    route: this model is not served on this route
  why: This breaks no protocol. Choose another model, or leave it out; rescue mode drops a parameter that only tunes.
  example:
    request: {temperature: 0}
    wrong_status: 400
    wrong: [{refusal: {error.message: Not supported with this model, error.param: temperature}}]

context-exceeded:
  level: note
  basis: heuristic
  blame: {default: client, bytes: unknown}
  fast_path: skip
  summary: The request is too long for the model's context, or too large for the server.
  message:
    default: the prompt and the token limit do not fit the context
    limit: the prompt fits the context, but not together with this token limit
    bytes: the request has more bytes than the server, or a proxy before it, allows
  why: This breaks no protocol. An agent's first prompt alone can pass the default context of a local server.
  example:
    wrong_status: 400
    wrong: [{refusal: {error.message: The prompt exceeds the context length, error.param: null}}]

request-dialect-wrong:
  level: warning
  basis: schema
  blame: client
  fast_path: skip
  needs: [request]
  summary: The request, or a part of it, is written for another API than that of its route.
  message:
    default: the request has a {subject}
    body: the request is for another API than that of its route. It is a {subject}
  why: >-
    Most servers refuse it, and some drop what they do not know, so that the model never sees it. The client, or a gateway
    in between, has the wrong API set for this server.
  example:
    wrong_request: {messages: [{role: user, content: [{type: input_text, text: Hi}]}]}
    wrong: [sound]

prompt-truncated:
  level: warning
  spoils_output: true
  basis: heuristic
  fast_path: skip
  summary: Much of the request never reached the model.
  message:
    default: the request has {subject} tokens of it
    query: the chat template found no user's message, although the request has one, so the server has cut it out
  why: >-
    Ollama and LM Studio cut a prompt to fit their context, and report no error. The model then works without its
    instructions, its tools or its task. A word takes at least one token, so this is reported where there are over 1.5
    words to a token, in a request of over 200 words that does not ask to be shortened.
  repair: end the reply with the error for a full context, on which agents compact their conversation
  safety: opt-in
  example:
    request: {messages: [*ask]}
    wrong_status: 500
    wrong: [{refusal: {error.message: No user query found in messages, error.param: null}}]

prefix-cache-missed:
  level: warning
  basis: heuristic
  blame: client
  fast_path: skip
  needs: [request]
  summary: The start of the prompt changes from turn to turn, so the server cannot reuse its prefix cache.
  message:
    default: "{subject} differs from the last turn's, and no prefix cache can hit past it"
    tools: the tools are in another order than on the last turn, and no prefix cache can hit past them
  why: >-
    The server reads the whole conversation again on each turn, which on a local one can take minutes. This is reported
    for a prompt of 1,000 tokens or more, unless the usage shows that over half of it was cached.

request-translated:
  level: note
  basis: wirelint
  blame: unknown
  fast_path: skip
  dialects: [chat]
  summary: The proxy translated the request into Chat, and the reply back.
  message: the request was translated from {subject}
  why: >-
    This is no fault. The other findings are about the exchange with the server, in Chat. The parameters that the message
    names have no place there, and do not change what the reply says.

left-out-in-translation:
  level: warning
  basis: wirelint
  blame: unknown
  fast_path: skip
  dialects: [chat]
  summary: Chat has no place for a part of the request, so the server did not get it.
  message: "the server did not get: {subject}"
  why: The model works without it, so it cannot search the web, for example, and may not say so.

# What the proxy does about a refusal. Each is one kind of edit, so that it can be switched off alone.

role-renamed:
  <<: &edit {level: note, basis: wirelint, blame: unknown, fast_path: skip, safety: rescue, message: "{subject}"}
  summary: The proxy sent a message under another role.
  why: The server refused the role. The text is the same, though a model may weigh it differently.
  repair: send `system` for `developer`, and `user` for `system`

messages-rearranged:
  <<: *edit
  summary: The proxy joined messages, or put one between them.
  why: The server refused the order of roles. No text is lost or changes its place.
  repair: join messages of one role, send later instructions as the user's, and say "OK." between a result and the user

history-reworded:
  <<: *edit
  summary: The proxy wrote the conversation in a plainer form.
  why: The server refused the form of a message. What was said is the same.
  repair: send text as a string, shorten call ids, write out an item's type, or drop what says nothing

tools-reworded:
  <<: *edit
  dialects: [responses]
  summary: The proxy sent the client's tools as plain functions.
  why: The server refused a namespace, a custom tool, the client's tool search or `additional_tools`. No tool is lost.
  repair: send each as a function, and give its calls the shape that the client declared

arguments-emptied:
  <<: *edit
  summary: The proxy sent a past call with no arguments, in place of ones that are not JSON.
  why: The server parses past arguments, so one cut call would block its conversation for good. The call's result stays.
  repair: send `{}` for them

parameter-renamed:
  <<: *edit
  summary: The proxy sent the token limit under its other name.
  why: Servers know `max_tokens`, `max_completion_tokens` or both.
  repair: send the name that the server knows

parameter-dropped:
  <<: *edit
  summary: The proxy left out a parameter that the server refused.
  why: The server's default then holds. A limit, or a parameter that says what the reply must be, is never dropped.
  repair: leave it out

tool-choice-reworded:
  <<: *edit
  summary: The proxy forced a call to one tool in another way.
  why: Some servers take `tool_choice` only as a string.
  repair: send only the tool that it names, with `required`

limit-lowered:
  <<: *edit
  summary: The proxy asked for no more tokens than the server allows.
  why: Agents ask for 32,000 tokens of any model. A reply that reaches the lower limit ends as `length`.
  repair: send the highest limit that the refusal names, or what the prompt leaves of the context

schema-simplified:
  <<: *edit
  summary: The proxy sent plainer schemas for the tools.
  why: The model no longer sees those constraints, so the client may have to reject more of its calls.
  repair: remove the keywords, and say the same in plainer terms where there are any

tool-dropped:
  <<: *edit
  level: warning
  summary: The proxy left out tools of a type that the server refused.
  why: The model works without them, so it cannot search the web, for example, and may not say so.
  repair: leave them out, if a function remains and `tool_choice` does not name them

reasoning-stripped:
  <<: *edit
  summary: The proxy took earlier reasoning and signatures out of the history.
  why: The server refused them. The model has to think again, from what was said and done.
  repair: leave them out

reasoning-restored:
  <<: *edit
  summary: The proxy put back reasoning or a signature that the client had dropped.
  why: The server wants them back with a call's result.
  repair: put back what the reply had, or an empty `reasoning_content` where the proxy did not see it

request-retried:
  <<: *edit
  summary: The proxy sent the request again after a failure that came before any output.
  why: The client had seen nothing of the first reply. The server may have counted its tokens.
  repair: send the same request again

request-edited:
  <<: *edit
  safety: safe
  summary: The proxy made an edit that wirelint.yaml declares.
  why: This is no fault of the server's.
  repair: make the edit
