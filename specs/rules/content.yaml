content-not-a-string:
  level: error
  basis: schema
  fast_path: skip
  dialects: [chat]
  field: content
  summary: The content is a list of parts.
  message: '"content" is made of parts; expected a string'
  why: Parts are for requests. Clients append a reply's content to a string.
  repair: join the text parts; thinking goes to reasoning_content, and any other part to content_parts
  example: {wrong: [role, {text: {delta.content: [{type: text, text: Hello}]}}, stopped]}

reasoning-field-single:
  level: note
  basis: recorded
  fast_path: repeat
  dialects: [chat]
  summary: Reasoning is sent under only one of its two names.
  message: reasoning is under {key!r}; a client that reads {lacks!r} will not see it
  why: >-
    OpenAI defines neither "reasoning" nor "reasoning_content", and many clients read only the second. So that one
    is reported only when this repair is on.
  repair: send it under both names
  safety: opt-in
  example:
    wrong: [role, {text: {choice.delta: {reasoning: Hmm}}}, text, stopped]
    right: [role, {text: {choice.delta: {reasoning_content: Hmm}}}, text, stopped]

reasoning-fields-differ:
  level: warning
  basis: recorded
  fast_path: skip
  dialects: [chat]
  field: reasoning
  summary: The two names for reasoning hold different text.
  message: '"reasoning" is {short!r}, but "reasoning_content" is {long!r}'
  why: Clients read one of them, and lose the other.
  example:
    wrong: [role, {text: {choice.delta: {reasoning: Hmm, reasoning_content: So}}}, text, stopped]
    right: [role, {text: {choice.delta: {reasoning: Hmm, reasoning_content: Hmm}}}, text, stopped]

logprobs-legacy-layout:
  level: error
  basis: schema
  fast_path: skip
  dialects: [chat]
  field: logprobs
  summary: Log probabilities are in the layout of legacy Completions.
  message: '"logprobs" has parallel lists, as in Completions; expected a list of tokens under "content"'
  why: Clients find no log probabilities.
  repair: add them in Chat's layout, with null bytes
  example:
    wrong: [role, {text: {choice.logprobs: {tokens: [Hello], token_logprobs: [-0.1]}}}, stopped]
    right: [role, {text: {choice.logprobs: {content: [{token: Hello, logprob: -0.1, top_logprobs: []}]}}}, stopped]

logprobs-missing:
  level: warning
  basis: documented
  fast_path: skip
  needs: [request, whole]
  dialects: [chat, completions]
  summary: Log probabilities were asked for and none came.
  message: the request asks for logprobs, but the reply has none
  why: A server that cannot give them should refuse the request.
  example:
    request: {logprobs: true}
    wrong: [sound]
    right: [role, {text: {choice.logprobs: {content: [{token: Hello, logprob: -0.1, top_logprobs: []}]}}}, stopped]

response-format-ignored:
  level: error
  spoils_output: true
  basis: documented
  fast_path: skip
  needs: [request, whole]
  dialects: [chat, responses, messages]
  summary: JSON was asked for, and a finished reply is not JSON.
  message: "the request asks for JSON, but the text is not: {text!r}"
  why: Clients parse it without a test. A server that cannot constrain the model should refuse the request.
  example:
    request: {response_format: {type: json_object}}
    wrong: [sound]
    right: [role, {text: {delta.content: '{"a":'}}, length, usage, done]

response-off-schema:
  level: error
  spoils_output: true
  basis: documented
  fast_path: skip
  needs: [request, whole]
  dialects: [chat, responses, messages]
  summary: A reply breaks the strict schema that was asked for.
  message: the text breaks the request's strict schema at {breach}
  why: Clients do not validate what "strict" guarantees.
  example:
    request: {response_format: {type: json_schema, json_schema: {name: s, strict: true, schema: {required: [a]}}}}
    wrong: [role, {text: {delta.content: '{"b": 1}'}}, stopped]
    right: [role, {text: {delta.content: '{"a": 1}'}}, stopped]

json-in-reasoning:
  level: warning
  spoils_output: true
  basis: heuristic
  fast_path: skip
  needs: [request, whole]
  dialects: [chat, responses, messages]
  summary: The JSON that was asked for came as reasoning, and the reply has no text.
  message: the request asks for JSON; the reply has no text, and its reasoning is that JSON
  why: >-
    The server's grammar holds from the first token, so the model cannot close the reasoning that its prompt opens.
    Clients parse the empty text, and fail.
  repair: send the JSON as the text too
  safety: rescue
  explains: [reply-empty]
  example:
    request: {response_format: {type: json_object}}
    wrong: [role, {text: {choice.delta: {reasoning_content: '{"a": 1}'}}}, stopped]
    also: [response-format-ignored]
    right: [role, {text: {choice.delta: {reasoning_content: '{"a": 1}'}}}, {text: {delta.content: '{"a": 2}'}}, stopped]

stop-string-leaked:
  level: warning
  spoils_output: true
  basis: documented
  fast_path: skip
  needs: [request]
  dialects: [chat, completions, messages]
  summary: The text holds one of the request's stop strings.
  message: the text holds the stop string {stop!r}; it should have ended before it
  why: The server ignores "stop", sends the stop string too, or misses one that spans tokens.
  repair: end the text before the stop string; usage then counts more than was delivered
  safety: opt-in
  example:
    request: {stop: [oH]}
    wrong: [hello, text, stopped]
    right: [sound]

