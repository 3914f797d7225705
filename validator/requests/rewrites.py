"""Rewrites a conversation for a server that is strict about its form. Only old reasoning and bad arguments are lost."""

from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple

from ..dialects import Spec
from ..protocol import INSTRUCTING, Conversation, Options, Part, Turn, as_object, text_of
from . import schemas
from .history import has_unreadable_arguments
from .reasoning import Recall, with_reasoning

_LABELS = ("role", "content", "type", "id", "status", "name")
_BRIDGE = Turn("assistant", [Part("text", "OK.")], source={})


class Context(NamedTuple):
    """What a rewrite may need beside the conversation."""

    spec: Spec
    recall: Recall


class Rewrite(NamedTuple):
    """A registered rewrite. `rule` reports it when rescue mode makes it, and `does` describes it in that finding."""

    rule: str
    does: str
    apply: Callable[[Conversation, Context], Conversation]


REWRITES: dict[str, Rewrite] = {}
"""The rewrites, by the name that `rewrite` takes in wirelint.yaml."""


def _rewrite(name: str, rule: str, does: str) -> Callable[[Callable[[Conversation, Context], Conversation]], str]:
    """Register a rewrite. The decorated name is bound to the rewrite's key in REWRITES, not to the function."""

    def register(apply: Callable[[Conversation, Context], Conversation]) -> str:
        REWRITES[name] = Rewrite(rule, does, apply)
        return name

    return register


@_rewrite(
    "one-system", "messages-rearranged", "joined the instructions at the start, and sent later ones as the user's"
)
def one_system(conversation: Conversation, _: Context) -> Conversation:
    turns, apart = conversation.turns, conversation.instructions
    start = next((at for at, turn in enumerate(turns) if turn.role), len(turns))
    end = next((at for at, turn in enumerate(turns) if turn.role not in ("", *INSTRUCTING)), len(turns))
    opening, kept = [turn for turn in turns[:end] if turn.role], [turn for turn in turns[start:end] if not turn.role]
    rest = [replace(turn, role="user") if turn.role in INSTRUCTING else turn for turn in turns[end:]]
    if apart and apart.text and opening and not (joined := _as_string(_joined(apart, [apart, *opening]))).in_parts:
        return replace(conversation, instructions=joined, turns=[*turns[:start], *kept, *rest])
    first = [_joined(opening[0], opening)] if opening[1:] else opening
    return replace(conversation, turns=[*turns[:start], *first, *kept, *rest])


@_rewrite("alternate-roles", "messages-rearranged", "made the roles alternate")
def alternate_roles(conversation: Conversation, _: Context) -> Conversation:
    """Merge consecutive messages of one role, and put an assistant "OK." between a tool result and a user message."""
    runs: list[list[Turn]] = []
    for turn in conversation.turns:
        last = runs[-1][-1] if runs else Turn("", [])
        are_messages = turn.is_message and last.is_message and not last.of_kind("call")
        if are_messages and turn.role == last.role and turn.role in ("user", "assistant"):
            runs[-1].append(turn)
        else:
            runs += [[_BRIDGE], [turn]] if (last.role, turn.role) == ("tool", "user") else [[turn]]
    return replace(conversation, turns=[_joined(run[-1], run) if run[1:] else run[0] for run in runs])


@_rewrite("string-content", "history-reworded", "sent content as strings")
def string_content(conversation: Conversation, _: Context) -> Conversation:
    return replace(conversation, turns=list(map(_as_string, conversation.turns)))


@_rewrite("typed-items", "history-reworded", "wrote out the type of each message")
def typed_items(conversation: Conversation, context: Context) -> Conversation:
    def typed(turn: Turn) -> Turn:
        is_short = context.spec.message_type and turn.is_message and turn.source
        return (
            replace(turn, source={"type": context.spec.message_type} | turn.source, in_parts=True) if is_short else turn
        )

    return replace(conversation, turns=list(map(typed, conversation.turns)))


@_rewrite("short-ids", "history-reworded", "sent call ids of nine letters and digits")
def short_ids(conversation: Conversation, _: Context) -> Conversation:
    """Hash call ids to nine letters and digits, the only form that some chat templates accept."""
    kept = {"", *(part.id for part in conversation.parts("other"))}

    def shortened(part: Part) -> Part:
        is_fit = (
            part.kind not in ("call", "result")
            or part.id in kept
            or (len(part.id) == 9 and part.id.isascii() and part.id.isalnum())
        )
        return part if is_fit else replace(part, id=sha256(ascii(part.id).encode()).hexdigest()[:9])

    return _with_each_part(conversation, shortened)


@_rewrite("nothing-empty", "history-reworded", "left out empty messages and parts")
def nothing_empty(conversation: Conversation, _: Context) -> Conversation:
    """Drop empty messages and parts. The last turn stays, or the model would be asked to continue its own answer."""

    def is_blank(part: Part) -> bool:
        return part.kind == "text" and not part.text.strip()

    def without_blanks(turn: Turn) -> Turn:
        parts = [part for part in turn.parts if not is_blank(part)]
        if not parts or len(parts) == len(turn.parts):
            return turn
        has_content = any(_is_content(part, turn) for part in parts)
        source = turn.source if has_content else as_object(turn.source) | {"content": None}
        return replace(turn, parts=parts, source=source, in_parts=turn.in_parts and has_content)

    def says_nothing(turn: Turn) -> bool:
        has_more = any(value for key, value in as_object(turn.source).items() if key not in _LABELS)
        is_said = turn.is_message and turn.role in ("user", "assistant", *INSTRUCTING)
        return is_said and not has_more and all(map(is_blank, turn.parts))

    turns, apart = conversation.turns, conversation.instructions
    kept = [turn for turn in turns[:-1] if not says_nothing(turn)] + turns[-1:]
    return replace(conversation, turns=list(map(without_blanks, kept)), instructions=apart and without_blanks(apart))


