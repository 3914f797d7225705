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
    words: [stream closed before response.completed, stream disconnected before completion, Premature close,
            IncompleteRead, Response ended prematurely, ChunkedEncodingError, Response payload is not completed,
            ERR_INCOMPLETE_CHUNKED_ENCODING, other side closed, "Error: terminated",
            unexpected EOF, stops mid-sentence, reply is cut off]
  - rules: [done-missing, connection-not-closed, client-left-in-silence, twin-stalled]
    words: [client hangs, stream hangs, stream never ends, hangs after the last token, hangs forever]
  - rules: [done-missing, stream-truncated]
    words: ["stream ended without [DONE]", "stream closed before [DONE]", connection closed before completion]
  - rules: [client-left-in-silence, request-stalled, twin-stalled]
    words: [APITimeoutError, ReadTimeout, Body Timeout Error, Headers Timeout Error, idle timeout waiting for SSE,
            response stalled, stream stalled]
  - rules: [no-response]
    words: ["APIConnectionError: Connection error. … Connection refused", fetch failed … ECONNREFUSED,
            "APIConnectionError: Connection error. … All connection attempts failed",
            Server disconnected without sending a response, socket hang up]

  # Tool calls
  - rules: [length-overwritten, stream-truncated]
    words: [half a tool call, truncated tool call, tool call is cut, truncated arguments, arguments are truncated,
            arguments are cut, incomplete arguments]
  - rules: [stop-after-tool-calls, template-marker-leaked, tool-call-form-wrong]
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
    words: ["the JSON object must be str, bytes or bytearray, not dict", "invalid type: map, expected a string",
            cannot unmarshal object into Go struct field … arguments]
  - rules: [tool-calls-empty-list]
    words: [tool_calls … empty array. Expected an array with minimum length]

  # Fields
  - {rules: [role-repeated], words: [assistantassistant, assistantassistantassistant]}
  - rules: [created-invalid]
    words: [cannot unmarshal string into Go struct field … created, floating point … expected u32]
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
  - {rules: [error-field-invalid], words: [cannot unmarshal number into Go struct field … code]}
  - {rules: [error-malformed], words: [status code (no body), cannot unmarshal string into Go struct field … error]}
  - rules: [content-not-a-string]
    words: ["[object Object]", "expected string, received array", "invalid type: sequence, expected a string",
            cannot unmarshal array into Go struct field … content]

  # Text
  - {rules: [template-marker-leaked], words: [<tool_call>, </tool_call>, <think>, </think>, tool call … as plain text]}
  - {rules: [end-token-leaked], words: [<|im_end|>, <|eot_id|>, <|endoftext|>, <end_of_turn>]}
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

# The last resort: an error that complains of one of these fields.
fields:
  finish_reason: [finish-reason-missing, stream-truncated, finish-reason-key-missing]
  stop_reason: [finish-reason-missing, stream-truncated]
  tool_call_id: [tool-id-missing, tool-id-changed]
  call_id: [tool-id-missing]
  tool_calls: [tool-index-missing, tool-id-missing, tool-type-missing, delta-missing]
  index: [tool-index-missing, choice-index-missing]
  arguments: [tool-arguments-empty, tool-function-missing]
  function: [tool-function-missing, tool-call-empty]
  choices: [error-under-200, error-malformed, choices-not-a-list, foreign-event]
  delta: [delta-missing, usage-unasked]
  role: [role-missing]
  id: [id-missing, tool-id-missing, error-under-200]
  created: [created-missing]
  created_at: [created-missing]
  model: [model-missing]
  object: [object-wrong]
  type: [tool-type-missing, event-type-missing, error-malformed]
  message: [error-malformed, delta-missing]
  usage: [usage-missing, body-usage-missing, message-usage-missing]
  prompt_tokens: [usage-missing, body-usage-missing, usage-count-missing]
  completion_tokens: [usage-missing, body-usage-missing, usage-count-missing]
  total_tokens: [usage-count-missing, usage-missing, body-usage-missing]
  input_tokens: [message-usage-missing, body-usage-missing]
  output_tokens: [message-usage-missing, body-usage-missing]
  sequence_number: [sequence-number-missing]
  output_index: [index-wrong]
  content_index: [index-wrong]
  item_id: [item-id-missing]
  output: [required-field-missing]
  annotations: [required-field-missing]
  tools: [required-field-missing]
