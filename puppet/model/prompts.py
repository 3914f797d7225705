"""The prompts that a family's chat template makes of requests for scripts."""

import json
from typing import Any

from jinja2.sandbox import ImmutableSandboxedEnvironment

from ...specs import Family
from ..arguments import as_json
from ..recitals import Recital
from ..script import Script

_INSTRUCTIONS = "Follow the user's cue. " * 40


class Prompts:
    def __init__(self, family: Family) -> None:
        environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        filters: dict[str, Any] = environment.filters  # pyright: ignore
        filters["tojson"] = as_json  # Jinja's own escapes for HTML, and no server's does.
        self._template = environment.from_string(family.chat_template)

    def short(self, ask: str) -> str:
        return self._render([{"role": "user", "content": ask}], [])

    def long(self, ask: str, script: Script | None, before: Recital) -> str:
        """With instructions, the script's tools, and an earlier turn that has a cue of its own."""
        calls = [
            {
                "id": f"call{n:05}",
                "type": "function",
                "function": {"name": c.name, "arguments": json.loads(c.arguments)},
            }
            for n, c in enumerate(before.reply.calls)
        ]
        messages: list[dict[str, Any]] = [
            {"role": "system", "content": _INSTRUCTIONS},
            {"role": "user", "content": before.cue},
            {"role": "assistant", "content": before.reply.text, "tool_calls": calls},
            *({"role": "tool", "tool_call_id": call["id"], "content": "Done."} for call in calls),
            {"role": "user", "content": ask},
        ]
        return self._render(messages, [{"type": "function", "function": t} for t in (script.tools if script else ())])

    @property
    def end(self) -> str:
        """What follows the user's last message."""
        return self.short("\0").rpartition("\0")[2]

    def _render(self, messages: list[dict[str, Any]], tools: list[Any]) -> str:
        return self._template.render(messages=messages, tools=tools, add_generation_prompt=True)
