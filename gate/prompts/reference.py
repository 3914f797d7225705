"""Renders the prompts that a chat template may give for a conversation.

A request leaves some template inputs open: how a message's parts are joined, whether `developer` means `system`, and
whether thinking is on. There is one prompt for each interpretation, and a server may use any of them.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import product

from ...puppet import THINKING, Profile, TemplateRefusal, template_message, template_result
from ...validator.dialects import MAIN
from ...validator.protocol import Conversation, Json, Part, Tool, Turn, text_of


def renderings(
    profile: Profile, conversation: Conversation, thinking: Sequence[bool | None] = (None, True, False)
) -> list[str]:
    """Every acceptable prompt, the likeliest first. Raises TemplateRefusal if the template rejects them all."""
    tools = [MAIN.write_tool(Tool(one.name, one.parameters, one.description or "")) for one in conversation.tools]
    prompts: list[str] = []
    refusals: list[TemplateRefusal] = []
    for messages, switch in product(_readings(conversation), thinking):
        try:
            prompts.append(profile.template.render(messages, tools, **THINKING[switch]))
        except TemplateRefusal as refusal:
            refusals.append(refusal)
    if not prompts:
        raise refusals[0]
    return list(dict.fromkeys(prompts))


def _readings(conversation: Conversation) -> list[list[Json]]:
    names = {call.id: call.name for call in conversation.parts("call")}
    readings = (
        list(_messages(conversation.all_turns, names, joiner, developer, as_text))
        for as_text, joiner, developer in product((False, True), ("\n", "", None), ("system", "developer"))
    )
    return list({json.dumps(messages): messages for messages in readings}.values())


def _messages(
    turns: Sequence[Turn], names: dict[str, str], joiner: str | None, developer: str, as_text: bool
) -> Iterator[Json]:
    """Write turns as template messages.

    Without a `joiner`, several text parts stay a list. `as_text` leaves a call's arguments as JSON text.
    """

    def content(parts: Sequence[Part]) -> object:
        texts = [part.text for part in parts if part.kind == "text"]
        return (
            [{"type": "text", "text": text} for text in texts]
            if joiner is None and texts[1:]
            else (joiner or "").join(texts)
        )

    for turn in _with_whole_answers(turns):
        if results := turn.of_kind("result"):
            for one in results:
                said = one.text if one.content is None else content(one.content)
                yield template_result(one.id, names.get(one.id, ""), said)
            continue
        role = developer if turn.role == "developer" else turn.role
        reasoning = text_of(turn.parts, "reasoning")
        yield template_message(role, content(turn.parts), reasoning, turn.of_kind("call"), as_text=as_text)


def _with_whole_answers(turns: Sequence[Turn]) -> list[Turn]:
    """Merge consecutive assistant turns. Responses has an item for each part, but a template wants one message."""
    joined: list[Turn] = []
    for turn in turns:
        if joined and joined[-1].role == turn.role == "assistant":
            turn = Turn(turn.role, joined.pop().parts + turn.parts)
        joined.append(turn)
    return joined
