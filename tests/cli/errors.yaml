# Errors in the forms that decoders, servers and people use, under the rule that must come first.
tool-index-missing:
  - "choices[0].delta.tool_calls[0]: missing field `index` at line 1 column 212"
  - '[{"expected":"number","code":"invalid_type","path":["choices",0,"delta","tool_calls",0,"index"],"message":"Invalid input: expected number, received undefined"}]'
  - "Field 'index' is required for type with serial name 'app.llm.ToolCallChunk', but it was missing at path: $"
choice-index-missing:
  - "1 validation error for ChatCompletion choices.0.index Input should be a valid integer [type=int_type, input_value=None, input_type=NoneType]"
tool-id-missing:
  - "1 validation error for ChatCompletionMessageToolCall\nid\n  Field required [type=missing, input_value={}, input_type=dict]"
tool-arguments-not-a-string:
  - "json: cannot unmarshal object into Go struct field FunctionCall.choices.message.tool_calls.function.arguments of type string"
  - 'Cannot deserialize value of type `String` from Object value (through reference chain: app.Reply["choices"]->java.util.ArrayList[0]->app.Function["arguments"])'
created-invalid:
  - "json: cannot unmarshal number 1.5 into Go struct field ChatCompletionResponse.created of type int64"
  - "The JSON value could not be converted to System.Int64. Path: $.created | LineNumber: 0"
  - 'typeMismatch(Swift.Int, Context(codingPath: [CodingKeys(stringValue: "created", intValue: nil)]'
error-field-invalid:
  - "json: cannot unmarshal number into Go struct field APIError.error.code of type string"
models-field-invalid:
  - "Field 'created' is required for type with serial name 'app.Model', but it was missing at path: $.data[0]"
usage-count-missing: ['Undefined array key "completion_tokens"']
usage-missing: ["AttributeError: 'NoneType' object has no attribute 'total_tokens'"]
message-usage-missing: ["undefined is not an object (evaluating 'x.usage.output_tokens')"]
delta-missing: ['Cannot invoke "app.Delta.getContent()" because "delta" is null']
error-under-200: ["KeyError: 'choices'"]
finish-reason-alias: ["unknown variant `eos_token`, expected one of `stop`, `length`"]
finish-reason-failure: ["Unhandled stop reason: abort"]
finish-reason-empty: ["choices.0.finish_reason Input should be 'stop' or 'length' [type=literal_error, input_value='', input_type=str]"]

tool-call-in-text:
  - "Let me look. <function=read_file><parameter=path>a.py</parameter></function>"
  - '<||DSML||invoke name="grep">'
  - '<|channel|>commentary to=functions.grep <|constrain|>json<|message|>{}'
  - '{"name": "get_weather", "arguments": {"city": "Oslo"}}'
  - tool calls are printed as text
reasoning-in-text: ["So the answer is 4.</think>4", "<|channel|>analysis<|message|>Add them.", the thinking shows up in the answer]
end-token-leaked: ["Hello!<|im_end|>", "Hello!<|end|>"]
tool-name-polluted: ["Model tried to call unavailable tool 'grep<|channel|>commentary'"]
tool-arguments-mismatch: ["Invalid input for tool read: Expected number, received string", the model passes arrays as strings to my tool]
tool-arguments-resent: ["could not parse the tool call's arguments: Extra data: line 1 column 17"]
length-overwritten: ["could not parse the tool call's arguments: EOF while parsing a string"]
reply-empty: [the model returned an empty response]
stream-buffered: [the tokens arrive all at once]

role-refused: ["Error code: 400 - {'error': {'message': 'Unexpected message role.', 'type': 'BadRequestError'}}"]
role-order-refused: ["Jinja Exception: Conversation roles must alternate user/assistant/user/assistant"]
parameter-refused: ["status 422: {‘detail’: [{‘loc’: (‘body’, ‘store’), ‘msg’: ‘Extra inputs are not permitted’}]}"]
schema-refused: ["API Error: 400 Unknown name \"$schema\" at 'tools[0].function_declarations[0].parameters'"]
reasoning-not-sent-back: ["400 Bad Request: Missing `reasoning_content` field in the assistant message"]
context-exceeded: ["This model's maximum context length is 4096 tokens. However, you requested 5000 tokens."]
access-refused: ["openai.AuthenticationError: Error code: 401 - {'error': {'message': 'Bad key', 'type': None, 'param': None}}"]
route-missing:
  - "unexpected status 404 Not Found: 404 page not found, url: http://127.0.0.1:8000/v1/responses"
  - "SyntaxError: Unexpected token '<', \"<!DOCTYPE \"... is not valid JSON"
request-refused: ["status 500: Value is not callable: null at row 4, column 9: {%- set text = text.split('</think>') %}"]

stream-instead-of-body: ["invalid character 'd' looking for beginning of value"]
no-response: ["Post \"http://127.0.0.1:8000/v1/chat/completions\": dial tcp 127.0.0.1:8000: connect: connection refused"]
stream-truncated: ["java.io.IOException: Premature EOF", "aiohttp.ClientPayloadError: Response payload is not completed"]
client-left-in-silence: ["httpx.ReadTimeout"]
