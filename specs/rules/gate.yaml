# Only `wirelint test` can see these: each needs a second request, or knowledge of why the first was sent.

output-lost:
  level: error
  spoils_output: true
  basis: documented
  summary: A part of what the model wrote does not reach the client.
  message: &against-the-script
    default: "{part}: expected {expected!r}, got {got!r}"
    cut: "{part}, with a limit of {limit}: expected {expected!r}, got {got!r}"
    relayed: "{part}: the upstream sent {expected!r} in {upstream}, and the client got {got!r}"
    shown: "the answer is {expected!r}, and the client prints {got!r}"
    retried: "after a retry, the client joins both tries: {got!r}"
    sent-back: "the reply calls {expected!r}, and the client's next request has {got!r}"
    answered: "the reply calls {expected!r}, and the number of results that the client sends is {got}"
  blame: &by-hop {shown: client, retried: client, sent-back: client, answered: client}
  why: >-
    A parser, a gateway or a client has dropped reasoning, text or a call, or has held it back and forgotten it. What
    is left is well formed, so nobody after it can tell.

output-added:
  level: error
  spoils_output: true
  warning_in: [retried]
  basis: documented
  summary: The reply holds reasoning, text or a call that the model did not write as such.
  message: *against-the-script
  blame: *by-hop
  why: Markup leaks, reasoning is shown as the answer, or output is sent twice, and the client takes it at its word.

output-changed:
  level: error
  spoils_output: true
  basis: documented
  summary: The reply's reasoning, text, calls, finish or token count differ from what the model wrote.
  message: *against-the-script
  blame: *by-hop
  why: The client acts on something that the model did not say, such as a call with other arguments.

reading-differs:
  level: note
  basis: recorded
  summary: Output that has more than one sensible reading is not read as the model meant it.
  message: the model meant {expected!r}, and this server reads {got!r}
  why: >-
    Servers differ by design here. One that goes by token ids keeps a marker that is spelt in ordinary tokens as text, and
    one that goes by text takes it for the marker. Output that is off its format may be repaired, or handed over as text.

arguments-reordered:
  level: warning
  basis: recorded
  summary: A call's arguments arrive in another order than the model wrote them.
  message:
    default: &reordered the model wrote a call's arguments in the order {expected}, but they arrive as {got}
    cut: *reordered
  why: The client sends the call back in that order, so the next prompt misses the cache, and the model is shown words that it never wrote.

usage-recounted:
  level: warning
  basis: recorded
  field: usage
  summary: Usage counts the tokens of the output encoded again, and not those that the model spent.
  message:
    default: the model spent {expected} tokens, but usage counts {got}, as its output has when it is encoded again
    cut: the limit cut the reply at {limit} tokens, but usage counts {got}, as its output has when it is encoded again
  why: >-
    The two agree for most text, and differ where a model splits it in an unusual way, as a puppet does on purpose.
    A server that takes its finish reason from that count then gets it wrong.

twins-differ:
  level: error
  spoils_output: true
  basis: documented
  summary: At temperature 0, a stream and a body say different things.
  message:
    default: "with a limit of {limit}, the stream's {part} is {stream!r}, but the body's is {body!r}"
    trait: only the {mode} has {trait}, however often the request is repeated
  why: >-
    The two modes take different paths through the server, and one of them loses, adds or mislabels output. A
    parser that holds half a marker back, and forgets it at the limit, shows only here.

twin-usage-differs:
  level: error
  basis: documented
  field: usage
  summary: A stream and a body count the same tokens differently.
  message: the stream counts {stream} {part} tokens, but the body counts {body}
  why: Cost, and the room that is left in the context, then depend on the mode.

twin-spacing-differs:
  level: warning
  basis: recorded
  summary: A stream and a body differ in the white space around their text.
  message: "the stream's {part} is {stream!r}, but the body's is {body!r}"
  why: One mode trims what the other keeps, so a replayed history misses the prompt cache, and code loses its indent.

cut-call-differs:
  level: warning
  spoils_output: true
  basis: recorded
  summary: A call that the limit cut is handed over in one mode, and not in the other.
  message: with a limit of {limit}, only the {mode} has the unfinished call to {name!r}
  why: Either is legal, but a client that resumes or shows the call works in only one mode.

cut-call-withheld:
  level: note
  basis: recorded
  summary: A call that the limit cut in its last tokens leaves no trace in the reply.
  message: with a limit of {limit} of the {length} tokens that it needs, the call to {name!r} vanishes
  why: This is legal, but OpenAI hands the unfinished call over, so that a client can see what the tokens went on.

cut-call-completed:
  level: error
  spoils_output: true
  basis: recorded
  dialects: [responses]
  field: arguments
  summary: A call that the limit cut is marked as completed, inside an incomplete Response.
  message: 'the call to {name!r} is "completed", but its arguments are cut: {arguments!r}; expected "incomplete"'
  why: Agents run a call as soon as its item is done, before the Response says that it was cut.

