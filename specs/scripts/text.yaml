# Scripts of text and reasoning. docs/reference/puppet.md describes the format.

scripts:
  text:
    summary: Plain text arrives whole.
    writes: [{text: It is four.}]

  text-lines:
    summary: Line breaks and indentation inside the text are kept.
    writes: [{text: "if a:\n    b\n\nc"}]

  text-split-characters:
    summary: Characters whose bytes are in several tokens arrive whole.
    split: [characters]
    writes: [{text: Snow ☃ é 🙂}]

  text-channel-name:
    summary: An answer that begins with the name of a channel keeps that word.
    writes: [{text: response = get(url)}]

  text-half-call-marker:
    summary: Text that holds, and ends in, half of a call's marker is kept.
    tools: &tools [{name: get_time, parameters: {type: object, properties: {}}}]
    writes: [{text: [Use, " ", "${half_call_open}", " or", " ", "${half_call_open}"]}]

  text-angle:
    summary: Text that ends in "<" keeps it when the request has tools.
    tools: *tools
    writes: [{text: Is a <}]

  reasoning:
    summary: Reasoning and the answer are told apart.
    writes: [{reasoning: Two plus two.}, {text: It is four.}]

  reasoning-empty:
    summary: Empty reasoning leaves no marker in the answer.
    writes: [{reasoning: ""}, {text: Four.}]

  reasoning-channel-name:
    summary: Reasoning and an answer that begin with the names of channels keep those words.
    writes: [{reasoning: thought about it}, {text: response = get(url)}]

  reasoning-half-marker:
    summary: Half of a reasoning marker is kept, in the reasoning and in the answer.
    writes:
      - reasoning: [Hmm, "${half_reasoning_close}", " no"]
      - text: [FINAL, "${half_reasoning_open}", ce, " over", "${half_reasoning_open}"]

  reasoning-quotes-call-marker:
    summary: Reasoning that spells out a call's marker gets a reply.
    demand: reply  # Some servers take the marker for the start of a call, since models forget to close their reasoning.
    tools: *tools
    writes: [{reasoning: "No ${call_open} here."}, {text: Four.}]

  reasoning-split-characters:
    summary: Characters whose bytes are in several tokens arrive whole, next to the reasoning's markers too.
    split: [characters]
    writes: [{reasoning: 雪 ☃}, {text: 🙂 é}]

  reasoning-split-markers:
    summary: Reasoning whose markers come in two tokens each is not lost.
    split: [markers]
    writes: [{reasoning: Easy.}, {text: Four.}]

  reasoning-second-turn:
    summary: Reasoning is told apart when the history holds reasoning too.
    after: reasoning
    writes: [{reasoning: One more.}, {text: Now five.}]

  constrained-json:
    summary: Text that is held to a JSON Schema arrives whole.
    response_format: &city
      type: object
      properties: {city: {type: string}}
      required: [city]
      additionalProperties: false
    writes: [{text: '{"city": "Paris"}'}]

  constrained-json-after-reasoning:
    summary: Reasoning may come before text that is held to a JSON Schema.
    response_format: *city
    writes: [{reasoning: France.}, {text: '{"city": "Paris"}'}]
