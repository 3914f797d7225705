"""Renders sample assistant turns with a chat template, which shows what its model writes."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...validator.protocol import Part
from ..pieces import TAG
from ..template import THINKING, ChatTemplate, TemplateRefusal, template_message, template_result

ASK, THOUGHT, TEXT, NAME, VALUE, NEXT = "ZQASK", "ZQTHOUGHT", "ZQTEXT", "zqname", "ZQVALUE", "ZQNEXT"
"""Placeholders for the parts of a conversation. No template contains them."""
CALL, OTHER_CALL = (Part.call("", NAME + letter, json.dumps({"zqkey": VALUE})) for letter in "ab")
_SCHEMA = {"type": "object", "properties": {"zqkey": {"type": "string", "description": "Any."}}, "required": ["zqkey"]}
TOOLS = tuple({"name": call.name, "parameters": _SCHEMA} for call in (CALL, OTHER_CALL))


def closer_of(tag: str) -> str:
    return f"{tag[:1]}/{tag[1:]}"


class Samples:
    def __init__(self, template: ChatTemplate) -> None:
        self._template = template
        self.refusal = ""
        """Why the template rejected the latest turn, if it did."""

    def prompt(self, thinking: bool | None) -> str:
        """The generation prompt: what follows the user's message before the model writes."""
        return self._template.prompt_end(thinking)

    def turn(
        self,
        text: str = "",
        calls: Sequence[Part] = (),
        thought: str = "",
        tools: Sequence[Mapping[str, Any]] = TOOLS,
        *,
        goes_on: bool = False,
    ) -> str:
        """Render an assistant turn, and return all that follows the user's message. Empty if the template rejects it.

        With `goes_on`, the user's next message or the calls' results follow.
        """
        return self._turn(self._style, text, calls, thought, tools, goes_on or self._leaves_last_open)

    @cached_property
    def _leaves_last_open(self) -> bool:
        """Whether the template treats a final assistant turn as prefilled reasoning, so only earlier ones are whole."""
        on = self.prompt(True)
        opening = re.search(rf"({TAG})\s*$", on)
        if not (opening and closer_of(opening[1]) in "".join([self.prompt(False), *self._template.sources.values()])):
            return False
        return self._turn(self._style, TEXT, (), "", (), False).startswith(on + TEXT)

    @cached_property
    def _style(self) -> tuple[str | None, bool, bool]:
        """The form that the template needs for a turn with a call.

        That is the value for empty content, whether arguments are JSON text, and whether the id holds the tool's name.
        """
        styles = [
            (blank, as_text, in_id) for in_id in (False, True) for as_text in (False, True) for blank in ("", None)
        ]
        written = {style: self._turn(style, "", [CALL], "", TOOLS, False) for style in styles}
        whole = [style for style, text in written.items() if CALL.name in text and VALUE in text]
        # Given the wrong form, some templates print an object as Python does, or quote JSON text again.
        return min(
            whole, key=lambda style: "{'zqkey'" in written[style] or '\\"zqkey' in written[style], default=styles[0]
        )

    def _turn(
        self,
        style: tuple[str | None, bool, bool],
        text: str,
        calls: Sequence[Part],
        thought: str,
        tools: Sequence[Mapping[str, Any]],
        goes_on: bool,
    ) -> str:
        blank, as_text, in_id = style
        calls = [
            replace(call, id=f"functions.{call.name}:{n}" if in_id else f"call{n:05}") for n, call in enumerate(calls)
        ]
        said = template_message("assistant", text or blank, thought, calls, as_text=as_text)
        after = [template_result(call.id, call.name, NEXT) for call in calls] or [{"role": "user", "content": NEXT}]
        messages = [{"role": "user", "content": ASK}, said, *(after if goes_on else ())]
        offered = [{"type": "function", "function": {"description": "A tool.", **tool}} for tool in tools if calls]
        self.refusal = ""
        try:
            prompt = self._template.render(messages, offered, add_generation_prompt=False, **THINKING[True])
            return prompt.partition(ASK)[2]
        except TemplateRefusal as error:
            self.refusal = str(error)
            return ""
