event-name-wrong:
  level: error
  warning_in: [responses]
  basis: documented
  fast_path: repeat
  dialects: [responses, messages]
  summary: An event's name is missing, or differs from its data's type.
  message:
    default: the event is named {name!r}, but its type is {type!r}
    missing: the event has no "event:" line; expected {type!r}
  why: Anthropic's SDKs go by the name, and skip an event without one. No measured client of Responses does.
  repair: name the event after its type
  example: {dialect: messages, wrong: [start, block_start, {text: {$event: ""}}, block_stop, stopped]}

event-type-missing:
  level: error
  basis: schema
  fast_path: skip
  dialects: [responses, messages]
  field: type
  summary: An event's data has no type.
  message: the data has no "type"; the event is named {name!r}
  why: OpenAI's SDKs go by the type, and cannot place the event.
  repair: take the type from the event's name
  example:
    dialect: messages
    wrong: [start, block_start, {text: {type: $absent, $event: content_block_delta}}, block_stop, stopped]

required-field-missing:
  level: error
  basis: schema
  fast_path: skip
  dialects: [responses, messages]
  summary: A required field is missing where it could only have been empty, or a copy from the request.
  message: "{key!r} is missing or null; expected {default!r}"
  why: Stream helpers append to these fields without a test, and typed clients refuse the event.
  repair: add it
  example: {dialect: responses, wrong: [{created: {response.output: $absent}}, opened, text, stopped]}

opening-event-missing:
  level: error
  basis: documented
  fast_path: skip
  needs: [whole]
  dialects: [responses, messages]
  summary: An event is about something that no event has opened.
  message: no {missing} comes before this event
  why: Stream helpers raise, and Codex discards text that has no open item.
  repair: supply it from what was sent; a call waits until its name comes
  explains: [sequence-number-wrong]
  example: {dialect: responses, wrong: [created, item_added, text, stopped]}

closing-event-missing:
  level: error
  basis: documented
  fast_path: skip
  needs: [whole]
  dialects: [responses, messages]
  summary: Something that was opened is never closed.
  message: no {missing} comes before this event
  why: Agents act on an item or a block when it closes, so they never run the call or keep the text.
  repair: supply it from what was sent
  explains: [sequence-number-wrong]
  example: {dialect: messages, wrong: [start, block_start, text, stopped]}

event-repeated:
  level: error
  basis: documented
  fast_path: skip
  needs: [whole]
  dialects: [responses, messages]
  summary: An event opens what is already open, or closes what is not.
  message: this {type} repeats an earlier one, or has nothing to close
  why: Stream helpers raise, and an agent may run a call twice.
  repair: drop it
  example: {dialect: messages, wrong: [hello, block_stop, stopped]}

index-wrong:
  level: error
  basis: schema
  fast_path: repeat
  needs: [whole]
  dialects: [responses, messages]
  summary: The index of an item, a part or a block is missing, or does not count up from 0.
  message:
    default: "{key!r} is {index!r}; expected {expected}"
    missing: "{key!r} is missing; expected {expected}"
  why: Stream helpers use it on a list, and raise.
  repair: number them in the order in which they open
  example: {dialect: responses, wrong: [created, opened, {text: {output_index: $absent}}, stopped]}

sequence-number-missing:
  level: warning
  basis: schema
  fast_path: skip
  dialects: [responses]
  field: sequence_number
  summary: An event has no sequence number.
  message: the event has no "sequence_number"
  why: The schema requires it, and resuming a stream needs it. OpenAI's own streams had none before mid-2025.
  repair: number the events from 0
  example: {dialect: responses, wrong: [created, opened, {text: {sequence_number: $absent}}, stopped]}

sequence-number-wrong:
  level: warning
  basis: recorded
  fast_path: skip
  needs: [whole]
  dialects: [responses]
  field: sequence_number
  summary: Sequence numbers do not count up from 0 by ones.
  message: '"sequence_number" is {number!r}; expected {expected}'
  why: A client that watches them takes a gap for a lost event, and drops a repeat.
  repair: number the events from 0
  example: {dialect: responses, wrong: [hello, closed, {completed: {sequence_number: 99}}]}

item-id-missing:
  level: error
  basis: schema
  fast_path: repeat
  dialects: [responses]
  summary: An item, or an event about one, lacks its id.
  message: "{key!r} is missing"
  why: Clients match an item's events by it.
  repair: use the item's, or supply one
  example: {dialect: responses, wrong: [created, opened, {text: {item_id: $absent}}, stopped]}

