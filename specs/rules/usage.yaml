usage-missing:
  level: error
  basis: documented
  fast_path: skip
  needs: [request, whole]
  dialects: [chat, completions]
  summary: Usage was asked for and never sent.
  message: the request sets include_usage, but no chunk has usage
  why: Cost goes unrecorded, and a reply that was cut at its limit cannot be told from a whole one.
  example: {wrong: [hello, stop, done]}

body-usage-missing:
  level: warning
  basis: recorded
  fast_path: skip
  dialects: [chat, completions, responses]
  field: usage
  summary: A whole reply has no usage.
  message: the reply has no "usage"
  why: The schema lets it go, but OpenAI always sends it, and clients read it without a test.
  example: {wrong: [{body: {usage: $absent}}], right: [body]}

usage-unasked:
  level: warning
  basis: documented
  fast_path: skip
  needs: [request]
  dialects: [chat, completions]
  field: usage
  summary: A stream has usage that was not asked for.
  message: the stream has usage, but the request does not set include_usage
  why: A client that did not ask may read choices[0] of a chunk that has none. Others have come to rely on it.
  repair: remove it
  safety: opt-in
  example: {request: {stream_options: $absent}, wrong: [sound], right: [hello, stop, done]}

usage-misplaced:
  level: warning
  basis: documented
  fast_path: skip
  needs: [request]
  dialects: [chat, completions]
  field: usage
  summary: The usage that was asked for shares its chunk with a choice.
  message: usage shares its chunk with a choice; expected a last chunk with empty "choices"
  why: Some clients look for usage only in a chunk without choices.
  repair: move it to a chunk of its own
  example: {wrong: [hello, {stop: {usage: {prompt_tokens: 5, completion_tokens: 3, total_tokens: 8}}}, done]}

usage-early:
  level: warning
  basis: documented
  fast_path: repeat
  dialects: [chat, completions]
  field: usage
  summary: Usage is sent before the reply has finished.
  message: usage comes before the reply has finished; expected it once, at the end
  why: Clients that add up the usage of each chunk count the same tokens many times.
  repair: send only the last usage, at the end
  explains: [usage-misplaced, usage-repeated]
  example: {wrong: [role, {text: {usage: {prompt_tokens: 5, completion_tokens: 1, total_tokens: 6}}}, stopped]}

usage-repeated:
  level: warning
  basis: documented
  fast_path: skip
  dialects: [chat, completions]
  field: usage
  summary: Usage is sent more than once at the end.
  message: usage is sent again; expected it once
  why: Clients that add up the usage of each chunk count the same tokens twice.
  repair: keep only the last
  example: {wrong: [hello, stop, usage, usage, done]}

message-usage-missing:
  level: error
  basis: schema
  fast_path: skip
  dialects: [messages]
  field: usage
  summary: A message, or its last delta, lacks its usage or a count in it.
  message:
    default: usage has no {key!r}
    object: there is no "usage"
  why: Clients read the counts without a test, and crash.
  repair: add an empty usage object; zeros for the counts, which would be invented, only if switched on
  example: {dialect: messages, wrong: [hello, {stop: {usage: $absent}}, done]}

usage-count-missing:
  level: error
  basis: schema
  fast_path: skip
  dialects: [chat, completions, responses]
  summary: Usage lacks one of its counts.
  message: usage has no {key!r}
  why: Typed clients refuse it, and the others add null to a number.
  repair: work the count out from the other two; remove usage that has no count at all
  explains: [usage-missing, body-usage-missing]
  example: {wrong: [hello, stop, {usage: {usage.total_tokens: null}}, done]}

usage-total-wrong:
  level: error
  basis: documented
  fast_path: skip
  dialects: [chat, completions, responses]
  field: total_tokens
  summary: The total is not the sum of input and output.
  message: '"total_tokens" is {total}; input and output add up to {expected}'
  why: One of the three is wrong, and the wire does not show which.
  example: {wrong: [hello, stop, {usage: {usage.total_tokens: 9}}, done]}

usage-omits-reasoning:
  level: warning
  basis: documented
  fast_path: skip
  dialects: [chat, completions, responses]
  summary: Reasoning tokens are in the total but not in the output count.
  message: "{key!r} leaves out {reasoning} reasoning tokens that the total includes"
  why: OpenAI counts them as output, so cost worked out from that count is too low.
  repair: add them to the output count
  safety: opt-in
  example:
    wrong: [hello, stop, {usage: {usage.total_tokens: 10, usage.completion_tokens_details: {reasoning_tokens: 2}}}, done]
    right: [hello, stop, {usage: {usage.completion_tokens_details: {reasoning_tokens: 2}}}, done]

usage-zero:
  level: warning
  basis: recorded
  fast_path: skip
  dialects: [chat, completions, messages]
  field: usage
  summary: A reply with output claims to have spent no tokens.
  message: usage counts no output tokens, but the reply has output
  why: The counts are placeholders, so cost and truncation cannot be seen.
  example: {wrong: [hello, stop, {usage: {usage.completion_tokens: 0, usage.total_tokens: 5}}, done]}

usage-over-limit:
  level: warning
  basis: documented
  fast_path: skip
  needs: [request]
  field: usage
  summary: The reply spent more tokens than its limit allows.
  message: the reply spent {spent} tokens; the request's limit is {limit}
  why: The server ignores the limit, or does not count reasoning against it. The reply itself is whole.
  example:
    request: {max_completion_tokens: 2}
    wrong: [sound]
    right: [hello, length, {usage: {usage.completion_tokens: 2, usage.total_tokens: 7}}, done]
