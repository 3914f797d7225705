"""The gate's requests against OpenAI's OpenAPI document."""

import gzip
import json

import jsonschema_rs
import pytest

from tests.gate.harness import scenarios
from tests.gate.test_requests import valid_requests

from . import SHARED

pytestmark = pytest.mark.shared

SCHEMAS = {
    "chat": "CreateChatCompletionRequest",
    "completions": "CreateCompletionRequest",
    "responses": "CreateResponse",
}
LEAST_OUTPUT_TOKENS = 16


@pytest.mark.parametrize("dialect", SCHEMAS)
async def test_every_request_fits_its_schema(dialect):
    document = json.loads(gzip.decompress((SHARED / "spec/openai-openapi.json.gz").read_bytes()))
    # A message in parts fits two of an input item's alternatives, which `oneOf` forbids and the API takes.
    item = document["components"]["schemas"]["InputItem"]
    item["anyOf"] = item.pop("oneOf")
    root = {"$ref": f"#/components/schemas/{SCHEMAS[dialect]}", "components": document["components"]}
    validator = jsonschema_rs.Draft202012Validator(root)
    sweeps = {scenario.name for scenario in scenarios() if scenario.verify == "sweep"}
    requests = await valid_requests(dialect)
    for capture in requests:
        body = capture.request.body
        # A sweep must go below the least limit of Responses, and takes a refusal for `unsupported`.
        if "max_output_tokens" in body and capture.name.split("/")[1] in sweeps:
            body = body | {"max_output_tokens": max(body["max_output_tokens"], LEAST_OUTPUT_TOKENS)}
        assert [(error.instance_path, error.message[:300]) for error in validator.iter_errors(body)] == [], capture.name
    assert len(requests) > 40
    assert not validator.is_valid(body | {"temperature": "low"})
