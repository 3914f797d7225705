"""Reads jobs on standard input, runs each in a Python client, and prints what the client made of the reply.

This runs in the clients' own environment, without wirelint. ../stage.py describes jobs and results.
"""

import asyncio
import json
import sys
import traceback
import warnings

import anthropic
import openai
from langchain_openai import ChatOpenAI
from pydantic_ai import ModelRequest, TextPart, ToolCallPart, ToolDefinition
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

HTTP = openai.DefaultAsyncHttpxClient(trust_env=False, headers={"connection": "close"})


def openai_client(job, **options):
    return openai.AsyncOpenAI(base_url=f"{job['url']}/v1", api_key="unused", max_retries=0, http_client=HTTP, **options)


def anthropic_client(job):
    return anthropic.AsyncAnthropic(base_url=job["url"], api_key="unused", max_retries=0, http_client=HTTP)


def without_stream(job):
    return {key: value for key, value in job["request"].items() if key != "stream"}


def result(text, calls, finish, usage):
    # JSON would join the halves of a surrogate pair, which Python keeps apart.
    text = text.encode(errors="backslashreplace").decode() if isinstance(text, str) else text
    return {"text": text or "", "calls": calls, "finish": finish, "usage": usage}


def call(call_id, name, arguments, invalid=None):
    return {"id": call_id, "name": name, "arguments": arguments, "invalid": invalid}


def of_chat(completion):
    choice, usage = completion.choices[0], completion.usage
    calls = [
        call(item.id, item.function.name, item.function.arguments) | {"type": item.type}
        for item in choice.message.tool_calls or ()
    ]
    counts = usage and [usage.prompt_tokens, usage.completion_tokens]
    return result(choice.message.content, calls, choice.finish_reason, counts) | {"role": choice.message.role}


def of_response(response):
    calls = [call(item.call_id, item.name, item.arguments) for item in response.output if item.type == "function_call"]
    usage = response.usage
    return result(response.output_text, calls, response.status, usage and [usage.input_tokens, usage.output_tokens])


async def gather_chunks(chunks, dialect):
    """The loop that an application writes around `create(stream=True)`."""
    text, calls, finish, usage = "", {}, None, None
    async for chunk in chunks:
        if chunk.usage:
            usage = [chunk.usage.prompt_tokens, chunk.usage.completion_tokens]
        if not chunk.choices:
            continue
        choice = chunk.choices[0]
        finish = choice.finish_reason or finish
        if dialect == "completions":
            text += choice.text
            continue
        text += choice.delta.content or ""
        for piece in choice.delta.tool_calls or ():
            entry = calls.setdefault(piece.index, call("", "", ""))
            entry["id"] = entry["id"] or piece.id
            if piece.function:
                entry["name"] = entry["name"] or piece.function.name
                entry["arguments"] += piece.function.arguments or ""
    return result(text, list(calls.values()), finish, usage)


async def gather_events(events):
    """The same for Responses: text from the deltas, and each call when it is done."""
    gathered = result("", [], None, None)
    async for event in events:
        if event.type == "response.output_text.delta":
            gathered["text"] += event.delta
        elif event.type == "response.output_item.done" and event.item.type == "function_call":
            gathered["calls"].append(call(event.item.call_id, event.item.name, event.item.arguments))
        elif event.type in ("response.completed", "response.incomplete"):
            usage = event.response.usage
            gathered["finish"] = event.type.removeprefix("response.")
            gathered["usage"] = usage and [usage.input_tokens, usage.output_tokens]
        elif event.type == "response.failed":
            raise RuntimeError(event.response.error.message)
    return gathered


async def openai_python(job, **options):
    client, request = openai_client(job, **options), job["request"]
    if job["dialect"] == "responses":
        reply = await client.responses.create(**request)
        return await gather_events(reply) if job["stream"] else of_response(reply)
    reply = await (client.chat if job["dialect"] == "chat" else client).completions.create(**request)
    if job["stream"]:
        return await gather_chunks(reply, job["dialect"])
    if job["dialect"] == "chat":
        return of_chat(reply)
    usage = reply.usage and [reply.usage.prompt_tokens, reply.usage.completion_tokens]
    return result(reply.choices[0].text, [], reply.choices[0].finish_reason, usage)


async def openai_python_strict(job):
    return await openai_python(job, _strict_response_validation=True)


