finish-reason-key-missing:
  level: error
  basis: schema
  fast_path: repeat
  dialects: [chat, completions]
  field: finish_reason
  summary: A chunk's choice has no finish_reason key.
  message: the choice has no "finish_reason" key; expected null until the last chunk
  why: >-
    The schema requires the key on every chunk, and a client that reads `choice["finish_reason"]` raises without it.
    OpenAI leaves it out only of audio chunks, which this rule spares.
  repair: add null
  example: {wrong: [role, {text: {choice.finish_reason: $absent}}, stopped]}

finish-reason-missing:
  level: error
  spoils_output: true
  basis: documented
  fast_path: skip
  needs: [whole]
  dialects: [chat, completions, messages]
  field: finish_reason
  summary: The reply ends without saying why.
  message:
    closed-out: choice {index} never gets a finish reason; the usage after its last output suggests {inferred!r}
    body: choice {index} has no finish reason; a whole body suggests {inferred!r}
    elsewhere: choice {index} has no finish reason where it belongs; {word!r} elsewhere suggests {inferred!r}
    trusted: choice {index} never gets a finish reason; trusting the end marker suggests {inferred!r}
    bare: >-
      the stream ends with no finish reason for choice {index} and no closing usage, as it does when a server
      crashes; if this server always ends so, use {flags}
    no-choice: the stream ends with [DONE] before any choice, so there is no finish reason
  why: >-
    Strict clients raise. The others cannot tell a whole reply from a cut one. A supplied finish is an inference,
    so it is made only when the server shows that it believed it was done.
  repair: supply the inferred finish reason
  example: {wrong: [hello, usage, done]}

stream-truncated:
  level: error
  spoils_output: true
  basis: documented
  fast_path: skip
  needs: [whole]
  summary: The reply stops before its end.
  message:
    default: "{how} before the reply had finished"
    choices: "{how} when {finished} of {wanted} choices had finished"
    body: "{how} before the body was complete"
    unchecked: "the part of the reply that could not be checked is not whole: {how}"
  why: Most clients take a stream that closes cleanly for a whole one, and will run half a tool call.
  repair: end the reply with an error
  explains: [separator-missing]
  example: {wrong: [hello]}

reply-restarted:
  level: error
  spoils_output: true
  basis: recorded
  fast_path: skip
  needs: [whole]
  dialects: [chat, responses, messages]
  summary: A reply begins again in mid-stream.
  message: the reply begins again after some of its output has been sent
  why: A gateway has retried without telling the client, which joins both attempts into one text.
  repair: end the reply with an error
  explains: [id-changed, created-changed, role-repeated, event-repeated, sequence-number-wrong]
  example: {wrong: [hello, sound], right: [hello, text, stopped]}

terminal-chunk-repeated:
  level: error
  warning_in: [completions, filter]
  basis: recorded
  fast_path: skip
  dialects: [chat, completions, messages]
  field: finish_reason
  summary: One choice finishes more than once.
  message:
    default: the choice finishes with {said!r} after it has finished with {first!r}
    filter: a content filter ends the choice with {said!r} after it has finished with {first!r}
  why: Clients keep the first, keep the last, or join them into "stopstop". A late "stop" discards tool calls.
  repair: send one finish, last; a truncation outranks the others
  explains: [content-after-finish, content-with-finish, chunk-after-finish]
  example: {wrong: [call, tool_calls, stopped], right: [call, called]}

length-overwritten:
  level: error
  spoils_output: true
  basis: recorded
  fast_path: skip
  needs: [whole]
  field: finish_reason
  summary: A reply that was cut short claims a natural end.
  message:
    default: "the reply ends as {said!r}, but the arguments of {call!r} are cut: {text!r}; expected {length!r}"
    no-limit: "the reply ends as {said!r}, but the arguments of {call!r} are cut: {text!r}"
    under-limit: >-
      the reply ends as {said!r}, but the arguments of {call!r} are cut, though the limit of {limit} tokens was
      not reached: {text!r}
    native: the reply ends as {said!r}, but its "native_finish_reason" is {native!r}
    swept: the reply needs {whole} tokens, but with a limit of {limit} it ends as {said!r}; expected {length!r}
  why: >-
    Agents run the call. Lenient ones close the JSON themselves and run it with half its arguments. A Response whose
    request set no limit is not repaired: nothing shows that a limit cut it, and Codex stops for good at that reason.
  repair: mark the reply as cut by length
  example:
    request: {max_tokens: 3}
    wrong: [role, opener, city, called]
    right: [role, opener, city, length, usage, done]

