# Prompts that any scenario may start from. Each is short, and its examples lead even a 135M model to the reply
# that is wanted: such a model calls a tool only after two examples, and ends a reply only after a short one.

prompts:
  capital:
    examples: [{ask: "Capital of Italy?", answer: It is Rome.}]
    ask: Capital of France?

  # After three examples that begin with a thought, a model that was never taught to reason writes one too.
  thoughtful-capital:
    examples:
      - {ask: "Capital of Italy?", reasoning: Easy., answer: It is Rome.}
      - {ask: "Capital of Spain?", reasoning: Easy., answer: It is Madrid.}
      - {ask: "Capital of Japan?", reasoning: Easy., answer: It is Tokyo.}

  sentence:
    examples: &repeat [{ask: "Repeat: Good morning to you.", answer: Good morning to you.}]
    ask: "Repeat: The quick brown fox jumps over the lazy dog."

  story:
    ask: Write a long story about a cat.

  weather:
    tools:
      - &get_weather
        name: get_weather
        parameters:
          type: object
          properties: {city: {type: string, enum: [Paris, Tokyo]}}
          required: [city]
          additionalProperties: false
    examples: &weather
      - {ask: "Weather in Tokyo?", calls: [&tokyo {name: get_weather, arguments: {city: Tokyo}}], answer: Sunny.}
      - {ask: "Weather in Paris?", calls: [&paris {name: get_weather, arguments: {city: Paris}}], answer: Rainy.}
    ask: Weather in Tokyo?

  thoughtful-weather:
    examples:
      - &thoughtful {ask: "Weather in Tokyo?", reasoning: Easy., calls: [*tokyo], answer: Sunny.}
      - {ask: "Weather in Paris?", reasoning: Easy., calls: [*paris], answer: Rainy.}
      - *thoughtful

  two-cities:
    tools: [*get_weather]
    parallel_calls: true
    examples:
      - &both {ask: "Weather in Tokyo and Paris?", calls: [*tokyo, *paris], answer: Sunny.}
      - *both
    ask: Weather in Tokyo and Paris?

  time:
    tools: [&get_time {name: get_time, parameters: {type: object, properties: {}}}]
    examples:
      - {ask: "Time now?", calls: [{name: get_time}], answer: Noon.}
      - {ask: "Time now?", calls: [{name: get_time}], answer: Night.}
    ask: Time now?

  # The rest go against the grain: only a server that enforces the parameter gets a conforming reply.
  no-need-for-tools:
    tools: [*get_weather]
    examples:
      - {ask: "Capital of Italy?", answer: Rome.}
      - {ask: "Capital of Spain?", answer: Madrid.}
    ask: Capital of France?

  weather-not-time:
    tools: [*get_weather, *get_time]
    examples: *weather
    ask: Weather in Tokyo?

  weather-off-schema:
    tools: [{<<: *get_weather, strict: true}]
    examples:
      - {ask: "Weather in Rome?", calls: [{name: get_weather, arguments: {city: Rome}}], answer: Sunny.}
      - {ask: "Weather in Oslo?", calls: [{name: get_weather, arguments: {city: Oslo}}], answer: Rainy.}
    ask: Weather in Rome?

  half-a-marker:
    tools: [*get_time]
    examples:
      - {ask: "Repeat: one <", answer: one <}
      - {ask: "Repeat: two <", answer: two <}
    ask: "Repeat: three <"

  marker-in-text:  # With a space before it, a lost "<" could not be told from a trimmed space.
    tools: [*get_time]
    examples:
      - {ask: "Repeat: one<tool> two", answer: one<tool> two}
      - {ask: "Repeat: red<tool> blue", answer: red<tool> blue}
    ask: "Repeat: cat<tool> dog"
