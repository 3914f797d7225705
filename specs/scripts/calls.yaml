# Scripts with tool calls. One that lists no tools gets those that its calls fit.

scripts:
  call:
    summary: A call arrives with its name and arguments.
    tools: &weather  # As in the gate's scenarios, whose cuts of these scripts then need no requests of their own.
      - &get_weather
        name: get_weather
        parameters:
          type: object
          properties: {city: {type: string, enum: [Paris, Tokyo]}}
          required: [city]
          additionalProperties: false
    writes: [&paris {call: {name: get_weather, arguments: {city: Paris}}}]

  call-no-arguments:
    summary: A call without arguments has an empty object.
    writes: [&time {call: {name: get_time}}]

  call-after-reasoning:
    summary: Reasoning and the call after it are told apart.
    tools: *weather
    writes: [{reasoning: Look it up.}, *paris]

  call-after-text:
    summary: Text before a call is kept.
    writes: [{text: Let me see.}, *paris]

  call-before-text:
    summary: Text after a call is kept.
    tools: *weather
    writes: [*paris, {text: Done.}]

  calls-around-text:
    summary: Text between two calls is kept.
    tools: [*get_weather, {name: get_time, parameters: {type: object, properties: {}}}]
    writes: [*paris, {text: And then}, *time]

  calls-parallel:
    summary: Two calls of one tool stay apart, and in order.
    tools: *weather
    writes: [*paris, {call: {name: get_weather, arguments: {city: Tokyo}}}]

  call-nested-arguments:
    summary: Objects, lists, numbers, booleans and null keep their types.
    writes: [{call: {name: plot, arguments: {at: {x: [1, -2.5], y: {z: null}}, grid: true, size: 3}}}]

  call-list-of-objects:
    summary: A list of objects arrives in order, with its types.
    cuts: false
    writes: [{call: {name: edit, arguments: {changes: [{line: 3, text: up}, {line: 7, text: down}], force: false}}}]

  call-long-argument:
    summary: An argument of many tokens and several lines arrives whole.
    writes:
      - call:
          name: save
          arguments:
            body: |-
              The ferry leaves at dawn and calls on three islands before noon
              Bring water because nothing is sold aboard
              Tickets bought ashore cost less than those from our crew

  call-10-kb-argument:
    summary: An argument of 10 kB arrives whole.
    cuts: false
    writes: [{call: {name: save, arguments: {body: "${ten_kilobytes}"}}}]

  call-odd-names:
    summary: Names with hyphens and digits are kept, and a tool is told from one whose name begins its own.
    cuts: false
    tools:
      - {name: mcp__db-2__get, parameters: {type: object, properties: {}}}
      - {name: mcp__db-2__get-row, parameters: {type: object, properties: {-n: {type: integer}, file.path: {type: string}}}}
    writes: [{call: {name: mcp__db-2__get-row, arguments: {-n: 7, file.path: a.db}}}]

  call-escaped-argument:
    summary: Quotes, backslashes, tabs and braces in an argument are kept.
    writes: [{call: {name: save, arguments: {body: "say \"hi\"\tC:\\new } <b>&amp;"}}}]

  call-non-ascii-argument:
    summary: Characters in an argument arrive whole when their bytes are in several tokens.
    split: [characters]
    writes: [{call: {name: get_weather, arguments: {city: Zürich 東 🙂}}}]

  call-strings-like-numbers:
    summary: Strings that look like a number, a boolean or null stay strings.
    writes: [{call: {name: find, arguments: {zip: "10", flag: "true", word: "null"}}}]

  call-quotes-call-marker:
    summary: A call's closing marker inside an argument does not end the call.
    writes: [{call: {name: save, arguments: {body: "a ${call_close} b"}}}]

  call-quotes-reasoning-marker:
    summary: Reasoning markers inside an argument stay in it.
    writes: [{call: {name: save, arguments: {body: "a ${reasoning_open} b ${reasoning_close} c"}}}]

  call-split-markers:
    summary: A call whose markers come in two tokens each is not lost.
    split: [markers]
    writes: [*paris]

  constrained-call:
    summary: A call that the request requires arrives as a call.
    tools: &strict
      - name: get_weather
        strict: true
        parameters: {type: object, properties: {city: {type: string}}, required: [city], additionalProperties: false}
    tool_choice: required
    writes: [*paris]

  call-second-turn:
    summary: A call after the result of an earlier one is a call of its own.
    after: call
    writes: [{call: {name: get_weather, arguments: {city: Oslo}}}]

  text-after-result:
    summary: The answer after a call's result is text.
    after: call
    tools: [{name: get_weather, parameters: {type: object, properties: {city: {type: string}}}}]
    writes: [{text: It is sunny.}]
