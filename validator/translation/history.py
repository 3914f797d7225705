"""Rewrites a conversation in the simplest form of Chat, which every chat template can read.

There is one system message, at the start, and later instructions become user messages. Each assistant turn is one
message, followed at once by its calls' results. Content is a string unless it holds an image or a file.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from ..dialects import Bridge, Spec, Untranslatable, assistant_turn, is_token
from ..protocol import INSTRUCTING, Conversation, Part, Turn, as_object, quote, text_of

_BREAK = "\n\n"


@dataclass
class _Answer:
    """One assistant turn, with the results of its calls."""

    texts: list[str] = field(default_factory=list[str])
    thoughts: list[Part] = field(default_factory=list[Part])
    calls: list[Part] = field(default_factory=list[Part])
    results: dict[str, list[Part]] = field(default_factory=dict[str, list[Part]])


class History:
    def __init__(self, spec: Spec, bridge: Bridge) -> None:
        self._spec, self._bridge = spec, bridge
        self._signature_key = spec.signature_key or ""
        self._entries: list[Turn | _Answer] = []
        self._callers: dict[str, _Answer] = {}
        self._lost: dict[str, None] = {}

    def left_out(self) -> list[str]:
        return list(self._lost)

    def translate(self, conversation: Conversation) -> list[Turn]:
        """The conversation as Chat turns. Raises Untranslatable."""
        turns = conversation.all_turns
        start = next((at for at, turn in enumerate(turns) if turn.role not in INSTRUCTING), len(turns))
        opening = [part for turn in turns[:start] for part in self._content(turn.parts, is_essential=True)]
        self._say("system", [part for part in opening if part.kind == "text"])
        self._say("user", [part for part in opening if part.kind != "text"])
        for is_models, run in groupby(turns[start:], lambda turn: turn.role == "assistant"):
            if is_models:
                self._add_answer(list(run))
            else:
                for turn in run:
                    self._add_turn(turn)
        if self._spec.continues_last_answer and turns and turns[-1].role == "assistant":
            self._lost["the demand to go on from the assistant's last message, which not every server does"] = None
        return [turn for entry in self._entries for turn in self._written(entry)]

    def _add_answer(self, turns: list[Turn]) -> None:
        answer = _Answer()
        for turn in turns:
            for part in turn.parts:
                if part.kind == "call":
                    answer.calls.append(Part.call(part.id, part.name, part.text or "{}"))
                    self._callers[part.id] = answer
                elif part.kind == "reasoning":
                    answer.thoughts.append(part)
                    if not part.text and part.signature and not any(map(is_token, part.signature.values())):
                        self._lost["reasoning that another server has encrypted"] = None
                elif part.name == "compaction":
                    raise _stored(part)
                elif part.kind not in ("text", "refusal"):
                    self._lose(part)
            answer.texts += filter(
                None, ["".join(part.text for part in turn.parts if part.kind in ("text", "refusal"))]
            )
        if answer.texts or answer.calls or text_of(answer.thoughts, "reasoning"):
            self._entries.append(answer)

    def _add_turn(self, turn: Turn) -> None:
        if not turn.role:
            self._add_other(turn.parts[0])
            return
        for result in turn.of_kind("result"):
            content = self._content(result.content or [Part("text", result.text)], is_essential=False)
            if (caller := self._callers.get(result.id)) is None:  # The Chat request's own checks report that.
                self._entries.append(caller := _Answer())
            caller.results.setdefault(result.id, []).extend(content)
        said = [part for part in turn.parts if part.kind != "result"]
        self._say("user" if turn.role in INSTRUCTING else turn.role, self._content(said, is_essential=True))

    def _add_other(self, part: Part) -> None:
        """Drop a built-in tool's item. Refuse any other unknown one, since it may be what the user wants answered."""
        if part.kind == "stored":
            raise _stored(part)
        if not part.name.endswith(("_output", "_list_tools", "_approval_request", "_approval_response")):
            raise Untranslatable(f"Chat has no place for {_kind_of(part)}")
        self._lose(part)

    def _content(self, parts: list[Part], *, is_essential: bool) -> list[Part]:
        """Convert content to Chat's. An unsupported part is refused if `is_essential`, or else replaced by a note.

        A user can remove a refused attachment, but a refused tool result would block the conversation for good.
        """
        content: list[Part] = []
        for part in parts:
            if part.kind in ("text", "refusal") or (part.kind == "other" and not part.place):
                content.append(part if part.kind == "other" else Part("text", part.text))
            elif (converted := self._bridge.convert(as_object(part.source))) is not None:
                content += self._content(converted, is_essential=is_essential)
            elif is_essential:
                raise Untranslatable(f"Chat has no place for {_kind_of(part)} in this form; send its content itself")
            else:
                self._lose(part)
                content.append(Part("text", f"[Left out: {_kind_of(part)}]"))
        return content

    def _lose(self, part: Part) -> None:
        self._lost[_kind_of(part)] = None

    def _say(self, role: str, content: list[Part]) -> None:
        if any(part.text or part.source for part in content) or (content and role != "system"):
            self._entries.append(_message(role, content))

    def _written(self, entry: Turn | _Answer) -> Iterator[Turn]:
        if isinstance(entry, Turn):
            yield entry
            return
        if entry.calls or not entry.results:
            text = [Part("text", _BREAK.join(entry.texts))]
            yield assistant_turn(text, entry.thoughts, entry.calls, self._signature_key)
        attached: list[Part] = []
        for call_id, content in entry.results.items():
            yield Turn(
                "tool",
                [Part("result", text_of(content, between=_BREAK), call_id)],
                source={"role": "tool", "content": ""},
            )
            if media := [part for part in content if part.kind != "text"]:  # A tool's message takes only text.
                attached += [Part("text", f"The result of the call {call_id} came with this:"), *media]
        yield from [_message("user", attached)] if attached else ()


def _message(role: str, content: list[Part]) -> Turn:
    if all(part.kind == "text" for part in content):
        return Turn(role, [Part("text", text_of(content, between=_BREAK))])
    return Turn(role, [part for part in content if part.text or part.source], in_parts=True)


def _stored(part: Part) -> Untranslatable:
    return Untranslatable(f"{_kind_of(part)} stands for turns that only the server that made it can read")


def _kind_of(part: Part) -> str:
    kind = as_object(part.source).get("type")
    return f"an entry of the type {quote(kind, 60)}" if kind else "an entry with no type or role"
