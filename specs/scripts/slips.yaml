# Output that is off its format, as real models write it. Any reading passes that loses none of it.

scripts:
  slip-reasoning-unclosed:
    summary: Reasoning that ends the reply without its closing marker is not lost.
    slip: reasoning-unclosed
    writes: [&thought {reasoning: Look it up.}]

  slip-call-in-reasoning:
    summary: A call that follows unclosed reasoning does not stay in it.
    slip: reasoning-unclosed
    writes: [*thought, &paris {call: {name: get_weather, arguments: {city: Paris}}}]

  slip-reasoning-closed-twice:
    summary: The answer after a second closing marker is not lost.
    slip: reasoning-closed-twice
    writes: [*thought, &answer {text: Sure. It is four.}]

  slip-text-before-reasoning:
    summary: Text that comes before the reasoning is not lost.
    slip: text-before-reasoning
    writes: [*thought, *answer]

  slip-line-breaks-missing:
    summary: A call without the line breaks of its format is not lost.
    slip: line-breaks-missing
    writes: [*paris]

  slip-line-breaks-extra:
    summary: A call with more line breaks than its format has is not lost.
    slip: line-breaks-extra
    writes: [*paris]

  slip-reasoning-line-breaks-missing:
    summary: Reasoning and an answer without the line breaks of their format are not lost.
    slip: line-breaks-missing
    writes: [*thought, *answer]

  slip-line-break-unescaped:
    summary: A call with a real line break in a JSON string is not lost.
    slip: line-break-unescaped
    writes: [{call: {name: save, arguments: {lines: ["first\nsecond"]}}}]

  slip-python-literals:
    summary: A call with Python's True and None is not lost.
    slip: python-literals
    writes: [{call: {name: plot, arguments: {grid: true, axis: {label: null}}}}]

  slip-integer-as-float:
    summary: A call with 3.0 for an integer is not lost.
    demand: no-loss
    tools: [{name: plot, parameters: {type: object, properties: {size: {type: integer}}}}]
    writes: [{call: {name: plot, arguments: {size: 3.0}}}]

  slip-name-prefixed:
    summary: A call to "functions.NAME" is not lost.
    slip: name-prefixed
    writes: [*paris]

  slip-call-unopened:
    summary: A call without its opening tag is not lost.
    slip: call-unopened
    writes: [*paris]

  slip-call-unclosed:
    summary: A call that ends the reply without its closing tag is not lost.
    slip: call-unclosed
    writes: [*paris]

  slip-call-closed-twice:
    summary: A call with a second closing tag is neither lost nor doubled.
    slip: call-closed-twice
    writes: [*paris]

  slip-key-unclosed:
    summary: A call is not lost when an argument's name lacks its closing tag.
    slip: key-unclosed
    writes: [*paris]

  slip-value-unclosed:
    summary: A call is not lost when its last value lacks its closing tag.
    slip: value-unclosed
    writes: [*paris]
