# What `wirelint explain` knows beyond the errors in clients.yaml. All of it is model-labelled.

# Where one error has several causes, they are offered in this order. It goes by how many recorded hosts and public
# bug reports show each fault.
commonest:
  - finish-reason-missing
  - stream-truncated
  - length-overwritten
  - error-malformed
  - tool-index-missing
  - role-missing
  - keepalive-as-data
  - done-missing
  - tool-id-missing
  - tool-type-missing
  - choices-not-a-list
  - finish-reason-alias
  - delta-missing
  - error-under-200
  - opening-event-missing
  - tool-index-reused
  - tool-arguments-invalid
  - tool-arguments-resent
  - tool-arguments-placeholder
  - tool-arguments-cumulative
  - tool-arguments-not-a-string
  - body-instead-of-stream
  - stream-instead-of-body
  - event-name-wrong
  - item-id-changed
  - index-wrong
  - reply-failed
  - tool-undeclared
  - json-invalid

# Errors of clients and versions that are not measured, and what people see when there is no error. Every word must
# be in the paste, in its order; `…` parts phrases that may stand anywhere. The likeliest rule comes first.
symptoms:
  # Endings
  - rules: [finish-reason-missing, stream-truncated, error-malformed]
    words: [Stream ended without finish_reason, "OpenAIError: missing finish_reason for choice 0",
            "AI_InvalidResponseDataError: Response stream ended without a finish reason"]
  - rules: [finish-reason-missing, stream-truncated]
    words: [no finish_reason, without finish_reason, finish_reason is missing, finish_reason is always null,
            finish reason unknown, "finishReason: unknown"]
  - rules: [finish-reason-key-missing]
    words: ["missing field `finish_reason`", "KeyError: 'finish_reason'"]
  - rules: [finish-reason-failure, finish-reason-alias, finish-reason-unknown]
    words: [Provider finish_reason, Unhandled stop reason, unknown finish reason, unexpected finish reason,
            unknown finish_reason]
  - rules: [finish-reason-alias, finish-reason-empty, finish-reason-failure, finish-reason-unknown]
    words: ["unknown variant … expected one of `stop`, `length`", unknown variant … eos_token]
  - {rules: [finish-reason-empty], words: [finish_reason … empty string]}
  - rules: [terminal-chunk-repeated]
    words: [stopstop, tool_callstool_calls, tool_callsstop, lengthlength]
  - rules: [stream-truncated, done-missing]
    words: [stream closed before response.completed, stream disconnected before completion]
  - rules: [done-missing, connection-not-closed, client-left-in-silence, twin-stalled]
    words: [client hangs, stream hangs, stream never ends, hangs after the last token, hangs forever]
  - rules: [done-missing, stream-truncated]
    words: ["stream ended without [DONE]", "stream closed before [DONE]", connection closed before completion]
  - rules: [client-left-in-silence, request-stalled, twin-stalled]
    words: [APITimeoutError, ReadTimeout, Body Timeout Error, Headers Timeout Error, idle timeout waiting for SSE,
            response stalled, stream stalled]

  # Tool calls
  - rules: [length-overwritten, stream-truncated]
    words: [half a tool call, truncated tool call, tool call is cut, truncated arguments, arguments are truncated,
            arguments are cut, incomplete arguments]
  - rules: [tool-call-in-text, stop-after-tool-calls, tool-call-form-wrong]
    words: [tool is never called, tool call is never run, never runs the tool, tool call is ignored,
            tool calls are not executed, agent stops after … tool call]
  - rules: [tool-index-missing]
    words: ["not supported between instances of 'NoneType' and 'int'"]
  - rules: [tool-id-missing]
    words: ["Expected 'id' to be a string", "missing choices[0].tool_calls[0].id", tool_call_id … Field required,
            tool call … without an id]
  - rules: [tool-type-missing, tool-field-blank]
    words: ["Expected 'function' type", "missing choices[0].tool_calls[0].type"]
  - rules: [tool-name-missing, tool-name-late, tool-call-empty]
    words: ["missing choices[0].tool_calls[0].function.name", empty tool name]
  - rules: [tool-arguments-empty]
    words: ["missing choices[0].tool_calls[0].function.arguments", arguments … empty string]
  - rules: [tool-id-duplicate]
    words: ["`tool_use` ids must be unique", duplicate tool call id, duplicate tool_call_id]
  - rules: [tool-name-repeated]
    words: [tool name is repeated, tool name is doubled, tool name is duplicated]
  - rules: [tool-name-polluted]
    words: [tool … <|channel|>, Model tried to call unavailable tool … <|channel|>]
  - rules: [tool-arguments-not-a-string]
    words: ["the JSON object must be str, bytes or bytearray, not dict", "invalid type: map, expected a string"]
  - rules: [tool-calls-empty-list]
    words: [tool_calls … empty array. Expected an array with minimum length]

  # Fields
  - {rules: [role-repeated], words: [assistantassistant, assistantassistantassistant]}
  - rules: [created-invalid]
    words: [floating point … expected u32]
  - rules: [usage-count-missing, finish-reason-empty, error-malformed, foreign-event]
    words: [did not match any variant of untagged enum]
  - rules: [usage-count-missing]
    words: ["unsupported operand type(s) for +: 'NoneType' and 'int'", "unsupported operand type(s) for +: 'int' and 'NoneType'"]
  - rules: [usage-missing, body-usage-missing]
    words: [usage is null, usage is missing, no token usage]
  - {rules: [usage-early, usage-repeated], words: [token count … too high, usage is counted twice, usage is inflated]}
  - rules: [usage-unasked, envelope-blank]
    words: ["choices[0] … IndexError: list index out of range", "undefined (reading 'delta')"]
  - {rules: [delta-missing], words: ["'NoneType' object has no attribute 'tool_calls'"]}
  - {rules: [error-malformed], words: [status code (no body)]}
  - rules: [content-not-a-string]
    words: ["[object Object]", "expected string, received array", "invalid type: sequence, expected a string"]

  # Text
  - {rules: [replacement-character, character-split], words: [U+FFFD, replacement character, garbled characters, garbled emoji]}
  - {rules: [surrogate-unpaired], words: [surrogates not allowed, lone leading surrogate]}
  - {rules: [reasoning-field-single], words: [reasoning is not shown, reasoning_content is missing, reasoning_content is empty]}

  # Framing and events
  - {rules: [content-type-wrong], words: [Expected content-type to be text/event-stream, Invalid header value … application/json]}
  - {rules: [comment-as-frame, keepalive-as-data], words: [stream has sent too many empty messages]}
  - {rules: [opening-event-missing], words: [OutputTextDelta without active item, Content block not found]}
  - {rules: [delta-type-wrong], words: [Content block is not a text block, Content block is not a thinking block, Mismatched content block type]}
  - rules: [item-id-changed, opening-event-missing]
    words: [text part … not found, reasoning part … not found, undefined … summaryParts, expected item_id … got]
  - {rules: [opening-event-missing], words: [Expected to have received response.created]}
  - {rules: [index-wrong, opening-event-missing], words: [IndexError … accumulate_event, anthropic … IndexError]}
  - {rules: [index-wrong, tool-index-gap, usage-unasked], words: [openai … IndexError]}

  # JSON parsers. Clients word these in many ways, and most faults of framing end in one.
  - rules: [keepalive-as-data, event-without-data, body-empty, json-invalid, separator-missing]
    words: [JSONDecodeError, AI_JSONParseError, expected value at line 1 column 1]
  - rules: [json-invalid, stream-truncated, length-overwritten]
    words: [EOF while parsing, JSON … EOF inside a string,
            "JSONDecodeError: Expecting delimiter: line 1 column 2 (char 1)"]
  - rules: [length-overwritten, stream-truncated, tool-index-missing]
    words: [Unterminated string in JSON … arguments,
            argumentsError … Unterminated string in JSON at position 1 (line 1 column 2)]
  - rules: [tool-arguments-resent, tool-index-reused, tool-arguments-placeholder]
    words: [argumentsError … Unexpected non-whitespace character after JSON]
  - rules: [comment-as-frame, error-malformed, event-without-data, body-empty]
    words: [go … unexpected end of JSON input]

