"""The gate's own requests are valid. tests/shared checks those in OpenAI's dialects against its OpenAPI document."""

import json
from collections.abc import Iterator
from unittest.mock import Mock

import pytest
from aiohttp import web
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming, MessageCreateParamsStreaming
from pydantic import ConfigDict, TypeAdapter, ValidationError

from wirelint.gate.scenarios import Puppet
from wirelint.gate.server import Session
from wirelint.puppet import family_profile, load_scripts
from wirelint.specs import families
from wirelint.validator import Capture, Response
from wirelint.validator.dialects import DIALECTS

from .harness import gate, scenarios, verdicts
from .model import Said
from .server import MODEL, Server

KEY = "sk-test-0123456789abcdef"


async def valid_requests(dialect: str) -> list[Capture]:
    """Each distinct request that is meant to be valid: of a whole run, of the fallbacks, and for a puppet."""
    captures: list[Capture] = []
    skip = [scenario.name for scenario in scenarios() if scenario.verify == "refusal"] + ["sdk-*"]
    await gate(Server(), dialects=[dialect], skip=skip, record=captures.append)
    await gate(Server(speak=_says_nothing), dialects=[dialect], skip=skip, record=captures.append)
    captures += _puppet_requests(dialect, skip)
    return list({json.dumps(one.request.body): one for one in captures if one.dialect}.values())


def _puppet_requests(dialect: str, skip: list[str]) -> Iterator[Capture]:
    puppet, client = (
        Puppet(family_profile(families()["qwen3"], scripts := load_scripts()), scripts),
        Mock(**{"target.extra_body": {}}),
    )
    session = Session(Mock(client=client, model=MODEL, **{"listing.base": "/v1"}), DIALECTS[dialect])
    for scenario in scenarios():
        if dialect in scenario.dialects and scenario.name not in skip and puppet.can_say(scenario):
            for prompt in puppet.adapt(scenario).attempts:
                request = session.build_request(prompt, stream=True)
                yield Capture(f"{dialect}/{scenario.name}", request, Response(None), dialect)


def _says_nothing(job):
    return Said("", "", [], "stop", 0)


def _consumed(value):
    """pydantic checks the items of an Iterable only as they are read."""
    if isinstance(value, dict):
        return {key: _consumed(item) for key, item in value.items()}
    return list(map(_consumed, value)) if isinstance(value, list | Iterator) else value


async def test_messages_requests_fit_the_types_of_the_anthropic_package():
    adapter = TypeAdapter(
        MessageCreateParamsStreaming | MessageCreateParamsNonStreaming, config=ConfigDict(extra="forbid")
    )
    requests = await valid_requests("messages")
    for capture in requests:
        # The package has dropped `temperature`, which the API still takes, except with thinking.
        body = dict(capture.request.body)
        assert (body.pop("temperature", None) is None) == ("thinking" in body), capture.name
        assert _consumed(adapter.validate_python(body)) == body, capture.name
        if "thinking" in body:
            assert body.get("tool_choice", {"type": "auto"})["type"] in ("auto", "none"), capture.name
            # A sweep must go below the budget, and takes a refusal for `unsupported`.
            assert body["thinking"].get("budget_tokens", 0) < body["max_tokens"] or "/sweep-" in capture.name
    assert len(requests) > 100
    assert any("thinking" in capture.request.body for capture in requests)
    with pytest.raises(ValidationError):
        _consumed(adapter.validate_python(body | {"messages": [{"role": "user", "content": [{"type": "text"}]}]}))


class Anthropic(Server):
    """Lists its models only for a request with Anthropic's headers."""

    async def _list(self, request):
        if (request.headers.get("x-api-key"), "anthropic-version" in request.headers) != (KEY, True):
            return web.json_response({"type": "error"}, status=401)
        return web.json_response({"data": [{"type": "model", "id": MODEL}]})


@pytest.mark.parametrize("dialects", [["messages"], []])
async def test_the_models_are_asked_for_with_anthropics_headers_where_they_are_needed(dialects):
    run = await gate(Anthropic(), "messages/natural-stop", "models", dialects=dialects, target={"key": KEY})
    assert verdicts(run) == {"messages/natural-stop": "pass"} | ({} if dialects else {"chat/models": "unsupported"})


async def test_a_gateway_is_not_asked_for_anthropics_list_in_place_of_openais():
    class Gateway(Anthropic):
        async def _list(self, request):
            return await (Anthropic if "anthropic-version" in request.headers else Server)._list(self, request)

    assert (await gate(Gateway(), "natural-stop", "models", target={"key": KEY})).verdicts == {"pass": 5}
