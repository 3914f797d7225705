"""The faults. An accident spoils one reply of a job, once. A habit of the server's or the model's lasts."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from wirelint.validator import End, Response

from . import refusals
from .replies import (
    Events,
    Turn,
    chat,
    chat_ending,
    chat_output,
    chat_usage,
    item_events,
    life_cycle,
    responses,
    sound,
    stream,
)

CALL, ANSWER = 1, 2
_OUT_OF_MEMORY = {"message": "GPU out of memory", "type": "server_error", "param": None, "code": "server_error"}
_OVERLOADED = {"message": "The server is overloaded", "type": "overloaded_error", "param": None, "code": None}

Spoiler = Callable[[Turn], Response]


@dataclass(frozen=True)
class Fault:
    """`chat` and `responses` write the faulty reply, and are None where the dialect has no such fault."""

    name: str
    turn: int | None
    """`CALL`, `ANSWER`, or None for both."""
    chat: Spoiler | None
    responses: Spoiler | None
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

    def spoiler(self, dialect: str) -> Spoiler | None:
        return self.chat if dialect == "chat" else self.responses


def _done(events: Events) -> Response:
    return stream(events, done=True)


def _refusal(_turn: Turn) -> Response:
    error = {"message": "Rate limit reached", "type": "rate_limit_error", "param": None, "code": "rate_limit_exceeded"}
    headers = {"content-type": "application/json", "retry-after": "1"}
    return Response(429, headers, json.dumps({"error": error}).encode(), End.CLEAN)


def _failed(turn: Turn, error: dict[str, str | None]) -> Events:
    return [life_cycle(turn, "failed", "failed", error={"code": "server_error", "message": error["message"]})]


def _cut(turn: Turn) -> Turn:
    return replace(turn, output=turn.halves[0])


def _without(key: str, events: Events) -> Events:
    """Take `key` out of each call."""
    return json.loads(
        json.dumps(events),
        object_hook=lambda fields: {
            name: value for name, value in fields.items() if name != key or not str(value).startswith("call_")
        },
    )


def _with_roles(events: Events) -> Events:
    for event in events:
        for choice in event["choices"]:
            choice["delta"]["role"] = "assistant"
    return events


def _hermes(name: str, arguments: dict[str, Any]) -> str:
    return f"<tool_call>\n{_bare_json(name, arguments)}\n</tool_call>"


def _xml(name: str, arguments: dict[str, Any]) -> str:
    parameters = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in arguments.items())
    return f"<tool_call>\n<function={name}>\n{parameters}</function>\n</tool_call>"


def _harmony(name: str, arguments: dict[str, Any]) -> str:
    return f"<|channel|>commentary to=functions.{name} <|constrain|>json<|message|>{json.dumps(arguments)}<|call|>"


def _bare_json(name: str, arguments: dict[str, Any]) -> str:
    return json.dumps({"name": name, "arguments": arguments})


def _habit(name: str, turn: int | None, change: Callable[[Turn], Turn] = lambda t: t, **traits: Any) -> Fault:
    """A lasting fault in which each reply is well-formed, and says what `change` makes of its turn."""
    writers = (lambda t: sound(change(t), "chat"), lambda t: sound(change(t), "responses"))
    return Fault(name, turn, *writers, lasts=True, is_rescued=True, **traits)


def _as_text(write: Callable[[str, dict[str, Any]], str]) -> Callable[[Turn], Turn]:
    return lambda turn: replace(turn, output=write(turn.tool or "", json.loads(turn.output)), tool=None)


FAULTS = (
    Fault("none", CALL, lambda t: sound(t, "chat"), lambda t: sound(t, "responses")),
    Fault(
        "crash-before-any-event", CALL, lambda _: stream([], End.CUT), lambda _: stream([], End.CUT), is_rescued=True
    ),
    Fault(
        "crash-before-first-token",
        CALL,
        lambda t: stream(chat(t)[:1], End.CUT),
        lambda t: stream(responses(t)[:1], End.CUT),
        is_rescued=True,
    ),
    Fault(
        "crash-mid-text", ANSWER, lambda t: stream(chat(t)[:2], End.CUT), lambda t: stream(responses(t)[:4], End.CUT)
    ),
    Fault("closed-mid-text", ANSWER, lambda t: stream(chat(t)[:2]), lambda t: stream(responses(t)[:4])),
    Fault(
        "error-mid-text",
        ANSWER,
        lambda t: stream([*chat(t)[:2], {"error": _OUT_OF_MEMORY}]),
        lambda t: stream(responses(t)[:4] + _failed(t, _OUT_OF_MEMORY)),
    ),
    Fault(
        "overload-event", CALL, lambda _: stream([{"error": _OVERLOADED}]), lambda t: stream(_failed(t, _OVERLOADED))
    ),
    Fault("status-429", ANSWER, _refusal, _refusal),
    Fault("cut-call", CALL, lambda t: _done(chat(_cut(t))), lambda t: stream(responses(_cut(t)))),
    Fault(
        "cut-call-at-limit",
        CALL,
        lambda t: _done(chat(replace(_cut(t), tokens=t.limit or t.tokens))),
        None,  # Codex cannot ask for a limit.
        asks_for_limit=True,
    ),
    Fault(
        "no-finish",
        CALL,
        lambda t: _done([*chat_output(t), chat_usage(t)]),
        lambda t: stream(responses(t, status=None)),
        is_rescued=True,
    ),
    Fault(
        "never-a-finish",
        None,
        lambda t: _done(chat_output(t) + chat_ending(t)[1:]),
        lambda t: stream(responses(t, status=None)),
        is_bare_done=True,
        lasts=True,
        is_rescued=True,
    ),
    Fault("bare-done", ANSWER, lambda t: _done(chat_output(t)), lambda t: _done(responses(t)[:-1]), is_bare_done=True),
    Fault("stop-after-call", CALL, lambda t: _done(chat_output(t) + chat_ending(t, "stop")), None),
    Fault(
        "no-call-id",
        CALL,
        lambda t: _done(_without("id", chat(t))),
        lambda t: stream(_without("call_id", responses(t))),
        lasts=True,
        is_rescued=True,
    ),
    Fault("call-lost", CALL, lambda t: _done(chat_output(t)[:1] + chat_ending(t)), None),
    Fault(
        "call-resent",
        CALL,
        lambda t: _done(chat_output(t) + chat_output(t, 1)[1:] + chat_ending(t)),
        lambda t: stream(responses(t, item_events(t) + item_events(t, 1))),
    ),
    Fault(
        "restart-mid-text",
        ANSWER,
        lambda t: _done(chat(t)[:2] + chat(replace(t, serial=t.serial + 100))),
        lambda t: stream(responses(t)[:4] + responses(replace(t, serial=t.serial + 100))),
    ),
    Fault("role-on-every-chunk", ANSWER, lambda t: _done(_with_roles(chat(t))), None),
    _habit("call-as-hermes", CALL, _as_text(_hermes)),
    _habit("call-as-xml", CALL, _as_text(_xml)),
    _habit("call-as-harmony", CALL, _as_text(_harmony)),
    _habit("call-as-bare-json", CALL, _as_text(_bare_json)),
    _habit("number-as-string", CALL, quotes_a_number=True),
    _habit("role-refused", None, refuser=refusals.role),
    _habit("parameter-refused", None, refuser=refusals.parameter),
    _habit("schema-refused", None, refuser=refusals.schema),
    _habit("reasoning-refused", CALL, lambda t: replace(t, reasons=True), refuser=refusals.reasoning_sent),
    _habit("reasoning-demanded", CALL, lambda t: replace(t, reasons=True), refuser=refusals.reasoning_missing),
    _habit("signature-refused", CALL, lambda t: replace(t, signs=True), refuser=refusals.signature_sent),
    _habit("signature-demanded", CALL, lambda t: replace(t, signs=True), refuser=refusals.signature_missing),
)
