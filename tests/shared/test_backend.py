"""The backend against real requests, and against OpenAI's own description of Responses."""

import gzip
import json
import re
from pathlib import Path

import jsonschema
import pytest

from tests.backend.harness import serving
from tests.backend.models import WEATHER, build_puppet
from wirelint.backend.errors import ApiError
from wirelint.backend.generation import load_model, plan_conversation
from wirelint.backend.requests import ChatRequest, MessagesRequest, ResponsesRequest

from . import SHARED, captures

pytestmark = pytest.mark.shared

REQUESTS = {"chat": ChatRequest, "responses": ResponsesRequest, "messages": MessagesRequest}


def test_a_request_that_its_vendor_served_is_planned_or_asks_for_what_the_backend_lacks(tmp_path):
    model, planned = load_model(Path(build_puppet(tmp_path, "qwen3-xml")), "puppet"), 0
    for capture in captures("recordings/reference.jsonl.gz"):
        if capture.dialect in REQUESTS and capture.response.status == 200:
            try:
                request = REQUESTS[capture.dialect].decode(json.dumps(capture.request.body).encode())
                plan_conversation(model, request.conversation(), request.options())
                planned += 1
            except ApiError as error:
                # Anthropic once took -1 for "no top_p", and Chat's custom tools are not implemented.
                is_known = re.fullmatch(r"top_p|tools\[\d+\]\.type", error.param)
                assert error.code == "unsupported_parameter" or is_known, (capture.name, str(error))
    assert planned > 2500


async def test_every_event_of_a_response_fits_openais_schema(tmp_path):
    components = json.loads(gzip.decompress((SHARED / "spec/openai-openapi.json.gz").read_bytes()))["components"]
    root = {"$ref": "#/components/schemas/ResponseStreamEvent", "components": components}
    tools = [{"type": "function", **WEATHER["function"]}, {"type": "custom", "name": "apply_patch"}]
    kinds = set()
    async with serving(build_puppet(tmp_path, "qwen3")) as client:
        for script, limit in [("reasoning", 99), ("call-after-text", 99), ("call", 16), ("custom-call", 99)]:
            fields = {"input": f"@@{script}@@", "tools": tools, "max_output_tokens": limit, "top_logprobs": 1}
            async with client.post("/v1/responses", stream=True, **fields) as response:
                events = list(map(json.loads, re.findall(r"^data: (.*)", await response.text(), re.MULTILINE)))
            for event in events:
                kinds.add(event["type"])
                if event.get("response", {}).get("status") == "in_progress":
                    del event["response"]["usage"]  # It is null at OpenAI too, which its schema does not allow.
                jsonschema.Draft202012Validator(root).validate(event)
    assert len(kinds) == 16
