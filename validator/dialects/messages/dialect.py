"""Checks one Messages reply: `message_start`, blocks, `message_delta` with the stop reason, `message_stop`.

The event with the stop reason is held until the message stops, because what follows can prove it wrong.
"""

from ...checks import (
    Envelope,
    Exchange,
    TextField,
    check_schema,
    is_cut_short,
    made_event,
    read_type,
    reason_elsewhere,
    require,
)
from ...delivery import Fix, Hold
from ...protocol import Event, Json, Reply, Spot, as_object, as_text, is_object, objects_in
from ..base import SECONDS_AFTER_THE_END, Dialect
from . import convert
from .blocks import Blocks
from .content import Content
from .editor import MessagesEditor
from .errors import MessagesErrors
from .spec import BLOCK_EVENTS, EVENTS, MESSAGES
from .stop import Stop


class Messages(Dialect):
    spec = MESSAGES
    editor_class = MessagesEditor

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.errors = MessagesErrors(exchange, MESSAGES)
        self._flag = exchange.flag
        self._envelope = Envelope(exchange, id_prefix="msg_", created_key=None)
        self._content = Content(exchange)
        self._blocks = Blocks(exchange, self._content)
        self._stop = Stop(exchange, self._content)
        self._has_started = False
        self._has_started_twice = False
        self._terminal: Spot | None = None
        """The `stop_reason` of the latest `message_delta`."""
        self._hold: Hold | None = None
        self._went_on: Fix | None = None
        self._early_stop: Hold | None = None
        """A `message_stop` that came before any stop reason, held in case one follows."""

    def owns(self, event: Event) -> bool:
        return "content" in event.data if event.is_body else bool(as_text(event.data.get("type")) or event.name)

    @property
    def patience(self) -> float | None:
        return SECONDS_AFTER_THE_END if self._early_stop or (self._stop.reason and self._went_on is None) else None

    def reply(self) -> Reply:
        choices = (self._content.snapshot(self._stop.reason),) if self._has_started else ()
        return Reply(choices, self._stop.usage, self.exchange.server_error)

    def read_body(self, event: Event) -> None:
        message = event.data
        if isinstance(text := message.get("content"), str):
            self._flag("content-not-a-list", event).set(message, "content", [{"type": "text", "text": text}])
        self._read_message(event, message, "input_tokens", "output_tokens")
        spot = Spot(event, message, "stop_reason")
        self._stop.reason = self._stop.read_reason(spot)
        if self._stop.reason is None:
            self._supply_reason(spot, "body", event)
        self._stop.settle(spot, is_inferred=self._stop.reason is None)
        check_schema(self.exchange, event, "messages#message")

    def read_event(self, event: Event) -> TextField | None:
        kind, text = read_type(self.exchange, event), None
        if kind not in EVENTS:
            return None
        if self._early_stop and kind == "message_delta" and as_object(event.data.get("delta")).get("stop_reason"):
            self._flag("event-repeated", self._early_stop.event, type="message_stop").drop()
            self._early_stop.release()
        elif self._early_stop:
            self._fail_without_reason(self._early_stop)
            return None
        if kind == "message_start":
            self._read_start(event)
        elif not self._has_started:
            self._supply_start(event)
        if kind in BLOCK_EVENTS:
            text = self._read_block_event(event, kind)
        elif kind == "message_delta":
            self._read_delta(event)
        elif kind == "message_stop":
            self._read_stop(event)
        if not event.is_dropped:
            check_schema(self.exchange, event, f"messages#{kind}")
        return text

    def read_done(self, event: Event) -> None:
        if self.ended:
            self._flag("done-marker-unexpected", event).drop()
        else:
            self.ended = True
            if self.close(event, "the server sent [DONE]"):
                self.exchange.anticipate(event, "done-missing").drop()

    def close(self, last: Event, how: str) -> bool:
        if self._early_stop:
            self._fail_without_reason(self._early_stop)
        if self._stop.reason == "error" or (self._early_stop is not None and self._stop.reason is None):
            return False
        if self._terminal is None or self.patience is None:
            self._flag("stream-truncated", last, how=how).fail()
            return False
        self._wind_up(self._terminal, before=None)
        fix = self._flag("done-missing", last, how=how)
        if self.exchange.failure is None:
            fix.insert(made_event({"type": "message_stop"}))
        return bool(fix)

    def abandon(self, fix: Fix) -> None:
        self._blocks.abandon()
        if self._early_stop is not None:
            fix.drop(self._early_stop.event)
        if self._terminal and self._terminal.value is not None:
            fix.set_at(self._terminal, None)

    def scatter(self, body: Json) -> list[Event]:
        return [made_event(data) for data in convert.scatter(body)]

    def _read_message(self, event: Event, message: Json, *counts: str) -> None:
        self._has_started = True
        self._envelope.check(event, message, "message", kind_key="type")
        if (role := message.get("role")) != "assistant":
            rule = "role-invalid" if role else "role-missing"
            self._flag(rule, event, role=role, key="role").set(message, "role", "assistant")
        require(self.exchange, event, message, {"content": []})
        self._stop.read_usage(event, message, *counts)
        for block in objects_in(message["content"]):
            self._content.check_copy(event, self._content.add(event, block))

    def _read_start(self, event: Event) -> None:
        if self._has_started:
            self._has_started_twice = bool(self._content.blocks)
            self._flag("event-repeated", event, type="message_start").drop()
            return
        require(self.exchange, event, event.data, {"message": {}})
        self._read_message(event, as_object(event.data["message"]), "input_tokens")

    def _supply_start(self, event: Event) -> None:
        self._has_started = True
        if fix := self._flag("opening-event-missing", event, missing="message_start"):
            message = self._envelope.supplied(event, fix, "message", kind_key="type") | {"role": "assistant"}
            message |= {
                "content": [],
                "stop_reason": None,
                "stop_sequence": None,
                "usage": self._no_usage("input_tokens"),
            }
            fix.insert(made_event({"type": "message_start", "message": message}, event), event)

    def _no_usage(self, key: str) -> Json:
        """The usage for an event that a repair adds. A zero count is made up, so it is given only on opt-in."""
        return {key: 0} if self.exchange.will_repair("message-usage-missing", opt_in=True) else {}

    def _read_block_event(self, event: Event, kind: str) -> TextField | None:
        if self._terminal and self._stop.reason and kind != "content_block_stop":
            self._went_on = self._flag("content-after-finish", event, said=self._terminal.value)
        self._let_terminal_go(self._went_on)
        if kind == "content_block_delta":
            return self._blocks.delta(event)
        if kind == "content_block_start":
            self._blocks.start(event, after_second_start=self._has_started_twice)
        else:
            self._blocks.stop(event)
        return None

    def _read_delta(self, event: Event) -> None:
        require(self.exchange, event, event.data, {"delta": {}})
        self._stop.read_usage(event, event.data, "output_tokens")
        if not is_object(event.data["delta"]):
            return
        spot = Spot(event, event.data["delta"], "stop_reason")
        earlier, reason = self._terminal, self._stop.read_reason(spot)
        if earlier and self._stop.reason:
            if reason is None:
                return
            fix = self._flag("terminal-chunk-repeated", event, first=earlier.value, said=spot.value, key=spot.key)
            if reason != "error" and (is_cut_short(self._stop.reason) or reason == "stop"):
                reason = self._stop.reason
                for key in ("stop_reason", "stop_sequence"):
                    fix.set(spot.holder, key, earlier.holder.get(key))
            self._let_terminal_go(fix)
        self._let_terminal_go(None, whole=True)
        if reason:
            self._blocks.stop_all(event, cut_short=is_cut_short(reason))
        self._stop.reason, self._terminal, self._went_on = reason, spot, None
        self._hold = self.exchange.outbox.hold(event)

    def _let_terminal_go(self, fix: Fix | None, *, whole: bool = False) -> None:
        """Stop holding the latest `message_delta`. With `fix`, a later one is to take its place."""
        if self._hold and (fix is not None or whole or not self._stop.reason):
            self._hold.release()
            if fix:
                fix.drop(self._hold.event)

    def _read_stop(self, event: Event) -> None:
        self.ended = True
        spot = self._terminal
        if self._stop.reason is None:
            closes_out = bool(self._hold and self._hold.event.data["usage"])
            if closes_out or self.exchange.policy.trust_done:
                spot = self._supply_terminal(event, "closed-out" if closes_out else "trusted")
            else:
                self.ended, self._early_stop = False, self.exchange.outbox.hold(event)
                return
        if spot and self.exchange.failure is None:
            self._wind_up(spot, before=event)

    def _fail_without_reason(self, stop: Hold) -> None:
        self.ended = True
        facts: Json = {"index": 0, "key": "stop_reason", "flags": "--trust-done"}
        self._flag("finish-reason-missing", stop.event, "bare", **facts).refuse(is_final=self.exchange.has_ended_bare)
        stop.release()

    def _supply_terminal(self, before: Event, case: str) -> Spot:
        self._blocks.stop_all(self._hold.event if self._hold else before)
        if self._terminal is None or not self._hold:
            delta: Json = {"stop_reason": None, "stop_sequence": None}
            made = made_event(
                {"type": "message_delta", "delta": delta, "usage": self._no_usage("output_tokens")}, before
            )
            self._terminal = Spot(made, delta, "stop_reason")
            self.exchange.anticipate(before, "finish-reason-missing").insert(made, before)
        self._supply_reason(self._terminal, case, before)
        return self._terminal

    def _supply_reason(self, spot: Spot, case: str, last: Event) -> None:
        elsewhere = reason_elsewhere(spot.holder, spot.event.data, last.data)
        if reason := self._stop.infer(spot.event, elsewhere):
            facts: Json = {"index": 0, "inferred": MESSAGES.word_for(reason), "word": elsewhere, "key": spot.key}
            fix = self._flag("finish-reason-missing", spot.event, "elsewhere" if elsewhere else case, **facts)
            fix.set_at(spot, MESSAGES.word_for(reason))

    def _wind_up(self, spot: Spot, before: Event | None) -> None:
        if self._went_on and before:
            self._blocks.stop_all(before)
            moved = made_event(spot.event.data, spot.event)
            self._went_on.insert(moved, before)
            self._terminal = spot = spot._replace(event=moved)
        self._stop.settle(spot, is_inferred=self._stop.reason is None)
        self._let_terminal_go(None, whole=True)
