"""A model's chat template, and its quirks as found by rendering small conversations."""

# pyright: reportUnknownMemberType=false, reportUnknownArgumentType=false

import inspect
import json
from contextlib import suppress
from functools import cached_property
from typing import Any

from transformers import PreTrainedTokenizerBase

from ...conversation import Json

_QUESTION = {"role": "user", "content": "Question."}
_ANSWER = {"role": "assistant", "content": "Answer."}
_PARAMETERS = {"type": "object", "properties": {"key": {"type": "string", "description": "Any."}}, "required": ["key"]}
_TOOLS = [
    {"type": "function", "function": {"name": name, "description": "A tool.", "parameters": _PARAMETERS}}
    for name in ("probe", "never_called")
]


class Template:
    RESERVED = frozenset({"messages", *inspect.signature(PreTrainedTokenizerBase.apply_chat_template).parameters})
    """Names that a request may not set as template variables. One of them would replace the template itself."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer

    def render(self, turns: list[Json], **options: Any) -> str:
        is_new = not options.get("continue_final_message")
        return self._tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=is_new, **options)

    def sample(self, call_id: str = "a" * 9) -> str:
        """Render a sample with the call probe(key="value") and then the text "Answer.".

        Empty if the template refuses.
        """
        return self._with_call(call_id, {"key": "value"}) or self._with_call(call_id, json.dumps({"key": "value"}))

    @cached_property
    def takes_arguments_as_text(self) -> bool:
        return bool(self.sample()) and not self._with_call("a" * 9, {"key": "value"})

    @cached_property
    def omits_tools(self) -> bool:
        """Whether the template leaves out the tools' definitions. DeepSeek's expects them in the system message."""
        prompt = self._attempt([_QUESTION], tools=_TOOLS)
        return bool(prompt) and "never_called" not in prompt

    @cached_property
    def takes_late_system(self) -> bool:
        """Whether the template handles a system message in mid-conversation.

        Qwen 3.5's raises, gpt-oss's leaves it out, and DeepSeek R1's loses the first one.
        """
        first, late = ({"role": "system", "content": text} for text in ("Early.", "Late."))
        prompt = self._attempt([first, _QUESTION, _ANSWER, late, _QUESTION])
        return "Early." in prompt and "Late." in prompt

    def _with_call(self, call_id: str, arguments: object) -> str:
        call = {"id": call_id, "type": "function", "function": {"name": "probe", "arguments": arguments}}
        called = {"role": "assistant", "content": "", "tool_calls": [call]}
        result = {"role": "tool", "content": "Result.", "name": "probe", "tool_call_id": call_id}
        return self._attempt([_QUESTION, called, result, _ANSWER, _QUESTION], tools=_TOOLS)

    def _attempt(self, turns: list[Json], **options: Any) -> str:
        with suppress(Exception):  # a template is a program, and can fail in any way
            return self.render(turns, **options)
        return ""
