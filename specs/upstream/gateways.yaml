# What the scripted server plays to a gateway, by what must become of it. docs/reference/gateway-test.md has the keys.
# Failures come last, because a gateway may shun an upstream that has failed.

reply:
  text: {summary: "Text, finish and usage arrive as they were sent.", quick: true}
  text-lines: {summary: Line breaks and indentation are kept., script: text-lines}
  text-split-bytes:
    summary: Events and characters that are split between reads are put together.
    script: text-split-characters
    read_size: 3
  text-unsplit: {summary: Text that comes in one piece arrives., as: [unsplit]}
  keep-alives: {summary: Keep-alives between events lose nothing., as: [keep-alives]}
  crlf: {summary: Lines that end in CRLF are read., as: [crlf]}
  reasoning: {summary: Reasoning and the answer stay apart., script: reasoning, quick: true}
  refusal: {summary: A refusal arrives., as: [refusal], quick: true}
  text-at-limit: {summary: Text that the token limit cut arrives as cut., as: [at-limit], quick: true}
  text-filtered: {summary: Text that a filter cut does not arrive as whole., as: [filtered]}
  call: {summary: A call arrives with its name and arguments., script: call, quick: true}
  call-unsplit: {summary: A call that comes in one piece arrives., script: call, as: [unsplit]}
  call-no-arguments: {summary: A call without arguments arrives., script: call-no-arguments}
  call-nested-arguments: {summary: Arguments keep their types., script: call-nested-arguments}
  call-escaped-argument: {summary: Quotes and backslashes in an argument are kept., script: call-escaped-argument}
  call-after-text: {summary: Text before a call is kept., script: call-after-text}
  call-after-reasoning: {summary: Reasoning before a call is kept., script: call-after-reasoning}
  calls-parallel: {summary: Two calls stay apart., script: calls-parallel, quick: true}
  calls-interleaved:
    summary: Two calls whose pieces take turns stay apart.
    script: calls-parallel
    as: [interleaved]
    quick: true
  call-at-limit:
    summary: A call that the token limit cut arrives as cut.
    script: call
    as: [at-limit]
    quick: true

request:
  request-messages:
    summary: The system prompt, the messages and the token limit reach the upstream.
    quick: true
    request:
      system: Answer as a ferry's purser would.
      examples:
        - {ask: "When do we sail?", answer: At dawn.}
        - {ask: "And \"Zürich\"?\n  🙂", answer: That is not on our route.}
      limit: 1234
  request-tools:
    summary: The tools, and an earlier call with its result, reach the upstream.
    quick: true
    request:
      examples:
        - ask: Book two cabins.
          calls: [{name: book, arguments: {deck: upper, berths: [1, 2]}}, {name: book, arguments: {deck: lower}}]
          answer: Both are booked.
      tools: &tools
        - name: book
          description: Book a cabin.
          parameters:
            type: object
            properties:
              deck: {type: string, enum: [upper, lower], description: Where the cabin is.}
              berths: {type: array, items: {type: integer}}
            required: [deck]
        - {name: get_time, description: Tell the time., parameters: {type: object, properties: {}}}
  request-tool-choice:
    summary: The choice of a tool reaches the upstream.
    script: call-no-arguments
    request: {tools: *tools, tool_choice: get_time}

flow:
  text-flows: {summary: Text reaches the client before the reply has ended., quick: true}

hang-up:
  hang-up: {summary: A client's hang-up reaches the upstream., quick: true}

failure:
  closed-mid-text: {summary: A stream that is closed cleanly in the text is no success., as: [closed-midway], quick: true}
  closed-mid-call: {summary: A stream that is closed cleanly in a call is no success., script: call, as: [closed-midway]}
  done-mid-text:
    summary: A stream that has its end marker and no finish is no success.
    as: [done-midway]
    quick: true
  crash-before-text: {summary: A connection that breaks before any text is no success., as: [crash-before-first-token]}
  crash-mid-text: {summary: A connection that breaks in the text is no success., as: [crash-midway], quick: true}
  crash-once: {summary: A retry after a crash does not double the text., as: [crash-midway], once: true}
  error-mid-text: {summary: An error event in the text arrives as a failure., as: [error-midway], quick: true}
  stall: {summary: An upstream that falls silent is no success., as: [stall-midway]}
  status-400: {summary: A refusal arrives with its status and its message., as: [status-400]}
  status-500: {summary: A server error arrives as a failure., as: [status-500]}
  status-429: {summary: A rate limit arrives as one., as: [status-429], quick: true}
