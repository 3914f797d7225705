prompts:
  noting:
    ask: Note down "it's done".
    examples:
      - ask: Note down "milk".
        calls: [{name: note, arguments: {text: milk}}]
        answer: Noted.
    tools:
      - name: note
        parameters: {type: object, properties: {text: {type: string}}, required: [text]}

scenarios:
  own-call:
    summary: A call whose arguments hold quotes survives every cut.
    verify: sweep
    cuts: [middle, end]
    expect: call
    prompt: noting
    request: {tool_choice: required, parallel_calls: false, limit: 60}
    fallbacks: [{tool_choice: auto}]
    needs: natural-stop
    tolerate: [role-repeated]
    dialects: [chat, messages]
    quick: true
  own-parameters:
    summary: Every parameter is sent.
    request:
      ask: Count to ten.
      limit: 9
      limit_key: max_completion_tokens
      temperature: 0.5
      stop: [seven]
      n: 2
      logprobs: 3
      omit_usage: true
      json: true
      reasoning: true
      body: {seed: 7}
  own-refusal:
    summary: A body that is cut gets a 4xx.
    verify: refusal
    rule: bad-request-accepted
    request: {raw: '{"model":'}
