"""What the real SDKs make of a reply, in the form of a fault case's `expect`."""

import json

import openai
from openai.lib.streaming.chat import ChatCompletionStreamState


def openai_client(url: str, **options) -> openai.AsyncOpenAI:
    return openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="sk-test", max_retries=0, timeout=30, **options)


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
