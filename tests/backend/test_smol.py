"""One short run of a trained model, through the official SDK. The puppets are for breadth."""

import json

import openai

from wirelint.cli.commands.bundled import bundled_backend

from .models import SMOL, WEATHER


def test_a_trained_model_ends_a_reply_and_calls_a_tool():
    with bundled_backend(SMOL) as url, openai.OpenAI(base_url=f"{url}/v1", api_key="unused") as sdk:
        # The model ends a reply soon only after an example of a short one.
        turns = [("user", "Capital of Italy?"), ("assistant", "Rome."), ("user", "Capital of France?")]
        messages = [{"role": role, "content": text} for role, text in turns]
        stream = sdk.chat.completions.create(model=SMOL, messages=messages, temperature=0, max_tokens=40, stream=True)
        choices = [chunk.choices[0] for chunk in stream]
        (call,) = sdk.responses.create(
            model=SMOL,
            input="Weather in Tokyo?",
            tools=[{"type": "function", **WEATHER["function"]}],
            tool_choice={"type": "function", "name": "get_weather"},
            temperature=0,
            max_output_tokens=60,
        ).output
    assert "Paris" in "".join(choice.delta.content or "" for choice in choices)
    assert [choice.finish_reason for choice in choices if choice.finish_reason] == ["stop"]
    assert (call.status, json.loads(call.arguments)) == ("completed", {"city": "Tokyo"})