end-token-leaked:
  level: warning
  basis: heuristic
  fast_path: skip
  summary: The text holds a chat template's end-of-turn token.
  message: the text holds the end token {stop!r}
  why: The server does not know this model's end token, so the model may also have run on past its turn.
  repair: end the text before the token; unless this repair is named, only where the token comes last
  safety: rescue
  example: {wrong: [hello, {text: {delta.content: <|im_end|>}}, stopped]}

template-marker-leaked:
  level: warning
  spoils_output: true
  basis: heuristic
  fast_path: skip
  dialects: [chat, responses, messages]
  summary: The text holds a chat template's marker, such as one for reasoning or a tool call.
  message: the {place} holds the template marker {marker!r}
  why: >-
    The server's parser has missed a call or a reasoning block. Where that is whole, tool-call-in-text or
    reasoning-in-text names it, and rescue mode repairs it. Markup of an unknown format counts by its shape: a control
    token such as <|name|>, or a call's tag around a declared tool's name. A marker does not count in a code block or
    span, or if anyone but the model has written it in the request.
  example:
    wrong: [hello, {text: {delta.content: <tool_call>}}, stopped]
    right: [hello, {text: {delta.content: <tool_call}}, length, usage, done]

reasoning-in-text:
  level: warning
  spoils_output: true
  basis: heuristic
  fast_path: skip
  needs: [whole]
  dialects: [chat, responses, messages]
  summary: The text begins with the model's reasoning, or with the markers of its turn or its channels.
  message:
    default: reasoning or its markup was sent as text, beginning with {marker!r}
    opened: reasoning was sent as text, with only its closing marker
    header: the text begins with {marker!r}, the header of the model's turn, which the prompt should have ended with
    suspected: >-
      the text holds {marker!r} with no opening marker. If the model's prompt opens its reasoning, say so with
      --opens-reasoning {model!r}
  why: >-
    The server has no reasoning parser switched on, or one for another family of models. Clients show the reasoning as
    the answer, fail to parse it as JSON, and send it back as history.
  repair: send it as reasoning, without the markers
  safety: rescue
  example:
    wrong: [role, {text: {delta.content: "[THINK]Hmm[/THINK]"}}, text, stopped]
    also: [template-marker-leaked]
    right: [hello, {text: {delta.content: ", [THINK] is a marker"}}, stopped]

reply-empty:
  level: warning
  basis: heuristic
  blame: unknown
  fast_path: skip
  needs: [whole]
  dialects: [chat, responses, messages]
  summary: A reply comes to a natural end with no answer in it.
  message:
    default: the reply ends well, but has no text and no call
    reasoning: the reply ends well, but has only reasoning
  why: >-
    An agent takes it for the end of its job. The model may have had nothing to say; or the chat template is wrong; or
    a reasoning parser has taken the answer for reasoning.
  example:
    wrong: [role, stopped]
    right: [role, length, usage, done]

tokens-not-delivered:
  level: warning
  spoils_output: true
  basis: heuristic
  fast_path: skip
  needs: [whole]
  dialects: [chat, responses, messages]
  summary: A reply comes to a natural end with nothing in it, although tokens were spent.
  message: the usage counts {spent} output tokens, but the reply has no text, no reasoning and no call
  why: >-
    The server's parser has probably swallowed a call that it could not read. An agent stops with its job undone.
    After a tool's result the model may have finished, so there the reply is retried but never failed.
  repair: end the reply with an error, so that the client can try again
  safety: rescue
  example:
    wrong: [role, stop, {usage: {usage.completion_tokens: 45, usage.total_tokens: 50}}, done]
    right: [hello, stop, {usage: {usage.completion_tokens: 45, usage.total_tokens: 50}}, done]

replacement-character:
  level: warning
  spoils_output: true
  basis: heuristic
  fast_path: skip
  summary: The text holds U+FFFD.
  message: "the text holds U+FFFD: {text!r}"
  why: The server has probably decoded a character whose bytes span tokens one token at a time. The bytes are gone.
  example:
    wrong: [role, {text: {delta.content: "caf\uFFFD\uFFFD"}}, stopped]
    right: [role, {text: {delta.content: "caf\uFFFD"}}, length, usage, done]

logprobs-chat-layout:
  level: error
  basis: schema
  fast_path: skip
  dialects: [completions]
  field: logprobs
  summary: Log probabilities are in the layout of Chat.
  message: '"logprobs" has a list under "content", as in Chat; expected "tokens" and "token_logprobs"'
  why: Evaluation harnesses that score with this route find no log probabilities.
  repair: add them in the layout of Completions
  example:
    dialect: completions
    wrong: [{text: {choice.logprobs: {content: [{token: Hello, logprob: -0.1}]}}}, stopped]
    right: [{text: {choice.logprobs: {tokens: [Hello], token_logprobs: [-0.1]}}}, stopped]

content-not-a-list:
  level: error
  basis: schema
  fast_path: skip
  dialects: [messages]
  field: content
  summary: A message's content is a string.
  message: '"content" is a string; expected a list of blocks'
  why: A string is for requests. Clients loop over a reply's content.
  repair: put the text in a block
  example: {dialect: messages, wrong: [{body: {content: Hello}}], right: [body]}

thinking-unsigned:
  level: note
  basis: recorded
  fast_path: skip
  needs: [whole]
  dialects: [messages]
  summary: A thinking block has no signature.
  message: a thinking block ends without a signature
  why: Some clients drop such a block from the history, and Anthropic refuses it if the conversation moves there.
  example:
    dialect: messages
    wrong: [{body: {content: [{type: thinking, thinking: Hmm, signature: ""}, {type: text, text: Hello}]}}]
    right: [{body: {content: [{type: thinking, thinking: Hmm, signature: c2ln}, {type: text, text: Hello}]}}]
