scenarios:
  tool-auto:
    summary: A call that the model chooses to make is parsed.
    script: call
    prompt: weather
    expect: call
    quick: true

  tool-required:
    summary: tool_choice "required" gets a call from a model that would answer in words.
    script: [text, call]
    prompt: no-need-for-tools
    request: {tool_choice: required, limit: 64}
    expect: call

  tool-named:
    summary: A named tool_choice gets that tool from a model that would call another.
    script: [call, call-no-arguments]
    prompt: weather-not-time
    request: {tool_choice: get_time}
    expect: call

  tool-none:
    summary: tool_choice "none" gets no call from a model that would make one.
    script: call
    prompt: weather
    request: {tool_choice: none, limit: 40}
    tolerate: [template-marker-leaked]  # The model may write its call all the same, which is then only text.

  tool-parallel:
    summary: Several calls in one reply are kept apart.
    script: calls-parallel
    prompt: two-cities
    fallbacks: &forced [{tool_choice: required}]
    expect: calls

  tool-parallel-off:
    summary: With parallel calls off, a model that would make two makes one.
    script: [calls-parallel, call]
    prompt: two-cities
    request: {parallel_calls: false}
    fallbacks: *forced
    expect: call
    dialects: [chat]

  tool-no-arguments:
    summary: A call to a tool without parameters has an empty object.
    script: call-no-arguments
    prompt: time
    fallbacks: *forced
    expect: call

  tool-strict:
    summary: A strict tool's schema is enforced on a model that would break it.
    script: [call-second-turn, call]
    prompt: weather-off-schema
    request: {tool_choice: required}
    fallbacks: [{tool_choice: auto}]
    expect: call
    dialects: [chat]

  tool-choices:
    summary: With n, each choice has its own calls.
    script: call
    prompt: weather
    request: {n: 2, tool_choice: required}
    fallbacks: [{temperature: 0.2}]
    expect: call

  tool-lookalike:
    summary: Text that ends like the start of a call's marker is delivered.
    script: text-angle
    prompt: half-a-marker
    expect: half-marker
    dialects: [chat]

  tool-second-turn:
    summary: The server accepts its own call, with a result, in the next request.
    script: call
    verify: second-turn
    prompt: weather
    fallbacks: *forced
    expect: call
