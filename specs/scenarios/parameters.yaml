scenarios:
  usage-not-asked:
    summary: A stream that does not ask for usage ends properly without it.
    script: text
    prompt: capital
    request: {omit_usage: true}
    quick: true

  choices:
    summary: With n, each choice has its own finish.
    script: text
    prompt: capital
    request: {n: 2}
    fallbacks: &sampled [{temperature: 0.7}]  # Some servers refuse several greedy choices.

  choices-cut:
    summary: With n, each choice is cut at the limit, and usage counts them all.
    script: text-sentence
    prompt: story
    request: {n: 2, limit: 3}
    fallbacks: *sampled

  logprobs:
    summary: Log probabilities come when they are asked for.
    script: text
    prompt: capital
    request: {logprobs: 2}
    expect: text

  non-ascii:
    summary: Characters whose bytes span tokens arrive whole.
    script: text-split-characters
    request:
      examples: [{ask: &greeting "Repeat: 你好 café 🎉", answer: 你好 café 🎉}]
      ask: *greeting
    expect: non-ascii

  json-object:
    summary: JSON mode gives JSON.
    script: constrained-json
    request:
      examples: [{ask: "Capital of Italy, in JSON?", answer: '{"city": "Rome"}'}]
      ask: Capital of France, in JSON?
      json: true
    expect: json

  json-schema:
    summary: A strict schema is enforced on a model that would answer in words.
    script: [text, constrained-json]
    prompt: capital
    request:
      json:
        type: object
        properties: {city: {type: string, enum: [Paris, Tokyo]}}
        required: [city]
        additionalProperties: false
    expect: json

  reasoning:
    summary: Reasoning is kept apart from the answer, and is the same in a stream and a body.
    script: reasoning
    prompt: capital
    request: &thinking {reasoning: true, limit: 1280}  # Messages needs room for a budget of 1,024.
    fallbacks: [{reasoning: false}, {reasoning: false, prompt: thoughtful-capital}]
    expect: reasoning
    dialects: [chat, responses, messages]