async def openai_python_stream(job):
    client = openai_client(job)
    if job["dialect"] == "responses":
        async with client.responses.stream(**without_stream(job)) as stream:
            return of_response(await stream.get_final_response())
    async with client.chat.completions.stream(**without_stream(job)) as stream:
        return of_chat(await stream.get_final_completion())


async def anthropic_python(job):
    messages = anthropic_client(job).messages
    if job["stream"]:
        async with messages.stream(**without_stream(job)) as stream:
            message = await stream.get_final_message()
    else:
        message = await messages.create(**job["request"])
    text = "".join(block.text for block in message.content if block.type == "text")
    calls = [call(block.id, block.name, block.input) for block in message.content if block.type == "tool_use"]
    usage = message.usage and [message.usage.input_tokens, message.usage.output_tokens]
    return result(text, calls, message.stop_reason, usage) | {"role": message.role}


async def langchain(job):
    model = ChatOpenAI(
        model="m",
        base_url=f"{job['url']}/v1",
        api_key="unused",
        max_retries=0,
        http_async_client=HTTP,
        stream_usage=True,
        use_responses_api=job["dialect"] == "responses",
        extra_body=job["options"],
    ).bind_tools(job["tools"])
    if job["stream"]:
        message = None
        async for chunk in model.astream("Hi"):
            message = chunk if message is None else message + chunk
    else:
        message = await model.ainvoke("Hi")
    calls = [call(item["id"], item["name"], item["args"]) for item in message.tool_calls]
    calls += [call(item["id"], item["name"], item["args"], "invalid_tool_calls") for item in message.invalid_tool_calls]
    finish = message.response_metadata.get("finish_reason") or message.response_metadata.get("status")
    usage = message.usage_metadata
    return result(str(message.text), calls, finish, usage and [usage["input_tokens"], usage["output_tokens"]])


async def pydantic_ai(job):
    if job["dialect"] == "messages":
        model = AnthropicModel("m", provider=AnthropicProvider(anthropic_client=anthropic_client(job)))
    else:
        kind = OpenAIChatModel if job["dialect"] == "chat" else OpenAIResponsesModel
        model = kind("m", provider=OpenAIProvider(openai_client=openai_client(job)))
    tools = [ToolDefinition(name=tool["name"], parameters_json_schema=tool["parameters"]) for tool in job["tools"]]
    asked = {
        "messages": [ModelRequest.user_text_prompt("Hi")],
        "model_settings": {"extra_body": job["options"]},
        "model_request_parameters": ModelRequestParameters(function_tools=tools),
    }
    if job["stream"]:
        async with model_request_stream(model, **asked) as stream:
            async for _ in stream:
                pass
            response = stream.get()
    else:
        response = await model_request(model, **asked)
    text = "".join(part.content for part in response.parts if isinstance(part, TextPart))
    calls = [pydantic_ai_call(part) for part in response.parts if isinstance(part, ToolCallPart)]
    return result(text, calls, response.finish_reason, [response.usage.input_tokens, response.usage.output_tokens])


def pydantic_ai_call(part):
    try:
        return call(part.tool_call_id, part.tool_name, part.args_as_dict(raise_if_invalid=True))
    except (ValueError, AssertionError) as error:
        return call(part.tool_call_id, part.tool_name, part.args, words_of(error))


CLIENTS = {
    client.__name__.replace("_", "-"): client
    for client in (openai_python, openai_python_stream, openai_python_strict, anthropic_python, langchain, pydantic_ai)
}


def words_of(error):
    """As the end of a traceback has them, and then the cause, which is where validation names the field."""
    words = f"{type(error).__name__}: {error}"
    if not str(error):
        words += f"(in {traceback.extract_tb(error.__traceback__)[-1].name})"
    cause = error.__cause__
    return f"{words} (from {type(cause).__name__}: {cause})" if cause and str(cause) not in words else words


async def run(job):
    try:
        async with asyncio.timeout(job["patience"]):
            return await CLIENTS[job["client"]](job)
    except TimeoutError:
        return {"hangs": True}
    except Exception as error:
        return {"error": words_of(error)}


async def main():
    warnings.simplefilter("ignore")
    batches = [await asyncio.gather(*map(run, batch)) for batch in json.load(sys.stdin)]
    json.dump(batches, sys.stdout, default=repr)


asyncio.run(main())
