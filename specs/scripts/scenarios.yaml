# Scripts that the gate's scenarios need, beside those of the other files.

scripts:
  text-sentence:
    summary: A sentence of many words arrives whole.
    writes: [{text: The quick brown fox jumps over the lazy dog.}]

  text-other-sentence:
    summary: A sentence that begins with a number arrives whole.
    writes: [{text: 7 hungry walruses swam north.}]

  text-tag:
    summary: A tag that is no marker stays in the text when the request has tools.
    tools: [{name: get_time, parameters: {type: object, properties: {}}}]
    writes: [{text: cat <tool> dog}]
