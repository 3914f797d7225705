"""Cassettes, as vcrpy, Ruby's VCR, Betamax and go-vcr write them, in YAML or JSON."""

import json
import re
from typing import Any

import yaml

from .... import specs
from ...protocol import Json, as_object, as_status, as_text, is_array, is_object
from ..capture import Capture, CaptureError
from .contents import File
from .imported import Headers, as_capture, as_request, as_response, from_base64, from_text, read_entries

_TOP_KEY = re.compile(rb"^(interactions|http_interactions|requests|responses):", re.M)


def _construct_plainly(loader: Any, tag: str, node: Any) -> Any:
    """Read a node with a language's own tag, such as `!!python/tuple` or `!binary`, as plain data."""
    if isinstance(node, yaml.MappingNode):
        return loader.construct_mapping(node, deep=True)
    if isinstance(node, yaml.SequenceNode):
        return loader.construct_sequence(node, deep=True)
    return from_base64(node.value) if tag.endswith("binary") else node.value


_LOADER: Any = type("CassetteLoader", (specs.Loader,), {})
_LOADER.add_multi_constructor("", _construct_plainly)


def looks_like_cassette(text: bytes) -> bool:
    return bool(_TOP_KEY.search(text, 0, 4096))


def load_yaml(text: bytes, name: str) -> object:
    try:
        return specs.parse_untrusted(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise CaptureError(f"{name}{line}: the cassette is not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise CaptureError(f"{name}: the cassette cannot be read: {str(error).splitlines()[0]}") from None


def is_cassette(document: object) -> bool:
    return bool(_interactions(as_object(document)))


def read_cassette(document: Json, name: str) -> File:
    return read_entries(_interactions(document), name, _read_interaction)


def _interactions(document: Json) -> list[Any]:
    requests, responses = document.get("requests"), document.get("responses")
    if is_array(requests) and is_array(responses):
        return [{"request": sent, "response": received} for sent, received in zip(requests, responses, strict=False)]
    listed = document.get("interactions") or document.get("http_interactions")
    return listed if is_array(listed) else []


def _read_interaction(interaction: Json, name: str) -> Capture:
    sent, received = interaction["request"], interaction["response"]
    status = received.get("status")
    status = status.get("code") if is_object(status) else received.get("status_code", received.get("code", status))
    if (status := as_status(status)) is None:
        raise CaptureError("the response has no status")
    request = as_request(sent.get("method"), sent.get("uri") or sent.get("url"), _body(sent))
    response = as_response(status, _headers(received), _body(received))
    # A recorder that cannot read a stream leaves its body empty.
    is_missing = not response.body and status < 400
    unchecked = "the cassette does not hold the response's body" if is_missing else None
    return as_capture(name, request, _headers(sent), response, _headers(received), unchecked)


def _headers(message: Json) -> Headers:
    fields: dict[object, object] = {**as_object(message.get("headers"))}
    return [(str(key), str(one)) for key, value in fields.items() for one in (value if is_array(value) else [value])]


def _body(message: Json) -> bytes:
    body = message.get("parsed_body") or message.get("body") or message.get("content")
    if is_object(body) and body.get("base64_string"):
        return from_base64(body["base64_string"])
    if is_object(body) and "string" in body:
        body = body["string"]
    if is_object(body) or is_array(body):
        return json.dumps(body, default=str, skipkeys=True).encode()
    return body if isinstance(body, bytes) else from_text(as_text(body))
