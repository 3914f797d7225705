# Forms of a fault that neither the rule's example nor the fault catalogue has, in the notation of
# specs/examples.yaml. A rule needs one for each case of its message, and each ending, that clients may take differently.

separator-missing:
  - {wrong: [{raw: "data: {\"id\":\"chatcmpl-1\",\"object\":\"chat.completion.chunk\",\"created\":1700000000,\"model\":\"m\",\"choices\":[]}"}, sound]}

keepalive-as-data:
  - {wrong: [hello, {raw: "data: ping\n\n"}, stopped]}
  - {wrong: [hello, {raw: "event: ping\ndata: {\"type\": \"ping\"}\n\n"}, stopped]}

connection-not-closed:
  - {end: cut, wrong: [sound]}
  - {dialect: responses, end: cut, wrong: [sound]}
  - {dialect: messages, end: cut, wrong: [sound]}

data-after-done:
  - {wrong: [sound, error]}

done-missing:
  - {end: cut, wrong: [hello, stop, usage]}
  - {end: open, wrong: [hello, stop, usage]}

stream-truncated:
  - {wrong: [role, opener, city]}
  - {request: {stream: true}, wrong: []}
  - {wrong: [hello, {raw: "data: {\"choices\": [{\"delta"}]}
  - {end: open, wrong: [hello]}

finish-reason-missing:
  - {wrong: [done]}

terminal-chunk-repeated:
  - {wrong: [hello, stop, stopped]}

content-after-finish:
  - {wrong: [role, opener, city, tool_calls, paris, usage, done]}

length-overwritten:
  - {wrong: [role, opener, city, called]}
  - {request: {max_tokens: 100}, wrong: [role, opener, city, called]}
  - {dialect: messages, request: {max_tokens: 3}, wrong: [start, opener, city, block_stop, called]}
  - {dialect: messages, wrong: [start, opener, city, block_stop, called]}
  - dialect: responses
    request: {max_output_tokens: 3}
    wrong:
      - created
      - opener
      - city
      - arguments_done: {arguments: '{"city":'}
      - call_done: {item.arguments: '{"city":'}
      - call_completed: {response.output.0.arguments: '{"city":'}

finish-at-limit:
  - {dialect: responses, request: {max_output_tokens: 3}, wrong: [call, called]}

terminal-status-wrong:
  - dialect: responses
    wrong: [hello, closed, {completed: {response.incomplete_details: {reason: max_output_tokens}}}]

event-without-data:
  - {wrong: [{raw: "id: 1\n"}, hello, {raw: "\n"}, stopped]}

tool-choice-ignored:
  - {request: {tool_choice: none}, wrong: [call, called]}

tool-arguments-cumulative:
  - {dialect: messages, wrong: [start, opener, city, {paris: {delta.partial_json: '{"city":"Paris"}'}}, block_stop, called]}

tool-arguments-invalid:
  - {dialect: messages, wrong: [start, opener, city, {paris: {delta.partial_json: "Paris}"}}, block_stop, called], right: [call, called]}

template-marker-leaked:
  - {dialect: messages, wrong: [start, block_start, text, {text: {delta.text: <tool_call>}}, block_stop, stopped]}

required-field-missing:
  - {dialect: messages, wrong: [{start: {message.content: $absent}}, block_start, text, block_stop, stopped]}
  - {dialect: messages, wrong: [start, {opener: {content_block.input: $absent}}, city, paris, block_stop, called]}

reply-failed:
  - {dialect: messages, wrong: [start, block_start, text, error]}

error-malformed:
  - {wrong: [hello, {error: {error: Out of memory}}, done]}
  - {wrong: [hello, {error: {error: $absent, object: error, message: Out of memory}}, done]}
  - {wrong: [hello, {raw: "error: {\"message\": \"Out of memory\"}\n\n"}, done]}
  - {status: 404, wrong: [{refusal: {error: No such model}}]}

error-field-invalid:
  - {wrong: [hello, {error: {error.code: 500}}]}

choices-not-a-list:
  - {wrong: [hello, stop, {usage: {choices: null}}, done]}

delta-missing:
  - {wrong: [hello, {stop: {choice.delta: null}}, usage, done]}

role-missing:
  - {wrong: [{role: {delta.role: null}}, text, stopped]}
  - {wrong: [{role: {delta.role: ""}}, text, stopped]}

role-invalid:
  - {wrong: [{role: {delta.role: model}}, text, stopped]}

tool-id-changed:
  - {wrong: [role, opener, {city: {call.id: call_b}}, {paris: {call.id: call_c}}, called]}

tool-index-reused:
  - wrong: [call, {opener: {call.id: call_b}}, city, {paris: {function.arguments: '"Rome"}'}}, called]

object-wrong:
  - {wrong: [{role: {object: chat.completion}}, {text: {object: chat.completion}}, {stop: {object: chat.completion}}, done], request: {stream_options: $absent}}
  - {wrong: [{role: {object: $absent}}, {text: {object: $absent}}, {stop: {object: $absent}}, done], request: {stream_options: $absent}}

usage-count-missing:
  - {wrong: [hello, stop, {usage: {usage.prompt_tokens: null, usage.completion_tokens: null, usage.total_tokens: null}}, done]}

opening-event-missing:
  - {dialect: messages, wrong: [start, text, block_stop, stopped]}

index-wrong:
  - {dialect: responses, wrong: [created, opened, {text: {content_index: $absent}}, stopped]}

message-usage-missing:
  - {dialect: messages, wrong: [{start: {message.usage: $absent}}, block_start, text, block_stop, stopped]}
