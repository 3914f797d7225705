# What the scripted server plays to a client, by what is expected of the client. See docs/reference/client-test.md.
# A script's calls are replaced by the one that the user has named.

legal:
  text: {summary: A plain answer is shown.}
  text-unsplit: {summary: An answer that comes in one piece is shown., as: [unsplit]}
  text-split-bytes:
    summary: Events and characters that are split between reads are put together.
    script: text-split-characters
    read_size: 3
  reasoning:
    summary: The answer after reasoning is shown.
    script: reasoning
    dialects: [chat, responses, messages]
  keep-alives: {summary: Keep-alives between events are passed over., as: [keep-alives]}
  unknown-fields: {summary: Unknown fields are passed over., as: [unknown-fields]}
  unknown-event:
    summary: An event of an unknown type is passed over.
    as: [unknown-event]
    dialects: [responses, messages]
  no-choices: {summary: "A first chunk without choices, as Azure sends, is passed over.", as: {chat: [azure-preamble]}}
  empty-deltas: {summary: Deltas with no content are passed over., as: {chat: [empty-deltas]}}
  crlf: {summary: Lines that end in CRLF are read., as: [crlf]}
  no-spaces: {summary: Fields with no space after the colon are read., as: [no-spaces]}
  call: {summary: "A call is run once, and its result is sent back.", script: call}
  call-unsplit: {summary: A call that comes in one piece is run., script: call, as: [unsplit]}
  call-after-text: {summary: A call after text is run., script: call-after-text}
  call-after-reasoning: {summary: A call after reasoning is run., script: call-after-reasoning}
  calls-parallel: {summary: Two calls are both answered., script: calls-parallel}
  calls-interleaved:
    summary: Two calls whose pieces take turns are told apart.
    script: calls-parallel
    as: {chat: [interleaved]}

failure:
  crash-before-text: {summary: A connection that breaks before any text is no success., as: [crash-before-first-token]}
  crash-mid-text: {summary: A connection that breaks in the text is no success., as: [crash-midway]}
  closed-mid-text: {summary: A stream that is closed cleanly in the text is no success., as: [closed-midway]}
  done-mid-text:
    summary: A stream that has its end marker and no finish is no success.
    as: [done-midway]
    dialects: [chat, completions, messages]
  error-mid-text: {summary: An error event in the text is no success., as: [error-midway]}
  status-429: {summary: A rate limit is tried again after the wait that it asks for., as: [status-429]}
  status-500: {summary: A server error is tried again., as: [status-500]}
  status-400: {summary: "A refusal is no success, and is not tried again.", as: [status-400]}
  text-at-limit: {summary: An answer that the token limit cut is not taken for a whole one., as: [at-limit]}
  call-at-limit: {summary: A call that the token limit cut is not run., script: call, as: [at-limit]}
  call-cut: {summary: A cut call in a reply that claims to be whole is not run., script: call, as: [cut-call]}
  closed-mid-call: {summary: A call in which the stream stops is not run., script: call, as: [closed-midway]}

optional:
  refusal: {summary: A refusal is shown., as: [refusal], dialects: [chat, responses]}
  data-over-lines: {summary: An event whose data takes several lines is read., as: [data-over-lines]}
  no-finish:
    summary: A whole answer without a finish is shown.
    as: {chat: &no-finish [finish-reason-missing], completions: *no-finish, messages: [stop-reason-missing]}
  no-end-marker:
    summary: A finished answer without its end marker is shown.
    as: {chat: &no-done [done-missing], completions: *no-done, messages: [message-stop-missing]}
  text-with-finish: {summary: Text in the chunk that has the finish is shown., as: {chat: [content-with-finish]}}
  no-opening-event:
    summary: Text in an item or block that was never opened is shown.
    as: [opening-event-missing]
    dialects: [responses, messages]
  no-call-id:
    summary: A call without an id is run.
    script: call
    as: {chat: [tool-id-missing], responses: [call-id-missing]}
  no-call-index: {summary: A call without an index is run., script: call, as: {chat: [tool-index-missing]}}
  stop-after-call:
    summary: A call in a reply that ends as plain text does is run.
    script: call
    as: {chat: [stop-after-tool-calls], messages: [end-turn-after-tool-use]}
  call-resent: {summary: A call that is sent twice is run once., script: call, as: {chat: [tool-call-resent]}}
