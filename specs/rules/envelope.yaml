schema-violation:
  level: error
  basis: schema
  fast_path: skip
  summary: A value breaks the protocol's schema in a way that no other rule names.
  message: "{path}: {reason}"
  why: Typed clients refuse the event. What the value should have been is not known.
  example:
    wrong: [role, {text: {system_fingerprint: 7}}, stopped]
    right: [role, {text: {system_fingerprint: null, vendor_field: 7}}, stopped]

id-missing:
  level: error
  basis: schema
  fast_path: repeat
  field: id
  summary: The reply has no id.
  message: '"id" is missing or empty; expected the reply''s id'
  why: Strict clients raise, and accumulators that group chunks by id lose the chunk.
  repair: use the reply's id, or supply one
  example: {wrong: [role, {text: {id: $absent}}, stopped]}

id-changed:
  level: error
  basis: documented
  fast_path: repeat
  dialects: [chat, completions, responses]
  field: id
  summary: The id changes within one reply.
  message: '"id" is {value!r}; it began as {first!r}'
  why: Accumulators that check the id, such as the Go SDK's, drop the chunk or return an empty message.
  repair: keep the first id
  example: {wrong: [role, {text: {id: chatcmpl-2}}, stopped]}

object-wrong:
  level: error
  basis: schema
  fast_path: repeat
  summary: The field that says what kind of object this is has the wrong value.
  message:
    default: "{key!r} is {value!r}; expected {expected!r}"
    missing: "{key!r} is missing; expected {expected!r}"
  why: The Python SDK's stream helper skips a chunk of another kind.
  repair: set it
  example: {wrong: [hello, stop, {usage: {object: chat.completion}}, done]}

created-missing:
  level: error
  basis: schema
  fast_path: repeat
  dialects: [chat, completions, responses]
  summary: The reply has no creation time.
  message: "{key!r} is missing; expected Unix time in seconds"
  why: Typed clients require it.
  repair: supply it, from the reply's other events or else the proxy's clock
  example: {wrong: [role, {text: {created: $absent}}, stopped]}

created-invalid:
  level: error
  basis: schema
  fast_path: repeat
  dialects: [chat, completions, responses]
  summary: The creation time is not a whole number of seconds.
  message: "{key!r} is {value!r}; expected Unix time in whole seconds"
  why: Typed clients refuse strings and fractions, and milliseconds overflow a 32-bit field.
  repair: convert it to seconds
  example: {wrong: [role, {text: {created: "2023-11-14T22:13:20Z"}}, stopped]}

created-changed:
  level: note
  basis: documented
  fast_path: repeat
  dialects: [chat, completions, responses]
  summary: The creation time changes within one reply.
  message: "{key!r} is {value!r}; it began as {first!r}"
  why: Every chunk is to carry the same time. No known client depends on that.
  repair: keep the first time
  example: {wrong: [role, {text: {created: 1700000001}}, stopped]}

model-missing:
  level: error
  basis: schema
  fast_path: repeat
  field: model
  summary: The reply does not name its model.
  message: '"model" is missing or empty'
  why: Typed clients require it.
  repair: supply it, from the reply's other events or else the request
  example: {wrong: [role, {text: {model: $absent}}, stopped]}

model-changed:
  level: note
  basis: recorded
  fast_path: repeat
  dialects: [chat, completions, responses]
  field: model
  summary: The model's name changes within one reply.
  message: '"model" is {value!r}; it began as {first!r}'
  why: Clients keep the first or the last, so cost is booked to one of them by chance.
  repair: keep the first name
  example: {wrong: [role, {text: {model: other}}, stopped]}

envelope-blank:
  level: warning
  basis: recorded
  fast_path: skip
  dialects: [chat, completions]
  field: id
  summary: A chunk's id, object and model are empty strings.
  message: the chunk has an empty "id" and "object"
  why: Azure sends its content filter's verdicts so. Clients that take the envelope from the first chunk keep it.
  repair: fill them from the neighbouring chunks
  example:
    wrong: [{usage: {id: "", object: "", created: 0, model: "", usage: $absent, prompt_filter_results: []}}, sound]
    right: [{usage: {usage: $absent, prompt_filter_results: []}}, sound]

choices-not-a-list:
  level: error
  basis: schema
  fast_path: skip
  dialects: [chat, completions]
  field: choices
  summary: A chunk's choices are null, missing or one object.
  message:
    default: '"choices" is null or missing; expected a list, even an empty one'
    object: '"choices" is an object; expected a list'
  why: Clients loop over it without a test.
  repair: make it a list
  example: {wrong: [hello, stop, {usage: {choices: $absent}}, done]}

