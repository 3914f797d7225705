"""Checks one Chat Completions reply.

A chunk is checked in this order: its envelope; each choice's index, message and finish reason; the schema, for whatever
those left wrong; then its effect on the finish and usage chunks held so far. A body is read as a stream of one chunk.
"""

from functools import partial
from typing import ClassVar, NamedTuple

from ...checks import REASON_KEYS, Envelope, Exchange, TextField, check_schema, reason_elsewhere
from ...delivery import Fix, Hold
from ...findings import Form
from ...protocol import DONE, Event, Json, Reply, Spot, as_object, is_count, is_object, objects_in
from ..base import SECONDS_AFTER_THE_END, Dialect
from . import convert
from .editor import ChatEditor
from .finish_reason import read_finish_reason
from .finishes import ChoiceState, Finishes
from .message import Message
from .restarts import Restarts
from .spec import CHAT
from .usage import UsagePlacement

_SECONDS_TO_AWAIT_USAGE = 15.0
_READ = frozenset({
    "id", "object", "created", "model", "service_tier", "system_fingerprint", "obfuscation", "choices", "usage",
    "error", "type", "index", "delta", "message", "text", "tool_calls", "logprobs", "content_filter_offsets",
    *REASON_KEYS,
})  # fmt: skip
"""The keys of a chunk, and of a choice in it, that a check or the schema reads."""


class _Arrival(NamedTuple):
    choice: ChoiceState
    has_output: bool
    reason: str | None


