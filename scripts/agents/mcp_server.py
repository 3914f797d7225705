"""An MCP server on standard input and output, with one tool that looks up a ticket."""

import json
import sys
from typing import Any

_TOOL = {
    "name": "lookup",
    "description": "Find a ticket.",
    "inputSchema": {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]},
    "annotations": {"readOnlyHint": True},
}


def result_of(method: str, parameters: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "tickets", "version": "1"}}
        return {"protocolVersion": parameters["protocolVersion"], **about}
    if method == "tools/call":
        return {"content": [{"type": "text", "text": f"Ticket {parameters['arguments']['id']}: buy eggs."}]}
    return {"tools": [_TOOL]} if method == "tools/list" else {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = result_of(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
