# Only `wirelint test-client` can see these: each needs the client's exit status, its output or its next request.

reply-rejected:
  level: error
  blame: client
  basis: documented
  summary: The client fails on a legal reply.
  message: the reply is legal, but the client exits with status {status}
  why: Real servers send such replies, so the client works with some of them and not with others.

failure-accepted:
  level: error
  warning_in: [truncated]
  blame: client
  basis: documented
  summary: The client takes a failed reply for a success.
  message:
    default: the reply failed, but the client exits with status 0 and without the whole answer
    truncated: the reply ends as {finish!r}, but the client exits with status 0 and without the whole answer
  why: >-
    Whoever runs it takes half an answer for a whole one. SDKs raise nothing when a stream just stops, so a client
    has to check that the reply had a finish, and which.

cut-call-run:
  level: error
  blame: client
  basis: documented
  summary: The client runs a call whose arguments were cut.
  message: "the arguments stop at {arguments!r}, but the client runs {name!r} and sends back {result!r}"
  why: A parser that completes cut JSON turns half a path or half a command into another one.

client-hung:
  level: error
  blame: client
  basis: wirelint
  summary: The client never exits.
  message:
    default: the client is still running after {timeout} s, long after its last reply had ended
    endless: the client has sent {requests} requests, and does not stop
  why: It waits for an event that will never come, or tries again without a limit.

retry-wrong:
  level: warning
  blame: client
  basis: documented
  summary: The client gives up on a passing failure, or repeats a request that cannot succeed.
  message:
    default: the client gives up after status {status}, though a second try would have been answered
    early: the client tries again after {waited} s, though Retry-After asks for {asked} s
    permanent: the client sends the same request again after status {status}
  why: A rate limit or a server error often passes within seconds. A refused request is refused every time.

client-misled:
  level: warning
  blame: unknown
  basis: wirelint
  summary: On a reply that it need not cope with, the client gets a wrong result and still exits with 0.
  message: "the client does not cope: {what}"
  why: Some servers send such replies. An error would at least have told the user.

client-stopped:
  level: note
  blame: unknown
  basis: wirelint
  summary: On a reply that it need not cope with, the client fails.
  message: the client does not cope, and exits with status {status}
  why: That is a right answer to a faulty reply, but the client cannot be used with the servers that send it.
