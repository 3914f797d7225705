# Several tokens in one delta, as speculative decoding gives them. A server that goes by token ids sees no marker in these.

scripts:
  joined-reasoning:
    summary: Nothing is lost when the markers of reasoning come in one piece with the words beside them.
    join: markers
    writes: [&thought {reasoning: Look it up.}, {text: It is four.}]

  joined-reasoning-call:
    summary: Nothing is lost when the end of the reasoning and the start of a call come in one piece.
    join: markers
    writes: [*thought, &paris {call: {name: get_weather, arguments: {city: Paris}}}]

  joined-calls:
    summary: Nothing is lost when the markers of calls come in one piece with what is beside them.
    join: markers
    writes: [{text: Let me see.}, *paris, {call: {name: get_weather, arguments: {city: Tokyo}}}]

  joined-reply:
    summary: Nothing is lost when text and a whole call come in one piece.
    join: all
    writes: [{text: Let me see.}, *paris]
