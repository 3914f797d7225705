scenarios:
  concurrent-text:
    summary: Streams that run together do not mix.
    script: [text-sentence, text-other-sentence]
    verify: concurrent
    prompt: sentence
    request: {limit: 24}
    dialects: [chat]

  concurrent-calls:
    summary: Calls that are streamed together do not mix.
    script: call
    verify: concurrent
    prompt: weather
    fallbacks: &forced [{tool_choice: required}]
    expect: call
    dialects: [chat]

  state-after-cut:
    summary: A call that was cut leaves nothing behind for the next request.
    script: call
    verify: isolation
    prompt: weather
    fallbacks: *forced
    expect: call
    dialects: [chat]

  state-after-cut-reasoning:
    summary: Reasoning that was cut leaves nothing behind for the next request.
    script: reasoning
    verify: isolation
    prompt: capital
    request: {reasoning: true, limit: 1280}
    fallbacks: [{reasoning: false}, {reasoning: false, prompt: thoughtful-capital}]
    expect: reasoning
    needs: reasoning
    dialects: [chat]

  hang-up:
    summary: The server still answers after a client leaves in the middle of a stream.
    script: text-sentence
    verify: hang-up
    prompt: story
    request: {limit: 32}
    dialects: [chat]

  context-overflow:
    summary: A prompt that overflows the context gets a 4xx or an error event.
    verify: overflow
    request: {limit: 16}

  prompt-overflow:
    summary: A history that overflows the context gets an error, and does not lose its oldest turns in silence.
    verify: long-history
    request: {limit: 16}
    dialects: [chat, responses, messages]
