limit-exceeded:
  level: error
  basis: wirelint
  fast_path: skip
  summary: The response is too large to check.
  message: >-
    the response is past wirelint's limit {name}={limit}, so the rest of it is not checked; --limit {name}=N raises it
  why: >-
    Limits bound the memory and time that one reply can take. Past one, the bytes are relayed as they are, except in
    strict mode. A stream must still reach its finish with no call left open, or repair mode ends it with an error.

internal-error:
  level: error
  basis: wirelint
  fast_path: skip
  summary: One of wirelint's own checks has failed.
  message: wirelint failed ({error} at {place}), so the rest of the response is not checked; please report this
  why: >-
    This is a bug in wirelint and says nothing about the server. The remaining bytes are relayed as past a limit,
    except in strict mode.

request-streamed:
  level: note
  basis: wirelint
  fast_path: skip
  summary: The proxy asked the server for a stream where the client asked for a body.
  message: the server was asked for a stream in place of a body (--upstream-stream always)
  why: This is no fault of the server's. It serves clients of servers whose non-streamed tool calls stall.
  repair: gather the stream into one body

request-unstreamed:
  level: note
  basis: wirelint
  fast_path: skip
  summary: The proxy asked the server for a body where the client asked for a stream.
  message: the server was asked for a body in place of a stream (--upstream-stream never)
  why: This is no fault of the server's. It serves clients of servers whose streamed tool calls are broken.
  repair: deliver the body as a stream

usage-requested:
  level: note
  basis: wirelint
  fast_path: skip
  dialects: [chat, completions]
  summary: The proxy asked the server for usage that the client did not ask for.
  message: the server was asked for usage (--ask-usage)
  why: This is no fault of the server's. Without usage, a reply that was cut at its limit can look like a whole one.
  repair: take the usage out of the reply again

keepalive-added:
  level: note
  basis: wirelint
  fast_path: skip
  summary: The proxy sent a keep-alive during a silence.
  message: the client was sent a keep-alive during a silence
  why: >-
    This is no fault of the server's. Clients and load balancers hang up on a connection that stays idle. A comment
    does not hold Codex, whose idle time-out counts only events.
  repair: send a comment line, or an event in a translated stream

fault-injected:
  level: note
  basis: wirelint
  fast_path: skip
  summary: The proxy put a fault into the reply.
  message: the proxy put {names} into the reply (--inject), so the other findings may not be the server's
  why: This is no fault of the server's. It lets the author of a client try it against a broken reply.

fault-not-injected:
  level: note
  basis: wirelint
  fast_path: skip
  summary: The reply had no place for a fault that the proxy was to put into it.
  message: the reply had no place for {names} (--inject)
  why: >-
    A fault needs something to spoil, such as a stream, a tool call or usage, and many are for one dialect. The
    client has not been tried against this one.