choices-missing:
  level: error
  basis: schema
  fast_path: skip
  dialects: [chat, completions]
  field: choices
  summary: A body has no choice.
  message: the body has no choices
  why: The request failed, and the client learns of it only from an index error.
  repair: end the reply with an error
  example: {wrong: [{body: {choices: []}}], right: [body]}

choices-too-few:
  level: error
  basis: documented
  fast_path: skip
  needs: [request, whole]
  dialects: [chat, completions]
  summary: The reply has fewer choices than were asked for.
  message: the request asks for {wanted} choices, and the reply has {count}
  why: A server that cannot honour "n" should refuse it.
  example:
    request: {n: 2}
    wrong: [sound]
    right: [hello, {role: {choice.index: 1, delta.content: Hi}}, stop, {stop: {choice.index: 1}}, usage, done]

choice-unexpected:
  level: error
  basis: documented
  fast_path: skip
  needs: [request]
  dialects: [chat, completions]
  field: index
  summary: The reply has a choice beyond those asked for.
  message: choice {index} is out of range; the request asks for {wanted}
  why: Clients index a list with it, or mix its text into another choice's.
  example: {wrong: [hello, stop, {role: {choice.index: 1, delta.content: Hi}}, {stop: {choice.index: 1}}, usage, done]}

choice-index-missing:
  level: error
  basis: schema
  fast_path: repeat
  dialects: [chat, completions]
  field: choices
  summary: A choice has no index.
  message: the choice has no "index"
  why: Clients use it to find the choice that the chunk belongs to.
  repair: supply it; with several choices in a stream, end the reply with an error
  example: {wrong: [role, {text: {choice.index: $absent}}, stopped]}

choice-index-wrong:
  level: error
  basis: documented
  fast_path: repeat
  needs: [request]
  dialects: [chat, completions]
  field: index
  summary: A choice's index is not its number.
  message: the choice's "index" is {index!r}, which is not its place among the choices
  why: Some servers count tokens in it. Clients then see many choices of one token each.
  repair: number the choice by its place
  example: {wrong: [role, {text: {choice.index: 1}}, stopped]}

delta-missing:
  level: error
  warning_in: [filter]
  basis: schema
  fast_path: skip
  dialects: [chat, completions]
  summary: A choice lacks the key for its output, be that delta, message or text.
  message:
    default: the choice has no {key!r}
    filter: a content filter's annotation has no {key!r}
  why: Clients read it without a test, and so lose the finish that the chunk carries.
  repair: add it, with any output that the choice has under another key
  example: {wrong: [hello, {stop: {choice.delta: $absent}}, usage, done]}

output-misplaced:
  level: error
  basis: schema
  fast_path: skip
  dialects: [chat]
  needs: [whole]
  summary: A choice has its text or its calls only under a key where no client looks.
  message: "{key!r} stands only in {place}; expected it in {expected!r}"
  why: The client gets a finished reply without that output.
  repair: move it to its place
  explains: [content-with-finish]
  example:
    wrong: [role, {stop: {choice.message: {role: assistant, content: Hello}}}, usage, done]
    right: [hello, {stop: {choice.message: {role: assistant, content: Hello}}}, usage, done]

role-missing:
  level: error
  basis: recorded
  fast_path: skip
  needs: [whole]
  dialects: [chat, messages]
  field: delta
  summary: The message does not say that it is the assistant's.
  message: the message begins without a "role"; expected "assistant"
  why: The Node SDK raises, and others build a message that the next request cannot replay.
  repair: add the role at the start
  example: {wrong: [text, stopped], right: [{text: {delta.role: assistant}}, stopped]}

role-invalid:
  level: error
  basis: schema
  fast_path: skip
  dialects: [chat, messages]
  field: role
  summary: The role is something other than "assistant".
  message: '"role" is {role!r}; expected "assistant", once'
  why: Typed clients refuse it.
  repair: set it at the start, and remove it later on
  example:
    wrong: [role, {text: {delta.role: ""}}, stopped]
    right: [role, {text: {delta.role: null}}, stopped]

role-repeated:
  level: warning
  basis: recorded
  fast_path: repeat
  dialects: [chat]
  field: role
  summary: The role is sent again after the first delta.
  message: '"role" is sent again; expected it only in the first delta'
  why: The Python SDK's stream helper joins the copies into "assistantassistant".
  repair: remove the repeats
  example:
    wrong: [role, {text: {delta.role: assistant}}, stopped]
    right: [role, {text: {delta.role: null}}, stopped]
