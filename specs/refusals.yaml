# What validator/requests/ needs to know in order to read a refusal.

# Kinds of words. Each entry is a regular expression that ignores case. None decides alone: causes.py weighs them
# with the status and with what the request holds.
cues:
  # Who may ask, and how much.
  key:
    - (invalid|incorrect|wrong|missing|expired|no) (x-)?api[ _-]?key
    - api[ _-]?key.{0,20}(not valid|invalid|missing|expired|required)
    - unauthori[sz]ed|not authori[sz]ed|access denied|permission denied|authentication|invalid (credentials|bearer)
  quota: ['quota|billing|insufficient (balance|credits?|funds)|credit balance|(included|more|out of) credits']
  rate: ['rate[ _-]?limit|too many requests|(tokens|requests) per (min|day)']
  policy: ['content[ _](management )?(policy|filter)|usage polic|flagged (by|as|for)|inappropriate content|content exists risk']
  limit-range: ['max_\w*tokens\W* (must|should) be (less|at most|<=|in|between)|max_\w*tokens=\d+ cannot be greater']
  context:
    - (input|prompt|messages?|conversation|request)\b.{0,40}\b(too long|longer than)
    - too_many_prompt_tokens|max_model_len|maximum (model|prompt|input) length|token count .{0,30}exceeds|\bn_ctx\b|input length .{0,30}exceeds
  bytes: ['(entity|payload|body|request) (is )?too large|request_too_large']

  # The model and the route.
  model:
    - \bmodel\b(?! does not support)(?:[^.;]|\.\w){0,100}\b(not exist|not found|not loaded|doesn't exist|decommissioned|no longer)
    - (invalid|unknown|no such|unable to access|not supported|unsupported|not a valid) model\b(?! param)
    - model_not_(found|available|supported)|no models? (are |is )?loaded|^model:|supported (api )?model names|deploymentnotfound
  other-route: ['not supported in the \S+ endpoint|only supported in \S*v1/|not a chat model']
  route:
    - (unknown|unexpected|invalid|unsupported|no such|unrecognized) (request )?(endpoint|route|url|path)\b
    - cannot post|no route|(route|endpoint|path)\b.{0,40}\bnot (found|implemented|supported)|404 page not found
    - (responses|messages) (api|endpoint).{0,20}not (supported|implemented|available)|not support.{0,12}(responses|messages) (api|endpoint)
    - \b404\b.{0,30}not found|not found.{0,40}/v1/
  not-found: ['^\W*(\d{3}\W*)?((file|resource|page|url) )?not found|not allowed|not implemented|unsupported method|^HTTP 404|\b404\b']

  # The server's own trouble.
  busy: ['overloaded|unavailable|loading model|model is (still )?loading|try again later|at capacity|server is busy']
  memory: ['out of memory|\bOOM\b|insufficient memory|more system memory|(failed|unable) to allocate|not enough memory']
  template: ['jinja|template|UndefinedError|pairs from a mapping']
  output:
    - tool_use_failed|failed_generation|failed to call a function|tool call validation failed|output_parse_failed
    - error parsing tool call|failed to parse (input at pos|(the )?(model|generated|tool call arguments))|malformed_function_call
    - does not match the expected \S+ format|harmonyerror|unexpected token \d+ while expecting

  # How the server objects.
  unsupported:
    - unsupported|\bnot (currently |yet |be )?(support|allowed|permitted|accepted|recogni[sz]ed|enabled|implemented|available)
    - n't support|no support|\bextra (input|field|key|param)|extra_forbidden|unknown|unrecogni[sz]ed|unexpected|forbidden
    - additional properties|cannot find field|deprecated|incompatible|cannot (both|be used)|no endpoints found|\bnot a \w+ model
    - only (allowed|supported|available|be)|不支持
  extra-field: ['\bextra (input|field|key|param)|extra_forbidden|additional properties|cannot find field']
  conflict: ['cannot .{0,40}\b(when|if|while|together|with)\b|\bboth\b|mutually exclusive|incompatible with|conflicts? with']
  too-many: ['\b(maximum of|at most|no more than) \d|too many']
  beta: ['anthropic.beta|\bbeta (flag|header|feature|value)|\bbetas\b']
  beta-wanted: ['requires?\b|required|must (include|send|set)']
  a-value: ['\bvalues?\b|(must|should) be|\b(true|false|disabled|minimal|low|flex)\b|["''`]none["''`]']
  range:
    - must be|should be|valid range|out of range|too (large|high|big|small|low)|at (most|least)|less than|greater than
    - exceeds?|invalid|unsupported value|supported values|maximum
  missing: ['missing|\blacks?\b|required|requires|passed back|sent back|must (start|begin|contain|include|have|be provided)|expected .?thinking|did not contain|without']
  listing: ['should be|one of|expected|supported (values|roles)|only|must be|allowed values']
  for-this-model: ['(with|by|for|on) (this|the|the \S+|reasoning) models?\b|(this )?model (does not|doesn.t) support|thinking mode|model features']
  no-thinking: ['(not|n.t) support (thinking|reasoning)\b(?![ _.](content|block|item|summary))']
  not-json: ['json|pars(e|ing)|decod|unexpected (end|eof)|expecting value']

  # The conversation.
  pairing: ['tool[ _-]?(call|use|result|message|output|response)|call[ _]?id|function[ _]?(call|response)|role .?tool|.tool. (message|role)']
  orphan:
    - must be a response to a|no tool call found|unexpected .?tool_use_id|unexpected tool call id|more tool responses
    - (tool_call_id|tool id|tool result).{0,60}(not found|no (matching|corresponding|preceding))|without a (preceding|matching) (tool.)?call
    - no previous assistant message with a tool call|role .tool. after role .(user|system)
  unanswered:
    - must be followed by tool|did not have response|no tool output found|without .?tool_result|has no (tool )?(message|result|output|response)
    - same number of function calls|number of function response|insufficient tool messages|tool results? (is |are )?missing
  arguments:
    - arguments|tool[ _-]?call|tool_use|function[ _.]?(call|name)|call[ _]?id
    - expecting (value|property name|.{3} delimiter)|unterminated string|extra data|pairs from a mapping
  reasoning:
    - reasoning_(content|text|details)|thought.?signature|\bsignature\b.{0,40}thinking|thinking.{0,40}\bsignature\b|encrypted.content
    - thinking.{0,30}\bblocks?\b|redacted_thinking|thinking_blocks|extra_content|content\[\]\.thinking|\brs_\w+
    - .reasoning.? (input )?item|(type|variant|tag)\W{1,4}(reasoning|thinking)\b|(reasoning|thinking)\b.{0,40}(passed|sent) back
  signature: ['signature|encrypted|thinking.{0,30}block']
  stale: ['invalid|corrupt|verif|decrypt|not valid|not found|modified|different|expired|required following']
  stray-reasoning: ['required following item|not persisted']
  media: ['image|audio|video|\bvision|multi-?modal|file_data|\bpdf\b|\bmime\b|mmproj|\bdocuments?\b']
  no-media:
    - (image|audio|video|\bvision|multi-?modal|\bpdf|\bdocument)(s|_url)?\b[^.]{0,40}(\bnot|n't|un) ?(\w+ )?(support|allow|enabled)
    - (\bnot|n't|\bno\b|unsupported|unknown variant)[^.]{0,50}(image|audio|video|\bvision|multi-?modal|\bpdf|\bdocument)(s|_url)?\b
    - image_url is only|mmproj
  bad-media: ['invalid (file|audio|video|image)|corrupt|download|failed to load|\bmime\b']
  order:
    - alternat|after role|(cannot|can't|must|may not|should) (directly |immediately )?(follow|precede|come (after|before|first))
    - (at the|very) (beginning|start)|must be (the )?(first|last)|(only|at most) (one|a single) system|multiple system|(first|last|final) (\w+ )?(role|message) (must|should|has to)
    - consecutive|successive|in a row|expected last role|must (start|begin|end) with a (user|system)|no user query|prefill|more assistant messages|(role|message) order
  prefill: [prefill]
  late-system: ['system.{0,40}(beginning|first|start)|(one|single|multiple) system|role .system. after']
  role: ['\broles?\b|developer (message|instruction)|system (message|prompt|instruction)s?.{0,20}\bnot\b|not support.{0,12}system|variant .developer']
  no-system: ['system.{0,30}\bnot\b|not support.{0,12}system|(role|variant)\W{1,4}system']
  call-id: ['(call|tool_use|tool_calls\S*?)[ _.]?ids?\b.{0,100}(a-z|length|too long|pattern|alphanumeric|characters)']
  one-call: ['(single|one) (tool|function)[ _-]?calls? (at|per)']
  empty: ['\b(content|text|message)\b.{0,60}(non-?empty|(not|n.t) be (empty|null)|is (empty|null))|non-?empty content|invalid message content type: <nil>|must (contain|have) (either )?.?content|missing field .content']
  parts:
    - content.{0,60}(be a (valid )?string|type string|expected (a )?string)|(sequence|array|list).{0,30}(expected|not in|instead of).{0,6}string
    - concatenate str \(not .list|.list. object has no attribute|only .text. content|content.{0,30}expected type .?string
  item: ['type of .item|item.? type|input (item|type)|content( part|\[\])?.type|invalid_union|untagged enum \w*(input|item)']

  # The tools.
  schema: ['schema|grammar|function_declarations|parameters\.(properties|type)|unsupported (ref|pattern)|pattern must']
  strict-schema: ['required to be supplied|must be explicitly set to false']
  no-tools:
    - (not|n't) support\w* (tools|tool (use|call)|function.call)(?!\S* (of|with) type)|(tools|tool (use|calling)|function calling).{0,12}(not|un) ?(support|enabled)
    - enable-auto-tool-choice|tool-call-parser|requires --jinja|that support tool use
  tools-or-stream: ['tools? with stream|(tools?|function call\w*).{0,30}not .{0,20}(with|in|when) stream|stream\w*.{0,30}not .{0,20}with (tools?|function)']
  tool-type:
    - tool.? type|type.? of (a )?tool|tools\S{0,8}\.type|(only|non-).{0,12}function.{0,8} tools?|tools? of type|(hosted|built-?in|custom|server|namespace) tools?\b
    - (unsupported|unknown|unrecogni[sz]ed) tool\b(?! ?(call|choice))|tool .{0,30}(is )?not supported
  not-stored: ['(previous response|response with id).{0,100}not found']
  format: ['structured output|json[ _](schema|mode|object)|response format']

# The types of content parts that are not text begin with these.
media: [image, audio, video, file, document]

# What shows that a request is in a dialect: its key for the conversation, keys of a message or of a function tool,
# and types of content blocks.
shapes:
  chat:
    title: Chat Completions
    body: [messages]
    message: [tool_calls, tool_call_id]
    block: [image_url, input_audio]
    tool: [function]
  completions: {title: Completions, body: [prompt]}
  responses:
    title: Responses
    body: [input, prompt]
    block: [input_text, output_text, input_image, input_file, input_audio]
    tool: [parameters]
  messages: {title: Messages, body: [messages], block: [tool_use, tool_result], tool: [input_schema]}
  gemini: {title: Gemini's API, body: [contents], tool: [functionDeclarations, function_declarations]}

# Items that few servers know yet, and so the likeliest cause where a refusal of an item does not say which.
new_items: [additional_tools, custom_tool_call]

takes_empty_text: [chat, responses]
has_cache_markers: [messages]

roles:
  chat: [system, developer, user, assistant, tool, function]
  completions: []
  responses: [system, developer, user, assistant]
  messages: [system, user, assistant]

required:
  chat: [model, messages]
  completions: [model, prompt]
  messages: [model, messages, max_tokens]

# Keywords to look for in a refusal whose request is not known.
keywords:
  [$schema, $ref, $defs, $id, additionalProperties, patternProperties, propertyNames, exclusiveMinimum, exclusiveMaximum,
   anyOf, oneOf, allOf, const, default, examples, format, pattern, title, minLength, maxLength, minItems, maxItems,
   uniqueItems, multipleOf, prefixItems, nullable]

# Each dialect's own parameters. A value is a JSON Schema that tells a wrong value from one that is merely refused.
parameters:
  chat:
    <<: &openai
      model: &string {type: string}
      stream: &boolean {type: boolean}
      stream_options: &object {type: object}
      temperature: {type: number, minimum: 0, maximum: 2}
      top_p: {type: number, minimum: 0, maximum: 1}
      user: *string
    messages: &list {type: array, minItems: 1}
    max_tokens: &count {type: integer, minimum: 1}
    max_completion_tokens: *count
    n: *count
    tools: {type: array}
    logprobs: *boolean
    store: *boolean
    parallel_tool_calls: *boolean
    response_format: *object
    frequency_penalty: &penalty {type: number, minimum: -2, maximum: 2}
    presence_penalty: *penalty
    audio:
    function_call:
    functions:
    logit_bias:
    metadata:
    modalities:
    moderation:
    prediction:
    prompt_cache_key:
    prompt_cache_options:
    prompt_cache_retention:
    reasoning_effort:
    safety_identifier:
    seed:
    service_tier:
    stop:
    tool_choice:
    top_logprobs:
    verbosity:
    web_search_options:
  completions:
    <<: *openai
    prompt: &input {type: [string, array]}
    max_tokens: {type: integer, minimum: 0}
    n: *count
    frequency_penalty: *penalty
    presence_penalty: *penalty
    best_of:
    echo:
    logit_bias:
    logprobs:
    seed:
    stop:
    suffix:
  responses:
    <<: *openai
    input: *input
    max_output_tokens: *count
    tools: {type: array}
    store: *boolean
    parallel_tool_calls: *boolean
    access_programs:
    background:
    background_options:
    context_management:
    conversation:
    image:
    include:
    instructions:
    max_tool_calls:
    metadata:
    moderation:
    multi_agent:
    previous_response_id:
    prompt:
    prompt_cache_key:
    prompt_cache_options:
    prompt_cache_retention:
    reasoning:
    safety_identifier:
    service_tier:
    storage_routing:
    text:
    tool_choice:
    top_logprobs:
    truncation:
  messages:
    model: *string
    messages: *list
    max_tokens: {type: integer, minimum: 0}
    stream: *boolean
    system: *input
    tools: {type: array}
    temperature: {type: number, minimum: 0, maximum: 1}
    billing_policy:
    cache_control:
    compaction:
    container:
    context_management:
    diagnostics:
    fallback_credit_token:
    fallbacks:
    inference_geo:
    mcp_servers:
    metadata:
    output_config:
    output_format:
    resumption:
    server_timeout_minutes:
    service_tier:
    speed:
    stop_sequences:
    thinking:
    thread:
    tool_choice:
    top_k:
    top_p:
