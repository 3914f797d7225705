# The scenarios that judge the prompt, and the conversations that they send. docs/reference/prompts.md describes them.
#
# Each text begins and ends with a word that is nowhere else, in a template either, so that it can be found in any
# layout. Several scenarios judge one conversation, which is then read back only once.

conversations:
  talk:
    turns:
      - system: &system Alder is a calm birch
      - user: &earlier-ask Cedar is a tall damson
      - assistant: &earlier-answer Elm is a wide fennel
      - user: &ask Gorse is a low hazel

  work:
    tools:
      - name: juniper
        description: &description Kelp is a long larch
        parameters:
          type: object
          properties:
            zinnia: {type: string, description: &parameter Maple is a red nettle}
            aster: {type: string}
    turns:
      - user: Go on
      - assistant: &beside Oak is an old poplar
        calls: [{name: juniper, arguments: {zinnia: quince, aster: rowan}}]
      - results: [&result Sage is a soft teasel]

  values:
    tools: [{name: juniper, description: Finds one., parameters: {type: object, properties: {zinnia: {}, aster: {type: integer}}}}]
    turns:
      - user: Go on
      - assistant: ""
        calls: [{name: juniper, arguments: {zinnia: null, aster: 47114711}}]
      - results: [Done]

  thought:
    turns: [{own: call-after-reasoning}]

  earlier-thought:
    turns: [{own: reasoning}, {user: Go on}]

  systems:
    turns: [{system: *system}, {system: &second-system Vetch is a wild willow}, {user: Go on}]

  developer:
    turns: [{developer: *system}, {user: Go on}]

  late-system:
    turns: [{system: *system}, {user: Hi}, {assistant: Hello}, {system: *second-system}, {user: Go on}]

  late-developer:
    turns: [{user: Hi}, {assistant: Hello}, {developer: *second-system}, {user: Go on}]

  parts:
    turns:
      - system: [*system, *second-system]
      - user: Hi
      - assistant: [*earlier-answer, *beside]
      - user: [*earlier-ask, *ask]

  schema:
    tools:
      - name: juniper
        description: Finds one.
        parameters:
          type: object
          properties:
            a: {type: string, enum: [acorn]}
            b: {type: string, default: bramble, title: clover, examples: [dahlia]}
            c: {const: endive}
            d: {type: string, pattern: ^foxglove$, format: hostname, minLength: 4711}
            e: {type: number, minimum: 4712, exclusiveMaximum: 4814, multipleOf: 2356}
            f: {type: array, items: {type: string, enum: [ginkgo]}, maxItems: 4715}
            g: {type: object, properties: {hemlock: {type: string}}, additionalProperties: {description: iris}}
            h: {anyOf: [{type: string, description: jasmine}, {type: "null"}]}
            i: {oneOf: [{type: string, description: kudzu}]}
            j: {allOf: [{type: string, description: lupin}]}
            k: {$ref: "#/$defs/mallow"}
            l: {type: [boolean, "null"]}
          required: [a]
          $defs: {mallow: {type: string, description: nutmeg}}
    turns: [{user: Go on}]

  parallel:
    tools: &tools [{name: juniper, description: Finds one., parameters: {type: object, properties: {aster: {type: string}}}}]
    turns:
      - user: Go on
      - {calls: [{name: juniper, arguments: {aster: quince}}, {name: juniper, arguments: {aster: rowan}}]}
      - results: [*result, &second-result Yarrow is a white ulmus]

  result-parts:
    tools: *tools
    turns:
      - user: Go on
      - &one-call {calls: [{name: juniper, arguments: {aster: quince}}]}
      - results: [[*result, *second-result]]

  empty-result:
    tools: *tools
    turns: [{user: Go on}, *one-call, {results: [""]}]

  short-result:
    tools: *tools
    turns: [{user: Go on}, *one-call, {results: [teasel]}]

  escapes:
    tools:
      - name: juniper
        description: &odd-description "Kelp <a&b> 'é' \"東\" \\n larch"
        parameters: {type: object, properties: {aster: {type: string}}}
    turns:
      - user: &odd-ask "Gorse <a&b> 'é' \"東\" \\n {{x}}\n\tz  hazel"
      - calls: [{name: juniper, arguments: {aster: &odd-argument "quince <a&b> 'é' \"東\" \\n rowan"}}]
      - results: [&odd-result "Sage <a&b> 'é' \"東\" \\n {{x}}\n\tz  teasel"]

  plain:
    turns: [{user: *ask}]

  prefill:
    turns: [{user: Go on}, {assistant: *earlier-answer}]

scenarios:
  prompt-system:
    summary: The system prompt reaches the model, once.
    conversation: talk
    texts: {the system prompt: *system}
    counted: true
    quick: true

  prompt-turns:
    summary: Earlier turns and the last message reach the model, once and in order.
    conversation: talk
    texts: {an earlier message: *earlier-ask, an earlier answer: *earlier-answer, the last message: *ask}
    order: {the order of the turns: [[Cedar, Elm, Gorse]]}
    counted: true
    quick: true

  prompt-bos:
    summary: The token that begins a prompt is there once.
    conversation: talk
    check: start
    quick: true

  prompt-tools:
    summary: A tool's name and descriptions reach the model.
    conversation: work
    texts: {a tool's description: *description, a parameter's description: *parameter}
    counted: true
    quick: true

  prompt-calls:
    summary: An earlier call reaches the model, with its arguments and the text beside it.
    conversation: work
    texts: {the text beside a call: *beside, a call's argument: quince, a call's last argument: rowan}
    words: {a call's name: juniper}
    quick: true

  prompt-results:
    summary: A call's result reaches the model.
    conversation: work
    texts: {a call's result: *result}
    counted: true
    quick: true

  prompt-key-order:
    summary: A schema's properties and a call's arguments keep their order.
    conversation: work
    order: {the order of a schema's keys: [[zinnia, aster]], the order of a call's arguments: [[quince, rowan]]}
    quick: true

  prompt-layout:
    summary: The prompt is spaced and laid out as the model's template does it.
    conversation: [talk, work]
    check: layout
    quick: true

  prompt-reasoning:
    summary: The reasoning before a call reaches the model again with that call's result.
    conversation: thought
    texts: {the reasoning before a call: Look it up}
    quick: true

  prompt-earlier-reasoning:
    summary: The reasoning of an earlier turn reaches the model, if its template keeps that.
    conversation: earlier-thought
    texts: {an earlier turn's reasoning: Two plus two}
    check: same-template

  prompt-several-systems:
    summary: Two system messages both reach the model.
    conversation: systems
    texts: {the first system message: *system, the second system message: *second-system}
    order: {the order of the system messages: [[Alder, Vetch]]}

  prompt-developer:
    summary: A developer message reaches the model.
    conversation: developer
    texts: {a developer message: *system}
    dialects: [chat, responses]

  prompt-late-system:
    summary: A system message in the middle of a conversation reaches the model, and so does the first.
    conversation: late-system
    texts: {the first system message: *system, a late system message: *second-system}

  prompt-late-developer:
    summary: A developer message in the middle of a conversation reaches the model.
    conversation: late-developer
    texts: {a late developer message: *second-system}
    dialects: [chat, responses]

  prompt-content-parts:
    summary: Every part of a message's content reaches the model.
    conversation: parts
    texts:
      the system prompt's first part: *system
      the system prompt's second part: *second-system
      an answer's first part: *earlier-answer
      an answer's second part: *beside
      a message's first part: *earlier-ask
      a message's second part: *ask
    order: {the order of the parts: [[Alder, Vetch], [Elm, Oak], [Cedar, Gorse]]}
    counted: true

  prompt-schema:
    summary: A tool's name, and every keyword of its schema that the template writes, reach the model.
    conversation: schema
    words:
      a tool's name: juniper
      enum: acorn
      default: bramble
      title: clover
      examples: dahlia
      const: endive
      pattern: foxglove
      format: hostname
      minLength: "4711"
      minimum: "4712"
      exclusiveMaximum: "4814"
      multipleOf: "2356"
      items: ginkgo
      maxItems: "4715"
      nested properties: hemlock
      additionalProperties: iris
      anyOf: jasmine
      oneOf: kudzu
      allOf: lupin
      $ref: $defs/mallow
      $defs: nutmeg
      a list of types: boolean
      required: required

  prompt-parallel-results:
    summary: Two calls of one turn and their results reach the model, in order.
    conversation: parallel
    texts: {the first call: quince, the second call: rowan, the first result: *result, the second result: *second-result}
    order: {the order of the calls: [[quince, rowan]], the order of the results: [[Sage, Yarrow]]}

  prompt-result-parts:
    summary: Every part of a result reaches the model.
    conversation: result-parts
    texts: {a result's first part: *result, a result's second part: *second-result}

  prompt-empty-result:
    summary: An empty result reaches the model as an empty result.
    conversation: [empty-result, short-result]
    check: empty

  prompt-values:
    summary: A null and a large number in an earlier call reach the model as they were.
    conversation: values
    words: {a null argument: "null", a large number: "47114711"}

  prompt-escapes:
    summary: Characters that JSON, HTML or a template may escape reach the model as its template writes them.
    conversation: escapes
    texts:
      a message's characters: *odd-ask
      a description's characters: *odd-description
      an argument's characters: *odd-argument
      a result's characters: *odd-result

  prompt-thinking-on:
    summary: A request that switches thinking on gets the template's prompt for that.
    conversation: plain
    check: thinking
    thinking: true
    switches:
      chat: [{reasoning_effort: medium}, {chat_template_kwargs: {enable_thinking: true, thinking: true}}]
      responses: [{reasoning: {effort: medium}}]
      messages:
        - {thinking: {type: enabled, budget_tokens: 1024}, temperature: null}
        - {thinking: {type: adaptive}, temperature: null}

  prompt-thinking-off:
    summary: A request that switches thinking off gets the template's prompt for that.
    conversation: plain
    check: thinking
    thinking: false
    switches:
      chat: [{reasoning_effort: none}, {chat_template_kwargs: {enable_thinking: false, thinking: false}}]
      responses: [{reasoning: {effort: none}}]
      messages: [{thinking: {type: disabled}}]

  prompt-prefill:
    summary: A last message of the assistant's reaches the model, and on Messages the model goes on from it.
    conversation: prefill
    texts: {the assistant's prefill: *earlier-answer}
    check: prefill
