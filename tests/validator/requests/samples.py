"""Requests of the kinds that agents send, in each dialect."""

ASK = {"role": "user", "content": "Weather in Oslo?"}
SYSTEM = {"role": "system", "content": "Be brief."}
DEVELOPER = {"role": "developer", "content": "Be kind."}
SCHEMA = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "properties": {"pattern": {"type": "string", "pattern": "\\S"}, "days": {"type": "integer", "exclusiveMinimum": 0}},
    "additionalProperties": False,
}
FUNCTION = {"name": "weather", "arguments": '{"days":1}'}

CALL = {"id": "call_a", "type": "function", "function": FUNCTION}
CALLING = {"role": "assistant", "content": None, "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "call_a", "content": "4 C"}

ITEM = {"type": "function_call", "call_id": "call_a", **FUNCTION}
OUTPUT = {"type": "function_call_output", "call_id": "call_a", "output": "4 C"}
REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln"}

TOOL_USE = {"type": "tool_use", "id": "call_a", "name": "weather", "input": {"days": 1}}
USING = {"role": "assistant", "content": [TOOL_USE]}
ANSWERING = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "call_a", "content": "4 C"}]}
THINKING = {"type": "thinking", "thinking": "Easy.", "signature": "c2ln"}


def chat(*messages, **more):
    tools = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
    return {"model": "m", "messages": list(messages or [ASK]), "tools": tools, "stream": True} | more


def responses(*items, others=(), **more):
    tools = [{"type": "function", "name": "weather", "parameters": SCHEMA}, *others]
    return {"model": "m", "input": list(items or [ASK]), "tools": tools, "stream": True} | more


def messages(*turns, **more):
    tools = [{"name": "weather", "input_schema": SCHEMA}]
    return {"model": "m", "max_tokens": 900, "messages": list(turns or [ASK]), "tools": tools, "stream": True} | more


def dialect_of(body):
    return "responses" if "input" in body else "messages" if "input_schema" in body["tools"][0] else "chat"