class Chat(Dialect):
    spec = CHAT
    editor_class = ChatEditor
    message_class: ClassVar[type[Message]] = Message
    chunk_kind: ClassVar[str] = "chat.completion.chunk"
    body_kind: ClassVar[str] = "chat.completion"
    id_prefix: ClassVar[str] = "chatcmpl-"

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self._flag = exchange.flag
        self._envelope = Envelope(exchange, id_prefix=self.id_prefix)
        self._usage = UsagePlacement(exchange, self._make_chunk)
        self._finishes = Finishes(exchange, self._usage, self._make_chunk)
        self._choices: dict[int, ChoiceState] = {}
        self._restarts = Restarts(exchange)
        self._index_drifts = False
        self._preamble: list[Hold] = []

    def owns(self, event: Event) -> bool:
        data = event.data
        return "choices" in data or "usage" in data or self.spec.recognises(data)

    @property
    def patience(self) -> float | None:
        if not self._all_finished():
            return None
        return SECONDS_AFTER_THE_END if self._usage.is_final else _SECONDS_TO_AWAIT_USAGE

    def reply(self) -> Reply:
        choices = (choice.message.snapshot(choice.finish) for _, choice in sorted(self._choices.items()))
        return Reply(tuple(choices), self._usage.counts, self.exchange.server_error)

    def read_event(self, event: Event) -> TextField | None:
        chunk = event.data
        if self._restarts.begins_again(event) or not self._read_envelope(event):
            return None
        if chunk.get("choices") is None:
            self._flag("choices-not-a-list", event).set(chunk, "choices", [])
        elif is_object(choice := chunk["choices"]):
            self._flag("choices-not-a-list", event, "object").set(chunk, "choices", [choice] if choice else [])
        known = len(self._choices)
        arrivals = self._read_choices(event, streamed=True)
        self._check_schema(event, "chunk")

        has_output = any(arrival.has_output for arrival in arrivals)
        finishing = [arrival for arrival in arrivals if arrival.reason]
        self._read_progress(event, arrivals)
        terminal = self._split_off_finish(event, arrivals)
        for choice, _, reason in finishing:
            self._finishes.finish_arrived(choice, choice.latest, reason or "")
        finishes = bool(finishing) and any(arrival.reason != "error" for arrival in finishing)
        self._usage.read(terminal, has_output=has_output or len(self._choices) > known, finishes=finishes)
        if has_output and len(arrivals) > 1:  # Holding one choice's finish would hold up another's text.
            for arrival in finishing:
                self._finishes.settle(arrival.choice, None)
        return self._text_field(event, arrivals[0].choice) if len(arrivals) == 1 else None

    def read_body(self, event: Event) -> None:
        self._envelope.check(event, event.data, self.body_kind)
        arrivals = self._read_choices(event, streamed=False)
        if not arrivals:
            self._flag("choices-missing", event).fail()
            return
        self._usage.read(event, has_output=False, finishes=True)
        for choice, _, reason in arrivals:
            if reason:
                self._finishes.finish_arrived(choice, choice.latest, reason)
        self._wind_up(event, "body", before=None)
        if self.exchange.failure is None:
            self._check_schema(event, "body")

    def read_done(self, event: Event) -> None:
        if self.ended:
            self._flag("data-after-done", event).drop()
            return
        self.ended = True
        case = "closed-out" if self._usage.closes_out else "trusted" if self.exchange.policy.trust_done else None
        unfinished = [choice.index for choice in self._choices.values() if not choice.has_ended]
        if not self._choices:
            self._flag("finish-reason-missing", event, "no-choice").fail()
        elif unfinished and case is None:
            flags = "--trust-done" if self.exchange.request.usage else "--ask-usage, or failing that --trust-done"
            fix = self._flag("finish-reason-missing", event, "bare", index=unfinished[0], flags=flags)
            fix.fail(is_final=self.exchange.has_ended_bare)
        else:
            self._wind_up(event, case or "", before=event)

    def close(self, last: Event, how: str) -> bool:
        if any(choice.reason == "error" for choice in self._choices.values()):
            return False
        if not self._all_finished():
            finished = sum(choice.reason is not None for choice in self._choices.values())
            wanted = max(self.exchange.request.choices or 1, len(self._choices))
            case = "choices" if 0 < finished < wanted else "default"
            self._flag("stream-truncated", last, case, how=how, finished=finished, wanted=wanted).fail()
            return False
        self._wind_up(last, "", before=None)
        fix = self._flag("done-missing", last, how=how)
        if self.exchange.failure is None:
            fix.insert(Event.made(DONE))
        return bool(fix)

    def abandon(self, fix: Fix) -> None:
        self._release_preamble()
        self._usage.put_back(before=None)
        for choice in self._choices.values():
            choice.message.let_go(cut_short=True)
            if choice.terminal:
                fix.set_at(choice.terminal, None)

    def salvage(self, event: Event, fix: Fix) -> bool:
        chunk = as_object(event.data)
        parts = objects_in(chunk.get("choices"))
        deltas = [as_object(part.get("delta")) for part in parts]
        has_delta = any(value for delta in deltas for key, value in delta.items() if key != "error")
        if not (has_delta or any(part.get("text") for part in parts)):
            return False
        for holder in (chunk, *parts, *deltas):
            fix.remove(holder, "error")
        for part in parts:
            fix.set(part, "finish_reason", None)
        fix.reframe("message" if event.name else None)
        self.read_event(event)
        return True

    def scatter(self, body: Json) -> list[Event]:
        request = self.exchange.request
        chunks = convert.scatter(
            body, self.chunk_kind, usage_chunk=bool(request.usage), is_for_one=request.choices == 1
        )
        return [Event.made(data) for data in [*chunks, DONE]]

    def _text_field(self, event: Event, choice: ChoiceState) -> TextField | None:
        field = choice.message.text_field(choice.latest.holder) if choice.reason is None else None
        field = field and field._replace(on_last=partial(setattr, choice, "skimmed"))
        if field and not (_READ.issuperset(event.data) and _READ.issuperset(choice.latest.holder)):
            fields = event.data | choice.latest.holder
            field = field._replace(own={key: value for key, value in fields.items() if key not in _READ})
        if field and self._usage.is_in(event):
            return field._replace(objects=(*field.objects, self._usage.as_field(f"{self.spec.name}#completionUsage")))
        if field is None or event.data.get("usage"):
            return None
        return field._replace(lane=choice.index) if len(self._choices) > 1 else field

    def _check_schema(self, event: Event, name: str) -> None:
        # An unknown reason is not repaired, so the schema would flag it again.
        if "finish-reason-unknown" not in self.exchange.fired:
            check_schema(self.exchange, event, f"{self.spec.name}#{name}")

    def _read_envelope(self, event: Event) -> bool:
        """Check the chunk's envelope. Return False for a blank first chunk, which is held until a real one comes."""
        chunk = event.data
        if chunk.get("id") != "" or chunk.get("object") != "":
            self._envelope.check(event, chunk, self.chunk_kind)
        elif self._envelope.fields or chunk.get("choices") or chunk.get("usage"):
            self._fill_envelope(event)
        else:
            self._preamble.append(self.exchange.outbox.hold(event))
            return False
        self._release_preamble()
        return True

    def _release_preamble(self) -> None:
        for hold in self._preamble:
            self._fill_envelope(hold.event)
            hold.release()
        self._preamble.clear()

    def _fill_envelope(self, event: Event) -> None:
        fix = self._flag("envelope-blank", event)
        for key, value in self._envelope.supplied(event, fix, self.chunk_kind).items():
            fix.set(event.data, key, value)
        if event.data.get("choices") is None:
            fix.set(event.data, "choices", [])

    def _read_choices(self, event: Event, *, streamed: bool) -> list[_Arrival]:
        arrivals: list[_Arrival] = []
        parts = objects_in(event.data.get("choices"))
        for position, part in enumerate(parts):
            index = self._read_index(event, part, position if len(parts) > 1 or not streamed else None)
            spot = Spot(event, part, "finish_reason")
            choice = self._choices.get(index)
            if choice is None:
                self.exchange.policy.limits.enforce("choices", len(self._choices) + 1)
                message = self.message_class(self.exchange, streamed=streamed)
                choice = self._choices[index] = ChoiceState(index, message, spot)
            choice.latest, choice.skimmed = spot, None
            has_output = choice.message.read(event, part)
            if streamed and is_object(audio := as_object(part.get("delta")).get("audio")):
                # OpenAI's audio chunks have no finish reason. The last has only the time at which it expires.
                event.assume(part, "finish_reason", part.get("finish_reason"))
                choice.has_audio_ended |= "expires_at" in audio
            reason = read_finish_reason(self.exchange, spot, streamed=streamed)
            if reason is None:
                word = reason_elsewhere(part, as_object(part.get("delta") or part.get("message")), event.data)
                choice.elsewhere = word or (None if has_output else choice.elsewhere)
            arrivals.append(_Arrival(choice, has_output, reason))
        return arrivals

    def _read_index(self, event: Event, part: Json, position: int | None) -> int:
        """Check and return a choice's index. `position` is its place in `choices`, or None if that means nothing."""
        index, wanted = part.get("index"), self.exchange.request.choices
        is_repeat = event.is_body and is_count(index) and index in self._choices
        if is_count(index) and not is_repeat:
            if wanted is None or index < wanted:
                return index
            if wanted > 1 or position or self._opens_second_choice(index, part):
                self._flag("choice-unexpected", event, index=index, wanted=wanted)
                return index
        fix = self._flag("choice-index-missing" if index is None else "choice-index-wrong", event, index=index)
        fix.set(part, "index", position or 0)
        self._index_drifts = index is not None
        if position is None and (wanted or 1) > 1:
            fix.refuse()
        return position or 0

    def _opens_second_choice(self, index: int, part: Json) -> bool:
        first = self._choices.get(0)
        has_role = bool(as_object(part.get("delta")).get("role"))
        return index in self._choices or (
            first is not None and first.reason is not None and has_role and not self._index_drifts
        )

    def _read_progress(self, event: Event, arrivals: list[_Arrival]) -> None:
        for choice, has_output, reason in arrivals:
            if reason:
                choice.always_finishes = has_output and choice.reason is not None
            if has_output:
                self._finishes.output_arrived(choice, event)
            elif (
                choice.reason
                and not choice.went_on
                and not (reason or event.data.get("usage") or choice.has_audio_ended)
            ):
                self._flag("chunk-after-finish", event, index=choice.index)
        if arrivals and len(self._choices) > 1:
            self._finishes.others_arrived([arrival.choice for arrival in arrivals])

    def _split_off_finish(self, event: Event, arrivals: list[_Arrival]) -> Event:
        """Move a finish reason that shares a chunk with output to a new chunk. Return the chunk that now has it."""
        if len(arrivals) != 1:
            return event
        choice, has_output, reason = arrivals[0]
        if not has_output or reason in (None, "error") or not (fix := self._flag("content-with-finish", event)):
            return event
        part = choice.message.blank_part(choice.index) | {"finish_reason": reason}
        terminal = self._make_chunk(event)
        terminal.data["choices"] = [part]
        fix.set_at(choice.latest, None)
        if event.data.get("usage"):
            terminal.data["usage"] = event.data["usage"]
            fix.set(event.data, "usage", None)
        choice.latest = Spot(terminal, part, "finish_reason")
        fix.insert(terminal)
        return terminal

    def _wind_up(self, last: Event, case: str, before: Event | None) -> None:
        """Finish every choice, and place the usage. `case` is the grounds for inferring a missing finish reason."""
        self._release_preamble()
        choices = list(self._choices.values())
        if any(choice.reason == "error" for choice in choices):
            return
        for choice in choices:
            if choice.reason is None and choice.has_audio_ended:
                choice.reason = "stop"
            elif choice.reason is None:
                self._finishes.supply(choice, last, case, before)
            self._finishes.settle(choice, before)
        wanted = self.exchange.request.choices or 1
        if len(choices) < wanted:
            self._flag("choices-too-few", last, count=len(choices), wanted=wanted)
        terminals = [choice.terminal.event for choice in choices if choice.terminal]
        finish = next((event for event in reversed(terminals) if not event.is_sent), None)
        has_output = any(choice.message.pieces for choice in choices)
        self._usage.close(last, before, finish=finish, has_output=has_output)

    def _all_finished(self) -> bool:
        """Whether every choice has finished. Final usage excuses missing choices, and output after a finish."""
        choices = self._choices.values()
        if not choices or any(choice.reason is None for choice in choices):
            return False
        counted = (self._usage.counts.output if self._usage.counts else None) or 0
        # One late chunk may just have been reordered, if the usage counts it. More mean that the finish came early.
        is_counted = counted >= sum(choice.message.pieces for choice in choices)
        late = 1 if is_counted and self.exchange.form is not Form.CUT else 0
        has_doubt = any(choice.went_on > late or choice.always_finishes for choice in choices)
        is_in_order = len(choices) >= (self.exchange.request.choices or 1) and not has_doubt
        return is_in_order or self._usage.closes_out

    def _make_chunk(self, near: Event) -> Event:
        chunk: Json = {**self._envelope.fields, "choices": []}
        if self.exchange.request.usage:
            chunk["usage"] = None
        return Event.made(chunk, number=near.number)