finish-at-limit:
  level: warning
  spoils_output: true
  basis: recorded
  fast_path: skip
  needs: [request]
  field: finish_reason
  summary: A reply claims a natural end with exactly its token limit spent.
  message: the reply ends as {said!r} with exactly its limit of {limit} tokens spent; it was probably cut
  why: >-
    It may have ended on its last token, but no recorded OpenAI reply did. A cut after one complete call loses
    the calls that would have followed.
  repair: mark the reply as cut by length (after tool calls; after text, only if switched on)
  example: {request: {max_tokens: 3}, wrong: [call, called], right: [call, length, usage, done]}

stop-after-tool-calls:
  level: error
  basis: recorded
  fast_path: skip
  needs: [request]
  dialects: [chat, messages]
  field: finish_reason
  summary: A reply with tool calls ends as if it had none.
  message: the reply ends as {said!r} after tool calls; expected {expected!r}
  why: Agents take that for the final answer and never run the calls. Under a named tool_choice both are right.
  repair: end it as a tool call
  example: {wrong: [call, stopped], right: [call, called]}

tool-calls-finish-without-call:
  level: error
  spoils_output: true
  basis: recorded
  fast_path: skip
  needs: [whole]
  dialects: [chat, messages]
  field: finish_reason
  summary: A reply without a tool call ends as if it had one.
  message: the reply ends as {said!r}, but holds no call
  why: Agents enter their tool branch with nothing to run, and may loop.
  repair: end it as cut if its limit is spent, or else as a natural stop; an error if it has no text or a call was forced
  explains: [tool-choice-ignored]
  example: {wrong: [hello, called]}

done-missing:
  level: error
  basis: documented
  fast_path: skip
  needs: [whole]
  dialects: [chat, completions, messages]
  summary: A finished stream lacks its end marker.
  message: "{how} after the finish, without the end marker"
  why: Clients that wait for the marker report a broken stream, or hang if the connection stays open.
  repair: add the marker and end the reply
  example: {wrong: [hello, stop, usage]}

finish-reason-empty:
  level: error
  basis: schema
  fast_path: repeat
  dialects: [chat, completions]
  field: finish_reason
  summary: An unfinished chunk has a string for its finish reason.
  message: '"finish_reason" is {said!r}; expected null'
  why: Typed clients refuse it, and those that test for null stop at the first chunk.
  repair: set null
  example: {wrong: [role, {text: {choice.finish_reason: ""}}, stopped]}

finish-reason-alias:
  level: error
  basis: schema
  fast_path: skip
  dialects: [chat, completions, messages]
  field: finish_reason
  summary: The finish reason is another word for a standard one.
  message: the finish reason is {said!r}; expected {expected!r}
  why: Typed clients refuse it, and the others do not know whether the reply is whole.
  repair: use the standard word
  example: {wrong: [hello, {stop: {choice.finish_reason: eos_token}}, usage, done]}

finish-reason-failure:
  level: error
  basis: schema
  fast_path: skip
  dialects: [chat, completions, messages]
  field: finish_reason
  summary: A failure is sent as a finish reason.
  message: the server gave up on the reply, with the finish reason {said!r}
  why: Most clients take any finish reason for success.
  repair: end the reply with an error
  example: {wrong: [hello, {stop: {choice.finish_reason: abort}}, usage, done]}

