"""Checks one Responses reply: `response.created`, output items, and a terminal event with the whole response.

The terminal event is the last, so it is never held: all the evidence is in when it arrives.
"""

from ...checks import Envelope, Exchange, TextField, check_schema, made_event, read_type, require
from ...delivery import Fix, Hold
from ...protocol import Choice, Event, Json, Reply, Spot, as_object, as_text, objects_in
from ..base import Dialect
from .channels import BY_CALL_KIND, OPENING, TERMINAL
from .convert import scatter
from .editor import ResponsesEditor
from .errors import ResponsesErrors, failure_of
from .final import Final, has_cut_arguments, retype
from .output import Output
from .reply import choice_of
from .request import echoed_settings
from .sequence import Sequence
from .spec import RESPONSES

_WRITTEN = ("message", "reasoning", *BY_CALL_KIND)
_UNFINISHED = ("queued", "in_progress")


class Responses(Dialect):
    spec = RESPONSES
    editor_class = ResponsesEditor

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.errors = ResponsesErrors(exchange, self.spec, self._so_far)
        self._flag = exchange.flag
        self._envelope = Envelope(exchange, id_prefix="resp_", created_key="created_at")
        self._sequence = Sequence(exchange)
        self._output = Output(exchange, self._sequence)
        self._final = Final(exchange, self._sequence, self._output)
        self._has_started = False
        self._cut_call: tuple[Spot, Hold] | None = None
        """The status of a call marked done with truncated arguments, held since clients run a call once it is done."""

    def owns(self, event: Event) -> bool:
        if event.is_body:
            return "output" in event.data or self.spec.recognises(event.data)
        return bool(as_text(event.data.get("type")) or event.name)

    def reply(self) -> Reply:
        items = [item.fields if item.is_done else item.as_told("in_progress") for item in self._output.items]
        choices = (Choice(choice_of(items).parts, self._final.finish),) if self._has_started else ()
        return Reply(choices, self._final.usage, self.exchange.server_error)

    def read_body(self, event: Event) -> None:
        response = event.data
        self._has_started = True
        if failure := failure_of(response):
            self.exchange.server_failure = failure
            self._flag("reply-failed", event, message=failure.message).fail(failure)
            return
        self._read_response(event, response)
        if response.get("status") in _UNFINISHED and self.exchange.request.body.get(
            "background", not self.exchange.request.body
        ):
            return
        self._read_status(event, response, None)
        for fields in objects_in(response["output"]):
            item = self._output.add(event, fields)
            item.read_whole(event)
            item.finish(event)
        self._final.judge(event, response, [])
        check_schema(self.exchange, event, "responses#response")

    def read_event(self, event: Event) -> TextField | None:
        kind, text = read_type(self.exchange, event), None
        if (self._sequence.is_resent(event) or self._output.is_resent(event, kind)) and (
            fix := self._flag("event-repeated", event, type=kind)
        ):
            fix.drop()
            return None
        self._sequence.check(event)
        cut_call, self._cut_call = self._cut_call, None
        if kind in OPENING or kind in TERMINAL:
            self._read_life_cycle(event, kind, [cut_call[0]] if cut_call else [])
        elif kind.startswith("response."):
            self._ensure_started(event, None)
            text = self._output.read(event, kind)
        if cut_call:
            cut_call[1].release()
        if event.is_dropped or (self.ended and self.exchange.failure):
            return None
        if kind == "response.output_item.done" and has_cut_arguments(item := as_object(event.data.get("item"))):
            self._cut_call = Spot(event, item, "status"), self.exchange.outbox.hold(event)
        if not self._sequence.stamp(event):
            text = None
        if schema := _schema_of(kind):
            check_schema(self.exchange, event, f"responses#{schema}")
        return text

    def read_done(self, event: Event) -> None:
        if not self.ended:  # After the terminal event it is how Open Responses ends.
            self.ended = True
            self.close(event, "the server sent [DONE]")

    def close(self, last: Event, how: str) -> bool:
        self._flag("stream-truncated", last, how=how).fail()
        return False

    def abandon(self, fix: Fix) -> None:
        for item in self._output.items:
            for part in item.parts.values():
                part.sink.let_go(cut_short=True)
        if self._cut_call:
            fix.set_at(self._cut_call[0], "incomplete")

    def scatter(self, body: Json) -> list[Event]:
        return [made_event(data) for data in scatter(body)]

    def _so_far(self) -> tuple[Json, int]:
        return self._required_fields() | self._envelope.fields, self._sequence.next

    def _read_life_cycle(self, event: Event, kind: str, earlier_statuses: list[Spot]) -> None:
        require(self.exchange, event, event.data, {"response": {}})
        response = as_object(event.data["response"])
        self._read_response(event, response)
        if kind == "response.created":
            if self._has_started:
                self._output.may_restart = bool(self._output.items)
                self._flag("event-repeated", event, type=kind).drop()
            self._has_started = True
        self._ensure_started(event, response)
        if kind in TERMINAL:
            self.ended = True
            self._read_status(event, response, kind)
            self._final.close_items(event, response)
            self._final.judge(event, response, earlier_statuses)

    def _read_response(self, event: Event, response: Json) -> None:
        self._envelope.check(event, response, "response")
        require(self.exchange, event, response, self._required_fields())

    def _read_status(self, event: Event, response: Json, kind: str | None) -> None:
        """Check that the event's type, the status and the details agree. If not, any sign of truncation wins."""
        said = response.get("status")
        is_cut = "response.incomplete" in (kind, f"response.{said}") or bool(response.get("incomplete_details"))
        # An earlier item may have been given up for another, but a reply whose last is unfinished was cut.
        last = objects_in(response.get("output"))[-1:]
        ends_cut = any(item.get("status") == "incomplete" and item.get("type") in _WRITTEN for item in last)
        status = "incomplete" if is_cut or ends_cut else "completed"
        if said != status or kind not in (None, f"response.{status}"):
            case = "item" if ends_cut and not is_cut else "body" if kind is None else "default"
            # An agent recovers from a truncated call, but not from being told of a limit that it never set.
            is_stuck = case == "item" and last[0]["type"] in BY_CALL_KIND and self.exchange.request.limit is None
            facts: Json = {"type": kind, "status": said, "expected": status}
            fix = self._flag("terminal-status-wrong", event, case, repairable=not is_stuck, **facts)
            fix.set(response, "status", status)
            if status == "incomplete" and not response.get("incomplete_details"):
                # Without a reason, some clients take the reply for a whole one.
                fix.set(response, "incomplete_details", {"reason": "max_output_tokens"})
            if kind is not None:
                retype(event, fix, f"response.{status}")
            elif said in _UNFINISHED:
                fix.fail()

    def _ensure_started(self, event: Event, response: Json | None) -> None:
        if self._has_started:
            return
        self._has_started = True
        fix = self._flag("opening-event-missing", event, missing="response.created")
        known = response or self._envelope.supplied(event, fix, "response") | self._required_fields()
        opening: Json = {**known, "status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
        self._sequence.add({"type": "response.created", "response": opening}, fix, event)

    def _required_fields(self) -> Json:
        """Defaults for a response's required fields: `output`, and the settings that it echoes from the request."""
        return {"output": list[Json]()} | echoed_settings(self.exchange.request.body)


def _schema_of(kind: str) -> str | None:
    if kind in OPENING or kind in TERMINAL:
        return "lifeCycle"
    if kind.startswith("response.output_item."):
        return "itemEvent"
    return "textDelta" if kind.endswith(("text.delta", "refusal.delta", "arguments.delta")) else None
