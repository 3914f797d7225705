scenarios:
  natural-stop:
    summary: A reply that the model ends by itself reports a natural stop.
    script: text
    prompt: capital
    expect: stop
    quick: true

  token-limit:
    summary: A reply ends at its token limit, and reports that it was cut.
    script: text-sentence
    verify: sweep
    prompt: sentence
    cuts: [middle]
    dialects: [completions, responses, messages]
    quick: true

  max-tokens:
    summary: max_tokens ends a reply.
    script: text-sentence
    verify: sweep
    prompt: sentence
    request: {limit_key: max_tokens}
    cuts: [middle]
    quick: true

  max-completion-tokens:
    summary: max_completion_tokens ends a reply.
    script: text-sentence
    verify: sweep
    prompt: sentence
    request: {limit_key: max_completion_tokens}
    cuts: [middle]
    quick: true

  stop-word:
    summary: A stop string that is a whole word ends the text before it.
    script: text-sentence
    verify: stop-word
    prompt: sentence
    dialects: &with-stop [chat, completions, messages]

  stop-across-tokens:
    summary: A stop string that spans two words ends the text before it.
    script: text-sentence
    verify: stop-across-tokens
    prompt: sentence
    dialects: *with-stop
    quick: true

  stop-near-miss:
    summary: Text that only begins like a stop string is delivered, even at the very end.
    script: text-sentence
    verify: stop-near-miss
    prompt: sentence
    dialects: *with-stop