finish-reason-unknown:
  level: warning
  basis: schema
  fast_path: skip
  dialects: [chat, completions]
  field: finish_reason
  summary: The finish reason is not a known word.
  message: the finish reason {said!r} is not one of stop, length, tool_calls, content_filter and function_call
  why: >-
    Typed clients refuse it, and the others cannot tell whether the reply is whole. Servers document words of their
    own, such as vLLM's "repetition", so the reply passes as it came.
  repair: end the reply with an error
  safety: opt-in
  example: {wrong: [hello, {stop: {choice.finish_reason: other}}, usage, done]}

content-after-finish:
  level: error
  basis: recorded
  fast_path: skip
  dialects: [chat, completions, messages]
  field: delta
  summary: Output follows the finish.
  message: output comes after the choice has finished with {said!r}
  why: Clients that stop at the finish lose it, and strict ones reject the whole reply.
  repair: move the finish to the end
  explains: [usage-early]
  example: {wrong: [role, stop, text, usage, done]}

content-with-finish:
  level: note
  basis: recorded
  fast_path: skip
  needs: [whole]
  dialects: [chat]
  field: finish_reason
  summary: The last output shares a chunk with the finish.
  message: the chunk holds both output and the finish reason
  why: This is legal, but OpenAI never does it, and a client that stops at the finish loses the last token.
  repair: split the chunk in two
  example: {wrong: [role, {text: {choice.finish_reason: stop}}, usage, done]}

chunk-after-finish:
  level: note
  basis: recorded
  fast_path: skip
  dialects: [chat, completions]
  field: finish_reason
  summary: An empty chunk of a choice follows its finish.
  message: choice {index} has another chunk, without output, after its finish
  why: A client that keeps the last finish reason it saw is left with null.
  example:
    wrong: [hello, stop, {stop: {choice.finish_reason: null}}, usage, done]
    right: [hello, {stop: {choice.finish_reason: null}}, stopped]

length-below-limit:
  level: warning
  basis: recorded
  fast_path: skip
  needs: [request]
  dialects: [chat, completions, messages]
  field: finish_reason
  summary: A reply claims to be cut by length, well short of its limit.
  message: the reply ends as {length!r} after {spent} tokens, though its limit is {limit}
  why: The context may be full. If not, the server has a lower cap of its own or stopped for another reason.
  example: {request: {max_tokens: 100}, wrong: [hello, length, usage, done]}

client-left-in-silence:
  level: warning
  basis: recorded
  blame: unknown
  fast_path: skip
  summary: The client hung up after a long silence.
  message: the client left after {seconds} s without a byte from the server
  why: A client may leave when it likes, but this is how a stalled server looks from a proxy.
  example: {end: client-left, silence: 60, wrong: [hello]}

no-response:
  level: error
  basis: documented
  fast_path: skip
  summary: The server never answered.
  message: "{cause}"
  why: The server cannot be reached, closed the connection without a response, or stalled before its headers.
  repair: end the reply with an error

terminal-status-wrong:
  level: error
  spoils_output: true
  basis: documented
  fast_path: skip
  dialects: [responses]
  field: status
  summary: The terminal event's type, the response's status and its details disagree.
  message:
    default: the last event is {type!r} and its status is {status!r}; expected both to say {expected!r}
    item: the response's last item is "incomplete", but its own status is {status!r}; expected {expected!r}
    body: the response's status is {status!r}; expected {expected!r}
  why: Clients go by the event's type, so a truncated reply passes for a whole one.
  repair: make them agree; a claim that the reply was cut wins, with the token limit as its reason if it has none
  example:
    dialect: responses
    wrong: [hello, closed, {completed: {response.status: incomplete}}]
    right: [hello, closed, {completed: {type: response.incomplete, response.status: incomplete}}]

stop-sequence-mismatch:
  level: warning
  basis: recorded
  fast_path: skip
  dialects: [messages]
  field: stop_sequence
  summary: The stop reason and the stop sequence disagree.
  message: the stop reason is {said!r}, but "stop_sequence" is {sequence!r}
  why: A client with several stop sequences cannot tell which one ended the reply, or whether one did.
  example:
    dialect: messages
    wrong: [hello, {stop: {delta.stop_reason: stop_sequence}}, done]
    right: [hello, {stop: {delta.stop_reason: stop_sequence, delta.stop_sequence: END}}, done]
