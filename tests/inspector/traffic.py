"""Requests and upstreams that make the proxy change things."""

import json

from tests.proxy.harness import REQUEST, SOUND
from tests.proxy.test_rescue import refusal
from tests.support.streams import exchange, text

PLAIN = {key: value for key, value in REQUEST.items() if key != "stream_options"}
MARKUP = ["<tool_call>", '{"name": "get_weather", ', '"arguments": {"city": "Oslo"}}', "</tool_call>"]
CALL_AS_TEXT = exchange("role", text("Let me"), text(" look."), *map(text, MARKUP), "stopped").response
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def says(role, content, **more):
    return {"role": role, "content": content, **more}


def calls(**arguments_by_id):
    functions = {key: {"name": "get_weather", "arguments": json.dumps(one)} for key, one in arguments_by_id.items()}
    return says(
        "assistant", None, tool_calls=[{"id": k, "type": "function", "function": f} for k, f in functions.items()]
    )


def result(call_id, content):
    return says("tool", content, tool_call_id=call_id)


def asking(*messages, **more):
    return REQUEST | {"messages": list(messages)} | more


INTERRUPTED = asking(says("user", "Hi"), calls(c1={"city": "Oslo"}), result("c1", "Rain"), says("user", "Stop"))
IN_MESSAGES = {
    "model": "m",
    "max_tokens": 50,
    "stream": True,
    "system": [{"type": "text", "text": "Be brief."}, {"type": "text", "text": "Be kind."}],
    "messages": [says("user", "Hi")],
    "tools": [
        {"name": "get_weather", "input_schema": REQUEST["tools"][0]["function"]["parameters"]},
        {"type": "web_search_20250305", "name": "web_search"},
    ],
}


def refusing(*keys, then=SOUND.response):
    """An upstream that names the first of these parameters that a request has."""

    def answer(seen):
        key = next((key for key in keys if key in json.loads(seen.body)), None)
        return seen.play(refusal(f"Unknown field '{key}'") if key else then)

    return answer


def wanting_alternation(seen):
    roles = " ".join(message["role"] for message in json.loads(seen.body)["messages"])
    return seen.play(refusal("Unexpected role 'user' after role 'tool'") if "tool user" in roles else SOUND.response)
