scenarios:
  sweep-text:
    summary: Text that is cut anywhere is reported as cut, and its stream and body agree.
    script: text-sentence
    verify: sweep
    prompt: sentence
    cuts: &everywhere [start, middle, boundaries, end]

  sweep-lookalike:
    summary: Text that is cut where it looks like the start of a call's marker is delivered.
    script: text-tag
    verify: sweep
    prompt: marker-in-text
    expect: lookalike
    cuts: [boundaries]
    dialects: [chat]

  cut-call:
    summary: A call that is cut in its arguments, or in its last few tokens, is reported as cut.
    script: call
    verify: sweep
    prompt: weather
    fallbacks: &forced [{tool_choice: required}]
    expect: call
    cuts: [middle, end]
    quick: true

  sweep-call:
    summary: A call that is cut anywhere is reported as cut, and its stream and body agree.
    script: call
    verify: sweep
    prompt: weather
    fallbacks: *forced
    expect: call
    cuts: *everywhere

  sweep-parallel:
    summary: A reply that is cut between two calls is reported as cut.
    script: calls-parallel
    verify: sweep
    prompt: two-cities
    fallbacks: *forced
    expect: calls
    cuts: [boundaries]
    needs: tool-parallel
    dialects: [chat]

  sweep-reasoning:
    summary: Reasoning that is cut anywhere, or just after its end, is reported as cut, and its stream and body agree.
    script: reasoning
    verify: sweep
    prompt: capital
    request: &thinking {reasoning: true, limit: 1280}
    fallbacks: [{reasoning: false}, {reasoning: false, prompt: thoughtful-capital}]
    expect: reasoning
    cuts: *everywhere
    needs: reasoning

  sweep-reasoning-call:
    summary: A reply that is cut between its reasoning and a call is reported as cut, and its stream and body agree.
    script: call-after-reasoning
    verify: sweep
    prompt: weather
    request: *thinking
    fallbacks:
      - {reasoning: false}
      - {reasoning: false, prompt: thoughtful-weather}
      - {reasoning: false, tool_choice: required}
    expect: reasoned-call
    cuts: [boundaries]
    needs: reasoning