@_rewrite("readable-arguments", "arguments-emptied", "sent {} for past arguments that are not JSON")
def readable_arguments(conversation: Conversation, _: Context) -> Conversation:
    def readable(part: Part) -> Part:
        return replace(part, text="{}") if part.kind == "call" and has_unreadable_arguments(part) else part

    return _with_each_part(conversation, readable)


@_rewrite("plain-tools", "tools-reworded", "sent every tool that the client runs as a plain function")
def plain_tools(conversation: Conversation, context: Context) -> Conversation:
    """Send client-side tools as functions. The proxy converts their calls in the reply back."""
    spec, body = context.spec, conversation.source
    return spec.read_conversation(spec.plain_tools(body).plain(body)) if spec.plain_tools else conversation


@_rewrite("plain-types", "schema-simplified", "gave each schema one type, with its properties or items")
def plain_types(conversation: Conversation, _: Context) -> Conversation:
    return schemas.with_plain_types(conversation)


@_rewrite("only-named-tool", "tool-choice-reworded", "sent only the tool that tool_choice names, and required a call")
def only_named_tool(conversation: Conversation, context: Context) -> Conversation:
    asked = context.spec.read_options(conversation.source, conversation)
    tools = [
        tool for tool in conversation.tools if list(asked.allowed_tools or ()) == [tool.name] and asked.forces_call
    ]
    required = context.spec.write_options(Options(tool_choice="required", parallel_calls=asked.parallel_calls), False)
    body = conversation.source | {"tool_choice": required.get("tool_choice")}
    return replace(conversation, tools=tools, source=body) if tools else conversation


@_rewrite("strip-reasoning", "reasoning-stripped", "took out earlier reasoning and signatures")
def strip_reasoning(conversation: Conversation, _: Context) -> Conversation:
    """Remove reasoning and signatures, and the ids of items after a reasoning item, since OpenAI ties those to it."""
    turns: list[Turn] = []
    is_tied = False
    for turn in conversation.turns:
        is_tied = (is_tied and turn.role in ("assistant", "tool", "")) or (
            not turn.is_message and carries_reasoning(turn)
        )
        if turn.role == "assistant":
            parts = [replace(part, signature=None) for part in turn.parts if part.kind != "reasoning"]
            if turn.parts and not parts and (turn.in_parts or not turn.is_message):
                continue
            turn = replace(turn, parts=parts)
            if is_tied and (turn.is_message or turn.of_kind("call")):
                bare = {key: value for key, value in turn.source.items() if key != "id"}
                parts = parts if turn.is_message else [replace(parts[0], source=bare)]
                turn = replace(turn, source=bare, parts=parts)
        turns.append(turn)
    return replace(conversation, turns=turns)


@_rewrite("restore-reasoning", "reasoning-restored", "put back earlier reasoning and signatures")
def restore_reasoning(conversation: Conversation, context: Context) -> Conversation:
    return replace(conversation, turns=with_reasoning(conversation.turns, *context))


@_rewrite("reasoning-everywhere", "reasoning-restored", "gave empty reasoning to each earlier answer that has none")
def reasoning_everywhere(conversation: Conversation, context: Context) -> Conversation:
    def with_key(turn: Turn) -> Turn:
        is_bare = turn.role == "assistant" and not (context.spec.signature_key or carries_reasoning(turn))
        return replace(turn, parts=[Part("reasoning"), *turn.parts]) if is_bare else turn

    return replace(conversation, turns=list(map(with_key, conversation.turns)))


def carries_reasoning(turn: Turn) -> bool:
    return turn.role == "assistant" and any(part.kind == "reasoning" or part.signature for part in turn.parts)


def _with_each_part(conversation: Conversation, change: Callable[[Part], Part]) -> Conversation:
    return replace(conversation, turns=[replace(one, parts=list(map(change, one.parts))) for one in conversation.turns])


def _is_content(part: Part, turn: Turn) -> bool:
    """Whether the part is in the message's `content`. Chat keeps reasoning, refusals and calls beside that."""
    return part.kind == "text" or part.place[len(turn.place) :][:1] == ("content",)


def _as_string(turn: Turn) -> Turn:
    """Turn all-text content into one string, and missing content into an empty one."""
    if turn.role == "tool":
        plain = [part for part in turn.parts if all(block.kind == "text" for block in part.content or ())]
        texts = [
            replace(part, text=text_of(part.content or [part], between="\n\n") or part.text, content=None)
            for part in plain
        ]
        return replace(turn, parts=texts) if plain else turn
    content = [part for part in turn.parts if _is_content(part, turn)]
    if not turn.is_message or any(part.kind != "text" for part in content):
        return turn
    others = [part for part in turn.parts if not _is_content(part, turn)]
    return replace(turn, parts=[Part("text", "\n\n".join(part.text for part in content)), *others], in_parts=False)


def _joined(into: Turn, run: list[Turn]) -> Turn:
    """Merge the content of `run` into `into`: as a string if every turn has one, or else as parts."""
    content = [part for turn in run for part in turn.parts if _is_content(part, turn) and (part.text or part.source)]
    joined = replace(into, parts=content + [part for part in into.parts if not _is_content(part, into)], in_parts=True)
    return joined if any(turn.in_parts and turn.parts for turn in run) else _as_string(joined)
