content-type-wrong:
  level: error
  basis: documented
  fast_path: skip
  summary: The Content-Type does not match what was sent.
  message: Content-Type is {sent!r}; expected {expected}
  why: Clients pick their parser by the header, and gateways buffer whatever is not an event stream.
  repair: set the right Content-Type
  example: {content_type: text/plain, wrong: [sound]}

body-instead-of-stream:
  level: error
  basis: documented
  fast_path: skip
  needs: [request]
  summary: A stream was asked for and one JSON body came.
  message: the request has "stream" set, but the reply is one JSON body
  why: An SSE parser finds no event in it, so the client sees an empty reply.
  repair: deliver the body as a stream
  example: {request: {stream: true}, wrong: [body]}

stream-instead-of-body:
  level: error
  basis: documented
  fast_path: skip
  needs: [request]
  summary: A body was asked for and a stream came.
  message: the request does not have "stream" set, but the reply is a stream
  why: The client parses it as one JSON value, and fails.
  repair: gather the stream into one body
  example: {request: {stream: false, stream_options: $absent}, wrong: [sound], right: [body]}

done-after-body:
  level: error
  basis: documented
  fast_path: skip
  summary: A JSON body has a stream's end marker after it.
  message: the JSON body is followed by [DONE]
  why: The body as a whole is no longer JSON.
  repair: remove the marker
  explains: [content-type-wrong]
  example: {wrong: [body, done], right: [body]}

body-empty:
  level: error
  basis: schema
  fast_path: skip
  summary: A successful response has no body.
  message: the status says success, but the body is empty
  why: The request failed, and the client learns of it only from a JSON parse error.
  repair: end the reply with an error
  example: {request: {stream: false}, wrong: [], right: [body]}

body-not-a-reply:
  level: error
  basis: schema
  fast_path: skip
  summary: A successful response holds JSON that is neither a reply nor an error.
  message: the body is JSON, but not a {dialect} reply
  why: Often the URL leads to another API, or a gateway wraps the reply in an object of its own.
  repair: end the reply with an error
  example: {request: {stream: false}, wrong: [{raw: '{"status": "ok"}'}], right: [body]}

byte-order-mark:
  level: warning
  basis: recorded
  fast_path: skip
  summary: The response begins with a byte order mark.
  message: the response begins with a UTF-8 byte order mark
  why: SSE allows one, but the Python SDK reads it as part of the first field's name and loses the first event.
  repair: remove it
  example: {wrong: [{raw: "\uFEFF"}, sound]}

separator-missing:
  level: error
  basis: documented
  fast_path: skip
  summary: An event is not followed by a blank line.
  message:
    default: no blank line separates this event from the next
    glued: several events share one line
    last: the last event has no blank line after it
  why: SSE joins such events into one that is not JSON, and discards a last event that was never ended.
  repair: end each event with a blank line
  example:
    wrong: [hello, stop, usage, {raw: "data: [DONE]\n"}]
    right: [hello, stop, usage, {raw: "data:[DONE]\r\n\r\n"}]

data-prefix-missing:
  level: error
  basis: documented
  fast_path: skip
  summary: A line of JSON has no "data:" before it.
  message:
    default: the line has no "data:" prefix
    misspelt: the line does not begin with exactly "data:"
  why: SSE ignores such a line, so the client sees nothing.
  repair: frame the line as an event
  example: {wrong: [hello, stop, usage, {raw: "[DONE]\n"}]}

event-wrapped:
  level: error
  basis: schema
  fast_path: skip
  summary: An event's data is wrapped once more, as by a framework that frames what is already framed.
  message: the data is wrapped in {wrapper}
  why: Clients raise, or skip the event and lose its output.
  repair: unwrap it
  example: {wrong: [hello, stop, usage, {raw: "data: data: [DONE]\n\n"}]}

done-misspelt:
  level: error
  basis: documented
  fast_path: skip
  dialects: [chat, completions]
  summary: The end marker is not exactly [DONE].
  message: the end marker is {text!r}; expected [DONE]
  why: Clients take it for a chunk, and raise after a whole reply.
  repair: send [DONE]
  example: {wrong: [hello, stop, usage, {raw: "data: [Done]\n\n"}]}

stray-line:
  level: warning
  basis: documented
  fast_path: skip
  summary: A line of the stream is neither an SSE field nor a comment.
  message: the line {line!r} is not an SSE field
  why: Clients ignore it. It is often a log line or an error that the user should have seen.
  example: {wrong: [hello, {raw: "Traceback (most recent call last)\n\n"}, stopped]}

keepalive-as-data:
  level: error
  warning_in: [messages]
  basis: recorded
  fast_path: skip
  summary: A keep-alive is sent as an event with data.
  message: a keep-alive is sent as data; expected a comment line
  why: Clients parse every event's data as part of the reply, and raise on this one.
  repair: turn it into a comment
  example:
    wrong: [hello, {raw: "data: \n\n"}, stopped]
    right: [hello, {raw: ": ping\n"}, stopped]

