"""What the real SDKs make of a captured stream, read in process. Each way of reading it is a view."""

import json
import warnings
from contextlib import suppress
from typing import NamedTuple

import anthropic
import httpx2
import openai
from openai.lib.streaming.chat import ChatCompletionStreamState

from wirelint.validator import End

FAILED = None


class View(NamedTuple):
    text: str
    calls: list
    finish: object


def views(capture) -> dict:
    response = capture.response

    class Body(httpx2.SyncByteStream):
        def __iter__(self):
            yield response.body
            if response.end is not End.CLEAN:
                raise httpx2.RemoteProtocolError("cut")

    _reply[:] = [lambda: httpx2.Response(response.status, headers={"content-type": "text/event-stream"}, stream=Body())]
    found = {}
    for read in _READERS[capture.dialect]:
        found[read.__name__] = FAILED
        with warnings.catch_warnings(action="ignore"), suppress(Exception):
            found[read.__name__] = read()
    return found


def _call(name, arguments):
    with suppress(ValueError):
        arguments = json.dumps(json.loads(arguments or "{}"), sort_keys=True)
    return name, arguments


def chat_helper():
    state = ChatCompletionStreamState()
    for chunk in _openai.chat.completions.create(model="m", messages=[], stream=True):
        state.handle_chunk(chunk)
    choices = state.current_completion_snapshot.choices
    calls = [call.function for choice in choices for call in choice.message.tool_calls or ()]
    text = "|".join(choice.message.content or "" for choice in choices)
    return View(text, [_call(call.name, call.arguments) for call in calls], [one.finish_reason for one in choices])


def completion_chunks():
    texts, finishes = {}, {}
    for chunk in _openai.completions.create(model="m", prompt="", stream=True):
        for choice in chunk.choices:
            texts[choice.index] = texts.get(choice.index, "") + choice.text
            finishes[choice.index] = choice.finish_reason or finishes.get(choice.index)
    return View("|".join(texts[index] for index in sorted(texts)), [], finishes)


def responses_helper():
    with _openai.responses.stream(model="m", input="") as stream:
        response = stream.get_final_response()
    calls = [_call(item.name, item.arguments) for item in response.output if item.type == "function_call"]
    return View(response.output_text, calls, response.status)


def responses_events():
    """As an agent reads them: it shows the deltas, and runs each call that is done."""
    events = list(_openai.responses.create(model="m", input="", stream=True))
    items = [event.item for event in events if event.type == "response.output_item.done"]
    calls = [_call(item.name, item.arguments) for item in items if item.type == "function_call"]
    text = "".join(event.delta for event in events if event.type == "response.output_text.delta")
    return View(text, calls, next(e.type for e in events if e.type in ("response.completed", "response.incomplete")))


def messages_helper():
    with _anthropic.messages.stream(model="m", messages=[], max_tokens=1) as stream:
        message = stream.get_final_message()
    calls = [_call(block.name, json.dumps(block.input)) for block in message.content if block.type == "tool_use"]
    return View("".join(block.text for block in message.content if block.type == "text"), calls, message.stop_reason)


_reply = []
_http = httpx2.Client(transport=httpx2.MockTransport(lambda request: _reply[0]()), trust_env=False)
_openai = openai.OpenAI(base_url="http://127.0.0.1/v1", api_key="sk-test", max_retries=0, http_client=_http)
_anthropic = anthropic.Anthropic(base_url="http://127.0.0.1", api_key="sk-test", max_retries=0, http_client=_http)
_READERS = {
    "chat": [chat_helper],
    "completions": [completion_chunks],
    "responses": [responses_helper, responses_events],
    "messages": [messages_helper],
}
