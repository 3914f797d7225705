"""A model's chat template, rendered as transformers does it."""

import atexit
import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock

from ..validator.protocol import Json, Part, parse
from .errors import PuppetError

THINKING: Mapping[bool | None, Json] = {
    None: {},
    True: {"enable_thinking": True, "thinking": True},
    False: {"enable_thinking": False, "thinking": False},
}
"""The variables that leave thinking to the template, switch it on, and switch it off."""
_REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")

_one_at_a_time = Lock()


def template_message(
    role: str, content: object, reasoning: str = "", calls: Sequence[Part] = (), *, as_text: bool = False
) -> Json:
    """A message as templates take it. `as_text` leaves each call's arguments as JSON text."""
    message: Json = {"role": role, "content": content} | dict.fromkeys(_REASONING_KEYS if reasoning else (), reasoning)
    for call in calls:
        function = {"name": call.name, "arguments": call.arguments if as_text else parse(call.arguments)}
        message.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function})
    return message


def template_result(call_id: str, name: str, content: object) -> Json:
    return {"role": "tool", "tool_call_id": call_id, "name": name, "content": content}


class TemplateRefusal(PuppetError):
    """The template raised an error on this conversation. It may accept another."""


@dataclass(frozen=True)
class ChatTemplate:
    sources: Mapping[str, str]
    """The templates by name. `tool_use`, if there is one, replaces `default` when a request has tools."""
    tokens: Mapping[str, str] = field(default_factory=dict[str, str])
    """Variables such as `bos_token`."""

    def render(self, messages: Sequence[Json], tools: Sequence[Json] = (), **variables: object) -> str:
        """The prompt for the next turn, unless `add_generation_prompt` is false. Raises PuppetError."""
        source = self.sources["tool_use" if tools and "tool_use" in self.sources else "default"]
        given = {"messages": messages, "tools": tools or None, "documents": None, "add_generation_prompt": True}
        answer = _run(json.dumps([source, {**self.tokens, **given, **variables}]))
        if "error" in answer:
            raise TemplateRefusal(f"the chat template fails: {answer['error']}")
        return answer["prompt"]

    def prompt_end(self, thinking: bool | None = None) -> str:
        """What follows the user's last message. Raises PuppetError."""
        _, ask, end = self.render([{"role": "user", "content": "ZQASK"}], **THINKING[thinking]).rpartition("ZQASK")
        if not ask:
            raise PuppetError("the chat template does not write the user's message")
        return end


@lru_cache(256)
def _run(request: str) -> dict[str, str]:
    with _one_at_a_time:
        sandbox = _sandbox()
        assert sandbox.stdin and sandbox.stdout
        print(request, file=sandbox.stdin, flush=True)
        if not (line := sandbox.stdout.readline()):
            _sandbox.cache_clear()
            raise PuppetError("the chat template was stopped, since it takes more than 5 s or 512 MB")
    return json.loads(line)


@cache
def _sandbox() -> subprocess.Popen[str]:
    """Start the sandbox process, in its own session so that Ctrl-C does not reach it. It exits when stdin closes."""
    command, pipe = [sys.executable, "-P", Path(__file__).with_name("sandbox.py")], subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, start_new_session=True)
    atexit.register(process.__exit__, None, None, None)
    return process
