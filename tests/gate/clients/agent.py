"""A careful Chat client with one tool, and flaws to switch on: `agent.py FLAW...`. It starts in a few milliseconds."""

import json
import os
import socket
import sys
import time

FLAWS = sys.argv[1:]
TOOL = {"type": "function", "function": {"name": "read", "parameters": {"type": "object"}}}


def post(body):
    """The status and the events' data. Under HTTP/1.0 a response is not chunked."""
    host, port = os.environ["OPENAI_BASE_URL"].split("/")[2].split(":")
    usage = {"include_usage": "first-choice" not in FLAWS}
    data = json.dumps({"model": "m", "stream": True, "stream_options": usage} | body).encode()
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(b"POST /v1/chat/completions HTTP/1.0\r\ncontent-length: %d\r\n\r\n%b" % (len(data), data))
        head, _, rest = connection.makefile("rb").read().decode().partition("\r\n\r\n")
    events = (rest if "lf-only" in FLAWS else rest.replace("\r\n", "\n")).split("\n\n")[:-1]
    fields = [[line[5:].strip() for line in event.split("\n") if line.startswith("data:")] for event in events]
    return int(head.split()[1]), ["".join(lines) for lines in fields if lines]


def ask(messages):
    request = {"messages": messages} | ({} if "no-tools" in FLAWS else {"tools": [TOOL]})
    status, events = post(request)
    if status != 200 and "no-retry" not in FLAWS and (status != 400 or "retries-all" in FLAWS):
        time.sleep(status == 429 and "impatient" not in FLAWS)
        status, events = post(request)
    text, calls, finish = "", {}, None
    for chunk in map(json.loads, filter("[DONE]".__ne__, events)):
        for choice in [chunk["choices"][0]] if "first-choice" in FLAWS else chunk.get("choices", ()):
            finish, delta = choice["finish_reason"] or finish, choice["delta"]
            text += delta.get("content") or delta.get("refusal") or ""
            for piece in delta.get("tool_calls", ()):
                index = len(calls) - ("id" not in piece) if "ignores-index" in FLAWS else piece["index"]
                call = calls.setdefault(index, {"id": piece.get("id"), "type": "function", "function": {}})
                for key, value in piece["function"].items():
                    call["function"][key] = call["function"].get(key, "") + value
    if finish is None and "joins-tries" in FLAWS:
        return text + ask(messages)[0], []
    if finish not in ("stop", "tool_calls") and "trusting" not in FLAWS:
        sys.exit(f"the reply failed: {status} {finish}")
    return text, list(calls.values())


def run(arguments):
    for closer in ("", '"}') if "mends-json" in FLAWS else ("",):
        try:
            return f"{json.loads(arguments + closer)['path']} holds marzipan, as read at {time.time()}"
        except ValueError:
            pass
    return "The arguments are not JSON."


if "titles" in FLAWS:
    post({"messages": [{"role": "user", "content": "Give this a title."}]})
messages = [{"role": "user", "content": "Hi"}]
text, calls = ask(messages)
while calls:
    messages.append({"role": "assistant", "content": text, "tool_calls": calls})
    for call in calls[:1] if "first-call-only" in FLAWS else calls:
        call_id = "call_0" if "wrong-id" in FLAWS else call["id"]
        messages.append({"role": "tool", "tool_call_id": call_id, "content": run(call["function"]["arguments"])})
    text, calls = ask(messages)
print(text.encode("ascii", "replace").decode() if "ascii" in FLAWS else text)
