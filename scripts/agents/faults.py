"""The faults. Each replaces one reply of a job, once: the call, or the answer that follows it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from wirelint.validator import End, Response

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
    turn: int
    chat: Spoiler | None
    responses: Spoiler | None
    asks_for_limit: bool = False
    is_bare_done: bool = False
    """It cannot be told from a crash, so repair mode fails it on purpose."""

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


FAULTS = (
    Fault("none", CALL, lambda t: sound(t, "chat"), lambda t: sound(t, "responses")),
    Fault("crash-before-any-event", CALL, lambda _: stream([], End.CUT), lambda _: stream([], End.CUT)),
    Fault(
        "crash-before-first-token",
        CALL,
        lambda t: stream(chat(t)[:1], End.CUT),
        lambda t: stream(responses(t)[:1], End.CUT),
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
    ),
    Fault("bare-done", ANSWER, lambda t: _done(chat_output(t)), lambda t: _done(responses(t)[:-1]), is_bare_done=True),
    Fault("stop-after-call", CALL, lambda t: _done(chat_output(t) + chat_ending(t, "stop")), None),
    Fault(
        "no-call-id",
        CALL,
        lambda t: _done(_without("id", chat(t))),
        lambda t: stream(_without("call_id", responses(t))),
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
)
