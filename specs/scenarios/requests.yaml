scenarios:
  models:
    summary: /v1/models lists the models.
    verify: models
    dialects: [chat]
    quick: true

  sdk-text:
    summary: The openai package's stream helper completes a text reply.
    script: text
    verify: sdk
    prompt: capital
    expect: text
    dialects: [chat, responses]

  sdk-call:
    summary: The openai package's stream helper completes a call.
    script: call
    verify: sdk
    prompt: weather
    fallbacks: [{tool_choice: required}]
    expect: call
    dialects: [chat, responses]

  bad-json:
    summary: A body that is not JSON gets a 4xx.
    verify: refusal
    request: {raw: '{"model": '}

  bad-no-messages:
    summary: A request without messages gets a 4xx.
    verify: refusal
    request: {body: {$input: null}, limit: 16}
    dialects: [chat, messages]
    quick: true

  bad-input-type:
    summary: A number in place of the input gets a 4xx.
    verify: refusal
    request: {body: {$input: 7}, limit: 16}
    dialects: [completions, responses]
    quick: true

  bad-limit-type:
    summary: A token limit that is not a number gets a 4xx.
    verify: refusal
    prompt: capital
    request: {body: {$limit: many}}

  bad-model:
    summary: A model that the server does not have gets a 4xx.
    verify: refusal
    prompt: capital
    request: {body: {model: wirelint-no-such-model}, limit: 16}
    rule: unknown-model-accepted
