"""specs/schemas/ against the installed SDKs' types, so that a change in the API shows."""

import typing

import anthropic.types as anthropic
import openai.types as openai
import pytest
from openai.types import responses
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from pydantic import BaseModel

from wirelint.validator.checks.schema import protocol_schema
from wirelint.validator.dialects.messages.spec import MESSAGES
from wirelint.validator.dialects.responses.channels import CHANNELS

MODELS = {
    "chat#chunk": ChatCompletionChunk,
    "chat#body": ChatCompletion,
    "completions#body": openai.Completion,
    "responses#response": responses.Response,
    "messages#message": anthropic.Message,
}

# The differences that are meant, each with its reason.
REQUIRED_BY_A_RULE = {  # The schema sees an event after repairs; these have a rule that may be unable to mend them.
    "completionUsage": {"prompt_tokens", "completion_tokens", "total_tokens"},
    "callPiece": {"index"},
    "functionPiece": {"name", "arguments"},
    "usage": {"input_tokens", "output_tokens", "total_tokens", "input_tokens_details", "output_tokens_details"},
}
NOT_YET_IN_THE_SDK = {"callPiece": {"custom"}, "body": {"service_tier"}}
OTHER_WORDS = {
    "delta.role": {"developer", "system", "user", "tool"},  # No reply has them.
    "callPiece.type": {"custom"},
}


def leaves(annotation):
    arguments = typing.get_args(annotation)
    if typing.get_origin(annotation) is typing.Literal or not arguments:
        return [annotation]
    return [leaf for argument in arguments for leaf in leaves(argument)]


def resolve(node, definitions, name):
    """A schema with its reference merged in, and its name."""
    node = node.get("items", node)
    if "$ref" not in node:
        return node, name
    name = node["$ref"].rpartition("/")[2]
    base, _ = resolve(definitions[name], definitions, name)
    merged = {key: base.get(key, empty) for key, empty in (("properties", {}), ("required", []))}
    merged["properties"] = merged["properties"] | node.get("properties", {})
    return base | merged | {"required": merged["required"] + node.get("required", [])}, name


def differences(model, node, definitions, name=""):
    node, name = resolve(node, definitions, name)
    ours, fields = node.get("properties", {}), model.model_fields
    required = {key for key, field in fields.items() if field.is_required()}
    if missing := required - set(node.get("required", ())) - REQUIRED_BY_A_RULE.get(name, set()):
        yield f"{name}: the SDK also requires {sorted(missing)}"
    if unknown := ours.keys() - fields.keys() - NOT_YET_IN_THE_SDK.get(name, set()):
        yield f"{name}: the SDK has no {sorted(unknown)}"
    for key in ours.keys() & fields.keys():
        kinds = leaves(fields[key].annotation)
        words = {word for kind in kinds for word in typing.get_args(kind)}
        allowed = {*ours[key].get("enum", ()), ours[key].get("const")} - {None}
        if allowed and (odd := (words ^ allowed) - OTHER_WORDS.get(f"{name}.{key}", set())):
            yield f"{name}.{key}: {sorted(odd)} on one side only"
        models = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)]
        if len(models) == 1 and resolve(ours[key], definitions, key)[0].get("properties"):
            yield from differences(models[0], ours[key], definitions, key)


@pytest.mark.parametrize("name", MODELS)
def test_the_schema_agrees_with_the_sdk(name):
    schema = protocol_schema(name)
    assert list(differences(MODELS[name], schema, schema["$defs"])) == []


def test_the_comparison_notices_a_new_finish_reason():
    schema = protocol_schema("chat#chunk")
    schema["$defs"]["chunkChoice"]["properties"]["finish_reason"]["enum"].remove("length")
    assert list(differences(ChatCompletionChunk, schema, schema["$defs"])) == [
        "chunkChoice.finish_reason: ['length'] on one side only"
    ]


def test_event_types_and_stop_reasons_are_the_sdks():
    events = [kind for kind in leaves(responses.ResponseStreamEvent) if isinstance(kind, type)]
    types = {typing.get_args(event.model_fields["type"].annotation)[0] for event in events}
    assert {f"{channel.prefix}.{step}" for channel in CHANNELS for step in ("delta", "done")} <= types
    assert set(MESSAGES.finish_words.values()) <= set(typing.get_args(anthropic.StopReason))
