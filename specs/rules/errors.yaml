reply-failed:
  level: warning
  basis: documented
  fast_path: skip
  field: error
  summary: The server ends a stream with a well-formed error.
  message: "the server reports an error: {message!r}"
  why: >-
    That is the right way to fail once the headers are out. But a client that skips the event takes whatever
    follows it, even a clean close, for success.
  repair: end the reply at the error, with its real status while the headers are unsent
  example: {wrong: [hello, error, done]}

error-malformed:
  level: error
  basis: schema
  fast_path: skip
  field: error
  summary: An error is not in the standard shape.
  message: "the error is not in the standard shape: {message!r}"
  why: Clients lose the message, or do not see that it is an error at all.
  repair: send the standard error, with the same message
  explains: [data-prefix-missing, separator-missing]
  example: {status: 404, wrong: [{refusal: {error: $absent, detail: No such model}}], right: [refusal]}

error-field-invalid:
  level: warning
  basis: schema
  fast_path: skip
  summary: An error has its message, but lacks another field or has one of the wrong type.
  message:
    default: "the error has no {key!r}: {message!r}"
    type: "the error's {key!r} is {value!r}, not a string: {message!r}"
  why: Typed clients fail to parse the error, and report that instead.
  repair: send the standard error, with the same message
  example: {status: 404, wrong: [{refusal: {error.code: 404}}], right: [refusal]}

error-under-200:
  level: error
  basis: documented
  fast_path: skip
  field: error
  summary: An error body has a successful status.
  message: "the status says success, but the body is an error: {message!r}"
  why: Clients parse it as a reply, and fail on a missing field without the cause.
  repair: send the standard error, with a status that fits it
  example: {wrong: [refusal], right: [body]}

data-after-error:
  level: error
  basis: recorded
  fast_path: skip
  summary: A stream goes on after its error.
  message: the stream goes on after its error
  why: A client that skips the error sees a reply that ended well.
  repair: drop it
  explains: [reply-failed]
  example: {wrong: [hello, error, stop, done]}

overflow-as-server-error:
  level: warning
  basis: heuristic
  fast_path: skip
  summary: A prompt that is too long gets a server error's status.
  message: the error tells of a full context, but has status {status}; expected 400
  why: Clients retry a 5xx, and agents shorten their history only on a 400.
  repair: send status 400
  safety: opt-in
  example:
    status: 500
    wrong: [{refusal: {error.message: The prompt exceeds the context length}}]
    right: [refusal]
