"""What the real SDKs make of a reply, in the form of a fault case's `expect`."""

import json

import anthropic
import openai
from openai.lib.streaming.chat import ChatCompletionStreamState


def openai_client(url: str, **options) -> openai.AsyncOpenAI:
    http = openai.DefaultAsyncHttpxClient(verify=False)  # These URLs are plain HTTP, and loading certificates is slow.
    options = {"api_key": "sk-test", "max_retries": 0, "timeout": 30, "http_client": http} | options
    return openai.AsyncOpenAI(base_url=f"{url}/v1", **options)


async def chat_result(url: str, request: dict) -> dict:
    """Read a stream with strict validation and the SDK's own accumulator. A bare hang-up raises."""
    state = ChatCompletionStreamState()
    finishes = []
    async with openai_client(url, _strict_response_validation=True) as client:
        try:
            async for chunk in await client.chat.completions.create(**request):
                state.handle_chunk(chunk)
                finishes += [choice.finish_reason for choice in chunk.choices if choice.finish_reason]
        except (openai.APIConnectionError, openai.APIResponseValidationError):
            raise
        except openai.APIError as error:
            return {"error": error.message}
    (finish,) = finishes
    message = state.current_completion_snapshot.choices[0].message
    calls = message.tool_calls or []
    assert message.role == "assistant"
    assert len({call.id for call in calls if call.id and call.type == "function"}) == len(calls)
    return summary(message.content, [(call.function.name, call.function.arguments) for call in calls], finish)


def summary(text, calls, finish) -> dict:
    if finish == "length" and calls:
        return {"finish": finish, "cut_arguments": calls[-1][1]}
    tool_calls = [{"name": name, "arguments": json.loads(arguments)} for name, arguments in calls]
    return {"text": text or "", "tool_calls": tool_calls, "finish": finish}


async def responses_result(url: str, request: dict) -> dict:
    """Read a stream with the SDK's stream helper, which raises on a response that is not completed."""
    options = {key: value for key, value in request.items() if key != "stream"}
    async with openai_client(url) as client:
        try:
            async with client.responses.stream(**options) as stream:
                deltas = [event.delta async for event in stream if event.type == "response.output_text.delta"]
                response = await stream.get_final_response()
        except openai.APIConnectionError:
            raise
        except openai.APIError as error:
            return {"error": error.message}
    assert "".join(deltas) == response.output_text
    calls = [(item.name, item.arguments) for item in response.output if item.type == "function_call"]
    return summary(response.output_text, calls, "tool_calls" if calls else "stop")


async def messages_result(url: str, request: dict) -> dict:
    options = {key: value for key, value in request.items() if key != "stream"}
    async with anthropic.AsyncAnthropic(base_url=url, api_key="sk-test", max_retries=0, timeout=30) as client:
        try:
            async with client.messages.stream(**options) as stream:
                message = await stream.get_final_message()
        except anthropic.APIStatusError as error:
            return {"error": error.body["error"]["message"]}
    text = "".join(block.text for block in message.content if block.type == "text")
    calls = [(block.name, json.dumps(block.input)) for block in message.content if block.type == "tool_use"]
    return summary(
        text, calls, {"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length"}[message.stop_reason]
    )


READERS = {"chat": chat_result, "responses": responses_result, "messages": messages_result}