# All that follows is regular expressions that ignore case, matched against the text on one line. `{name}` stands for
# any entry of that term.
terms:
  # The text is about an LLM's API.
  wire:
    - open_?ai|anthropic|claude|gemini|deepseek|qwen|mistral|\bgpt|gemma|llama|\bglm|kimi|groq|openrouter|bedrock|sglang
    - llms?\b|lm.?studio|\bmlx|langchain|lang_?graph|pydantic.ai|ai.sdk|\bAI_\w+Error|semantic.?kernel|codex|litellm
    - chat.?(completion|model|message|response|stream|finish|template|repl)|/v1/(chat|completions|responses|messages|models)
    - finish.?reason|stop_reason|\bchoices?\b|\bdelta\b|tool.?(call|use|result|choice|input|name|arg)|function.?(call|declaration)
    - \w_tokens|token.?usage|context (length|window|size)|reasoning|thinking|assistant|\bagent\b|language model|\bSSE\b|event-stream
    - content.?block|message_(start|delta|stop)|response\.(created|complete|failed|output)|\bResponse\w+Event|sequence_number|\[DONE\]
    - \d+ tokens|tokens to keep|\bn_ctx|user query|pars\w+ grammar|message role|\[GIN\]|input prompt|wire_api|/chat/completions
    - (system|developer|user) (message|role|prompt)|roles must|\b(the|this|requested) model\b|\bmodel ['"`]|\btools?\b|provider|{request}
    - '{server}'
  # The text names a local server, or shows its port or its log.
  server:
    - ollama|\b11434\b|\[GIN\]|\w\.go:\d+ msg=|(llama|model) runner|model requires more|lm.?studio|:1234/v1|vllm|\(APIServer pid|sglang|\bmlx|llama[.-]?(cpp|server)|\bggml
    - \bsrv +(send_error|update_slots|log_server)|\blocal(ly hosted)? (model|LLM)
  # The text names a place in a request.
  request:
    - \b(messages|input|tools|system)(\[\d+\]|\.\[?\d)|ChatCompletionRequest|response_format|stream_options|cache_control
    - extra inputs are not permitted|jinja|chat.template|type of 'item'|(unsupported|unknown|unrecognized) (request )?(parameter|argument supplied)
    - context (length|window|size)|thought.?signature|passed back|max_(completion_|output_)?tokens\b.{0,60}(support|instead|should be)|(unexpected|unknown) (endpoint|route)|quota_?exceeded|insufficient_quota|roles must|must be (followed by|a response to)
  # The text is about something else, if it does not also have a word of `wire`.
  elsewhere:
    - postgres|psycopg|mysql|sqlite|sqlalchemy|redis|mongo|kafka|\bnpm\b|\bpip\b|\byarn\b|\bgit\b|docker(?!\.internal)|kubectl|\bssh\b|smtp|webpack
    - django|\bs3\b|boto|\bapt\b|cargo|gradle|maven|terraform|\.(csv|toml|ya?ml|json)\b(?!\()|:(5432|3306|6379|27017)\b|\bdisk\b|\bcuda\b
    - validation errors? for (?!\w*(chat|completion|response|message|choice|chunk|usage|event|delta|function))
  # A server's words for a refusal, where the client has left the status out.
  objection:
    - unsupported|\bnot (currently |yet )?(support|permitted|allowed|found|exist)|n't (support|exist)|unrecogni[sz]ed (request|field|key)
    - must (be|have|alternate|start|contain)|exceed|too (long|large|many)|cannot determine|jinja|rate.?limit|quota|out of memory
    - (invalid|unknown|incorrect|missing) (\w+ )?(api.?key|model|role|parameter|schema|signature)|maximum context|requires --|no endpoints
    - (than|with|larger|increas\w+)( the| a)? context|\bn_ctx\b|no user query|pars\w+ grammar|Input should be
    - (unexpected|unknown) (endpoint|route)|should be max_|model .{0,60}not loaded|no models? loaded|overloaded
    - missing (a |the )?.?(thought.?signature|reasoning_content)|were found without|no tool (output|call) found|error parsing tool call
  # Advice that is only a guess at the cause.
  guess: ['\b(may|might) (need|want|have to|be (due|caused|because))\b|\b(could|can) be (due|caused|because)|\b(perhaps|possibly|maybe)\b']
  # The text is a program's own, and not a person's account of it.
  # A client's decoder words its complaint about a reply as a server's does about a request.
  decoded: ['invalid response|validation errors? for \w*(Completion|Chunk|Response)\b']
  quoted: ['error|exception|fail|"message"|\d+ tokens']
  crash:
    - '\bpanic:|segmentation (fault|violation)|\bSIG(SEGV|ABRT|ILL|BUS)\b|core dumped|GGML_ASSERT|failed assertion|uncaught exception of type|CUDA error'
    - (runner|engine|model|server|worker)( process| core)? (has |is )?(unexpectedly )?(terminated|crashe[ds]|died|dead|no longer running)|unexpectedly stopped|EngineDead
  # Not the advice that a server prints as it starts.
  memory: ['(?<!if )(?<!avoid )(?<!cause )(?<!prevent )(?<!running )(?<!run )out.?of.?memory|(insufficient|not enough|more system) memory|(failed|unable) to allocate|cudaMalloc failed']
  call: ['(?<!": )(?<!":)\{ ?("type": ?"function", ?)?"name": ?"[\w.-]+", ?"arguments": ?\{']
  jinja: ['\{%-? ?(if|set|for|end\w+)\b']
  path: ['(?<![\w.$\]-])[\w$][\w$.\[\]-]{0,200}+']
  q: ['[''"`]']
  tool: ['\btools?\b|\btool.?(call|use|input|arg)|function.?(call|arg)|\barg(ument)?s (for|of)|argumentsError']
  json:
    - JSON.?(parse|decod|reader|exception)|pars\w+ .{0,30}JSON|(invalid|valid|malformed|in|after) JSON|unmarshal
    - looking for beginning|expected value at line|Expecting (value|property name|.{3} delimiter)|Extra data|trailing characters
  cut: ['unterminated string|unexpected end of (JSON|input|data)|EOF while parsing|unexpected EOF|end-of-input']
  more: ['Extra data|trailing characters|non-whitespace character after|after top-level value|additional text|\}\s?\{"']
  absent: ['NoneType|undefined|\bnull\b|\bnil\b|IndexError|out of (range|bounds)|NullPointer|NullReference']
  shown: ['print|shown?\b|showing|display|leak|appear|echo|render|visible|outputs?\b|emit|return|writ(e|ten)|end(s|ed)? up|comes? (out|back)|\bsees?\b']
  reply: ['response|reply|replies|answer|completion|output|content|message|stream|generation|text']

# Where a client's error has the status of a refusal, and the names that stand for one.
statuses:
  - \b(?:status|code|http(?:/[\d.]+)?|error|exception|fail(?:ed|s|ing)?|return(?:ed|s)|respond(?:ed|s))(?:[ _]?(?:code|with|status|error)){0,4}\W{0,5}([45]\d\d)(?![\w.-]\w| (?:tokens|ms\b|char|words|lines))
  - (?:^|[^\w.:=-])([45]\d\d)\W{1,3}(?:bad (?:request|gateway)|unauthori[sz]ed|payment|forbidden|(?:page )?not (?:found|implemented)|method not|unprocessable|too many|internal server|service unav|gateway time|status code|(?:request entity|payload) too)
  - '(?:\| |HTTP/1\.1" )([45]\d\d)(?: \|| [A-Z]|$)'  # An access log
  - '(?:^|/v1/\S+ )([45]\d\d)\b'
  - '(?:^|\s)([45]\d\d)[ :-]{1,3}[\[{]\s?["''{]'
  - '(?:^|[ (])(40[0-5]|42[29]|50[0-4]) (?:errors?|status)\b'
status_names:
  400: bad.?request|invalid_request_error|INVALID_ARGUMENT\b
  401: AuthenticationError
  404: \bNotFoundError
  422: unprocessable
  429: RateLimitError
  500: internal.?server.?error|\bserver_error
  503: service.?unavailable|bad gateway|overloaded

# Refusals whose words leave several causes open, such as a wrong base URL that leads to another server.
ambiguous: [access-refused/key, prompt-truncated/query, request-refused/placed, route-missing/default, route-missing/responses,
            route-missing/messages]

# How decoders complain of a field. `path` is its name or its path, and `under` the path to what holds it. `holder`
# is for a client that found nothing where it wanted to read the field from.
complaints:
  missing:
    - (?P<path>{path}) Field required  # pydantic
    - "'type': 'missing', 'loc': [(\\[](?P<path>[^)\\]]{1,200})"
    - '"path": ?\[(?P<path>[^\]]{1,200})\], ?"message": ?"(?:Required|[^"]{0,60}received undefined)'  # zod
    - received undefined (?:→ )?at {q}?(?P<path>{path})
    - '(?:(?P<under>{path}): )?missing (?:required )?(?:creator )?(?:field|property|key|attribute):? {q}?(?P<path>\w+)'  # serde, Jackson
    - 'Fields? [''\[](?P<path>\w+)[^.]{0,80}? (?:is|are) required(?:.{0,200}? at path: (?P<under>\S+))?'  # Kotlin
    - key(?:NotFound\(| )\w*CodingKeys\(stringValue. "(?P<path>\w+)"  # Swift
    - '(?:KeyError|Undefined (?:array key|index)|key not found|Required property|required properties.{0,40}?:)\W{1,3}(?P<path>\w+)'
    - "'(?!NoneType|str|list|dict)\\w+' object has no attribute '(?P<path>\\w+)"
    - "{q}(?P<path>[\\w.]+){q} (?:field |key |property )?(?:is |was )?(?:missing|required|not set|absent|undefined|not iterable|a required)"
    - '(?:missing|without|lacks|\bno) (?:an? |the )?{q}?(?P<path>(?:[a-z]+_)+[a-z]+|choices|usage|(?<={q})\w+)\b'
    - (?<!' )(?P<path>{path}) is (?:not iterable|undefined)
    - before (?:an? |the |any )?{q}?(?P<path>(?:finish|stop)_reason)
    - (?P<path>{path}){q}?:? (?:Required\b|expected (?:number|string|array|object)(?!, received (?!undefined)))
  'null':
    - (?P<path>{path}) (?:Input should be [^\[]{0,200}\[type=\w+, input_value=None|none is not an allowed value)
    - '"path": ?\[(?P<path>[^\]]{1,200})\], ?"message": ?"[^"]{0,60}received null'
    - because "(?P<path>[\w.]+)" is null  # Java
    - return value of "[\w.$]{0,200}?\.(?:get)?(?P<path>\w+)\(\)" is null
    - '(?P<path>{path}): invalid type: null'
    - 'invalid type: null, expected struct (?P<path>\w+)'
    - \(\$(?P<path>\w+)\) must be of type \S+ null given  # PHP
    - attempt to (?:index|get length of) (?:a \w+ value \()?(?:field|local) '(?P<path>\w+)  # Lua
    - valueNotFound.{0,80}?codingPath. \[(?P<path>[^\]]{1,600})
    - '{q}?\b(?P<path>\w+){q}? (?:cannot|must not|can''t) be (?:null|empty|blank)'
    - null value for {q}(?P<path>\w+)
  wrong:
    - (?P<path>{path}) (?:Input should be (?![^\[]{0,200}\[type=\w+, input_value=None)|value is not a valid|str type expected|unexpected value)
    - '"path": ?\[(?P<path>[^\]]{1,200})\], ?"message": ?"(?!Required|[^"]{0,60}received (?:undefined|null))'
    - '(?P<path>{path}): (?:invalid (?:type|value): (?!null)|unknown variant)'
    - cannot unmarshal \w+ (?:\S+ )?into Go struct field (?P<path>\S+)  # Go
    - 'reference chain: (?P<path>\S{1,1000})'
    - '(?:could not be converted|Error converting|Unexpected (?:JSON )?token|Error reading|Expected \w+ but was).{0,200}?path:? ''?(?P<path>[\w$.\[\]]+)'  # .NET, Gson
    - typeMismatch.{0,80}?codingPath. \[(?P<path>[^\]]{1,600})
    - \(\$(?P<path>\w+)\) must be of type \S+ (?!null)
    - (?P<path>{path})\.\w+ is not a function
    - '`(?P<path>\w+)` is invalid, received'
  holder:
    - "'NoneType' object has no attribute '(?P<path>\\w+)"
    - (?:undefined|null) \(reading '(?P<path>\w+)
    - (?:read|destructure|access) property {q}(?P<path>\w+)
    - is not an object.{0,12}?`(?P<path>\w+)`
    - is not an object \(evaluating '[^']{0,100}?[.\[](?P<path>\w+)\]?'

# The class that a decoder was filling, which says what holds the field.
holders:
  - validation errors? for (\w+)
  - serial name '[\w.]*?(\w+)'
  - (?:for type|instance of) {q}[\w.$]*?(\w+){q}
  - '[/\\](\w+)\.php'

# The rules about each field, by the end of its path. The first entry that has the complaint counts. A null field counts
# as missing, unless the entry says otherwise.
fields:
  - {path: '(model|models|data)\.(created|object|id)|owned_by', missing: &models [models-field-invalid, models-list-invalid], wrong: *models}
  - {path: '\w*error\w*\.(code|param|type)|param', missing: &error [error-field-invalid, error-malformed], wrong: *error}
  - {path: '\w*error\w*\.message|\w+\.error', missing: [error-malformed], wrong: [error-malformed, error-field-invalid]}

  - {path: '\w*(tool_call|function_call)\w*\.index', missing: [tool-index-missing], wrong: [tool-index-missing]}
  - {path: '\w*tool_(call|use)\w*\.id|(tool_)?call_id', missing: &id [tool-id-missing, tool-id-changed], wrong: *id}
  - {path: '\w*tool_call\w*\.type', missing: [tool-type-missing], wrong: [tool-field-blank, tool-type-missing]}
  - {path: '\w*(function|tool_call)\w*\.name|(function|tool)_name', missing: &name [tool-name-missing, tool-name-late, tool-call-empty], wrong: *name}
  - {path: 'arguments|\w*tool_call\w*\.args', missing: [tool-arguments-empty, tool-function-missing],
     wrong: [tool-arguments-not-a-string, tool-arguments-invalid], holder: [tool-function-missing]}
  - {path: '\w*tool_use\w*\.input', missing: [required-field-missing], wrong: [tool-input-not-an-object]}
  - {path: function, missing: [tool-function-missing, tool-call-empty], holder: [tool-index-gap, tool-index-missing]}
  - {path: tool_calls, missing: [schema-violation, tool-call-in-text], wrong: [tool-calls-not-a-list], holder: [delta-missing]}

  - {path: 'finish_reason', missing: [finish-reason-key-missing, finish-reason-missing], 'null': [finish-reason-missing, stream-truncated],
     wrong: [finish-reason-alias, finish-reason-empty, finish-reason-unknown, finish-reason-failure], holder: [usage-unasked, choices-missing]}
  - {path: stop_reason, missing: [finish-reason-missing, stream-truncated], wrong: [finish-reason-alias, finish-reason-unknown]}

  - {path: '\w*tokens_details(\.\w+)?|(cached|reasoning|audio|\w+_prediction)_tokens', missing: &details [usage-count-missing, required-field-missing, schema-violation],
     wrong: [schema-violation], holder: *details}
  - {path: '(prompt|completion|total)_tokens', missing: [usage-count-missing, usage-missing, body-usage-missing], wrong: [schema-violation],
     holder: [usage-missing, body-usage-missing]}
  - {path: '(input|output)_tokens', missing: &counts [message-usage-missing, usage-count-missing, body-usage-missing], holder: *counts}
  - {path: '(token_)?usage', missing: [body-usage-missing, usage-missing, message-usage-missing], wrong: [schema-violation]}

  - {path: choices, missing: [error-under-200, error-malformed, choices-not-a-list, foreign-event, body-not-a-reply],
     'null': [choices-not-a-list, error-under-200], wrong: [choices-not-a-list], holder: [keepalive-as-data, body-empty, foreign-event]}
  - {path: '\w*choice\w*\.index', missing: [choice-index-missing], wrong: [choice-index-wrong]}
  - {path: delta, missing: [delta-missing, body-instead-of-stream], holder: [usage-unasked, envelope-blank, choices-not-a-list]}
  - {path: '\w*choice\w*\.message', missing: [delta-missing, output-misplaced]}
  - {path: role, missing: [role-missing], wrong: [role-invalid], holder: [delta-missing, choices-missing]}
  - {path: 'content|reasoning(_content)?', missing: [reply-empty, delta-missing, schema-violation], wrong: [content-not-a-string, content-not-a-list], holder: [delta-missing]}
  - {path: signature, missing: [thinking-unsigned]}
  - {path: 'choices\.logprobs\..*', missing: &logprobs [logprobs-legacy-layout, logprobs-chat-layout], wrong: *logprobs}
  - {path: '\w*choice\w*\.logprobs', missing: [schema-violation, logprobs-missing]}

  - {path: sequence_number, missing: [sequence-number-missing]}
  - {path: '(output|content|summary)_index', missing: [index-wrong]}
  - {path: 'item_id|(item|output)\.id', missing: [item-id-missing]}
  - {path: 'output|annotations|tools|tool_choice|parallel_tool_calls|logprobs|status|summary|text', missing: [required-field-missing], wrong: [schema-violation]}

  - {path: 'created(_at)?', missing: [created-missing, error-under-200], wrong: [created-invalid]}
  - {path: object, missing: [object-wrong, error-under-200], wrong: [object-wrong]}
  - {path: model, missing: [model-missing, error-under-200]}
  - {path: id, missing: [id-missing, error-under-200, tool-id-missing, error-malformed], wrong: [id-missing, schema-violation]}
  - {path: index, missing: [tool-index-missing, choice-index-missing, index-wrong]}
  - {path: type, missing: [tool-type-missing, event-type-missing, error-malformed]}
  - {path: message, missing: [error-malformed, delta-missing], holder: [choices-missing, error-under-200, body-not-a-reply]}
  - {path: '0', holder: [error-under-200, choices-not-a-list, body-not-a-reply, foreign-event]}
  - {path: '(\w*(chat_completion|response)\w*|choices)\..+', missing: [schema-violation, required-field-missing], wrong: [schema-violation]}

# Errors that quote a finish reason.
finish_reasons:
  - FinishReason value.{0,40}?Actual value was {q}?(?P<word>\w*)
  - (?:finish|stop)_reason Input should be.{0,200}?input_value={q}(?P<word>\w*)
  - unknown variant `(?P<word>\w*)`, expected one of `(?:stop|end_turn)`
  - FinishReason.{0,3} from String "(?P<word>\w*)
  - (?:unknown|unexpected|unhandled|invalid|unsupported|unrecogni[sz]ed|provider|unmapped) {q}?(?:finish|stop).?reason{q}?(?:. | ){q}?(?P<word>\w+)

# A clue counts if the text has all of its expressions. The subjects are weighed in cli/explain/suspects.py, and within
# one the first clue comes first. `sure` marks those whose words name the cause.
clues:
  # What a server writes to its own log, and what an agent says in place of the server's words
  logs:
    - {rules: [prompt-truncated], sure: true, when: ['truncat\w+ (the )?(input|prompt|(\w+ )*messages)(?! with n_keep)|(input|prompt) (was )?truncated\b(?! = 0)|TruncateMiddle', '{wire}']}
    - {rules: [server-failed/memory], sure: true, when: ['{memory}', '{server}'], cause: the server ran out of memory}
    - {rules: [server-failed], when: ['{crash}', '{server}'], cause: the server or its model's process crashed}
    - rules: [access-refused/forbidden]
      when: ['(blocked by|due to) CORS|CORS (policy|error|preflight)|no .?Access-Control-Allow-Origin|preflight request|\| 40\d \|[^"]{0,60}OPTIONS|OPTIONS /\S+ HTTP\S+ 40\d|OPTIONS request.{0,200}is required', '{wire}']
      cause: a browser asked whether the server allows its page, and it seems not to
    - rules: [access-refused/key]
      when: ['(api.?key|auth.?token)(\W+\w+){0,3}\W+(must be set|not set|is (required|missing|empty))|(set|needs|requires)( \w+){0,3} api.?key', '{wire}', '^(?!.*\b40[13]\b)']
      cause: the client wants a key before it sends anything
    - rules: [model-unknown]
      when: ['provider (was |is )?not (provided|specified|found)|(unknown|unable to infer)( model)? provider', 'model']
      cause: the client cannot tell from the model's name which server to ask
    - {rules: [parameter-refused], sure: true, when: ['UnsupportedParams', '^(?!.*parameters: \[)']}  # With a list, it is diagnosed.
    - rules: [context-exceeded]
      when: ['(increase|exceeds|larger than) (the )?(physical batch|n_ubatch)']
      cause: the input must fit in one batch, and does not
      sure: true
    - rules: [prefix-cache-missed]
      when: ['full prompt re-?processing|re-?process\w* (the )?(whole|entire|full) (prompt|context|conversation)|x-anthropic-billing-header']
      cause: the server reads the whole prompt again, where it could have used its cache
      sure: true
    - rules: [server-failed/output, tool-call-in-text]
      when: ['(error|fail\w*) (\w+ ){0,3}(extract|pars|handl)\w* (\w+ )?tool.?call(?! arguments)|tool.?call pars\w+ fail', 'parser|level=|\bWARN|\bERROR \d']
      cause: the server's parser could not read the model's call
      sure: true
    - {rules: [request-invalid/missing], sure: true, when: ['.missing., .loc.: [(\[].body.,?[)\]]'], cause: the server saw no body in the request}
    - rules: [server-failed/output]
      when: ['(tool|reasoning).?parser (could not|cannot|failed)']
      cause: the server's parser is not for this model
    - {rules: [tool-refused/all], sure: true, when: ['received tools but']}
    - rules: [tool-refused]
      when: ['unsupported \w+ tool type .{0,40}skipped', '^(?!.*"error")']
      cause: the server has left out a type of tool, so the model cannot call it
    - rules: [route-missing]
      when: ['connect to websocket']
      cause: the client tried a WebSocket, which the server lacks
      sure: true
    - {rules: [route-missing/responses], sure: true, when: ['wire_api.{0,12}chat.{0,20}no longer'], cause: Codex now speaks only Responses}
    - rules: [route-missing]
      when: ['count_tokens', '\b404\b|unexpected endpoint', '^(?!.*/v1/v1)']
      cause: the server has no route for counting tokens
    - rules: [model-unknown, route-missing]
      when: ['\| 404 \|[^"]{0,60}POST +"/v1/chat/completions|POST /v1/chat/completions HTTP/1.1" 404|issue with the selected model']
      cause: the server answered 404, as it does for an unknown model and for a wrong base URL
    - {rules: [length-below-limit, length-overwritten], when: ['exceeded the \d+ output token maximum'], cause: the server said that the reply was cut}
    - {rules: [context-exceeded], sure: true, when: ['out of room in the model.s context|context limit reached']}
    - rules: [tool-name-polluted, tool-undeclared]
      when: ['unsupported call: (?!apply_patch)\S']
      cause: the call's name is not one that the client declared
    - {rules: [tool-arguments-invalid], sure: true, when: ['(input|arguments) for tool.{0,80}<(parameter=|arg_key)'], cause: a call's arguments hold the model's markup}
  templates:
    - rules: [request-refused/template]
      when: ['chat.template (is |was )?(not (set|defined|found)|missing)|(must provide|missing|\bno|not have)( a)? chat.template']
      cause: the model has no chat template
      sure: true
    - rules: [request-refused/template, server-failed]
      when: ['at row \d+, column \d+:.{0,100}\{[%{]|while executing \w+ at line \d+']
      cause: the model's chat template failed on this conversation
      sure: true
  tools:
    - rules: [tool-call-in-text, reasoning-in-text]
      when: ['{call}', '</?think>']
      cause: the model wrote a call as text, in or beside its reasoning
    - {rules: [tool-arguments-not-a-string], sure: true, when: ['\[object Object\]', '{tool}', '{json}']}
    - {rules: [tool-name-polluted], sure: true, when: ['(tool|function)\b.{0,40}\w<\|(channel|constrain)']}
    - {rules: [freeform-tool-as-function, freeform-tool-dropped], when: ['unsupported (custom tool )?call: apply_patch|apply_patch.{0,40}(incompatible|unsupported) payload']}
    - rules: [tool-undeclared, tool-name-polluted]
      when: ['(unknown|unavailable|no such|non-?existent|hallucinated) (tool|function)\b(?! ?(type|call|choice))|\btool \S{1,60} (was |is )?(not found|does not exist)|is not a valid tool|no ToolCallback found']
    - rules: [tool-arguments-resent, tool-index-reused, tool-arguments-placeholder, tool-arguments-cumulative]
      when: ['{more}', '{tool}']
      cause: a call's arguments hold more than one JSON value
    - rules: [length-overwritten, stream-truncated, tool-arguments-invalid, tool-arguments-empty]
      when: ['{cut}', '{tool}']
      cause: a call's arguments end too soon
    - rules: [tool-arguments-invalid, tool-arguments-empty, length-overwritten]
      when: ['(pars\w+|decod\w+|invalid|malformed) (\w+ ){0,2}(tool|function).?(call)?.? ?(arg|input|param)|arg(ument)?s.{0,30}(not valid|invalid|malformed) JSON', '{json}']
    - {rules: [tool-arguments-invalid, server-failed/output], when: ['{json}', '(json\.loads|JSON\.parse)\([\w.]*(tool|call|arguments)']}
    - rules: [tool-arguments-mismatch, tool-arguments-off-schema, tool-arguments-empty]
      when: ['invalid (input|arguments?|param\w*) for tool(?!.{0,80}JSON.?pars)|tool (was )?called with invalid|InputValidationError|tool input did not match|validation failed for tool|params(/\S+)? must (have|be)|without value for required parameter|InvalidTool(Input|Arguments)Error.{0,100}Type validation']
      cause: the tool's own validation refused what the model wrote
  replies:
    - {rules: [tool-call-in-text], when: ['(^|```json |[.:] )\[?\{ ?("type": ?"function", ?)?"name": ?"[\w.-]+", ?"(arguments|parameters)": ?\{']}
    - rules: [error-malformed, reply-failed, error-under-200]
      when: ['Value: ?\{[^{}]{0,200}"error": ?[{"]']
      cause: the client was given an error where it expected a part of the reply
    - {rules: [keepalive-as-data, foreign-event], when: ['Value: ?\{ ?"\w+": ?"(ping|keep.?alive|heartbeat)"']}
    - {rules: [choices-not-a-list, foreign-event], when: ['Value: ?\{(?![^{}]{0,200}"(choices|error)")[^{}]{0,300}"usage": ?\{', '"choices" ?\]']}
    - rules: [foreign-event, choices-not-a-list]
      when: ['Value: ?\{(?!.{0,2000}?"choices":)', '"path": ?\[ ?"choices" ?\]']
      cause: an event has no choices
    - rules: [stream-instead-of-body, content-type-wrong, route-missing]
      when: ["'str' object has no attribute '(choices|model_dump|usage|output|_set_private_attributes)'"]
      cause: the response is not JSON, so the SDK returned it as text
    - {rules: [usage-unasked, envelope-blank, choices-missing, error-under-200], when: ['(contain\w*|has|had|with|returned) no choices|(empty|no) choices|choices.{0,12}\bempty']}
    - rules: [body-empty, body-instead-of-stream, opening-event-missing, stream-truncated]
      when: ['without receiving (any events|message_start)|streaming fallback|falling back to non-streaming', '^(?!.*connection error)']
      cause: the client found no events in what should have been a stream
    - {rules: [tool-call-in-text], sure: true, when: ['TOOL_CALLS\]?\w+(\[ARGS\])?\{"']}
    - {rules: [usage-missing, usage-count-missing], when: ['Null(Pointer|Reference)Exception.{0,120}?Usage\b']}
    - {rules: [models-list-invalid, models-field-invalid], when: ['/models\b|(list|fetch|manage|get)\w* models|model.?list', 'missing field|deserializ|unmarshal|is required|not iterable']}
    - {rules: [choices-not-a-list, error-under-200], when: ['\.choices(\[0\]|\)|:).{0,200}?NoneType. (object is not (subscriptable|iterable)|has no len)']}
    - {rules: [usage-unasked, envelope-blank, choices-missing], when: ['choices.{0,2}\[0\].{0,200}?(IndexError|out of range)']}
  parsers:
    - rules: [route-missing, server-failed, json-invalid]
      when: ['(token|character|identifier)\W{1,4}<|<!doctype|<html|.<. is an invalid start', '{json}']
      cause: the response is a web page, as from a wrong base URL or from a proxy in between
    - rules: [stream-instead-of-body, event-wrapped, content-type-wrong, separator-missing]
      when: ['(token|character) {q}?[de]{q}?[ ,]|(token|identifier) {q}(data|event){q}|{q}d{q} is an invalid start|JSON:? data: ?\{', '{json}']
      cause: the client parsed a line of a stream as JSON, with its field name
    - {rules: [keepalive-as-data], when: ['(token|character) {q}?:|(token|identifier).{0,8}\b(ping|keep.?alive|heartbeat)|JSON: : ', '{json}']}
    - {rules: [error-malformed, json-invalid], when: ['(token|identifier).{0,8}\b(error|internal|upstream)', '{json}']}
    - {rules: [done-misspelt, done-marker-unexpected, done-after-body], when: ['(token|character|identifier) {q}D(ONE)?{q}', 'DONE']}
    - {rules: [separator-missing, done-after-body, stream-instead-of-body], when: ['{more}|in JSON at position \d+ \(line [2-9] column 1\)', '{json}']}
    - {rules: [json-nonstandard], when: ['(invalid|bad) control character|token {q}?N{q}?.{0,40}NaN']}
  transport:
    - rules: [no-response]
      when: ['ECONNREFUSED|\bENOTFOUND|EAI_AGAIN|EHOSTUNREACH|connection ?refused|actively refused|all connection attempts failed|no such host|getaddrinfo|name or service not known|ConnectError|Connect(ion)? ?Timeout|cannot connect to host|failed to establish a new connection|(unable to|failed to|cannot|can.?t|could ?n.?t|could not) (connect|reach)\b(?!.{0,40}\b[45]\d\d\b(?! ms))|connect call failed|no connection (can|could) be|typo in the url']
      cause: the client could not connect; check the host, the port and that the server is up
    - rules: [no-response]
      when: ['certificate.verify.failed|self.signed certificate|wrong.version.number|SSL.?(handshake|Error)|x509:|HTTP response to HTTPS']
      cause: TLS failed before any request; check http against https, and the certificate
    - rules: [stream-truncated, connection-not-closed]
      when: ['incomplete.?(chunked|read)|peer closed connection|premature|ChunkedEncoding|TransferEncodingError|payload is not completed|other side closed|Error: terminated|unexpected EOF(?! while)|error decoding response body|ResponseEnded|stream (was )?reset|RST_STREAM|INTERNAL_ERROR; received|transfer closed with|closed before message completed|socket connection was closed|ERR_HTTP2_|unexpected end of stream']
      cause: the connection broke before the response's end
    - rules: [no-response, stream-truncated]
      when: ['without (sending a )?response|ServerDisconnected|server disconnected|socket hang up|empty reply from server|error sending request|(^|: |\()Connection error|fetch failed|failed to fetch(?! \w)|": EOF']
    - {rules: [stream-truncated, no-response], when: ['ECONNRESET|connection (was )?(reset|aborted)|forcibly closed|broken pipe|\bReadError']}
    - rules: [client-left-in-silence, request-stalled, stream-buffered]
      when: ['(read|body|headers|idle|socket|api|request|stream|chunk).?time(d ?)?out|deadline exceeded|ETIMEDOUT|timeout of \d|operation timed out']
      cause: the client gave up waiting
    - rules: [client-left-in-silence]
      when: ['client (has )?(disconnected|closed)|\btim(es|ed|ing) out\b', '{wire}']
      cause: the client left before the reply's end, most often at its time-out
  words:
    - rules: [tool-call-in-text, template-marker-leaked]
      when: ['{tool}', '\b(as|in|into|inside) (the |a )?(plain |raw |normal |regular |assistant |message )*(text|content|json|xml|chat|markdown|reasoning|thinking)\b|\braw\b|markup|\bxml\b|({shown}).{0,50}instead']
    - {rules: [reply-empty, tool-call-in-text], when: ['\b(only|just|nothing but) (\w+ ){0,2}(reasoning|think)', '\bno\b|nothing|stops|empty|without']}
    - rules: [reasoning-in-text, template-marker-leaked]
      when: ['reasoning|think(ing)?\b|thoughts?\b', '\btags?\b|leak|mixed|\b(in|into|inside|as|with) (the |its )?(\w+ )?({reply}|chat)']
    - {rules: [end-token-leaked, template-marker-leaked], when: ['(special|stop|eos|end|control) tokens?', '{shown}']}
    - {rules: [tool-arguments-mismatch], when: ['as (a )?(JSON )?strings?\b|stringified|wrong types?|instead of an? (number|integer|array|object|boolean)', '{tool}|argument|parameter']}
    - {rules: [tool-arguments-mismatch], when: ['{tool}.{0,200}(expected \w+, (received|got) \w+|is not of type|must be an? (number|integer|array|object|boolean|string)|validation errors? for)']}
    - {rules: [tool-arguments-empty, length-overwritten], when: ['(empty|missing|no|without) (tool.?(call)? )?(arguments|args|parameters)|arguments (are|is) (null|empty|missing)', '{tool}']}
    - {rules: [tool-call-resent, tool-id-duplicate, tool-index-reused], when: ['twice|duplicate|two times|doubled', '{tool}']}
    - {rules: [tool-index-reused, tool-index-missing], when: ['(parallel|multiple|two|several) (\w+ )?calls', 'merged|concatenated|only (the )?(one|first|last)']}
    - {rules: [tool-choice-ignored], when: ['tool_choice', 'ignor|not (respect|honou?r|enforc)|no effect']}
    - rules: [tool-call-in-text, stop-after-tool-calls, tool-choice-ignored]
      when: ['(not|n.t|never|without) (\w+ ){0,2}(use|call|run|execut|invok|trigger)\w* (a |any |the |its )?(tool|function)|(tools?|calls?) (\w+ ){0,2}(not|never) (being |get )?(call|run|execut|invok|trigger|work)|no tool.?calls?\b']
    - rules: [reply-empty, tokens-not-delivered, body-empty, stream-truncated]
      when: ['(empty|blank) (\w+ ){0,3}({reply})|({reply})s? (is|are|was|comes? back) (\w+ )?(empty|blank)|\bno (\w+ )?({reply}) (was |from|returned|received|generated|content|text)|(not|n.t) (provide|return|produce|contain) (any|a) (\w+ )?({reply})|(returns?|says?|outputs?) nothing|returned no\b|without sending any chunks|no generations']
    - {rules: [stream-buffered, body-instead-of-stream, text-held], when: ['all at once|in one (go|chunk|piece|burst)|(not|n.t) stream(ing|ed)?\b|buffer(ed|ing)', '{reply}|tokens']}
    - {rules: [stream-truncated, length-overwritten], when: ['({reply})s? (\w+ ){0,2}(cut off|cuts off|truncated|incomplete)|(stops?|ends?) (mid|in the middle|abruptly|halfway|early|unexpectedly)|truncated ({reply})']}
    - {rules: [done-missing, connection-not-closed, request-stalled], when: ['\b(hangs?|hanging|stuck|freezes?|spins?|never (ends|finishes|completes))\b', '{reply}|agent|client']}
    - {rules: [usage-missing, usage-zero], when: ['context (usage|utili[sz]ation|meter|indicator).{0,40}\b(0|zero)\b']}
    - {rules: [usage-missing, usage-zero, body-usage-missing], when: ['usage|token counts?', '\b(missing|zero|0|null|none|not (reported|returned|shown))\b', 'token|stream']}
    - {rules: [response-format-ignored, response-off-schema], when: ['response_format|json.(mode|schema)|structured output|No object generated|OutputParserException', 'ignor|not (valid|respect|follow|match)|could not parse|invalid json|failed to parse']}
    - {rules: [error-under-200, choices-not-a-list, route-missing], when: ['NoneType. object is not subscriptable']}
    - {rules: [replacement-character, character-split], when: ['\w\ufffd|\ufffd[\w\ufffd]|mojibake|(garbled|broken|corrupt\w*) (chinese|japanese|korean|unicode|utf|emoji|char)']}
    - rules: [prompt-truncated, tool-call-in-text]
      when: ['(ignor|forg[eo]t|los[et])\w* (\w+ ){0,2}(task|instructions|system prompt|question)|(task|instructions|system prompt)s? (\w+ ){0,2}(ignored|forgotten|lost)|(less|more) capable model', '{server}|{wire}|\bmodels?\b']
      cause: a model that has lost its task has often had its prompt cut
    - {rules: [access-refused/forbidden, request-invalid/missing], when: ['.messages. (field )?is required'], cause: "the request had no body, as a browser's CORS check has none"}
    - {rules: [server-failed], when: ['(failed|unable) to load (the )?model\b', 'exit code|\.gguf|{server}'], cause: the server could not load the model}
    - {rules: [no-response, route-missing], when: ['APIConnectionError']}
    - {rules: [tool-call-in-text, tool-refused/all], when: ['(tool|function).?call\w* (\w+ ){0,4}(fail|error|broken)', '{server}']}
