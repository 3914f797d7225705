"""A Responses client that declares its tools as Codex does. It logs each call that it runs to the file in argv[1]."""

import json
import os
import sys
from urllib.request import Request, urlopen


def namespace(name, *tools):
    return {"type": "namespace", "name": name, "description": "", "tools": list(tools)}


def function(name):
    return {"type": "function", "name": name, "parameters": {"type": "object"}}


TOOLS = [
    namespace("functions", {"type": "custom", "name": "run"}),
    namespace("clock", function("now"), function("reset")),
    namespace("timer", function("reset")),
    {"type": "tool_search", "execution": "client", "parameters": {"type": "object"}},
]
items = [{"type": "additional_tools", "role": "developer", "tools": TOOLS}, {"role": "user", "content": "Hi"}]
while True:
    body = json.dumps({"model": "m", "input": items, "stream": True}).encode()
    with urlopen(Request(os.environ["OPENAI_BASE_URL"] + "/responses", body)) as stream:
        last = [json.loads(line[5:]) for line in stream if line.startswith(b"data:")][-1]
    is_hasty = "hasty" in sys.argv and last["type"] == "response.incomplete"
    if last["type"] != "response.completed" and not is_hasty:
        sys.exit("The reply is not whole.")
    output = last["response"]["output"]
    calls = [item for item in output if item["type"].endswith("_call")]
    if not calls:
        print(output[-1]["content"][0]["text"])
        break
    items += output
    for call in calls:
        with open(sys.argv[1], "a") as log:
            print(json.dumps({key: call[key] for key in call if key not in ("id", "call_id", "status")}), file=log)
        result = {"type": call["type"] + "_output", "output": "It ran."}
        if call["type"] == "tool_search_call":
            result = {"type": "tool_search_output", "execution": "client", "tools": []}
        if "drops-namespace" in sys.argv:
            del call["namespace"]
        items.append(result | {"call_id": call["call_id"]})