held-text-lost:
  level: error
  spoils_output: true
  basis: recorded
  summary: Text that looks like the start of a marker is lost at the limit, in a stream and a body alike.
  message: the text is {text!r} with a limit of {low} and still with {high}, though the uncut reply goes on {rest!r}
  why: A parser holds back what may begin a call, and forgets it when the reply ends. The tokens are still counted.

stop-string-mishandled:
  level: error
  spoils_output: true
  basis: documented
  summary: With a stop string, the reply is not the text that comes before it, or gives another reason for its end.
  message:
    default: "with the stop string {stop!r}, the text is {text!r}; expected {expected!r}"
    finish: the reply ends at the stop string {stop!r}, but as {said!r}; expected {expected!r}
    near-miss: "the stop strings {stop!r} never occur, but the text is {text!r}; without them it is {expected!r}"
  why: >-
    The server drops the stop string and goes on, cuts in the wrong place, loses text that it held back, or hides
    from the client that its stop string was reached.

usage-omits-choices:
  level: error
  basis: documented
  dialects: [chat, completions]
  field: usage
  summary: Usage counts only one of several choices.
  message: "{choices} choices were each cut at {limit} tokens, but usage counts {spent}"
  why: Usage is the sum over the choices, so the cost is understated.

top-logprobs-ignored:
  level: warning
  basis: documented
  dialects: [chat, completions]
  field: logprobs
  summary: Alternatives were asked for with each token, and none came.
  message: the request asks for {wanted} alternatives to each token, but the reply has none
  why: A server that cannot give them should refuse the request.

request-failed:
  level: error
  basis: documented
  summary: A valid request gets a server error twice, or fails because of what the model wrote.
  message:
    default: the request fails with {trouble}
    output: with a limit of {limit}, the request is refused with {trouble}; it is answered if the model says something else
    together: beside other streams, the request fails with {trouble}; alone it is answered
    relayed: the upstream's reply is valid, but the client gets {trouble}
  why: Clients retry a 5xx. A server that lacks the feature should refuse it with a 4xx.

request-flaky:
  level: warning
  basis: recorded
  summary: A request fails once, and not when it is repeated.
  message: "the request failed at first: {trouble}"
  why: It may be the network or a busy host. On a server of your own, it is a fault that depends on state or timing.

replay-refused:
  level: error
  basis: documented
  dialects: [chat, responses, messages]
  summary: The server refuses a history that holds its own tool call.
  message: the server's own call, sent back with a result, is refused with {trouble}
  why: Every agent does this on its second turn.

agent-request-refused:
  level: warning
  basis: recorded
  dialects: [chat, responses, messages]
  summary: The server refuses a valid request of a kind that agents send.
  message: "{diagnosis}"
  why: >-
    The vendor's own API takes it, and an agent's user cannot change it, so that agent fails on every job. The same
    request in a plainer form is answered.

bad-request-accepted:
  level: error
  basis: documented
  summary: An invalid request gets a reply.
  message: the request is invalid, but gets status {status}; expected a 4xx
  why: The client's mistake stays hidden, and the reply is to a request that it did not mean.

bad-request-as-server-error:
  level: error
  basis: documented
  summary: An invalid request gets a server error.
  message: the request is invalid, but gets {trouble}; expected a 4xx
  why: Clients retry a 5xx, and blame the server.

unknown-model-accepted:
  level: warning
  basis: documented
  summary: A request for a model that the server does not have gets a reply.
  message: the request names a model that does not exist, but gets status {status}; expected 404
  why: Servers of one model often do this on purpose. A client with a wrong name then gets another model unawares.

prompt-lost:
  level: error
  spoils_output: true
  warning_in: [extension]
  basis: documented
  summary: A part of the request does not reach the model.
  message:
    default: "{part} is not in the prompt: expected {expected!r}, got {got!r}"
    partly: "{part} is cut short in the prompt: expected {expected!r}, got {got!r}"
    extension: "{part} has no effect on the prompt: expected {expected!r}, got {got!r}"
    unheard: "{part} is not in the prompt: the puppet answers as if the user had said nothing"
    counted: "{part} does not reach the model: words that take {expected} tokens add {got} there"
    truncated: "{part} is dropped without an error: {words} words are counted as {read} tokens"
    empty: "{part} is not read: {words} words get an empty reply and no error"
  why: The model answers another request than the client sent. The reply is well formed, so the model gets the blame.

prompt-added:
  level: error
  spoils_output: true
  basis: documented
  summary: A part of the request reaches the model more than once.
  message:
    default: "{part} is doubled in the prompt: expected {expected!r}, got {got!r}"
    counted: "{part} is doubled: words that take {expected} tokens add {got} there"
  why: The model never saw such prompts in training, and the client pays for the tokens.

