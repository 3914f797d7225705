# Only `wirelint test --upstream-port` can see these: each needs both sides of a gateway.

failure-hidden:
  level: error
  warning_in: [closed]
  basis: documented
  summary: The upstream fails, and the gateway's reply does not show it.
  message:
    default: "{cause}, but the reply ends as {finish!r} with no error"
    done: "{cause}, but the reply has its end marker and no error"
    dropped: "{cause}, but the reply just stops, with no error"
    closed: "{cause}, but the gateway closes its own stream cleanly, with no error"
    hung: the upstream failed, and the client had still not been told after {timeout} s
  why: The client takes half a reply for a whole one, and neither retries nor tells its user.

failure-changed:
  level: warning
  basis: recorded
  summary: The upstream's refusal arrives as another kind of error.
  message:
    default: the upstream answers with status {sent}, and the client gets status {got}
    message: "the upstream says {sent!r}, and the client is told {got!r}"
  why: Clients wait after a 429, retry a 5xx, and shorten their history when a 400 says that it is too long.

text-held:
  level: error
  warning_in: [buffered]
  basis: recorded
  summary: The gateway holds a stream's text back until a buffer is full or the reply has ended.
  message:
    default: the upstream sent half of its text and waited {seconds} s, but no text reached the client
    buffered: the upstream sent a few words and waited {seconds} s, but they reached the client only with more
    body: the client asks for a stream, but the gateway asks the upstream for a body
  why: The user waits in front of an empty screen, and the client may time out. In nginx, set proxy_buffering off.

hang-up-ignored:
  level: error
  basis: recorded
  summary: The gateway goes on reading a stream after its client has left.
  message: the client left, but the upstream could go on sending for {seconds} s, to the end of its reply
  why: The model goes on generating, and being paid for, after the user has pressed stop.

request-changed:
  level: error
  basis: documented
  summary: A part of the request does not reach the upstream as it was sent.
  message:
    default: "{part}: the client sent {sent!r}, and the upstream got {got!r}"
    unsound: "the client's request is valid, but the gateway's breaks {rule}: {message}"
  why: The model answers another question than the one that was asked, and no error says so.