event-without-data:
  level: warning
  basis: recorded
  fast_path: skip
  summary: A frame with no data is dispatched as an event by some clients.
  message:
    default: the frame has a name, an id or a retry time, but no data
    after-id: a blank line that ends no event follows an event with an id
  why: SSE says to skip it. The Python SDK dispatches it with empty data, and raises JSONDecodeError.
  repair: turn it into a comment, without the blank line
  example:
    wrong: [hello, {raw: "event: ping\n\n"}, stopped]
    right: [hello, {raw: "retry: 3000\n"}, stopped]

comment-as-frame:
  level: note
  basis: recorded
  fast_path: skip
  summary: A comment is followed by a blank line.
  message: a comment has a blank line after it, like an event
  why: This is legal and common. Older Go clients take the blank line for an event without data.
  repair: remove the blank line and keep the comment
  safety: opt-in
  example:
    wrong: [hello, {raw: ": ping\n\n"}, stopped]
    right: [hello, {raw: ": ping\n"}, stopped]

foreign-event:
  level: warning
  basis: recorded
  fast_path: skip
  summary: An event's data is JSON, but no part of the reply.
  message: the event's data is not part of a reply
  why: Clients that do not look at event names take it for a chunk, and raise.
  repair: turn it into a comment
  example: {wrong: [hello, {raw: "event: progress\ndata: {\"percent\": 40}\n\n"}, stopped]}

json-invalid:
  level: error
  basis: schema
  fast_path: skip
  summary: An event's data, or a body, is not JSON.
  message: "the data is not JSON ({reason}): {text!r}"
  why: Whatever it held is lost, so the rest of the reply cannot be trusted to be whole.
  repair: end the reply with an error
  example: {wrong: [role, {raw: "data: {\"choices\": [{\"delta\n\n"}, text, stopped]}

json-nonstandard:
  level: error
  basis: schema
  fast_path: skip
  summary: The JSON holds NaN, an infinity or a raw control character.
  message: the JSON holds {liberty}, which strict parsers refuse
  why: Python's parser lets these through. JavaScript's, Go's and Rust's do not.
  repair: write it as JSON, with -9999.0 for -Infinity and null for NaN and Infinity
  example:
    wrong: [role, {text: {score: -.inf}}, stopped]
    right: [role, {text: {score: -9999.0}}, stopped]

utf8-invalid:
  level: error
  basis: documented
  fast_path: skip
  summary: The response is not UTF-8.
  message: the bytes {bytes} are not UTF-8
  why: The Python SDK raises UnicodeDecodeError. Other clients put U+FFFD in the text without a word.
  repair: end the reply with an error
  example:
    wrong: [role, {text: {delta.content: "caf$xff"}}, stopped]
    right: [role, {text: {delta.content: café}}, stopped]

character-split:
  level: error
  basis: documented
  fast_path: skip
  needs: [whole]
  summary: The bytes of one character are spread over two events.
  message: the event begins or ends inside a UTF-8 character
  why: A token can end inside a character. Each event must be UTF-8 by itself, so the server has to wait.
  repair: move the character's first bytes to the event that has the rest
  example:
    wrong: [role, {text: {delta.content: "caf$xc3"}}, {text: {delta.content: "$xa9"}}, stopped]
    right: [role, {text: {delta.content: caf}}, {text: {delta.content: é}}, stopped]

surrogate-unpaired:
  level: warning
  basis: recorded
  fast_path: skip
  needs: [whole]
  summary: A JSON string holds half of a UTF-16 surrogate pair.
  message: a string holds half of a surrogate pair
  why: JavaScript joins the halves again. Python cannot encode such text, and Rust and Go refuse or replace it.
  example:
    wrong: [role, {text: {delta.content: "$ud83d"}}, {text: {delta.content: "$ude00"}}, stopped]
    right: [role, {text: {delta.content: "$ud83d$ude00"}}, stopped]

data-after-done:
  level: error
  basis: documented
  fast_path: skip
  summary: An event follows the one that ends the stream.
  message:
    default: an event comes after the end of the stream
    error: "an error comes after the end of the stream, too late for the client: {message!r}"
  why: Some clients have stopped reading. Others add it to the reply.
  repair: drop it
  example: {wrong: [sound, text], right: [sound, {raw: ": bye\n"}]}

connection-not-closed:
  level: warning
  basis: recorded
  fast_path: skip
  summary: The reply is whole, but its HTTP response does not end properly.
  message:
    cut: the connection broke after the reply, before the end of the HTTP response
    open: the server kept the response open after the reply
  why: Clients that read to the end of the response raise on the first, and hang on the second.
  repair: end the response
  example: {end: open, wrong: [sound]}

stream-buffered:
  level: warning
  basis: heuristic
  fast_path: skip
  needs: [whole]
  summary: A stream arrives all at once, after a wait.
  message: nothing came for {wait:.1f} s, and then all {events} events within {span:.0f} ms
  why: >-
    The server or something in front of it holds the reply until it is whole, as nginx does with proxy_buffering or
    gzip. Users see nothing meanwhile, and a long reply meets the client's time-out. Only live traffic and recordings
    with timing can show this.
  example:
    all_at: 2
    wrong: [hello, text, stop, {usage: {usage.completion_tokens: 45, usage.total_tokens: 50}}, done]