prompt-changed:
  level: error
  spoils_output: true
  warning_in: [layout]
  basis: documented
  summary: A part of the request reaches the model otherwise than its chat template writes it.
  message:
    default: "{part} changed in the prompt: expected {expected!r}, got {got!r}"
    order: "{part} changed in the prompt: expected {expected!r}, got {got!r}"
    closed: "{part} is closed, so the model cannot go on from it: expected {expected!r}, got {got!r}"
    layout: "{part}: the template writes {expected!r}, and the server {got!r}"
  why: >-
    A model follows the order of a schema's keys, copies the escapes that it is shown, and does worse on a layout that it
    was not trained on. An earlier turn that is written anew also misses the prompt cache.

parser-missing:
  level: error
  spoils_output: true
  basis: documented
  summary: The server has no parser running for the model's calls or reasoning.
  message:
    call: >-
      calls come as text in every API, such as {text!r}, so no script with one is judged. Probably the server needs a
      flag for its parser, or picks that by the model's name or `model_type`, which a puppet may not have
    reasoning: >-
      reasoning comes as text in every API, such as {text!r}, so no script with any is judged. Probably the server needs
      a flag for its parser, or picks that by the model's name or `model_type`, which a puppet may not have
  why: An agent gets markup in place of its calls, and a user the model's thoughts in the answer.

overflow-unreported:
  level: error
  spoils_output: true
  basis: documented
  summary: A prompt that overflows the context gets a reply with a clean finish.
  message:
    default: a prompt of {words} words, for a context of {context} tokens, gets a reply and no error
    truncated: a prompt of {words} words is counted as {read} tokens, so the context ends there, and the rest was dropped without an error
    empty: a prompt of {words} words gets an empty reply and no error
  why: Agents shorten their history only when they are told. Until then they get answers to a part of it, or none.

models-list-invalid:
  level: error
  basis: schema
  summary: /v1/models is not a list of models.
  message: "the model list is unusable: {reason}"
  why: Clients fill their model menu from it, and test the connection with it.

models-field-invalid:
  level: warning
  basis: schema
  summary: /v1/models lacks a field, or has one of the wrong type.
  message:
    default: "{key!r} is {value!r} in {place}; expected {expected}"
    missing: "{key!r} is missing in {place}; expected {expected}"
  why: Typed clients refuse the whole list.

sdk-failed:
  level: error
  basis: recorded
  dialects: [chat, responses]
  summary: The stream helper of the openai package does not complete.
  message: "the stream helper of openai {version} raises {error}: {message!r}"
  why: Much client code is built on that helper.

twin-stalled:
  level: error
  basis: recorded
  summary: A request stalls in one mode and is answered in the other.
  message:
    body: the body did not come within {timeout} s, twice, though the same request is answered as a stream
    stream: the stream did not end within {timeout} s, twice, though the same request is answered as a body
  why: Clients wait until their own time-out, which may be ten minutes, and then try again.

request-stalled:
  level: error
  basis: recorded
  summary: A request never ends, on a server that answers others at once.
  message:
    default: the request was not answered within {timeout} s, twice, though others are
    together: beside other streams, the request was not answered within {timeout} s; alone it is
    endless: the stream was still going after {events} events, though its limit is {limit} tokens
  why: Clients wait until their own time-out, which may be ten minutes, and then try again.

server-unresponsive:
  level: error
  basis: recorded
  summary: The server stops answering after a request.
  message: "after this request the server no longer answers: {trouble}"
  why: One client can take it down for all the others.

streams-mixed:
  level: error
  spoils_output: true
  basis: documented
  summary: Streams that run together affect each other.
  message:
    default: "beside other streams the output is {together!r}; alone it is {alone!r}"
    rule: beside other streams the reply breaks {rule}; alone it does not
  why: Requests share a buffer or a parser, so one user's output is lost, or goes to another.

reply-id-reused:
  level: warning
  basis: documented
  field: id
  summary: Different replies have the same id.
  message: two replies have the id {id!r}
  why: Logs, caches and tracing tools that go by the id join them.

state-shared:
  level: error
  spoils_output: true
  basis: documented
  summary: A request changes the reply to the next one.
  message: "after a reply that was cut at {limit} tokens the output is {after!r}; after a whole one it is {usual!r}"
  why: A parser outlives its request, so what one reply left unfinished spoils the next user's.

scenario-skipped:
  level: error
  basis: wirelint
  summary: A scenario that --require names, or that the baseline lists as judged, was not judged.
  message:
    default: "the scenario is required, but is {verdict}: {reason}"
    baseline: "the scenario was judged when the baseline was written, and is not now: {reason}"
  why: A feature that stops working can look like one that was never there.
