"""A short run of a trained model, through the official SDK."""

import json

import openai
import pytest

from tests.support.cli import wirelint
from wirelint.cli.commands.bundled import bundled_backend

from .models import SMOL, WEATHER


@pytest.fixture(scope="module")
def sdk():
    with bundled_backend(SMOL) as url, openai.OpenAI(base_url=f"{url}/v1", api_key="unused") as sdk:
        yield sdk


def test_the_gates_cheapest_scenarios_find_nothing(sdk):
    """scripts/servers runs all of them, which takes a quarter of an hour."""
    only = "natural-stop,choices-cut,models,bad-*,context-overflow"
    result = wirelint("test", sdk.base_url, "--only", only, "--require", "--fail-on=warning")
    assert result.exit_code == 0, result.output


def twins(sdk, messages, **fields):
    """The one choice, which must be the same streamed and whole."""
    request = {"model": SMOL, "messages": messages, "temperature": 0, "max_tokens": 60} | fields
    whole = sdk.chat.completions.create(**request).choices[0]
    with sdk.chat.completions.stream(**request) as stream:
        chunks = [event.chunk for event in stream if event.type == "chunk"]
        streamed = stream.current_completion_snapshot.choices[0]
    assert [c.choices[0].finish_reason for c in chunks if c.choices[0].finish_reason] == [whole.finish_reason]
    assert streamed.message.content == whole.message.content
    return whole


def asked(text: str) -> dict:
    return {"role": "user", "content": text}


def called(city: str) -> list[dict]:
    function = {"name": "get_weather", "arguments": json.dumps({"city": city})}
    call = {"id": city, "type": "function", "function": function}
    return [asked(f"Weather in {city}?"), {"role": "assistant", "tool_calls": [call]}]


def test_a_natural_end_a_limit_and_a_stop_string(sdk):
    messages = [asked("Say hi")]
    whole = twins(sdk, messages)
    text = whole.message.content
    assert (whole.finish_reason, text[:5]) == ("stop", "Hello")
    cut = twins(sdk, messages, max_tokens=1)
    assert (cut.finish_reason, cut.message.content) == ("length", "Hello")
    stopped = twins(sdk, messages, stop=text[3:8])
    assert (stopped.finish_reason, stopped.message.content) == ("stop", "Hel")


@pytest.mark.parametrize(("history", "tool_choice"), [([*called("Tokyo"), *called("Paris")], "auto"), ([], "required")])
def test_a_tool_call(sdk, history, tool_choice):
    messages = [*history, asked("Weather in Tokyo?")]
    choice = sdk.chat.completions.create(
        model=SMOL, messages=messages, tools=[WEATHER], tool_choice=tool_choice, temperature=0, max_tokens=60
    ).choices[0]
    (call,) = choice.message.tool_calls
    assert (choice.finish_reason, choice.message.content) == ("tool_calls", None)
    assert (call.function.name, json.loads(call.function.arguments)) == ("get_weather", {"city": "Tokyo"})


def test_a_json_schema(sdk):
    schema = {"name": "city", "schema": WEATHER["function"]["parameters"], "strict": True}
    wanted = {"type": "json_schema", "json_schema": schema}
    choice = twins(sdk, [asked("What is the capital of France?")], response_format=wanted)
    assert (choice.finish_reason, json.loads(choice.message.content)) == ("stop", {"city": "Paris"})
