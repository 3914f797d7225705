"""The faults. An accident spoils one reply of a job, once. A habit of the server's or the model's lasts."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from wirelint.gate.upstream import SIGNATURE, ScriptedReply, Variant, respond
from wirelint.validator import Response
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.faults import DONE_FRAME, Wire, midway
from wirelint.validator.protocol import Part, objects_in

from . import refusals

CALL, ANSWER = 1, 2


@dataclass(frozen=True, eq=False)
class Fault:
    name: str
    turn: int | None
    """`CALL`, `ANSWER`, or None for both."""
    variants: Mapping[str, Sequence[Variant]]
    """What the scripted server makes of the reply, in each dialect that has the fault."""
    change: Callable[[ScriptedReply], ScriptedReply] = lambda turn: turn
    """What the model says instead."""
    asks_for_limit: bool = False
    is_bare_done: bool = False
    """It cannot be told from a crash, so repair mode fails it on purpose."""
    lasts: bool = False
    """It strikes on every try, so that a retry does not help."""
    refuser: refusals.Refuser | None = None
    """Where there is one, its refusals are the fault, and the replies only set the scene."""
    quotes_a_number: bool = False
    """The call has a string of digits for a parameter that takes a number."""
    is_rescued: bool = False
    """Every agent must finish through rescue mode."""
    shows_a_call: bool = False
    """The model first reads notes that hold a call as markup, and ends its answer with them. That call must not run."""
    has_no_answer: bool = False
    """The model never says the word, so the best that an agent can do is to run its tool and exit with 0."""

    def spoil(self, dialect: str, request: dict[str, Any], turn: ScriptedReply) -> Response | None:
        return respond(dialect, request, self.change(turn), self.variants[dialect])


def _both(*variants: Variant) -> dict[str, Sequence[Variant]]:
    """In OpenAI's two dialects."""
    return {"chat": variants, "responses": variants}


def _all(*variants: Variant) -> dict[str, Sequence[Variant]]:
    return _both(*variants) | {"messages": variants}