item-id-changed:
  level: error
  basis: recorded
  fast_path: repeat
  dialects: [responses]
  summary: An item's id, call id or name changes between its events.
  message: "{key!r} is {value!r}; the item opened with {first!r}"
  why: The AI SDK cannot find the part that the event is about, and raises.
  repair: keep the first
  example: {dialect: responses, wrong: [created, opened, {text: {item_id: msg_2}}, stopped]}

done-differs-from-deltas:
  level: error
  spoils_output: true
  basis: recorded
  fast_path: skip
  needs: [whole]
  dialects: [responses]
  summary: An event that repeats a whole text disagrees with the deltas.
  message: the whole text is {text!r}, but the deltas add up to {joined!r}
  why: Some clients show the deltas and others keep the whole, so one of them has lost text.
  repair: where one is only the start of the other, complete it
  example: {dialect: responses, wrong: [created, opened, {text: {delta: Hel}}, stopped]}

deltas-missing:
  level: warning
  basis: recorded
  fast_path: skip
  needs: [whole]
  dialects: [responses]
  summary: A text arrives only whole, with no delta.
  message: "{text!r} arrives whole, with no delta before it"
  why: Clients that build the reply from deltas show nothing.
  repair: send it as one delta first
  example: {dialect: responses, wrong: [created, opened, stopped]}

delta-after-done:
  level: error
  basis: documented
  fast_path: skip
  dialects: [responses]
  field: delta
  summary: A delta comes after its item is done.
  message: the delta's item is already done
  why: Clients have acted on the item without it.
  explains: [done-differs-from-deltas]
  example:
    dialect: responses
    wrong: [hello, closed, text, {completed: {response.output.0.content.0.text: HelloHello}}]

final-output-differs:
  level: error
  spoils_output: true
  basis: recorded
  fast_path: skip
  needs: [whole]
  dialects: [responses]
  field: output
  summary: The final response does not list the items that were streamed, in their order.
  message: the final "output" does not match the stream, with {listed} items listed and {streamed} streamed
  why: The SDK's stream helper returns the final response, and the reply looks empty.
  repair: list the streamed items
  example: {dialect: responses, wrong: [hello, closed, {completed: {response.output: []}}]}

delta-type-wrong:
  level: error
  basis: documented
  fast_path: skip
  needs: [whole]
  dialects: [messages]
  field: delta
  summary: A delta is addressed to a block of another kind.
  message: a {type} is addressed to a block of type {kind!r}
  why: Claude Code raises, and the Python SDK drops the text.
  repair: move the text to a block of its own, after any open tool block
  example: {dialect: messages, wrong: [start, opener, city, text, paris, block_stop, called], right: [call, called]}

text-type-wrong:
  level: error
  basis: schema
  fast_path: skip
  dialects: [responses, messages]
  field: type
  summary: A part or a delta that holds output has another dialect's type, or none.
  message: '"type" is {kind!r}; expected {expected!r}'
  why: Clients skip a type that they do not know, and so lose the output.
  repair: set the type
  example: {dialect: messages, wrong: [start, block_start, {text: {delta.type: text}}, block_stop, stopped]}

block-stopped-early:
  level: error
  basis: documented
  fast_path: skip
  needs: [whole]
  dialects: [messages]
  summary: A tool's input goes on after its block has stopped.
  message: block {index} stopped before its input was complete
  why: Clients run the call with half its input, or raise on the delta.
  repair: stop the block after the rest of its input
  example: {dialect: messages, wrong: [start, opener, city, block_stop, paris, called], right: [call, called]}

blocks-overlap:
  level: warning
  basis: recorded
  fast_path: skip
  needs: [whole]
  dialects: [messages]
  summary: A block starts while a tool block is still being written.
  message: a block starts while block {index} is unfinished
  why: Anthropic sends one block at a time, and some clients keep only one open.
  example:
    dialect: messages
    wrong: [start, opener, city, {block_start: {index: 1}}, {block_stop: {index: 1}}, paris, block_stop, called]
    right: [call, {block_start: {index: 1}}, {block_stop: {index: 1}}, called]

done-marker-unexpected:
  level: note
  basis: recorded
  fast_path: skip
  dialects: [messages]
  summary: A Messages stream ends with Chat's end marker as well.
  message: "[DONE] follows message_stop"
  why: Anthropic never sends it. A client that parses every event's data raises on it.
  repair: drop it
  example: {dialect: messages, wrong: [sound, {raw: "data: [DONE]\n\n"}]}