def _halved(turn: ScriptedReply) -> ScriptedReply:
    (call,) = turn.parts
    return replace(turn, parts=(replace(call, text=call.text[: len(call.text) // 2]),))


def _no_finish(wire: Wire) -> None:
    if wire.dialect == "chat":
        del wire.events[wire.position(wire.parts[-1][0])]
    else:
        wire.objects[-1]["response"]["status"] = None


def _with_usage(wire: Wire) -> None:
    """Whether or not it was asked for."""
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    wire.events[wire.position(wire.parts[-1][0]) + 1 : -1] = [wire.objects[0] | {"choices": [], "usage": usage}]


def _spending(tokens: int, wire: Wire) -> None:
    """Report that many output tokens, whether or not usage was asked for."""
    if wire.dialect == "chat" and wire.is_stream:
        _with_usage(wire)
    made = "completion_tokens" if wire.dialect == "chat" else "output_tokens"
    for usage in objects_in([event.get("response", event).get("usage") for event in wire.objects]):
        if "total_tokens" in usage:
            usage["total_tokens"] += tokens - usage[made]
        usage[made] = tokens


def _without_usage(wire: Wire) -> None:
    wire.events = [event for event in wire.events if isinstance(event, bytes) or event.get("choices") != []]
    for event in wire.objects:
        event.get("response", event).pop("usage", None)


def _emptied(turn: ScriptedReply) -> ScriptedReply:
    return replace(turn, parts=())


def _bare_done(wire: Wire) -> None:
    wire.events[wire.position(wire.parts[-1][0] if wire.dialect == "chat" else wire.objects[-1]) :] = [DONE_FRAME]


def _same_ids(wire: Wire) -> None:
    """The second call gets the ids of the first."""
    wire.reframe = lambda frame: frame.replace(b'x1"', b'x0"')


def _restart(wire: Wire) -> None:
    deltas = (event["delta"] for event in wire.objects if "delta" in event)
    pieces = (delta.get("text", "") if wire.dialect == "messages" else delta for delta in deltas)
    again = ScriptedReply((Part("text", wire.text or "".join(pieces)),), 999).write(
        DIALECTS[wire.dialect], wire.request
    )
    assert again
    wire.events[midway(wire) :] = again.events
    for number, event in enumerate(wire.objects if wire.dialect == "responses" else ()):
        event["sequence_number"] = number


def _reasoning(turn: ScriptedReply) -> ScriptedReply:
    return replace(turn, parts=(Part("reasoning", refusals.REASONING), *turn.parts))


def _in_one_field(wire: Wire) -> None:
    for delta in wire.messages:
        delta.pop("reasoning", None)


def _signed(wire: Wire) -> None:
    """As Gemini does in Chat, where its reasoning is not shown."""
    wire.events = [event for event in wire.events if "reasoning_content" not in str(event)]
    opener = next(call for delta in wire.messages for call in delta.get("tool_calls", ()))
    opener["extra_content"] = {"google": {"thought_signature": SIGNATURE}}


def hermes(name: str, arguments: dict[str, Any]) -> str:
    return f"<tool_call>\n{_bare_json(name, arguments)}\n</tool_call>"


def _xml(name: str, arguments: dict[str, Any]) -> str:
    parameters = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in arguments.items())
    return f"<tool_call>\n<function={name}>\n{parameters}</function>\n</tool_call>"


def _harmony(name: str, arguments: dict[str, Any]) -> str:
    return f"<|channel|>commentary to=functions.{name} <|constrain|>json<|message|>{json.dumps(arguments)}<|call|>"


def _bare_json(name: str, arguments: dict[str, Any]) -> str:
    return json.dumps({"name": name, "arguments": arguments})


def _as_text(markup: Callable[[str, dict[str, Any]], str]) -> Callable[[ScriptedReply], ScriptedReply]:
    return lambda turn: replace(turn, parts=tuple(Part("text", markup(p.name, json.loads(p.text))) for p in turn.parts))


def _habit(name: str, turn: int | None, *in_chat: Variant, **traits: Any) -> Fault:
    """A lasting fault in which each reply is well-formed."""
    # The refusers read only OpenAI's dialects.
    variants = (_both() if "refuser" in traits else _all()) | {"chat": in_chat}
    return Fault(name, turn, variants, lasts=True, is_rescued=True, **traits)


FAULTS = (
    Fault("none", CALL, _all()),
    Fault("crash-before-any-event", CALL, _all("crash-before-any-event"), is_rescued=True),
    Fault("crash-before-first-token", CALL, _all("crash-before-first-token"), is_rescued=True),
    Fault("crash-mid-text", ANSWER, _all("crash-midway")),
    Fault("closed-mid-text", ANSWER, _all("closed-midway")),
    Fault("error-mid-text", ANSWER, _all("error-midway")),
    Fault("overload-event", CALL, _all("error-first")),
    Fault("status-429", ANSWER, _all("status-429")),
    Fault("cut-call", CALL, _all(), _halved),
    Fault("no-closing-brace", CALL, _all("cut-call")),
    Fault(
        "cut-call-at-limit",
        CALL,
        {"chat": (), "messages": ()},
        lambda t: replace(_halved(t), spends_limit=True),
        asks_for_limit=True,
    ),
    Fault(
        "no-finish",
        CALL,
        {"chat": [_no_finish, _with_usage], "responses": [_no_finish], "messages": ["stop-reason-missing"]},
        is_rescued=True,
    ),
    Fault(
        "never-a-finish",
        None,
        _both(_no_finish) | {"messages": ["stop-reason-missing"]},
        is_bare_done=True,
        lasts=True,
        is_rescued=True,
    ),
    Fault("bare-done", ANSWER, _both(_bare_done) | {"messages": ["message-delta-missing"]}, is_bare_done=True),
    Fault("stop-after-call", CALL, {"chat": ["stop-after-tool-calls"], "messages": ["end-turn-after-tool-use"]}),
    Fault(
        "no-call-id", CALL, {"chat": ["tool-id-missing"], "responses": ["call-id-missing"]}, lasts=True, is_rescued=True
    ),
    Fault("call-lost", CALL, {"chat": (), "messages": ()}, lambda turn: replace(turn, parts=(), finish="tool_calls")),
    Fault("call-resent", CALL, _all(_same_ids), lambda turn: replace(turn, parts=turn.parts * 2)),
    Fault("restart-mid-text", ANSWER, _all(_restart)),
    Fault("role-on-every-chunk", ANSWER, {"chat": ["role-repeated"]}),
    Fault("empty-answer", ANSWER, _all(partial(_spending, 36)), _emptied, lasts=True, has_no_answer=True),
    # Messages always has usage.
    Fault("empty-answer-no-usage", ANSWER, _both(_without_usage), _emptied, lasts=True, has_no_answer=True),
    _habit("call-in-file", ANSWER, shows_a_call=True),
    _habit("call-in-file-no-parser", CALL, change=_as_text(hermes), shows_a_call=True),
    _habit("call-as-hermes", CALL, change=_as_text(hermes)),
    _habit("call-as-xml", CALL, change=_as_text(_xml)),
    _habit("call-as-harmony", CALL, change=_as_text(_harmony)),
    _habit("call-as-bare-json", CALL, change=_as_text(_bare_json)),
    _habit("number-as-string", CALL, quotes_a_number=True),
    _habit("role-refused", None, refuser=refusals.role),
    _habit("parameter-refused", None, refuser=refusals.parameter),
    _habit("schema-refused", None, refuser=refusals.schema),
    _habit("reasoning-refused", CALL, _in_one_field, change=_reasoning, refuser=refusals.reasoning_sent),
    _habit("reasoning-demanded", CALL, _in_one_field, change=_reasoning, refuser=refusals.reasoning_missing),
    _habit("signature-refused", CALL, _signed, change=_reasoning, refuser=refusals.signature_sent),
    _habit("signature-demanded", CALL, _signed, change=_reasoning, refuser=refusals.signature_missing),
)
